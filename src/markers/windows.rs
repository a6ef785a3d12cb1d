//! The letters that are told apart in the markers of each resource's instances.
//!
//! A marker grows with call depth, so keeping all its letters is quadratic on a pipeline. A window
//! holds the most recent ones, and [`OTHER`] stands for the rest.

use std::fmt;

use itertools::Itertools;

use super::language::{OTHER, Symbol, only};
use super::pair::Translation;
use crate::ids::{Groups, Table};
use crate::system::{AgentId, BlockId, Core, VarId};

/// The most letters that a window holds.
pub const MAX_LETTERS: usize = 96;

/// The symbol of `(0,0)` in the intruder's window.
pub const INTRUDER_SYMBOL: Symbol = 1;

/// A letter `(i,j)` of a marker: resource i met output j. `None` is the intruder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Letter {
    /// The resource that started an instance.
    pub resource: Option<AgentId>,
    /// The output that it received.
    pub sender: Option<AgentId>,
}

impl fmt::Display for Letter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "({},{})", self.resource.map_or(0, AgentId::label), self.sender.map_or(0, AgentId::label))
    }
}

/// The letters that have a symbol. The first has the symbol 1.
pub type Window = [Letter];

/// What a marker ends in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Home {
    /// Nothing: it is empty.
    #[default]
    Top,
    /// It is `(0,0)*`.
    Intruder,
    /// A letter of this resource.
    Resource(AgentId),
}

impl Home {
    /// Of the threads that `block` starts.
    pub fn of_block(core: &Core, block: BlockId) -> Self {
        core.resource_around(block).map_or(Home::Top, Home::Resource)
    }

    /// Of the threads of an agent, or of the intruder.
    pub fn of_party(core: &Core, party: Option<AgentId>) -> Self {
        party.map_or(Home::Intruder, |agent| Self::of_block(core, core.agents[agent].block))
    }

    /// Of the names that `name` makes.
    pub fn of_name(core: &Core, name: VarId) -> Self {
        if name == VarId::INTRUDER {
            Home::Intruder
        } else {
            core.resource_making(name).map_or(Home::Top, Home::Resource)
        }
    }
}

/// How large windows may be.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// A resource keeps all the letters of its markers if there are at most this many.
    pub whole: usize,
    /// Otherwise it keeps this many.
    pub recent: usize,
}

/// The outputs that may start each resource, and how many letters its markers may have in all.
pub struct Ancestry {
    /// Each with what its markers end in.
    senders: Groups<AgentId, (Option<AgentId>, Home)>,
    /// Any number past [`MAX_LETTERS`] just means more than that.
    totals: Table<AgentId, usize>,
}

/// The window of every [`Home`].
#[derive(Clone, Debug)]
pub struct Windows(Groups<AgentId, Letter>);

impl Ancestry {
    /// From the letters that flow allows, each a resource and its sender.
    pub fn new(core: &Core, mut letters: Vec<(AgentId, Option<AgentId>)>) -> Self {
        letters.sort_unstable();
        letters.dedup();
        let started = letters
            .iter()
            .filter_map(|&(resource, sender)| Some((core.resource_around(core.agents[sender?].block)?, resource)));
        let started = Groups::from_pairs(core.agents.len(), started);
        let senders = Groups::from_pairs(
            core.agents.len(),
            letters.iter().map(|&(resource, sender)| (resource, (sender, Home::of_party(core, sender)))),
        );
        let mut ancestry = Self { senders, totals: Table::filled(core.agents.len(), 0) };
        for resource in core.agents.ids() {
            if ancestry.totals[resource] == 0 {
                ancestry.totals[resource] = ancestry.recent_letters(resource).take(MAX_LETTERS + 1).count();
                // All that a resource with too many letters starts has too many as well.
                let mut too_many = Vec::from_iter((ancestry.totals[resource] > MAX_LETTERS).then_some(resource));
                while let Some(resource) = too_many.pop() {
                    let is_new = |&&next: &&AgentId| {
                        std::mem::replace(&mut ancestry.totals[next], MAX_LETTERS + 1) <= MAX_LETTERS
                    };
                    too_many.extend(started[resource].iter().filter(is_new));
                }
            }
        }
        ancestry
    }

    /// The size of the window of `home` under `limit`.
    pub fn size(&self, home: Home, limit: Limit) -> usize {
        match home {
            Home::Top => 0,
            Home::Intruder => 1,
            Home::Resource(resource) if self.totals[resource] <= limit.whole => self.totals[resource],
            Home::Resource(_) => limit.recent,
        }
    }

    /// The windows under `limit`.
    pub fn windows(&self, limit: Limit) -> Windows {
        let mut windows = Groups::default();
        for resource in self.totals.ids() {
            windows.push(self.recent_letters(resource).take(self.size(Home::Resource(resource), limit)));
        }
        Windows(windows)
    }

    /// The letters of the markers of `resource`'s instances, those nearest to the end first.
    fn recent_letters(&self, resource: AgentId) -> impl Iterator<Item = Letter> {
        let mut homes = smallvec::SmallVec::<[Home; 16]>::from_slice(&[Home::Resource(resource)]);
        let (mut at, mut taken) = (0, 0);
        std::iter::from_fn(move || {
            loop {
                let letter = match *homes.get(at)? {
                    Home::Top => None,
                    Home::Intruder => (taken == 0).then(|| (Letter::default(), Home::Intruder)),
                    Home::Resource(resource) => self.senders[resource]
                        .get(taken)
                        .map(|&(sender, before)| (Letter { resource: Some(resource), sender }, before)),
                };
                let Some((letter, before)) = letter else {
                    (at, taken) = (at + 1, 0);
                    continue;
                };
                taken += 1;
                if !homes.contains(&before) {
                    homes.push(before);
                }
                return Some(letter);
            }
        })
    }
}

impl Windows {
    /// The window of `home`.
    pub fn of(&self, home: Home) -> &Window {
        match home {
            Home::Top => &[],
            Home::Intruder => &[Letter { resource: None, sender: None }],
            Home::Resource(resource) => &self.0[resource],
        }
    }
}

/// The symbol of `letter` in `window`.
pub fn symbol_of(window: &Window, letter: Letter) -> Symbol {
    window.iter().position(|&known| known == letter).map_or(OTHER, |at| at as Symbol + 1)
}

/// How to say in the window `to` what was said in the window `from`.
pub fn translation(from: &Window, to: &Window) -> Translation {
    let image = std::iter::once(OTHER).chain(from.iter().map(|&letter| symbol_of(to, letter))).collect_vec();
    let all = only(to.len() as Symbol + 1) - 1;
    Translation { unveiled: image.iter().fold(all, |rest, &symbol| rest & !only(symbol)), image }
}
