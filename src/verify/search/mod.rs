//! A search of the concrete states, up to a renaming. It finds a run, or proves a finite system.
//!
//! It takes states in turn from three queues. One prefers what is new, and one what is new and near
//! the goal. The last prefers short runs and small states, and so reaches every state in the end.

mod aliases;
mod breach;
mod canonical;
mod moves;
mod novelty;
mod plan;
mod settle;
mod slice;
mod state;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use self::aliases::AliasesId;
use self::breach::Standing;
use self::canonical::{Canonical, mix};
use self::moves::Coverage;
use self::novelty::{Novelty, Seen};
use self::plan::Plan;
use self::state::{Actor, Move, Mover, State};
use super::Goal;
use super::machine::{Context, Thread};
use super::run::{Run, Script, replay};
use crate::Meter;
use crate::analysis::Analysis;
use crate::ids::{Groups, Table, id_type};
use crate::system::Core;

/// Taking two free names for one counts as this many moves, so runs that need no such thing come first.
const UNION_COST: u32 = 3;
/// What a visited state takes beside its text and its moves: its node, queue entries and table slot.
const NODE_BYTES: usize = 180;

/// How a search ended.
#[derive(Debug)]
pub enum Ending {
    /// With a run that breaks the goal.
    Found(Box<Run>),
    /// Having seen every state, of which there are this many.
    Exhausted(usize),
    /// With its meter.
    Stopped,
    /// At its limit on memory.
    Full,
}

/// Searches for a state that breaks `goal`, in about `max_bytes` of memory at most.
///
/// `bounded` is broken by no single state, so for it the search can only be exhausted.
pub fn search(core: &Core, analysis: &Analysis, goal: &Goal, max_bytes: usize, meter: &Meter) -> Ending {
    let context = Context::of(analysis);
    let Some(plan) = Plan::new(core, analysis, goal, meter) else { return Ending::Full };
    let mut mover = Mover::new(&plan, &context, goal, meter);
    let mut frontier = Frontier::new(max_bytes);
    let ControlFlow::Break(ending) = frontier.explore(&mut mover);
    ending
}

id_type! {
    /// A state that has been reached.
    NodeId
}

#[derive(Clone, Copy)]
enum Origin {
    Start(AliasesId),
    After(NodeId),
}

struct Node {
    origin: Origin,
    cost: u32,
    /// Until the node is explored: the state that its moves start from, which its siblings share.
    before: Option<Rc<State>>,
}

/// The least goes first: by novelty, then by the most threads that the goal counts, then by a weight.
type Rank = (Novelty, Reverse<u32>, u32);

struct Frontier {
    nodes: Table<NodeId, Node>,
    moves: Groups<NodeId, Move>,
    visited: FxHashSet<Box<[u8]>>,
    queues: [BinaryHeap<Reverse<(Rank, NodeId)>>; 3],
    canonical: Canonical,
    seen: Seen,
    coverage: Coverage,
    bytes: usize,
    max_bytes: usize,
}

/// The state whose successors are being added.
struct Parent {
    origin: Origin,
    state: Rc<State>,
    cost: u32,
    features: Vec<u64>,
}

impl Frontier {
    fn new(max_bytes: usize) -> Self {
        Self {
            nodes: Table::default(),
            moves: Groups::default(),
            visited: FxHashSet::default(),
            queues: Default::default(),
            canonical: Canonical::default(),
            seen: Seen::new(),
            coverage: Coverage::Whole,
            bytes: 0,
            max_bytes,
        }
    }

    fn explore(&mut self, mover: &mut Mover) -> ControlFlow<Ending, std::convert::Infallible> {
        let mut turn = 0;
        loop {
            // One at a time, since there may be very many ways for free names to be equal.
            if let Some(aliases) = mover.aliases.next() {
                let start = mover.start(aliases);
                let (mut state, cost) = (start.clone(), UNION_COST * mover.aliases.unions(aliases) as u32);
                mover.settle(&mut state);
                let parent = Parent { origin: Origin::Start(aliases), state: self.keep(start), cost, features: vec![] };
                self.add(mover, &parent, &state, &[])?;
            }
            turn = (turn + 1) % self.queues.len();
            let next = self.pop(turn);
            let is_done = next.is_none() && mover.aliases.is_drained();
            if let Some((node, before)) = next {
                self.expand(mover, node, before)?;
            }
            // A move that the meter cut short may have lost successors, so this test comes first.
            if !mover.meter.spend(10) {
                return ControlFlow::Break(Ending::Stopped);
            }
            if is_done {
                let is_whole = self.coverage == Coverage::Whole;
                return ControlFlow::Break(if is_whole { Ending::Exhausted(self.nodes.len()) } else { Ending::Full });
            }
        }
    }

