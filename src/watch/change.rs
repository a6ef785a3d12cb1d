//! What differs between the results of two revisions.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Snapshot;
use super::matching::Matching;
use crate::ids::Table;
use crate::report::analysis::Interaction;
use crate::system::{AgentId, VarId};

/// The difference that one revision made. A label or a position that merely shifts is no change.
#[derive(Debug)]
pub struct Change {
    /// The last good revision, unless this is the first.
    pub before: Option<Arc<Snapshot>>,
    /// This revision.
    pub after: Arc<Snapshot>,
    /// The interactions of `after` that are new.
    pub added: Vec<Interaction>,
    /// The interactions of `before` that are gone.
    pub removed: Vec<Interaction>,
    /// The agents of `after` that are new, or have a new text or new bounds, each with what it was in `before`.
    pub agents: Vec<(AgentId, Option<AgentId>)>,
    /// The agents of `before` that are gone.
    pub removed_agents: Vec<AgentId>,
}

impl Change {
    /// With `markers`, an interaction whose markers changed is both removed and added.
    pub(super) fn new(before: Option<Arc<Snapshot>>, after: Arc<Snapshot>, matching: &Matching, markers: bool) -> Self {
        let ((agents, removed_agents), (added, removed)) = match &before {
            Some(before) => rayon::join(
                || compare_agents(before, &after, matching),
                || compare_interactions(before, &after, matching, markers),
            ),
            None => {
                let agents = after.system.agents().map(|agent| (agent, None)).collect();
                ((agents, Vec::new()), (after.report().interactions().collect(), Vec::new()))
            }
        };
        Self { before, after, added, removed, agents, removed_agents }
    }
}

/// The agents that are new or changed, and those that are gone.
fn compare_agents(
    before: &Snapshot,
    after: &Snapshot,
    matching: &Matching,
) -> (Vec<(AgentId, Option<AgentId>)>, Vec<AgentId>) {
    let (old, new, mut changed) = (&before.system, &after.system, Vec::new());
    let mut is_kept = Table::<AgentId, bool>::filled(old.agents().len(), false);
    for agent in new.agents() {
        let was = matching.agents[agent].filter(|was| (was.0 as usize) < is_kept.len());
        let is_same = |was: AgentId| {
            is_kept[was] = true;
            let same_source =
                old.source.slice(old.written.agents[was].span) == new.source.slice(new.written.agents[agent].span);
            before.counts(was) == after.counts(agent) && (same_source || old.agent_text(was) == new.agent_text(agent))
        };
        if !was.is_some_and(is_same) {
            changed.push((agent, was));
        }
    }
    (changed, old.agents().filter(|&agent| !is_kept[agent]).collect())
}

/// The interactions that are new, and those that are gone.
fn compare_interactions(
    before: &Snapshot,
    after: &Snapshot,
    matching: &Matching,
    markers: bool,
) -> (Vec<Interaction>, Vec<Interaction>) {
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    let (old, new) = (before.report(), after.report());
    // Inserting one restriction can turn `a` into `a~2`, and a report names it so.
    let is_named_alike =
        |was, var| !old.system.written.binders[was].hidden && old.system.name(was) == new.system.name(var);
    let kept =
        |(var, was): (VarId, &Option<VarId>)| was.filter(|&was| var == VarId::INTRUDER || is_named_alike(was, var));
    let kept: Table<VarId, Option<VarId>> = matching.variables.iter().map(kept).collect();
    let same_markers = |was, now| !markers || before.stable_markers(was) == after.stable_markers(now);

    let mut is_compared = Table::filled(old.system.core.binders.len(), false);
    for variable in new.system.variables() {
        let now = new.names_in(variable).iter().map(|&name| Interaction { name, variable });
        let Some(was) = kept[variable] else {
            added.extend(now);
            continue;
        };
        is_compared[was] = true;
        let then = old.names_in(was).iter().map(|&name| Interaction { name, variable: was });
        let is_same =
            |(then, now): (Interaction, Interaction)| kept[now.name] == Some(then.name) && same_markers(then, now);
        if then.len() == now.len() && then.clone().zip(now.clone()).all(is_same) {
            continue;
        }
        let mut gone: FxHashMap<Cow<'_, str>, Interaction> = then.map(|at| (old.system.name(at.name), at)).collect();
        for now in now {
            let then = gone.remove(&new.system.name(now.name));
            if !then.is_some_and(|then| same_markers(then, now)) {
                added.push(now);
                removed.extend(then);
            }
        }
        removed.extend(gone.into_values());
    }
    for variable in old.system.variables().filter(|&variable| !is_compared[variable]) {
        removed.extend(old.names_in(variable).iter().map(|&name| Interaction { name, variable }));
    }
    removed.sort_unstable_by_key(|interaction| (interaction.variable, interaction.name));
    (added, removed)
}
