//! The states of the search, and what one move does to them.
//!
//! A state stands for the machine's states that agree with it on the slice. All arms of a choice are
//! started, and using a thread of one removes the others. Markers are serial numbers.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::aliases::{Aliases, AliasesId};
use super::plan::Plan;
use crate::Meter;
use crate::ids::{Id, Table, id_type};
use crate::system::{Action, AgentId, Binder, BlockId, Entry, VarId};
use crate::verify::Goal;
use crate::verify::machine::{Context, Marker, Name, Step, Thread};

id_type! {
    /// An interned list of names.
    pub ListId
}

/// Stands for any name that the intruder knows, in a variable that is never compared.
pub const PUBLIC: Name = Name { origin: VarId::INTRUDER, marker: Marker::EMPTY };
/// The `choice` of a thread that no other thread excludes.
pub const SETTLED: u32 = 0;

pub type Names = SmallVec<[Name; 6]>;

/// A thread, with its names.
#[derive(Clone, Copy, Debug)]
pub struct Actor {
    pub thread: Thread,
    pub channel: Name,
    /// The names in the agent's live variables.
    pub values: ListId,
    /// Shared by the threads that one step started in arms of choices.
    pub choice: u32,
    /// Whether the last move started it.
    pub is_new: bool,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub actors: Vec<Actor>,
    /// The restricted names that the intruder knows, sorted.
    pub known: Vec<Name>,
    pub aliases: AliasesId,
    /// The last number given to a marker or a choice.
    pub serial: u32,
    /// The name that has broken `secret` or `never`.
    pub leaked: Option<Name>,
    /// The least distance from the goal of a thread that the last moves started.
    pub nearest: Option<u32>,
}

/// An input or a resource of a state.
#[derive(Clone, Copy, Debug)]
pub enum Receiver {
    Permanent(AgentId),
    At(u32),
}

/// A move, with threads given by their position in the state.
#[derive(Clone, Copy, Debug)]
pub enum Move {
    Meet(Receiver, u32),
    Intercept(u32),
    Inject(Receiver, ListId),
    /// Settles the choices around a thread that the goal watches.
    Commit(u32),
}

/// Makes moves. It owns the tables that all states share.
pub struct Mover<'a> {
    pub plan: &'a Plan<'a>,
    pub context: &'a Context,
    pub goal: &'a Goal,
    pub meter: &'a Meter,
    pub aliases: Aliases,
    /// The free names, if there is an intruder to share them with.
    pub shared_names: Vec<VarId>,
    /// The steps made so far, if they are being recorded.
    pub record: Option<Vec<Step>>,
    lists: IndexSet<Names, FxBuildHasher>,
    /// The name in each variable, for the thread that is moving.
    frame: Table<VarId, Name>,
}

impl<'a> Mover<'a> {
    pub fn new(plan: &'a Plan<'a>, context: &'a Context, goal: &'a Goal, meter: &'a Meter) -> Self {
        let frame = plan.core.binders.ids().map(|origin| Name { origin, marker: Marker::EMPTY }).collect();
        let (aliases, lists) = (Aliases::new(context.free), IndexSet::from_iter([Names::new()]));
        let shared_names = plan.core.free_names().filter(|_| context.free.has_intruder()).collect();
        Self { plan, context, goal, meter, aliases, shared_names, record: None, lists, frame }
    }

    pub fn start(&mut self, aliases: AliasesId) -> State {
        let mut state = State { aliases, ..State::default() };
        self.launch(&mut state, Some(BlockId::ROOT), Marker::EMPTY);
        state
    }

    pub fn list(&self, id: ListId) -> &[Name] {
        &self.lists[id.index()]
    }

    pub fn intern(&mut self, names: Names) -> ListId {
        if names.is_empty() { ListId(0) } else { ListId::at(self.lists.insert_full(names).0) }
    }

    pub fn bytes(&self) -> usize {
        self.lists.capacity() * (size_of::<Names>() + 2 * size_of::<usize>()) + self.aliases.bytes()
    }

    pub fn value(&self, actor: &Actor, var: VarId) -> Name {
        match self.plan.live[actor.thread.agent].binary_search(&var) {
            Ok(at) => self.list(actor.values)[at],
            Err(_) => Name { origin: var, marker: Marker::EMPTY },
        }
    }

    pub fn knows(&self, state: &State, name: Name) -> bool {
        let is_shared = matches!(self.plan.core.binders[name.origin], Binder::Intruder | Binder::Free);
        self.context.free.has_intruder() && (is_shared || state.known.binary_search(&name).is_ok())
    }

    pub fn receiver(&self, state: &State, receiver: Receiver) -> Actor {
        match receiver {
            Receiver::At(at) => state.actors[at as usize],
            Receiver::Permanent(agent) => Actor {
                thread: Thread { agent, marker: Marker::EMPTY },
                channel: Name { origin: self.plan.core.agents[agent].channel, marker: Marker::EMPTY },
                values: ListId(0),
                choice: SETTLED,
                is_new: false,
            },
        }
    }

    pub fn excludes(&self, one: &Actor, other: &Actor) -> bool {
        one.choice != SETTLED
            && one.choice == other.choice
            && self.plan.exclude_each_other(one.thread.agent, other.thread.agent)
    }

