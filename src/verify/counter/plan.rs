//! The ways to prove a goal, as a tree of questions. Coarse views come first, since their nets are small.

use std::rc::Rc;

use itertools::Itertools;

use super::layout::{Layout, Role, enclosing, is_public};
use super::question::{Posed, Question, Reply, Subject};
use super::reason::Lemma;
use super::view::{Apart, Focus, Site, View};
use crate::analysis::Analysis;
use crate::net::{Budget, Spent};
use crate::system::{Action, AgentId, Binder, Core, Entry, FreeNames, VarId};
use crate::verify::{Goal, Meeting};

/// The limits that are tried for `bounded`. The first suits invariants, and the others a backward search.
const BOUNDS: [u64; 3] = [4095, 2, 16];
/// The most agents of a group that are shown unreachable one by one, each with a focus of its own.
const MAX_SINGLED_OUT: usize = 32;
/// The most variables of such an agent that are tried as its key.
const MAX_KEYS: usize = 8;

pub(super) enum Plan {
    Ask(Question, Option<Box<Posed>>),
    All(Vec<Plan>),
    Any(Vec<Plan>),
    Proved(Vec<Lemma>),
    Failed,
}

/// A run of a net that breaks the goal, and how many kinds of detail its view has.
pub(super) type Guide = (usize, Vec<Meeting>);

impl Plan {
    /// Gives each question that still matters `effort` units of work. Collects the runs that answer any.
    pub fn advance(
        &mut self,
        layout: &Layout,
        effort: u64,
        budget: &mut Budget,
        guides: &mut Vec<Guide>,
    ) -> Result<(), Spent> {
        match self {
            Plan::Ask(question, posed) => {
                let reply = budget.within(effort, |budget| {
                    if posed.is_none() {
                        *posed = question.pose(layout, budget)?.map(Box::new);
                    }
                    posed.as_ref().map_or(Ok(Reply::TooLarge), |posed| question.answer(layout, posed, budget))
                });
                *self = match reply {
                    Ok(Reply::No(lemma)) => Plan::Proved(vec![lemma]),
                    Ok(Reply::Perhaps(run)) if !question.view.local => {
                        let details = [question.subject != Subject::Any, matches!(question.view.apart, Apart::All)];
                        guides.push((details.into_iter().filter(|&has| has).count(), run));
                        Plan::Failed
                    }
                    Ok(_) => Plan::Failed,
                    Err(Spent) => return budget.spend(0),
                };
            }
            Plan::All(parts) => {
                for part in parts.iter_mut() {
                    part.advance(layout, effort, budget, guides)?;
                    match part {
                        Plan::Proved(_) => {}
                        Plan::Failed => {
                            *self = Plan::Failed;
                            return Ok(());
                        }
                        _ => return Ok(()),
                    }
                }
                let lemmas =
                    parts.drain(..).flat_map(|part| if let Plan::Proved(lemmas) = part { lemmas } else { Vec::new() });
                *self = Plan::Proved(lemmas.collect());
            }
            Plan::Any(ways) => {
                for way in ways.iter_mut() {
                    way.advance(layout, effort, budget, guides)?;
                    if let Plan::Proved(lemmas) = way {
                        *self = Plan::Proved(std::mem::take(lemmas));
                        return Ok(());
                    }
                }
                if ways.iter().all(|way| matches!(way, Plan::Failed)) {
                    *self = Plan::Failed;
                }
            }
            Plan::Proved(_) | Plan::Failed => {}
        }
        Ok(())
    }
}

/// The plan for `goal`, and the layout that its questions need.
pub(super) fn plan<'a>(core: &'a Core, analysis: &'a Analysis, goal: &Goal) -> (Plan, Layout<'a>) {
    let is_ambiguous = core.binders.ids().any(|var| analysis.holds(var).len() > 1);
    let mut planner = Planner { core, analysis, is_ambiguous, roles: Vec::new() };
    let plan = planner.goal(goal);
    (plan, Layout::new(core, analysis, &planner.roles))
}

struct Planner<'a> {
    core: &'a Core,
    analysis: &'a Analysis,
    /// Whether any variable may hold the names of several binders. If not, telling them apart adds nothing.
    is_ambiguous: bool,
    roles: Vec<(AgentId, Role)>,
}