    /// Every node is in every queue, so one that is empty leaves nothing to explore.
    fn pop(&mut self, queue: usize) -> Option<(NodeId, Rc<State>)> {
        loop {
            let Reverse((_, node)) = self.queues[queue].pop()?;
            if let Some(before) = self.nodes[node].before.take() {
                return Some((node, before));
            }
        }
    }

    fn expand(&mut self, mover: &mut Mover, node: NodeId, before: Rc<State>) -> ControlFlow<Ending> {
        let mut state = State::clone(&before);
        self.release(before);
        advance(mover, &mut state, &self.moves[node]);
        let progress = if let Standing::Short(progress) = mover.standing(&state) { progress } else { 0 };
        self.canonical.write(mover, &state);
        let features = novelty::features(&self.canonical, mix((progress, state.aliases)));
        let cost = self.nodes[node].cost + 1;
        let parent = Parent { origin: Origin::After(node), state: self.keep(state), cost, features };
        if mover.successors(&parent.state, |mover, next, moves| self.add(mover, &parent, &next, moves))?
            == Coverage::Partial
        {
            self.coverage = Coverage::Partial;
        }
        self.release(parent.state);
        ControlFlow::Continue(())
    }

    fn add(&mut self, mover: &mut Mover, parent: &Parent, state: &State, moves: &[Move]) -> ControlFlow<Ending> {
        let progress = match mover.standing(state) {
            Standing::Short(progress) => progress,
            Standing::Broken(threads) => {
                // The search lets the intruder use a name that is declared known before its arm is chosen.
                let run = self.run_to(mover, parent.origin, moves, threads);
                self.coverage = Coverage::Partial;
                return run.map_or(ControlFlow::Continue(()), |run| ControlFlow::Break(Ending::Found(run.into())));
            }
        };
        self.canonical.write(mover, state);
        if self.visited.contains(self.canonical.text.as_slice()) {
            return ControlFlow::Continue(());
        }
        self.visited.insert(self.canonical.text.as_slice().into());
        let novelty = self.seen.judge(&self.canonical, mix((progress, state.aliases)), &parent.features, mover.meter);
        let node =
            self.nodes.push(Node { origin: parent.origin, cost: parent.cost, before: Some(parent.state.clone()) });
        self.moves.push(moves.iter().copied());
        let weight = parent.cost + state.actors.len() as u32;
        let ranks = [
            (novelty, Reverse(progress), weight),
            (novelty, Reverse(progress), state.nearest.unwrap_or(u32::MAX)),
            (Novelty::None, Reverse(0), parent.cost + weight),
        ];
        self.queues.iter_mut().zip(ranks).for_each(|(queue, rank)| queue.push(Reverse((rank, node))));
        mover.meter.spend(50);
        self.bytes += NODE_BYTES + self.canonical.text.len() + 2 * size_of_val(moves);
        if self.bytes + mover.bytes() > self.max_bytes {
            return ControlFlow::Break(Ending::Full);
        }
        ControlFlow::Continue(())
    }

    /// Makes the moves from the start again, this time writing down the steps, and has them replayed.
    fn run_to(&self, mover: &mut Mover, mut origin: Origin, last: &[Move], threads: Vec<Thread>) -> Option<Run> {
        let mut legs = vec![last];
        let aliases = loop {
            match origin {
                Origin::Start(aliases) => break aliases,
                Origin::After(node) => {
                    legs.push(&self.moves[node]);
                    origin = self.nodes[node].origin;
                }
            }
        };
        mover.record = Some(Vec::new());
        let mut state = mover.start(aliases);
        legs.into_iter().rev().for_each(|moves| advance(mover, &mut state, moves));
        let (equal, steps) = (mover.aliases.groups(aliases), mover.record.take()?);
        let script = Script { equal, steps, threads, name: state.leaked, repeat: None };
        replay(mover.plan.core, mover.context, mover.goal, &script)
    }

    fn keep(&mut self, state: State) -> Rc<State> {
        self.bytes += state_bytes(&state);
        Rc::new(state)
    }

    fn release(&mut self, state: Rc<State>) {
        self.bytes -= Rc::into_inner(state).map_or(0, |state| state_bytes(&state));
    }
}

fn advance(mover: &mut Mover, state: &mut State, moves: &[Move]) {
    moves.iter().for_each(|&chosen| mover.apply(state, chosen));
    mover.settle(state);
}

fn state_bytes(state: &State) -> usize {
    size_of::<State>() + state.actors.capacity() * size_of::<Actor>() + size_of_val(state.known.as_slice())
}
