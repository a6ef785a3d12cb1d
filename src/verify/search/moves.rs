//! The moves that the search must try in a state.
//!
//! Two threads never meet on a channel that the intruder knows: it can forward the message, and
//! learns more that way. A step that only starts the next input of a chain can wait until that input
//! receives, so the two are made together.

use std::ops::ControlFlow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::state::{Actor, Move, Mover, Names, PUBLIC, Receiver, SETTLED, State};
use crate::system::{Action, AgentId, VarId};
use crate::verify::machine::{Marker, Name};

/// The positions of the outputs on each channel, without those that repeat another.
type Offers = FxHashMap<Name, SmallVec<[u32; 4]>>;

/// The most messages that the intruder may choose from for one input. Past it the search is not exhaustive.
const MAX_MESSAGES: usize = 1 << 14;

/// Whether every successor of a state was visited.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    Whole,
    Partial,
}

impl<'a> Mover<'a> {
    /// Calls `visit` with each successor of `state`, settled, and the moves that lead to it.
    pub fn successors<B>(
        &mut self,
        state: &State,
        mut visit: impl FnMut(&mut Self, State, &[Move]) -> ControlFlow<B>,
    ) -> ControlFlow<B, Coverage> {
        let mut coverage = Coverage::Whole;
        let first_moves = self.first_moves(state, &mut coverage);
        // A depth-first walk along chains: each level is a state in mid-chain with the moves left to try.
        let mut levels = vec![(State { nearest: None, ..state.clone() }, first_moves.into_iter())];
        let mut path = Vec::new();
        while let Some(depth) = levels.len().checked_sub(1) {
            let (before, untried) = &mut levels[depth];
            let Some(chosen) = untried.next() else {
                levels.pop();
                continue;
            };
            if !self.meter.spend(10 + before.actors.len() as u64) {
                return ControlFlow::Continue(Coverage::Partial);
            }
            path.truncate(depth);
            path.push(chosen);
            let in_chain = self.continues_chain(before, chosen);
            let mut after = before.clone();
            self.apply(&mut after, chosen);
            if in_chain && after.leaked.is_none() {
                let moves = self.moves_of_last(&after, &mut coverage);
                levels.push((after, moves.into_iter()));
            } else {
                self.settle(&mut after);
                visit(self, after, &path)?;
            }
        }
        ControlFlow::Continue(coverage)
    }

    fn continues_chain(&self, state: &State, chosen: Move) -> bool {
        let receiver = match chosen {
            Move::Meet(receiver, sender) if self.is_bare(&state.actors[sender as usize]) => receiver,
            Move::Inject(receiver, _) => receiver,
            _ => return false,
        };
        self.plan.next_link[self.receiver(state, receiver).thread.agent].is_some()
    }

    fn is_bare(&self, sender: &Actor) -> bool {
        self.plan.useful_body(sender.thread.agent).is_none()
    }

