//! Hands the ids of one revision on to the next.

use super::matching::Matching;
use crate::facts::StableIds;
use crate::ids::{Id, Table};

/// The ids for a new revision. `next_agent` is the least agent id that was never given out.
///
/// Users see the ids of agents, so those are never given twice. The others are, which keeps them dense.
pub fn carry_over(old: &StableIds, matching: &Matching, next_agent: &mut u32) -> StableIds {
    let fresh_agent = || {
        *next_agent += 1;
        *next_agent - 1
    };
    StableIds {
        agents: inherit(&old.agents, &matching.agents, std::iter::repeat_with(fresh_agent)),
        variables: inherit(&old.variables, &matching.variables, unused(&old.variables)),
        blocks: inherit(&old.blocks, &matching.blocks, unused(&old.blocks)),
    }
}

/// The ids before the first revision: those of the intruder and the root.
pub fn initial() -> StableIds {
    StableIds { agents: Table::default(), variables: vec![0].into(), blocks: vec![0].into() }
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
