//! How close a state is to breaking the goal.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::state::{Mover, SETTLED, State};
use crate::system::Binder;
use crate::verify::machine::{Name, Thread};
use crate::verify::{Goal, Group};

pub enum Standing {
    /// These threads break the goal, or else the state's leaked name does.
    Broken(Vec<Thread>),
    /// The state has this many of the threads that it takes.
    Short(u32),
}

impl Mover<'_> {
    pub fn standing(&mut self, state: &State) -> Standing {
        if state.leaked.is_some() {
            return Standing::Broken(Vec::new());
        }
        match self.goal {
            Goal::Count { group, limit } => {
                let [by_key] = self.by_key(state, [group]);
                let most = by_key.into_values().max_by_key(Vec::len).unwrap_or_default();
                if most.len() as u64 > *limit {
                    return Standing::Broken(most[..=*limit as usize].to_vec());
                }
                Standing::Short(most.len() as u32)
            }
            Goal::Exclusive(first, second) => {
                let [firsts, seconds] = self.by_key(state, [first, second]);
                let together = firsts.iter().filter_map(|(key, ones)| Some((ones, seconds.get(key)?)));
                let mut pairs = together.flat_map(|(ones, others)| ones.iter().cartesian_product(others));
                match pairs.find(|(one, other)| one != other) {
                    Some((&one, &other)) => Standing::Broken(vec![one, other]),
                    None => Standing::Short(u32::from(!firsts.is_empty()) + u32::from(!seconds.is_empty())),
                }
            }
            Goal::SameInstance(pairs) => {
                let settled = state.actors.iter().filter(|actor| actor.choice == SETTLED);
                let mut watched = settled.filter(|actor| self.plan.slice.watched[actor.thread.agent]);
                let crossed = watched.find(|actor| {
                    let mut own = pairs.iter().filter(|pair| pair.0 == actor.thread.agent);
                    own.any(|&(_, u, v)| self.value(actor, u).marker != self.value(actor, v).marker)
                });
                crossed.map_or(Standing::Short(0), |actor| Standing::Broken(vec![actor.thread]))
            }
            Goal::Secret(_) | Goal::Never { .. } | Goal::Bounded(_) => Standing::Short(0),
        }
    }

    /// The settled threads of each group, by the name that they count under.
    fn by_key<const N: usize>(
        &mut self,
        state: &State,
        groups: [&Group; N],
    ) -> [IndexMap<Option<Name>, Vec<Thread>, FxBuildHasher>; N] {
        let (core, slice) = (self.plan.core, &self.plan.slice);
        let found = groups.map(|group| {
            let mut by_key = IndexMap::<_, Vec<Thread>, _>::default();
            for actor in state.actors.iter().filter(|it| slice.watched[it.thread.agent] && it.choice == SETTLED) {
                if let Ok(at) = group.binary_search_by_key(&actor.thread.agent, |&(agent, _)| agent) {
                    let key = group[at].1.map(|var| self.aliases.canonical(state.aliases, self.value(actor, var)));
                    by_key.entry(key).or_default().push(actor.thread);
                }
            }
            by_key
        });
        // Telling keys apart compares them, and two free ones might have been one name.
        let keys = found.iter().flat_map(|by_key| by_key.keys().flatten().copied());
        let free = keys.filter(|key| core.binders[key.origin] == Binder::Free).collect_vec();
        self.meter.spend((free.len() * free.len()) as u64);
        for (at, &one) in free.iter().enumerate().take_while(|_| self.meter.spend(0)) {
            free[..at].iter().for_each(|&other| _ = self.aliases.equal(core, state.aliases, one, other));
        }
        found
    }
}