    fn distinct<'s>(&self, state: &'s State) -> impl Iterator<Item = (u32, &'s Actor)> {
        (0..).zip(&state.actors).dedup_by(|one, other| self.likeness(one.1) == self.likeness(other.1))
    }

    fn sends(&self, actor: &Actor) -> bool {
        self.plan.core.agents[actor.thread.agent].action == Action::Output
    }

    fn first_moves(&mut self, state: &State, coverage: &mut Coverage) -> Vec<Move> {
        let plan = self.plan;
        let (mut moves, mut receivers, mut offers) = (Vec::new(), Vec::new(), Offers::default());
        let mut channels = Vec::new();
        for (at, actor) in self.distinct(state) {
            if plan.slice.watched[actor.thread.agent] && actor.choice != SETTLED {
                moves.push(Move::Commit(at));
            }
            if !self.sends(actor) {
                receivers.push(Receiver::At(at));
            } else if !self.knows(state, actor.channel) {
                offers.entry(actor.channel).or_default().push(at);
                channels.push(actor.channel);
            } else if plan.slice.wanted[actor.thread.agent] {
                moves.push(Move::Intercept(at));
            }
        }
        let constants = channels.iter().chain(&state.known).filter(|name| name.marker == Marker::EMPTY);
        for name in constants.map(|name| name.origin).unique().chain(self.shared_names.iter().copied()) {
            receivers.extend(plan.permanent[name].iter().map(|&agent| Receiver::Permanent(agent)));
        }
        self.meter.spend(5 * (receivers.len() + state.actors.len()) as u64);
        for receiver in receivers {
            let actor = self.receiver(state, receiver);
            if self.knows(state, actor.channel) {
                self.injections(state, receiver, &mut moves, coverage);
            } else if let Some(senders) = offers.get(&actor.channel) {
                let is_stuck = self.chain_is_stuck(state, actor.thread.agent, &offers);
                let meetings = senders.iter().filter_map(|&sender| self.meeting(state, receiver, sender));
                moves.extend(meetings.filter(|&found| !(is_stuck && self.continues_chain(state, found))));
            }
        }
        moves
    }

    /// The moves of the input that a link of a chain has just started.
    fn moves_of_last(&mut self, state: &State, coverage: &mut Coverage) -> Vec<Move> {
        let receiver = Receiver::At(state.actors.len() as u32 - 1);
        let channel = self.receiver(state, receiver).channel;
        let mut moves = Vec::new();
        if self.knows(state, channel) {
            self.injections(state, receiver, &mut moves, coverage);
        } else {
            let senders = self.distinct(state).filter(|(_, actor)| actor.channel == channel && self.sends(actor));
            moves.extend(senders.filter_map(|(sender, _)| self.meeting(state, receiver, sender)));
        }
        moves
    }

    fn meeting(&self, state: &State, receiver: Receiver, sender: u32) -> Option<Move> {
        let ends = [self.receiver(state, receiver), state.actors[sender as usize]];
        let agents = ends.map(|actor| actor.thread.agent);
        let possible = agents.iter().map(|&agent| self.plan.core.names[agent].len()).all_equal()
            && agents.iter().any(|&agent| self.plan.slice.wanted[agent])
            && !self.excludes(&ends[0], &ends[1]);
        possible.then_some(Move::Meet(receiver, sender))
    }

    /// A quick test that some later link of the chain from `agent` has no partner. It spares copying the state.
    fn chain_is_stuck(&self, state: &State, mut agent: AgentId, offers: &Offers) -> bool {
        // A link that breaks `never` does not wait for the next.
        while let Some(next) = self.plan.next_link[agent].filter(|_| self.goal.names().is_empty()) {
            let channel = Name { origin: self.plan.core.agents[next].channel, marker: Marker::EMPTY };
            if !self.plan.is_constant(channel.origin) || self.knows(state, channel) {
                break;
            }
            match offers.get(&channel) {
                None => return true,
                Some(senders) if senders.iter().all(|&at| self.is_bare(&state.actors[at as usize])) => agent = next,
                Some(_) => break,
            }
        }
        false
    }

    fn injections(&mut self, state: &State, receiver: Receiver, moves: &mut Vec<Move>, coverage: &mut Coverage) {
        let (plan, agent) = (self.plan, self.receiver(state, receiver).thread.agent);
        if !plan.slice.wanted[agent] {
            return;
        }
        let parameters = &plan.core.names[agent];
        let is_compared = |var: VarId| plan.slice.compared[var];
        let mut old_names = Vec::new();
        if parameters.iter().copied().any(is_compared) {
            let shared = self.shared_names.iter().map(|&origin| Name { origin, marker: Marker::EMPTY });
            let shared = shared.filter(|name| is_compared(name.origin));
            let held = state.actors.iter().flat_map(|actor| self.list(actor.values)).copied();
            let held = held.filter(|&name| name != PUBLIC && self.knows(state, name));
            let learned = state.known.iter().copied().filter(|name| is_compared(name.origin));
            old_names = shared.chain(held).chain(learned).unique().collect();
        }
        let mut messages = vec![Names::new()];
        for &var in parameters {
            let extensions = |message: &Names| {
                let newest = message.iter().fold(state.serial, |newest, name| newest.max(name.marker.0));
                let made = (state.serial + 1..=newest + 1).map(|serial| Name { marker: Marker(serial), ..PUBLIC });
                let choices = if is_compared(var) { made.chain(old_names.clone()).collect() } else { vec![PUBLIC] };
                choices.into_iter().map(|name| message.iter().copied().chain([name]).collect()).collect_vec()
            };
            messages = messages.iter().flat_map(extensions).take(MAX_MESSAGES + 1).collect();
            self.meter.spend(10 * messages.len() as u64);
            if messages.len() > MAX_MESSAGES {
                *coverage = Coverage::Partial;
            }
        }
        moves.extend(messages.into_iter().map(|message| Move::Inject(receiver, self.intern(message))));
    }
}
