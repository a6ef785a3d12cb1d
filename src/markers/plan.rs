//! Chooses how much the marker pass keeps, from the size of its work and never from the clock.

use super::equalities::Equalities;
use super::slots::Slots;
use super::store::{Spawn, Store};
use super::windows::{Ancestry, Home, Letter, Limit, MAX_LETTERS, Windows, symbol_of, translation};
use crate::analysis::Meeting;
use crate::ids::{Groups, Table};
use crate::system::{Action, AgentId, Core, VarId};

/// From the finest windows to none.
const LIMITS: [Limit; 6] = [
    Limit { whole: MAX_LETTERS, recent: MAX_LETTERS },
    Limit { whole: MAX_LETTERS, recent: 16 },
    Limit { whole: 32, recent: 8 },
    Limit { whole: 12, recent: 4 },
    Limit { whole: 2, recent: 2 },
    NO_LETTERS,
];
const NO_LETTERS: Limit = Limit { whole: 0, recent: 0 };

/// A meeting of two parties that flow allows. `None` is the intruder.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub name: VarId,
    pub receiver: Option<AgentId>,
    pub sender: Option<AgentId>,
    /// How a sender's marker becomes that of the new instance, if the receiver is a resource.
    pub spawn: Option<Spawn>,
}

/// Everything that stays fixed while the pass runs.
pub struct Plan {
    pub candidates: Vec<Candidate>,
    pub slots: Slots,
    pub windows: Windows,
    /// Where each parameter stands among those of its input.
    pub positions: Table<VarId, u32>,
    /// How many values the pass may compute before it gives up.
    pub allowance: usize,
}

impl Plan {
    /// Gives `None` if there are too many pairs of agents to follow one by one.
    ///
    /// Without `markers`, the plan tells no letters apart, so only names are followed.
    pub fn new(
        core: &Core,
        names: &Groups<VarId, VarId>,
        meetings: &[Meeting],
        markers: bool,
        store: &mut Store,
    ) -> Option<(Self, Option<Equalities>)> {
        let size = core.agents.len();
        let limit = 200_000 + 40 * size;
        if meetings.iter().map(|meeting| meeting.senders.len() * meeting.receivers.len()).sum::<usize>() > limit / 4 {
            return None;
        }
        let slots = Slots::new(core, names, limit)?;
        let mut candidates = Vec::new();
        for meeting in meetings {
            let candidate = |(receiver, sender)| Candidate { name: meeting.name, receiver, sender, spawn: None };
            candidates.extend(meeting.pairs().map(candidate));
        }
        let values_of = |party: Option<AgentId>| {
            party.and_then(|agent| core.agents[agent].body).map_or(1, |body| 1 + slots.count_in(body))
        };
        let values = |candidate: &Candidate| values_of(candidate.receiver) + values_of(candidate.sender);
        if candidates.iter().map(values).sum::<usize>() > limit {
            return None;
        }

        let resource =
            |candidate: &Candidate| candidate.receiver.filter(|&at| core.agents[at].action == Action::Resource);
        let ancestry =
            Ancestry::new(core, candidates.iter().filter_map(|at| Some((resource(at)?, at.sender))).collect());
        // A value can grow once for each of its letters, and each step reads them all.
        let cost = |limit: Limit, candidate: &Candidate| {
            let receiving = resource(candidate).map_or(Home::of_party(core, candidate.receiver), Home::Resource);
            let letters =
                ancestry.size(receiving, limit) + ancestry.size(Home::of_party(core, candidate.sender), limit);
            values(candidate) * letters * letters
        };
        let is_affordable =
            |limit| candidates.iter().map(|at| cost(limit, at)).sum::<usize>() <= 4_000_000 + 600 * size;
        // With no slots nothing can narrow a thread's markers, so flow's own grammar is exact.
        let limits = if markers && slots.count() > 0 { &LIMITS[..] } else { &[] };
        let windows =
            ancestry.windows(limits.iter().copied().find(|&limit| is_affordable(limit)).unwrap_or(NO_LETTERS));

        for candidate in &mut candidates {
            candidate.spawn = resource(candidate).map(|resource| {
                let (from, to) =
                    (windows.of(Home::of_party(core, candidate.sender)), windows.of(Home::Resource(resource)));
                let letter = Letter { resource: Some(resource), sender: candidate.sender };
                store.spawn_of(translation(from, to), symbol_of(to, letter))
            });
        }
        let equalities = if limits.is_empty() { None } else { Equalities::new(core, candidates.len(), limit) };
        let mut positions = Table::filled(core.binders.len(), 0);
        for (input, _) in core.agents.iter().filter(|(_, agent)| agent.action != Action::Output) {
            (0..).zip(&core.names[input]).for_each(|(position, &parameter)| positions[parameter] = position);
        }
        Some((Self { candidates, slots, windows, positions, allowance: 30 * limit }, equalities))
    }
}
