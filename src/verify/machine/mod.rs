//! The concrete semantics: threads, markers, names and the intruder. It knows no property.
//!
//! A block starts at most once under one marker, so a thread is just an agent and a marker, and the
//! values of parameters are stored once for each marker. A choice stays open until one of its
//! threads is claimed. Nothing can observe it before that, so it is as if it had guessed right.

mod marker;
mod walk;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::marker::{Letter, Marker, Markers};
pub use self::walk::Walk;
use crate::analysis::Analysis;
use crate::system::{Action, AgentId, Binder, BlockId, Core, Entry, ForkId, FreeNames, Guard, VarId};

/// What a system runs beside.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    /// What free names are.
    pub free: FreeNames,
    /// Restrictions of which the intruder, if there is one, knows every name from its creation, in order.
    pub known: Vec<VarId>,
}

impl Context {
    /// The context that `analysis` assumes.
    pub fn of(analysis: &Analysis) -> Self {
        Self { free: analysis.options().free, known: analysis.options().known.clone() }
    }

    /// Whether the intruder knows the names of `restriction` from their creation.
    pub fn declares_known(&self, restriction: VarId) -> bool {
        self.free.has_intruder() && self.known.binary_search(&restriction).is_ok()
    }
}

impl From<FreeNames> for Context {
    fn from(free: FreeNames) -> Self {
        Self { free, known: Vec::new() }
    }
}

/// A running copy of an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Thread {
    /// What it does next.
    pub agent: AgentId,
    /// The instance that it belongs to.
    pub marker: Marker,
}

/// A channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    /// The restriction that made it, or the free name that it is, or [`VarId::INTRUDER`].
    pub origin: VarId,
    /// The marker under which it was made.
    pub marker: Marker,
}

/// One message. At most one of its ends is `None`, which is the intruder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The input or resource.
    pub receiver: Option<Thread>,
    /// The output.
    pub sender: Option<Thread>,
    /// The channel.
    pub channel: Name,
    /// The names that were sent.
    pub names: Vec<Name>,
    /// The marker under which the receiver goes on: its own, or that of a resource's new instance.
    pub continues: Marker,
}

/// One state of one run.
#[derive(Clone, Debug)]
pub struct Machine<'a> {
    core: &'a Core,
    context: &'a Context,
    markers: Markers,
    threads: IndexSet<Thread, FxBuildHasher>,
    /// The threads that [`Machine::take_started`] has yet to hand out.
    started: Vec<Thread>,
    open_choices: IndexSet<(ForkId, Marker), FxBuildHasher>,
    parameters: FxHashMap<(VarId, Marker), Name>,
    /// The resource that started each instance.
    starters: FxHashMap<Marker, Thread>,
    known: IndexSet<Name, FxBuildHasher>,
    /// The first of its group, for each free name that is taken for another.
    aliases: FxHashMap<VarId, VarId>,
    next_intruder_send: Marker,
}

impl<'a> Machine<'a> {
    /// Starts a run in which the free names of each group of `equal` are one channel.
    ///
    /// `None` if the context does not allow that.
    pub fn start(core: &'a Core, context: &'a Context, equal: &[Vec<VarId>]) -> Option<Self> {
        let mut aliases = FxHashMap::default();
        for (name, first) in equal.iter().flat_map(|group| group.iter().map(|&name| (name, group[0]))) {
            let may_be_equal = context.free == FreeNames::Open && core.binders[name] == Binder::Free;
            (may_be_equal && aliases.insert(name, first).is_none()).then_some(())?;
        }
        let shared = core.free_names().filter(|_| context.free.has_intruder());
        let mut machine = Self {
            core,
            context,
            markers: Markers::default(),
            threads: IndexSet::default(),
            started: Vec::new(),
            open_choices: IndexSet::default(),
            parameters: FxHashMap::default(),
            starters: FxHashMap::default(),
            known: shared.map(|origin| Name { origin, marker: Marker::EMPTY }).collect(),
            aliases,
            next_intruder_send: Marker::EMPTY,
        };
        machine.launch(Some(BlockId::ROOT), Marker::EMPTY);
        Some(machine)
    }

