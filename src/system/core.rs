//! The core calculus as flat tables. It holds structure alone: no spellings, no positions.
//!
//! A *block* is a parallel composition in normal form: its restrictions, agents and forks all
//! start together, under one marker. Blocks form a tree, and nothing needs to recurse on it,
//! because a block's id is larger than its parent's.

use crate::ids::{Groups, Id, Table, id_type};

id_type! {
    /// An agent. Its label is its index plus one.
    pub AgentId
}
id_type! {
    /// A binder. Every binder has an id of its own, so nothing is ever shadowed.
    ///
    /// A binder that is not a parameter also stands for the names that it makes.
    pub VarId
}
id_type! {
    /// A parallel composition.
    pub BlockId
}
id_type! {
    /// A choice, a match or an `if`.
    pub ForkId
}

impl AgentId {
    /// The number that reports and markers use. The intruder has 0.
    pub fn label(self) -> u32 {
        self.0 + 1
    }
}

impl VarId {
    /// Stands for every name that the intruder makes.
    pub const INTRUDER: VarId = VarId(0);
}

impl BlockId {
    /// The block that runs at the start.
    pub const ROOT: BlockId = BlockId(0);
}

/// What the free names of a system are taken to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FreeNames {
    /// They are shared with an intruder, and any two may be one channel.
    #[default]
    Open,
    /// They are shared with an intruder, and all differ.
    Distinct,
    /// They all differ, and there is no intruder.
    Closed,
}

impl FreeNames {
    /// Whether an intruder runs beside the system.
    pub fn has_intruder(self) -> bool {
        self != FreeNames::Closed
    }
}

/// What an agent does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// `c![names]`
    Output,
    /// `c?[names]`
    Input,
    /// `*c?[names]`
    Resource,
}

/// A prefix and its continuation. Its names are in [`Core::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Agent {
    /// What it does.
    pub action: Action,
    /// The variable that holds its channel.
    pub channel: VarId,
    /// The block that starts it.
    pub block: BlockId,
    /// Its continuation. An input that binds names always has one, even if it is empty.
    pub body: Option<BlockId>,
}

/// What binds a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binder {
    /// Nothing: this is [`VarId::INTRUDER`].
    Intruder,
    /// Nothing: it is a free name.
    Free,
    /// A restriction, which makes a new name each time that this block starts.
    Restriction(BlockId),
    /// This input or resource.
    Parameter(AgentId),
}

/// A comparison of the names in two variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    /// One variable.
    pub left: VarId,
    /// The other.
    pub right: VarId,
    /// Whether the guard passes when the names are equal, or when they differ.
    pub equal: bool,
}

/// When a block starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// At the start of a run.
    Start,
    /// When this agent has sent or received.
    After(AgentId),
    /// When this fork picks it, and its guard passes.
    ///
    /// At most one arm of a fork starts. A choice has unguarded arms, a match has one guarded arm,
    /// and an `if` has two with opposite guards.
    Arm(ForkId, Option<Guard>),
}

/// The tables that define a [`Core`]. Everything else is derived from them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The agents, in label order.
    pub agents: Table<AgentId, Agent>,
    /// What each output sends, and what each input binds.
    pub names: Groups<AgentId, VarId>,
    /// The binders. The first is [`Binder::Intruder`].
    pub binders: Table<VarId, Binder>,
    /// The blocks. The first is the root, and each comes after its parent.
    pub blocks: Table<BlockId, Entry>,
    /// The block that starts each fork.
    pub forks: Table<ForkId, BlockId>,
}

/// A [`Shape`], with the contents of each block at hand.
#[derive(Clone, Debug)]
pub struct Core {
    shape: Shape,
    block_agents: Groups<BlockId, AgentId>,
    block_forks: Groups<BlockId, ForkId>,
    block_restrictions: Groups<BlockId, VarId>,
    fork_arms: Groups<ForkId, BlockId>,
    block_resource: Table<BlockId, Option<AgentId>>,
}

impl std::ops::Deref for Core {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        &self.shape
    }
}