impl Planner<'_> {
    fn goal(&mut self, goal: &Goal) -> Plan {
        let shared = Rc::new(goal.clone());
        self.roles.extend(goal.variables().map(|(agent, var)| (agent, (0, Some(var)))));
        match goal {
            Goal::Count { group, limit } => {
                self.roles.extend(group.iter().map(|&(agent, _)| (agent, (0, None))));
                let mut ways = vec![self.views(&shared, Subject::Any, Apart::None)];
                if *limit == 0 && group.len() <= MAX_SINGLED_OUT {
                    let reachable =
                        group.iter().map(|member| member.0).filter(|&agent| self.analysis.is_reachable(agent));
                    ways.push(Plan::All(
                        reachable.collect_vec().into_iter().map(|agent| self.unreachable(agent)).collect(),
                    ));
                } else if goal.variables().next().is_some() {
                    ways.push(self.cases(&shared, self.held_in(goal.variables())));
                }
                Plan::Any(ways)
            }
            Goal::Exclusive(first, second) => {
                for (side, group) in [(1, first), (2, second)] {
                    self.roles.extend(group.iter().map(|&(agent, key)| (agent, (side, key))));
                }
                let keys = first.iter().filter_map(|&(agent, key)| Some((agent, key?)));
                let per_name = goal.variables().next().map(|_| self.cases(&shared, self.held_in(keys)));
                Plan::Any([self.views(&shared, Subject::Any, Apart::None)].into_iter().chain(per_name).collect())
            }
            Goal::Bounded(agents) => {
                self.roles.extend(agents.iter().map(|&agent| (agent, (0, None))));
                let at_most = |limit| self.views(&Rc::new(Goal::at_most(agents, limit)), Subject::Any, Apart::None);
                Plan::Any(BOUNDS.map(at_most).into())
            }
            Goal::Secret(names) if names.iter().any(|&name| is_public(self.core, self.analysis, name)) => Plan::Failed,
            Goal::Secret(names) | Goal::Never { names, .. } => {
                let apart = Apart::Listed(names.iter().copied().sorted_unstable().collect());
                Plan::Any(vec![self.views(&shared, Subject::Any, apart), self.cases(&shared, names.clone())])
            }
            Goal::SameInstance(pairs) => {
                // Two agents share places only if the goal pairs their variables alike.
                self.roles.extend(pairs.iter().map(|&(agent, u, v)| (agent, (1 + v.0 as usize, Some(u)))));
                self.cases(&shared, self.held_in(pairs.iter().map(|&(agent, u, _)| (agent, u))))
            }
        }
    }

    /// An agent is unreachable if, for some variable, no thread of it holds any one name there.
    fn unreachable(&mut self, agent: AgentId) -> Plan {
        let keys = self.keys(agent);
        self.roles.extend(keys.iter().map(|&key| (agent, (0, Some(key)))));
        let per = |&key: &VarId| {
            let goal = Goal::Count { group: vec![(agent, Some(key))], limit: 0 };
            self.cases(&Rc::new(goal), self.analysis.holds_at(agent, key))
        };
        Plan::Any(keys.iter().map(per).collect())
    }

    /// Variables in scope at `agent` that may hold one of many names: those that led to it, innermost first.
    fn keys(&self, agent: AgentId) -> Vec<VarId> {
        let core = self.core;
        let path = std::iter::successors(Some(Site::Agent(agent)), |&site| enclosing(core, site));
        let read = path.flat_map(|site| match site {
            Site::Agent(outer) => {
                let Some(body) = core.agents[outer].body.filter(|_| outer != agent) else {
                    return core.uses(outer).collect();
                };
                let is_resource = core.agents[outer].action == Action::Resource;
                let made = core.restrictions_in(body).first().filter(|_| is_resource);
                core.uses(outer).chain(made.copied()).chain(core.names[outer].iter().copied()).collect_vec()
            }
            Site::Fork(fork) => match core.arms(fork).first().map(|&arm| core.blocks[arm]) {
                Some(Entry::Arm(_, Some(guard))) => vec![guard.left, guard.right],
                _ => Vec::new(),
            },
        });
        let is_many = |&var: &VarId| self.analysis.holds(var).iter().any(|&name| Focus::on(core, name).is_some());
        // The restrictions of one resource all lead to the same net.
        read.filter(is_many).unique_by(|&var| core.resource_making(var).ok_or(var)).take(MAX_KEYS).collect()
    }

    fn held_in(&self, variables: impl Iterator<Item = (AgentId, VarId)>) -> Vec<VarId> {
        variables.flat_map(|(agent, var)| self.analysis.holds_at(agent, var)).sorted_unstable().dedup().collect()
    }

    /// One case for each of `names`. Where a key may be any of the free names, they make one case together.
    fn cases(&self, goal: &Rc<Goal>, names: Vec<VarId>) -> Plan {
        let has_keys = matches!(**goal, Goal::Count { .. } | Goal::Exclusive(..));
        let may_alias = has_keys && self.analysis.options().free == FreeNames::Open;
        let subjects = names.into_iter().map(|name| match self.core.binders[name] {
            Binder::Free if may_alias => Subject::Free,
            _ => Subject::Name(name),
        });
        let case = |subject: Subject| {
            let apart = match subject {
                Subject::Name(name) if Focus::on(self.core, name).is_some() => Apart::None,
                _ if matches!(**goal, Goal::SameInstance(_)) => Apart::All,
                Subject::Name(name) => Apart::Listed([name].into()),
                _ => Apart::Listed(self.core.free_names().collect()),
            };
            self.views(goal, subject, apart)
        };
        Plan::All(subjects.unique().map(case).collect())
    }

    /// The question under ever finer views, all of which tell at least `apart` apart.
    fn views(&self, goal: &Rc<Goal>, subject: Subject, apart: Apart) -> Plan {
        let focus = if let Subject::Name(name) = subject { Focus::on(self.core, name) } else { None };
        let local = focus.map(|_| View { focus, apart: Apart::None, local: true });
        let finest = (self.is_ambiguous && !matches!(apart, Apart::All)).then_some(View {
            focus,
            apart: Apart::All,
            local: false,
        });
        let views = local.into_iter().chain([View { focus, apart, local: false }]).chain(finest);
        Plan::Any(views.map(|view| Plan::Ask(Question { goal: goal.clone(), subject, view }, None)).collect())
    }
}
