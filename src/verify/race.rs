//! Decides one goal. The counter system and the concrete search take a core each.
//!
//! The answer that took less *work* wins, whichever thread was quicker, so it is the same every time.

use super::counter::{self, Finding};
use super::evident::evident_proof;
use super::guide::follow;
use super::machine::Context;
use super::run::{find_loop, shorten};
use super::search::{Ending, search};
use super::{Answer, Goal, Proof, Shortfall};
use crate::analysis::Analysis;
use crate::system::{AgentId, Core};
use crate::{Meter, Stop};

/// About the most memory that the search takes.
pub const MAX_SEARCH_BYTES: usize = 1 << 30;
/// An invariant tells a reader more than a number of states, so it wins unless it takes this much longer.
const EXHAUSTION_HANDICAP: u64 = 1_000_000;
/// Steps that repeat are looked for in runs with more than this many threads, then twice as many, and so on.
const FIRST_GROWTH_LIMIT: u64 = 3;

/// Proves `goal`, or finds a run that breaks it, unless `stop` is due first.
pub fn decide(core: &Core, analysis: &Analysis, goal: &Goal, stop: &Stop) -> Answer {
    if let Some(proof) = evident_proof(core, analysis, goal) {
        return Answer::Proved(proof);
    }
    let context = Context::of(analysis);
    let race = Race { core, analysis, context: &context };
    let meter = Meter::new(stop);
    let rival = meter.rival();
    let (searched, counted) = std::thread::scope(|scope| {
        let counted = scope.spawn(move || ranked(race.count(goal, &rival), &rival));
        let searched = ranked(race.search(goal, &meter), &meter);
        (searched, counted.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    match std::cmp::min_by_key(searched, counted, |(work, _)| *work).1 {
        Answer::Violated(run) if !matches!(goal, Goal::Bounded(_)) => {
            Answer::Violated(shorten(core, &context, goal, *run, stop).into())
        }
        answer => answer,
    }
}

/// An answer with the work that it took. `unknown` comes after every other.
fn ranked(answer: Answer, meter: &Meter) -> (u64, Answer) {
    if matches!(answer, Answer::Unknown(_)) {
        return (u64::MAX, answer);
    }
    meter.finish();
    (meter.spent(), answer)
}

#[derive(Clone, Copy)]
struct Race<'a> {
    core: &'a Core,
    analysis: &'a Analysis,
    context: &'a Context,
}

impl Race<'_> {
    fn count(self, goal: &Goal, meter: &Meter) -> Answer {
        let answer = counter::attempt(self.core, self.analysis, goal, meter).find_map(|finding| match finding {
            Finding::Proved(proof) => Some(Answer::Proved(Proof::Counted(proof))),
            Finding::Guide(guide) => {
                Some(Answer::Violated(follow(self.core, self.context, goal, &guide, meter)?.into()))
            }
        });
        answer.unwrap_or(Answer::Unknown(Shortfall::Time))
    }

    fn search(self, goal: &Goal, meter: &Meter) -> Answer {
        if let Goal::Bounded(agents) = goal {
            return self.search_for_growth(agents, meter);
        }
        match search(self.core, self.analysis, goal, MAX_SEARCH_BYTES, meter) {
            Ending::Found(run) => Answer::Violated(run),
            Ending::Exhausted(states) => {
                meter.spend(EXHAUSTION_HANDICAP);
                Answer::Proved(Proof::Exhausted { states })
            }
            Ending::Stopped => Answer::Unknown(Shortfall::Time),
            Ending::Full => Answer::Unknown(Shortfall::Memory),
        }
    }

    /// Raises a limit until it holds, or a run that passes it has steps that repeat.
    fn search_for_growth(self, agents: &[AgentId], meter: &Meter) -> Answer {
        let mut limit = FIRST_GROWTH_LIMIT;
        loop {
            let goal = Goal::at_most(agents, limit);
            let run = match self.search(&goal, meter) {
                Answer::Violated(run) => shorten(self.core, self.context, &goal, *run, meter.stop()),
                other => return other,
            };
            if let Some(run) = find_loop(self.core, self.context, agents, &run, meter) {
                return Answer::Violated(run.into());
            }
            limit *= 2;
        }
    }
}