impl Core {
    /// Indexes `shape`.
    pub fn new(shape: Shape) -> Self {
        let blocks = shape.blocks.len();
        let restrictions = shape.binders.iter().filter_map(|(var, binder)| match *binder {
            Binder::Restriction(block) => Some((block, var)),
            _ => None,
        });
        let arms = shape.blocks.iter().filter_map(|(block, entry)| match *entry {
            Entry::Arm(fork, _) => Some((fork, block)),
            _ => None,
        });
        let mut block_resource: Table<BlockId, Option<AgentId>> = Table::default();
        for &entry in shape.blocks.values() {
            let resource = match entry {
                Entry::After(agent) if shape.agents[agent].action == Action::Resource => Some(agent),
                _ => shape.parent_of(entry).and_then(|parent| block_resource[parent]),
            };
            block_resource.push(resource);
        }
        Self {
            block_agents: Groups::from_pairs(blocks, shape.agents.iter().map(|(id, agent)| (agent.block, id))),
            block_forks: Groups::from_pairs(blocks, shape.forks.iter().map(|(fork, &block)| (block, fork))),
            block_restrictions: Groups::from_pairs(blocks, restrictions),
            fork_arms: Groups::from_pairs(shape.forks.len(), arms),
            block_resource,
            shape,
        }
    }

    /// The agents that `block` starts.
    pub fn agents_in(&self, block: BlockId) -> &[AgentId] {
        &self.block_agents[block]
    }

    /// The forks that `block` starts.
    pub fn forks_in(&self, block: BlockId) -> &[ForkId] {
        &self.block_forks[block]
    }

    /// The restrictions that make a name when `block` starts.
    pub fn restrictions_in(&self, block: BlockId) -> &[VarId] {
        &self.block_restrictions[block]
    }

    /// The blocks that `fork` picks from.
    pub fn arms(&self, fork: ForkId) -> &[BlockId] {
        &self.fork_arms[fork]
    }

    /// The innermost resource around `block`. Without one, the block starts at most once.
    pub fn resource_around(&self, block: BlockId) -> Option<AgentId> {
        self.block_resource[block]
    }

    /// Whether `var` always holds one and the same name, whose marker is empty.
    pub fn is_constant(&self, var: VarId) -> bool {
        match self.binders[var] {
            Binder::Free => true,
            Binder::Restriction(block) => self.resource_around(block).is_none(),
            Binder::Intruder | Binder::Parameter(_) => false,
        }
    }

    /// The resource whose instances make the names of `name`. Without one, they have the empty
    /// marker, so there is at most one, unless `name` is [`VarId::INTRUDER`].
    pub fn resource_making(&self, name: VarId) -> Option<AgentId> {
        match self.binders[name] {
            Binder::Restriction(block) => self.resource_around(block),
            _ => None,
        }
    }
}

impl Shape {
    /// The block that encloses `block`.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.parent_of(self.blocks[block])
    }

    /// The first block in the scope of `var`.
    pub fn scope(&self, var: VarId) -> BlockId {
        match self.binders[var] {
            Binder::Intruder | Binder::Free => BlockId::ROOT,
            Binder::Restriction(block) => block,
            Binder::Parameter(agent) => self.agents[agent].body.expect("an input that binds names has a body"),
        }
    }

    /// The variables that `agent` reads: its channel, then what it sends.
    pub fn uses(&self, agent: AgentId) -> impl Iterator<Item = VarId> + Clone + '_ {
        let Agent { action, channel, .. } = self.agents[agent];
        let sent = if action == Action::Output { &self.names[agent] } else { &[] };
        std::iter::once(channel).chain(sent.iter().copied())
    }

    /// The free names.
    pub fn free_names(&self) -> impl Iterator<Item = VarId> + Clone + '_ {
        self.binders.iter().filter(|(_, binder)| **binder == Binder::Free).map(|(var, _)| var)
    }

    /// The agent with this label.
    pub fn labelled(&self, label: usize) -> Option<AgentId> {
        (1..=self.agents.len()).contains(&label).then(|| AgentId::at(label - 1))
    }

    fn parent_of(&self, entry: Entry) -> Option<BlockId> {
        match entry {
            Entry::Start => None,
            Entry::After(agent) => Some(self.agents[agent].block),
            Entry::Arm(fork, _) => Some(self.forks[fork]),
        }
    }
}
