//! One case of a goal under one view, as a question of coverability.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::counters::{Counter, Counters, Tallied};
use super::explore::{Alarm, MAX_WORK, explore};
use super::layout::Layout;
use super::reason::{Lemma, agent_sum};
use super::view::{Focus, Held, Scope, Site, View};
use crate::net::cover::{self, Answer, Bound, Marking};
use crate::net::{Budget, Place, Spent};
use crate::system::{AgentId, Binder, Core, VarId};
use crate::verify::{Goal, Group, Meeting};

/// Any limit above this is proved by proving this one.
const MAX_LIMIT: u64 = 1 << 24;

/// The names that one case of a goal is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    /// All names, taken for one. Keys are then ignored.
    Any,
    /// A name that this binder makes: the one in focus, if there is a focus.
    Name(VarId),
    /// All free names, taken for one.
    Free,
}

/// Can the goal be broken with the names of the subject, as far as the view can tell?
///
/// The view must track the subject. For `secret` and `never` it must track all their names under [`Subject::Any`].
#[derive(Clone)]
pub(super) struct Question {
    pub goal: Rc<Goal>,
    pub subject: Subject,
    pub view: View,
}

pub(super) enum Reply {
    No(Lemma),
    Perhaps(Vec<Meeting>),
    TooLarge,
}

/// A question with its net.
pub(super) struct Posed {
    counters: Counters,
    tallied: Tallied,
    target: Marking,
}

impl Question {
    /// Builds the net, unless it is too large.
    pub fn pose(&self, layout: &Layout, budget: &mut Budget) -> Result<Option<Posed>, Spent> {
        let core = layout.core;
        let is_watched = |held: Held| match (&*self.goal, self.subject, held) {
            (Goal::Secret(names) | Goal::Never { names, .. }, Subject::Any, Held::Made(name)) => names.contains(&name),
            (_, Subject::Any, _) => false,
            _ => self.is_about(core, held),
        };
        let alarm = match &*self.goal {
            Goal::Secret(_) => Alarm::Heard(&is_watched),
            Goal::Never { variables, .. } => Alarm::Received(variables, &is_watched),
            _ => Alarm::Never,
        };
        let Ok(mut counters) = budget.within(MAX_WORK, |budget| explore(layout, &self.view, alarm, budget)) else {
            return budget.spend(0).map(|()| None);
        };
        counters.fuse_chains(layout, budget)?;
        let (mut sums, mut counts): (Vec<_>, Vec<_>) = self.violation(layout, &counters).into_iter().unzip();
        if let idle @ [_] = &counters.select(|counter| *counter == Counter::Idle)[..] {
            sums.push(idle.to_vec());
            counts.push(1);
        }
        let tallied = counters.tally(sums);
        // Two sums of one counter are one place, which must hold the larger count.
        let wanted = tallied.sums.iter().map(|sum| sum.0).zip(counts).into_grouping_map().max();
        Ok(Some(Posed { counters, tallied, target: wanted.into_iter().collect() }))
    }

    pub fn answer(&self, layout: &Layout, posed: &Posed, budget: &mut Budget) -> Result<Reply, Spent> {
        Ok(match cover::decide(&posed.tallied.net, &posed.target, budget)? {
            Answer::Never(certificate, bounds) => {
                let in_agents = |bound: &Bound| agent_sum(layout, self.subject, &posed.counters, &posed.tallied, bound);
                Reply::No(Lemma::new(self, &certificate.argument, &bounds, in_agents))
            }
            Answer::Run(run) => Reply::Perhaps(posed.counters.meetings(&run)),
            Answer::TooLarge => Reply::TooLarge,
        })
    }

    /// Lists of counters, each with the least sum that it has in a state that breaks the goal.
    fn violation(&self, layout: &Layout, counters: &Counters) -> Vec<(Vec<Place>, u32)> {
        let core = layout.core;
        let value = |scope: &Scope, var: VarId| self.view.value(core, scope, var);
        let members = |group: &Group| {
            threads(layout, counters, group.iter().copied(), |scope, key| {
                key.is_none_or(|key| self.is_about(core, value(scope, key)))
            })
        };
        match &*self.goal {
            Goal::Count { group, limit } => vec![(members(group), *limit.min(&MAX_LIMIT) as u32 + 1)],
            Goal::Exclusive(first, second) => {
                let (first, second) = (members(first), members(second));
                let either = first.iter().merge(&second).dedup().copied().collect_vec();
                let overlap = (either.len() < first.len() + second.len()).then_some((either, 2));
                [(first, 1), (second, 1)].into_iter().chain(overlap).collect()
            }
            Goal::Secret(_) | Goal::Never { .. } => vec![(counters.select(|counter| *counter == Counter::Alarm), 1)],
            Goal::SameInstance(pairs) => {
                let pairs = pairs.iter().map(|&(agent, u, v)| (agent, (u, v)));
                let may_differ = |scope: &Scope, (u, v)| {
                    let agree = match (value(scope, u), value(scope, v)) {
                        (Held::Focused(_), Held::Focused(_)) => true,
                        (Held::Made(a), Held::Made(b)) => Focus::on(core, a).or(Focus::on(core, b)).is_none(),
                        _ => u == v,
                    };
                    !agree && self.is_about(core, value(scope, u))
                };
                vec![(threads(layout, counters, pairs, may_differ), 1)]
            }
            Goal::Bounded(_) => unreachable!("a plan turns `bounded` into counts"),
        }
    }

    fn is_about(&self, core: &Core, held: Held) -> bool {
        match self.subject {
            Subject::Any => true,
            Subject::Name(name) if self.view.focus.is_some() => held == Held::Focused(name),
            Subject::Name(name) => held == Held::Made(name),
            Subject::Free => matches!(held, Held::Made(name) if core.binders[name] == Binder::Free),
        }
    }
}

/// The places of the threads of these agents that pass `test` with what is listed for their agent.
fn threads<T: Copy>(
    layout: &Layout,
    counters: &Counters,
    agents: impl Iterator<Item = (AgentId, T)>,
    test: impl Fn(&Scope, T) -> bool,
) -> Vec<Place> {
    let mut listed: FxHashMap<AgentId, Vec<T>> = FxHashMap::default();
    agents.for_each(|(agent, extra)| listed.entry(layout.delegate[agent]).or_default().push(extra));
    counters.select(|counter| match counter {
        Counter::Thread(Site::Agent(agent), scope) => {
            listed.get(agent).into_iter().flatten().any(|&extra| test(scope, extra))
        }
        _ => false,
    })
}
