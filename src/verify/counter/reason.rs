//! Proofs on the counter system, and their wording.

use std::collections::BTreeMap;

use dashu_int::ops::Gcd;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::counters::{Counter, Counters, Tallied};
use super::layout::Layout;
use super::question::{Question, Subject};
use super::view::Site;
use crate::analysis::Sum;
use crate::net::Place;
use crate::net::cover::{Argument, Bound};
use crate::report::reasons;
use crate::system::{AgentId, System, VarId};
use crate::verify::Goal;

/// The most invariants of a case, and cases of a proof, that a reason spells out.
const SHOWN_INVARIANTS: usize = 2;
const SHOWN_CASES: usize = 3;

/// A proof of a goal. Each of its cases had a certificate, which was checked in integers.
#[derive(Clone, Debug)]
pub struct Proof {
    pub(super) lemmas: Vec<Lemma>,
    /// Whether the goal is `bounded`, so that the reason must say which limit was proved.
    pub(super) chose_limit: bool,
}

/// Why one case holds.
#[derive(Clone, Debug)]
pub(super) struct Lemma {
    subject: Subject,
    limit: Option<u64>,
    /// The agents that the goal counts.
    counted: Vec<AgentId>,
    method: Method,
    invariants: Vec<Sum>,
}

#[derive(Clone, Copy, Debug)]
enum Method {
    /// No rule fills the places of the violation.
    Unfilled,
    Invariant,
    Traps,
    Integers,
    /// So many least states lead to a violation.
    Backward(usize),
    /// The reduced net has so many markings.
    Forward(usize),
}

impl Proof {
    /// The proof as one sentence. Agents that the user did not write are left out.
    pub fn reason(&self, system: &System) -> String {
        // A case in which nothing can happen says the least.
        let telling_first = self.lemmas.iter().sorted_by_key(|lemma| matches!(lemma.method, Method::Unfilled));
        let mut cases =
            telling_first.take(SHOWN_CASES).map(|lemma| lemma.text(system, self.chose_limit)).unique().collect_vec();
        match self.lemmas.len() {
            0 => cases.push("no thread that could break it ever starts".to_owned()),
            1..=SHOWN_CASES => {}
            count => cases.push(format!("likewise in the rest of {count} cases")),
        }
        cases.join("; ")
    }
}

impl Lemma {
    pub fn new(question: &Question, argument: &Argument, bounds: &[Bound], in_agents: impl Fn(&Bound) -> Sum) -> Self {
        let method = match argument {
            Argument::Forward(markings) => Method::Forward(markings.len()),
            Argument::Backward(barrier) if !barrier.basis.is_empty() => Method::Backward(barrier.basis.len()),
            Argument::Backward(barrier) if !barrier.splits.is_empty() => Method::Integers,
            Argument::Backward(barrier) if barrier.sums.iter().any(|sum| !sum.traps.is_empty()) => Method::Traps,
            Argument::Backward(_) if bounds.iter().all(|bound| bound.limit == 0) => Method::Unfilled,
            Argument::Backward(_) => Method::Invariant,
        };
        Self {
            subject: question.subject,
            limit: if let Goal::Count { limit, .. } = *question.goal { Some(limit) } else { None },
            counted: question.goal.agents(),
            method,
            invariants: bounds.iter().filter(|_| bounds.len() <= SHOWN_INVARIANTS).map(in_agents).collect(),
        }
    }

    fn text(&self, system: &System, chose_limit: bool) -> String {
        let first = |sum: &Sum| {
            let visible =
                sum.terms.iter().map(|term| term.0).take_while(|agent| (agent.0 as usize) < system.agents().len());
            visible.min_by_key(|agent| !self.counted.contains(agent))
        };
        let invariants =
            self.invariants.iter().filter_map(|sum| Some(reasons::sum(system, sum, first(sum)?))).join(" and ");
        // A sum without the goal's own agents would not show why the goal holds.
        let is_telling = self.invariants.iter().filter_map(first).any(|agent| self.counted.contains(&agent));
        let violation = match self.limit {
            Some(limit) if chose_limit => format!("a count above {limit}"),
            _ => "a violation".to_owned(),
        };
        let states = |count: usize| format!("{count} state{}", if count == 1 { "" } else { "s" });
        let body = match self.method {
            Method::Unfilled if chose_limit => "no sequence of meetings starts one".to_owned(),
            Method::Unfilled => "no sequence of meetings leads to a violation".to_owned(),
            Method::Invariant | Method::Traps if !is_telling => {
                format!("an invariant on threads and the names that they hold rules out {violation}")
            }
            Method::Invariant => invariants,
            Method::Traps => format!("{invariants}, since some groups of agents never die out"),
            Method::Integers => format!("no whole numbers of meetings add up to {violation}"),
            Method::Forward(count) => format!("the counts of threads have {}, none with {violation}", states(count)),
            Method::Backward(count) => {
                let given = if invariants.is_empty() { invariants } else { format!(", given that {invariants}") };
                format!("a search back from {violation} ends after {}, short of the start{given}", states(count))
            }
        };
        match self.subject {
            Subject::Any => body,
            Subject::Free => format!("for the free names, {body}"),
            Subject::Name(VarId::INTRUDER) => format!("for each name of the intruder's, {body}"),
            Subject::Name(name) if system.written.binders[name].hidden => format!("for each instance, {body}"),
            Subject::Name(name) => {
                let each = if system.core.resource_making(name).is_some() { "each " } else { "" };
                format!("for {each}{}, {body}", system.name(name))
            }
        }
    }
}

/// A bound in terms of agents. In the case for one name, it is about the threads that work for that name.
///
/// Other counters are left out, and an agent whose weight depends on its names gets the least. That keeps it true.
pub(super) fn agent_sum(
    layout: &Layout,
    subject: Subject,
    counters: &Counters,
    tallied: &Tallied,
    bound: &Bound,
) -> Sum {
    let mut weights: FxHashMap<Place, u64> = FxHashMap::default();
    for &(place, weight) in bound.weights.iter() {
        let parts = tallied.sums.iter().find(|sum| sum.0 == place).map_or(std::slice::from_ref(&place), |sum| &sum.1);
        parts.iter().for_each(|&part| *weights.entry(part).or_default() += u64::from(weight));
    }
    let mut limit = u64::try_from(bound.limit).unwrap_or(u64::MAX);
    let mut least: BTreeMap<AgentId, u64> = BTreeMap::new();
    for (place, counter) in counters.places.iter() {
        let weight = weights.get(&place).copied().unwrap_or(0);
        match counter {
            Counter::Thread(Site::Agent(agent), _) if weight > 0 || subject == Subject::Any => {
                least.entry(*agent).and_modify(|least| *least = weight.min(*least)).or_insert(weight);
            }
            // No message is on offer in a state of the system itself.
            Counter::Idle => limit = limit.saturating_sub(weight),
            _ => {}
        }
    }
    let divisor = least.values().copied().filter(|&weight| weight > 0).reduce(Gcd::gcd).unwrap_or(1);
    let weighted = least.into_iter().filter(|&(_, weight)| weight > 0);
    let terms =
        weighted.flat_map(|(agent, weight)| layout.delegated[agent].iter().map(move |&at| (at, weight / divisor)));
    Sum { terms: terms.sorted_unstable().collect(), limit: limit / divisor }
}
