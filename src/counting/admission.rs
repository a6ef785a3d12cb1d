//! Which further steps the meetings so far allow.

use super::counters::{Counters, place_of};
use super::program::{MAX_PLACES, Program};
use super::{Budget, supply};
use crate::analysis::{Gate, Meeting};
use crate::ids::{Groups, Table};
use crate::system::{BlockId, Core, VarId};

/// Those of `gates` that no invariant of the net of `meetings` closes.
///
/// Gives `None` if the budget ends or a number overflows. Then every gate must be admitted, since a
/// least fixpoint that stops early is unsound.
pub fn admissible(
    core: &Core,
    holds: &Groups<VarId, VarId>,
    started: &Table<BlockId, bool>,
    meetings: &[Meeting],
    gates: Vec<Gate>,
    budget: &mut Budget,
) -> Option<Vec<Gate>> {
    let secrets = gates.iter().filter_map(|gate| if let Gate::Knows(_, name) = gate { Some(*name) } else { None });
    let counters = Counters::with_knowledge(core, started, meetings, secrets, holds);
    budget.spend(16 * counters.size())?;
    let pumped = supply::pumped(&counters);
    let mut open = Vec::new();
    for gate in gates {
        let targets = match gate {
            Gate::Together(receiver, sender) => [place_of(receiver), place_of(sender)],
            Gate::Knows(agent, name) => [place_of(agent), counters.learned(name)],
        };
        let is_plain =
            targets.iter().any(|&place| pumped[place]) || targets.iter().all(|&at| counters.net.initial[at] > 0);
        if is_plain || !Program::new(&counters, &targets, &pumped, MAX_PLACES, budget)?.excludes(targets, budget)? {
            open.push(gate);
        }
    }
    Some(open)
}
