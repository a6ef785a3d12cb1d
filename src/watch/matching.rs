//! Finds which agents, blocks and variables of an edited system are those of the one before.
//!
//! Siblings are matched from the root down: first those that are unchanged, then those with the same
//! prefix, then the rest in order. A poor match only makes a change look larger.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::ids::{Id, Table};
use crate::system::{Action, AgentId, BlockId, Entry, ForkId, System, VarId};

/// For each thing in the new system, what it was in the old one.
#[derive(Debug)]
pub struct Matching {
    pub agents: Table<AgentId, Option<AgentId>>,
    pub blocks: Table<BlockId, Option<BlockId>>,
    pub variables: Table<VarId, Option<VarId>>,
}

/// Hashes of what was written, which do not depend on labels or positions.
#[derive(Debug)]
pub struct Fingerprints {
    spellings: Table<VarId, u64>,
    prefixes: Table<AgentId, u64>,
    agents: Table<AgentId, u64>,
    forks: Table<ForkId, u64>,
    blocks: Table<BlockId, u64>,
}

impl Fingerprints {
    pub fn new(system: &System) -> Self {
        let core = &system.core;
        let spellings: Table<VarId, u64> = core.binders.ids().map(|var| hash(system.spelling(var))).collect();
        let prefix = |agent: AgentId| {
            let start = hash((core.agents[agent].action, spellings[core.agents[agent].channel]));
            fold(start, core.names[agent].iter().map(|&var| spellings[var]))
        };
        let prefixes: Table<AgentId, u64> = core.agents.ids().map(prefix).collect();
        let mut agents = prefixes.clone();
        let (mut forks, mut blocks) = (Table::filled(core.forks.len(), 0), Table::filled(core.blocks.len(), 0));
        for (block, entry) in core.blocks.iter().rev() {
            let guard = match entry {
                Entry::Arm(_, Some(guard)) => hash((spellings[guard.left], spellings[guard.right], guard.equal)),
                _ => 0,
            };
            let contents = (core.restrictions_in(block).iter().map(|&var| spellings[var]))
                .chain(core.agents_in(block).iter().map(|&agent| agents[agent]))
                .chain(core.forks_in(block).iter().map(|&fork| forks[fork]));
            blocks[block] = fold(guard, contents);
            match *entry {
                Entry::Start => {}
                Entry::After(agent) => agents[agent] = hash((agents[agent], blocks[block])),
                Entry::Arm(fork, _) => forks[fork] = hash((forks[fork], blocks[block])),
            }
        }
        Self { spellings, prefixes, agents, forks, blocks }
    }
}

impl Matching {
    /// Nothing was there before, except the root and the intruder.
    pub fn fresh(system: &System) -> Self {
        let core = &system.core;
        let mut matching = Self {
            agents: Table::filled(core.agents.len(), None),
            blocks: Table::filled(core.blocks.len(), None),
            variables: Table::filled(core.binders.len(), None),
        };
        matching.blocks[BlockId::ROOT] = Some(BlockId::ROOT);
        matching.variables[VarId::INTRUDER] = Some(VarId::INTRUDER);
        matching
    }

    pub fn new([old, new]: [&System; 2], prints: [&Fingerprints; 2]) -> Self {
        let mut matching = Self::fresh(new);
        let Self { agents, blocks, variables } = &mut matching;
        let (before, after) = (&old.core, &new.core);
        let by_spelling = [prints.map(|prints| &prints.spellings)];
        let mut match_variables = |old: &[VarId], new: &[VarId]| {
            align([old, new], &by_spelling, false, |old, new| variables[new] = Some(old));
        };
        match_variables(&Vec::from_iter(before.free_names()), &Vec::from_iter(after.free_names()));
        // A block comes after its parent, so it has its match by the time that it is visited.
        for block in after.blocks.ids() {
            let Some(was) = blocks[block] else { continue };
            match_variables(before.restrictions_in(was), after.restrictions_in(block));
            let keys = [prints.map(|prints| &prints.agents), prints.map(|prints| &prints.prefixes)];
            align([before.agents_in(was), after.agents_in(block)], &keys, true, |old, new| {
                let actions = [before.agents[old].action, after.agents[new].action];
                if actions[0] != actions[1] {
                    return;
                }
                agents[new] = Some(old);
                if let Some(body) = after.agents[new].body {
                    blocks[body] = before.agents[old].body;
                }
                if actions[0] != Action::Output {
                    match_variables(&before.names[old], &after.names[new]);
                }
            });
            align([before.forks_in(was), after.forks_in(block)], &[prints.map(|at| &at.forks)], true, |old, new| {
                let keys = [prints.map(|prints| &prints.blocks)];
                align([before.arms(old), after.arms(new)], &keys, true, |old, new| blocks[new] = Some(old));
            });
        }
        matching
    }
}

/// Pairs the members of two lists by each of `keys` in turn. With `in_order`, it also pairs what is
/// left, if both have equally many.
fn align<K: Id>(lists: [&[K]; 2], keys: &[[&Table<K, u64>; 2]], in_order: bool, mut pair: impl FnMut(K, K)) {
    let [mut old, mut new] = lists;
    let is_same = |old: K, new: K| keys[0][0][old] == keys[0][1][new];
    while let ([first, olds @ ..], [second, news @ ..]) = (old, new)
        && is_same(*first, *second)
    {
        pair(*first, *second);
        (old, new) = (olds, news);
    }
    while let ([olds @ .., first], [news @ .., second]) = (old, new)
        && is_same(*first, *second)
    {
        pair(*first, *second);
        (old, new) = (olds, news);
    }
    if old.is_empty() || new.is_empty() {
        return;
    }
    let (mut old, mut new): (Vec<Option<K>>, Vec<K>) = (old.iter().copied().map(Some).collect(), new.to_vec());
    for [old_keys, new_keys] in keys {
        let mut unpaired = FxHashMap::<u64, SmallVec<[u32; 4]>>::with_capacity_and_hasher(new.len(), FxBuildHasher);
        for (at, id) in old.iter().enumerate().rev().filter_map(|(at, id)| Some((at, (*id)?))) {
            unpaired.entry(old_keys[id]).or_default().push(at as u32);
        }
        new.retain(|&id| {
            let partner =
                unpaired.get_mut(&new_keys[id]).and_then(SmallVec::pop).and_then(|at| old[at as usize].take());
            partner.map(|partner| pair(partner, id)).is_none()
        });
    }
    if in_order && old.iter().flatten().count() == new.len() {
        old.into_iter().flatten().zip(new).for_each(|(old, new)| pair(old, new));
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn fold(start: u64, parts: impl Iterator<Item = u64>) -> u64 {
    parts.fold(start, |all, part| hash((all, part)))
}
