//! Hands the ids of one revision on to the next.

use super::Snapshot;
use super::matching::{Fingerprints, Matching};
use crate::facts::StableIds;
use crate::ids::{Id, Table};
use crate::system::System;

/// How a revision relates to the last one, and its ids.
///
/// Users see the ids of agents, so those are never given twice. The others are, which keeps them dense.
pub struct Identity {
    pub fingerprints: Fingerprints,
    pub matching: Matching,
    pub ids: StableIds,
    /// The least agent id that was never given out.
    pub next_agent: u32,
}

impl Identity {
    pub fn new(system: &System, last: Option<&Snapshot>, next_agent: u32) -> Self {
        let fingerprints = Fingerprints::new(system);
        // Before the first revision, only the intruder and the root have ids.
        let initial = StableIds { agents: Table::default(), variables: vec![0].into(), blocks: vec![0].into() };
        let (matching, old) = match last {
            Some(last) => (Matching::new([&last.system, system], [&last.fingerprints, &fingerprints]), &last.ids),
            None => (Matching::fresh(system), &initial),
        };
        let mut fresh_agents = next_agent..;
        let ids = StableIds {
            agents: inherit(&old.agents, &matching.agents, &mut fresh_agents),
            variables: inherit(&old.variables, &matching.variables, unused(&old.variables)),
            blocks: inherit(&old.blocks, &matching.blocks, unused(&old.blocks)),
        };
        Self { fingerprints, matching, ids, next_agent: fresh_agents.start }
    }
}

fn inherit<K: Id>(
    old: &Table<K, u32>,
    matches: &Table<K, Option<K>>,
    mut fresh: impl Iterator<Item = u32>,
) -> Table<K, u32> {
    matches.values().iter().filter_map(|was| was.map(|was| old[was]).or_else(|| fresh.next())).collect()
}

fn unused<K: Id>(ids: &Table<K, u32>) -> impl Iterator<Item = u32> + use<K> {
    let mut is_used = vec![false; ids.values().iter().max().map_or(0, |&last| last as usize + 1)];
    ids.values().iter().for_each(|&id| is_used[id as usize] = true);
    (0..).filter(move |&id| is_used.get(id as usize) != Some(&true))
}
