//! Brings a state to a simpler one from which the goal is no harder to break.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::state::{Actor, Move, Mover, Names, PUBLIC, Receiver, SETTLED, State};
use crate::system::{Action, AgentId, VarId};
use crate::verify::machine::{Marker, Name};

/// Each move costs a pass over the state. The free moves past this many are left to the search.
const MAX_FREE_MOVES: u32 = 1000;

impl Mover<'_> {
    pub fn settle(&mut self, state: &mut State) {
        self.make_free_moves(state);
        self.forget_public_names(state);
        if state.actors.iter().any(|actor| actor.channel.marker != Marker::EMPTY) {
            while self.drop_stranded(state) {}
        }
        state.actors.sort_by_key(|actor| self.likeness(actor));
        // A second copy of a resource adds nothing.
        state.actors.dedup_by(|one, other| {
            let agent = one.thread.agent;
            let is_spare = self.plan.core.agents[agent].action == Action::Resource && !self.plan.slice.watched[agent];
            is_spare && self.likeness(one) == self.likeness(other)
        });
        self.forget_lost_names(state);
    }

    /// Threads that agree on this can take each other's place.
    pub fn likeness(&self, actor: &Actor) -> (AgentId, u32, u32, Marker) {
        let agent = actor.thread.agent;
        let class = if actor.choice == SETTLED { self.plan.class[agent] } else { agent };
        let marker = if self.plan.shows_marker[agent] { actor.thread.marker } else { Marker::EMPTY };
        (class, actor.values.0, actor.choice, marker)
    }

    /// Makes the moves that rule nothing out. Each call is made at most once, so recursion ends.
    fn make_free_moves(&mut self, state: &mut State) {
        let mut called = FxHashSet::default();
        let (mut at, mut moves_left) = (0, MAX_FREE_MOVES);
        while at < state.actors.len() && state.leaked.is_none() && moves_left > 0 {
            self.meter.spend(2);
            let (actor, learned) = (state.actors[at], state.known.len());
            state.actors[at].is_new = false;
            match self.free_move(state, &actor, at as u32) {
                Some(Move::Meet(..)) if !called.insert(actor.thread.agent) => at += 1,
                Some(found) => {
                    self.apply(state, found);
                    moves_left -= 1;
                    // A meeting may also remove an earlier thread, and a new name wakes earlier ones.
                    at = if state.known.len() > learned { 0 } else { at.saturating_sub(1) };
                }
                None => at += 1,
            }
        }
    }

    fn free_move(&mut self, state: &State, actor: &Actor, at: u32) -> Option<Move> {
        let (plan, agent) = (self.plan, actor.thread.agent);
        if actor.choice != SETTLED || plan.slice.watched[agent] {
            return None;
        }
        if self.knows(state, actor.channel) {
            // The intruder can pass a message on whenever it likes, and as often.
            let parameters = &plan.core.names[agent];
            return match plan.core.agents[agent].action {
                Action::Output => Some(Move::Intercept(at)),
                Action::Input if !parameters.iter().any(|&var| plan.slice.compared[var]) => {
                    Some(Move::Inject(Receiver::At(at), self.intern(Names::from_elem(PUBLIC, parameters.len()))))
                }
                _ => None,
            };
        }
        let partner = plan.only_partner[agent].filter(|_| actor.is_new)?;
        if plan.is_permanent(partner) {
            return Some(Move::Meet(Receiver::Permanent(partner), at));
        }
        let fits = |other: &Actor| other.thread.agent == partner && other.channel == actor.channel;
        let found = state.actors.iter().position(|other| fits(other) && other.choice == SETTLED)?;
        Some(Move::Meet(Receiver::At(found as u32), at))
    }

    fn forget_public_names(&mut self, state: &mut State) {
        if !self.context.free.has_intruder() {
            return;
        }
        for at in 0..state.actors.len() {
            let Actor { thread, values, .. } = state.actors[at];
            let is_public = |var: VarId, name| !self.plan.slice.compared[var] && self.knows(state, name);
            let held = self.plan.live[thread.agent].iter().zip(self.list(values));
            let forgotten: Names = held.map(|(&var, &name)| if is_public(var, name) { PUBLIC } else { name }).collect();
            if forgotten.as_slice() != self.list(values) {
                state.actors[at].values = self.intern(forgotten);
                state.actors[at].channel = self.value(&state.actors[at], self.plan.core.agents[thread.agent].channel);
            }
        }
    }

    /// Drops the threads on a private name whose holders all wait to send on it, or all to receive.
    fn drop_stranded(&self, state: &mut State) -> bool {
        const SENDS: u8 = 1;
        const RECEIVES: u8 = 2;
        self.meter.spend(5 * state.actors.len() as u64);
        let mut uses = FxHashMap::<Name, u8>::with_capacity_and_hasher(state.actors.len(), Default::default());
        for actor in &state.actors {
            let waits =
                if self.plan.core.agents[actor.thread.agent].action == Action::Output { SENDS } else { RECEIVES };
            for &name in self.list(actor.values) {
                *uses.entry(name).or_default() |= if name == actor.channel { waits } else { SENDS | RECEIVES };
            }
        }
        let is_stranded = |actor: &Actor| {
            actor.channel.marker != Marker::EMPTY
                && uses[&actor.channel] != SENDS | RECEIVES
                && !self.plan.slice.watched[actor.thread.agent]
                && !self.knows(state, actor.channel)
        };
        let (stranded, rest): (Vec<Actor>, _) = state.actors.iter().partition(|actor| is_stranded(actor));
        state.actors = rest;
        let choices: SmallVec<[u32; 4]> = stranded.iter().map(|actor| actor.choice).collect();
        choices.iter().filter(|&&choice| choice != SETTLED).for_each(|&it| self.review_choice(&mut state.actors, it));
        !stranded.is_empty()
    }

    /// A name that only the intruder holds is no better than one of its own, unless the goal names it.
    fn forget_lost_names(&self, state: &mut State) {
        if state.known.iter().any(|name| name.marker != Marker::EMPTY) {
            let held: FxHashSet<Name> =
                state.actors.iter().flat_map(|actor| self.list(actor.values)).copied().collect();
            let named = self.goal.names();
            state
                .known
                .retain(|name| name.marker == Marker::EMPTY || held.contains(name) || named.contains(&name.origin));
        }
    }
}