    /// Makes a move that is possible in `state`. The threads that it starts come last.
    pub fn apply(&mut self, state: &mut State, chosen: Move) {
        self.meter.spend(20 + state.actors.len() as u64 / 2);
        let (receiver, sender) = match chosen {
            Move::Meet(receiver, sender) => (Some(receiver), Some(sender)),
            Move::Intercept(sender) => (None, Some(sender)),
            Move::Inject(receiver, _) => (Some(receiver), None),
            Move::Commit(at) => return self.commit(state, &state.actors[at as usize].clone()),
        };
        let receiver = receiver.map(|receiver| self.receiver(state, receiver));
        let sender = sender.map(|at| state.actors[at as usize]);
        receiver.iter().chain(&sender).for_each(|actor| self.commit(state, actor));
        let core = self.plan.core;
        let ends = |actor: &Actor| core.agents[actor.thread.agent].action != Action::Resource;
        let ended = [receiver.filter(ends), sender].map(|actor| actor.map(|actor| actor.thread));
        state.actors.retain(|actor| !ended.contains(&Some(actor.thread)));

        let mut names = if let Move::Inject(_, names) = chosen { self.list(names).into() } else { Names::new() };
        // The intruder may have made names for this message.
        state.serial = names.iter().fold(state.serial, |serial, name| serial.max(name.marker.0));
        if let Some(sender) = &sender {
            names = core.names[sender.thread.agent].iter().map(|&var| self.value(sender, var)).collect();
            self.load(sender);
            self.launch(state, self.plan.useful_body(sender.thread.agent), sender.thread.marker);
        }
        let mut continues = Marker::EMPTY;
        match &receiver {
            Some(receiver) => continues = self.receive(state, receiver, &names),
            None => names.iter().for_each(|&name| self.learn(state, name)),
        }
        if let Some((record, either)) = self.record.as_mut().zip(receiver.or(sender)) {
            let [receiver, sender] = [receiver, sender].map(|actor| actor.map(|actor| actor.thread));
            record.push(Step { receiver, sender, channel: either.channel, names: names.to_vec(), continues });
        }
    }

    fn commit(&self, state: &mut State, actor: &Actor) {
        if actor.choice != SETTLED {
            state.actors.retain(|other| !self.excludes(actor, other));
            self.review_choice(&mut state.actors, actor.choice);
        }
    }

    /// Marks as settled the threads of `choice` that have no rival left.
    pub fn review_choice(&self, actors: &mut [Actor], choice: u32) {
        for at in 0..actors.len() {
            if actors[at].choice == choice && !actors.iter().any(|other| self.excludes(&actors[at], other)) {
                actors[at].choice = SETTLED;
            }
        }
    }

    fn load(&mut self, actor: &Actor) {
        for (&var, &name) in self.plan.live[actor.thread.agent].iter().zip(&self.lists[actor.values.index()]) {
            self.frame[var] = name;
        }
    }

    fn receive(&mut self, state: &mut State, receiver: &Actor, names: &[Name]) -> Marker {
        let Thread { agent, mut marker } = receiver.thread;
        if self.plan.core.agents[agent].action == Action::Resource {
            state.serial += 1;
            marker = Marker(state.serial);
        }
        self.load(receiver);
        for (&var, &name) in self.plan.core.names[agent].iter().zip(names) {
            self.frame[var] = name;
            if let Goal::Never { names, variables } = self.goal
                && variables.contains(&var)
                && names.contains(&name.origin)
            {
                state.leaked = Some(name);
            }
        }
        self.launch(state, self.plan.useful_body(agent), marker);
        marker
    }

    fn learn(&self, state: &mut State, name: Name) {
        if !self.knows(state, name) {
            state.known.insert(state.known.partition_point(|&other| other < name), name);
            if matches!(self.goal, Goal::Secret(names) if names.contains(&name.origin)) {
                state.leaked = Some(name);
            }
        }
    }

    fn launch(&mut self, state: &mut State, block: Option<BlockId>, marker: Marker) {
        let (plan, core) = (self.plan, self.plan.core);
        let (first, choice) = (state.actors.len(), state.serial + 1);
        let mut blocks = SmallVec::<[(BlockId, u32); 4]>::from_iter(block.map(|block| (block, SETTLED)));
        while let Some((block, within)) = blocks.pop() {
            self.meter.spend(5 * core.agents_in(block).len() as u64);
            for &origin in core.restrictions_in(block) {
                self.frame[origin] = Name { origin, marker };
                if self.context.declares_known(origin) {
                    self.learn(state, self.frame[origin]);
                }
            }
            for agent in plan.kept_in(block).filter(|&agent| !plan.is_permanent(agent)) {
                let values = self.intern(plan.live[agent].iter().map(|&var| self.frame[var]).collect());
                let (thread, channel) = (Thread { agent, marker }, self.frame[core.agents[agent].channel]);
                state.nearest = state.nearest.into_iter().chain([plan.slice.distance[agent]]).min();
                state.actors.push(Actor { thread, channel, values, choice: within, is_new: true });
            }
            for arm in plan.useful_arms(block) {
                if let Entry::Arm(_, Some(guard)) = core.blocks[arm] {
                    let equal =
                        self.aliases.equal(core, state.aliases, self.frame[guard.left], self.frame[guard.right]);
                    blocks.extend((equal == guard.equal).then_some((arm, within)));
                } else {
                    state.serial = choice;
                    blocks.push((arm, choice));
                }
            }
        }
        if state.serial == choice {
            self.review_choice(&mut state.actors[first..], choice);
        }
    }
}