    /// The system that runs.
    pub fn core(&self) -> &'a Core {
        self.core
    }

    /// The markers made so far.
    pub fn markers(&self) -> &Markers {
        &self.markers
    }

    /// The running threads, without those of open choices.
    pub fn threads(&self) -> impl ExactSizeIterator<Item = Thread> + Clone + '_ {
        self.threads.iter().copied()
    }

    /// Whether `thread` is one of [`Machine::threads`].
    pub fn runs(&self, thread: Thread) -> bool {
        self.threads.contains(&thread)
    }

    /// The choices that are still open, each with the marker that it runs under.
    pub fn open_choices(&self) -> impl ExactSizeIterator<Item = (ForkId, Marker)> + '_ {
        self.open_choices.iter().copied()
    }

    /// The name that `thread` holds in `var`, which must be in scope at its agent.
    ///
    /// It also answers for a thread that has ended, and for the parameters of an input that has
    /// received, given the marker in [`Step::continues`].
    pub fn value(&self, thread: Thread, var: VarId) -> Name {
        self.lookup(thread.marker, var)
    }

    /// The name that `thread` sends or waits on.
    pub fn channel(&self, thread: Thread) -> Name {
        self.value(thread, self.core.agents[thread.agent].channel)
    }

    /// Every variable in scope at `thread` but the free names, with the name that it holds.
    pub fn environment(&self, thread: Thread) -> Vec<(VarId, Name)> {
        let core = self.core;
        let parameters = |block| match core.blocks[block] {
            Entry::After(agent) if core.agents[agent].action != Action::Output => &core.names[agent],
            _ => &[][..],
        };
        std::iter::successors(Some(core.agents[thread.agent].block), |&block| core.parent(block))
            .flat_map(|block| core.restrictions_in(block).iter().chain(parameters(block)))
            .map(|&var| (var, self.value(thread, var)))
            .collect()
    }

    /// The names that the intruder knows, apart from its own, in the order in which it learned them.
    pub fn knowledge(&self) -> impl ExactSizeIterator<Item = Name> + Clone + '_ {
        self.known.iter().copied()
    }

    /// Whether the intruder knows `name`.
    pub fn knows(&self, name: Name) -> bool {
        self.known.contains(&name) || (name.origin == VarId::INTRUDER && self.context.free.has_intruder())
    }

    /// What the system runs beside.
    pub fn context(&self) -> &'a Context {
        self.context
    }

    /// The threads that have started since this was last called.
    pub fn take_started(&mut self) -> Vec<Thread> {
        std::mem::take(&mut self.started)
    }

    /// The intruder's name that has `rank` letters in its marker.
    pub fn intruder_name(&mut self, rank: usize) -> Name {
        let marker = (0..rank).fold(Marker::EMPTY, |marker, _| self.markers.extend(marker, (0, 0)));
        Name { origin: VarId::INTRUDER, marker }
    }

    /// The name that matches and `per` take `name` for.
    pub fn canonical(&self, name: Name) -> Name {
        self.aliases.get(&name.origin).map_or(name, |&origin| Name { origin, ..name })
    }

    /// Settles the open choices that lead to `thread`, and says whether it runs.
    pub fn claim(&mut self, thread: Thread) -> bool {
        self.threads.contains(&thread) || {
            self.choose(self.core.agents[thread.agent].block, thread.marker);
            self.threads.contains(&thread)
        }
    }

    /// Settles the open choices that lead to the restriction of `name`, and says whether the intruder knows it.
    pub fn claim_known(&mut self, name: Name) -> bool {
        self.knows(name) || {
            self.choose(self.core.scope(name.origin), name.marker);
            self.knows(name)
        }
    }

    /// Lets `sender` send to `receiver`. `None`, with at most some choices settled, if they cannot meet.
    pub fn communicate(&mut self, receiver: Thread, sender: Thread) -> Option<Step> {
        let (channel, names) = self.message(sender)?;
        (self.listens(receiver, names.len())? == channel).then_some(())?;
        self.send(sender);
        let continues = self.receive(receiver, &names, sender.agent.label(), sender.marker);
        Some(Step { receiver: Some(receiver), sender: Some(sender), channel, names, continues })
    }

    /// Lets the intruder receive from `sender`, if it knows the channel.
    pub fn intercept(&mut self, sender: Thread) -> Option<Step> {
        let (channel, names) = self.message(sender)?;
        self.claim_known(channel).then_some(())?;
        self.send(sender);
        self.known.extend(names.iter().filter(|name| name.origin != VarId::INTRUDER));
        Some(Step { receiver: None, sender: Some(sender), channel, names, continues: Marker::EMPTY })
    }

    /// Lets the intruder send `names` to `receiver`, if it knows them and the channel.
    pub fn inject(&mut self, receiver: Thread, names: Vec<Name>) -> Option<Step> {
        let channel = self.listens(receiver, names.len())?;
        names.iter().chain([&channel]).all(|&name| self.claim_known(name)).then_some(())?;
        let continues = self.receive(receiver, &names, 0, self.next_intruder_send);
        self.next_intruder_send = self.markers.extend(self.next_intruder_send, (0, 0));
        Some(Step { receiver: Some(receiver), sender: None, channel, names, continues })
    }

    fn message(&mut self, sender: Thread) -> Option<(Name, Vec<Name>)> {
        (self.core.agents[sender.agent].action == Action::Output && self.claim(sender)).then(|| {
            (self.channel(sender), self.core.names[sender.agent].iter().map(|&var| self.value(sender, var)).collect())
        })
    }

    fn listens(&mut self, receiver: Thread, arity: usize) -> Option<Name> {
        let fits =
            self.core.agents[receiver.agent].action != Action::Output && self.core.names[receiver.agent].len() == arity;
        (fits && self.claim(receiver)).then(|| self.channel(receiver))
    }

    fn send(&mut self, sender: Thread) {
        self.threads.swap_remove(&sender);
        self.launch(self.core.agents[sender.agent].body, sender.marker);
    }

    fn receive(&mut self, receiver: Thread, names: &[Name], sender_label: u32, sender_marker: Marker) -> Marker {
        let agent = self.core.agents[receiver.agent];
        let marker = if agent.action == Action::Resource {
            let instance = self.markers.extend(sender_marker, (receiver.agent.label(), sender_label));
            self.starters.insert(instance, receiver);
            instance
        } else {
            self.threads.swap_remove(&receiver);
            receiver.marker
        };
        let parameters = self.core.names[receiver.agent].iter().map(|&var| (var, marker));
        self.parameters.extend(parameters.zip(names.iter().copied()));
        self.launch(agent.body, marker);
        marker
    }

    fn launch(&mut self, block: Option<BlockId>, marker: Marker) {
        let core = self.core;
        let mut blocks = smallvec::SmallVec::<[BlockId; 4]>::from_iter(block);
        while let Some(block) = blocks.pop() {
            let threads = core.agents_in(block).iter().map(|&agent| Thread { agent, marker });
            self.threads.extend(threads.clone());
            self.started.extend(threads);
            for name in core.restrictions_in(block).iter().map(|&origin| Name { origin, marker }) {
                if self.context.declares_known(name.origin) {
                    self.known.insert(name);
                }
            }
            for &fork in core.forks_in(block) {
                for &arm in core.arms(fork) {
                    match core.blocks[arm] {
                        Entry::Arm(_, Some(guard)) => blocks.extend(self.passes(guard, marker).then_some(arm)),
                        _ => _ = self.open_choices.insert((fork, marker)),
                    }
                }
            }
        }
    }

    /// Picks each arm on the way to `block` whose choice is still open.
    fn choose(&mut self, mut block: BlockId, marker: Marker) {
        let mut arms = Vec::new();
        while let Entry::Arm(fork, _) = self.core.blocks[block] {
            arms.push((fork, block));
            block = self.core.forks[fork];
        }
        for (fork, arm) in arms.into_iter().rev() {
            if self.open_choices.swap_remove(&(fork, marker)) {
                self.launch(Some(arm), marker);
            }
        }
    }

    fn passes(&self, guard: Guard, marker: Marker) -> bool {
        let [left, right] = [guard.left, guard.right].map(|var| self.canonical(self.lookup(marker, var)));
        (left == right) == guard.equal
    }

    fn lookup(&self, mut marker: Marker, var: VarId) -> Name {
        match self.core.resource_around(self.core.scope(var)) {
            None => marker = Marker::EMPTY,
            Some(resource) => {
                while self.starters[&marker].agent != resource {
                    marker = self.starters[&marker].marker;
                }
            }
        }
        match self.core.binders[var] {
            Binder::Parameter(_) => self.parameters[&(var, marker)],
            _ => Name { origin: var, marker },
        }
    }
}
