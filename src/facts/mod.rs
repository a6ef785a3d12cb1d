//! A core system as the base relations that `rules/facts.dl` declares.

use crate::datalog::{Database, Program};
use crate::ids::Table;
use crate::system::{Action, AgentId, Binder, BlockId, Core, Entry, FreeNames, Guard, VarId};

/// The declarations of the base relations, each with a sentence that says what it means.
pub const DECLARATIONS: &str = include_str!("../../rules/facts.dl");

/// The names of the base relations, in the order of their declarations.
pub const RELATIONS: [&str; 14] = [
    "root",
    "sender",
    "receiver",
    "resource",
    "argument",
    "parameter",
    "continuation",
    "restriction",
    "free",
    "choice",
    "if_equal",
    "if_different",
    "public",
    "ambiguous",
];

/// A base relation. `relation as usize` is its position in [`RELATIONS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`rules/facts.dl` documents each")]
pub enum Base {
    Root,
    Sender,
    Receiver,
    Resource,
    Argument,
    Parameter,
    Continuation,
    Restriction,
    Free,
    Choice,
    IfEqual,
    IfDifferent,
    Public,
    Ambiguous,
}

/// The numbers that stand for agents, variables and blocks in rows.
pub trait Numbering {
    /// The number of an agent.
    fn agent(&self, agent: AgentId) -> u32;
    /// The number of a variable. That of [`VarId::INTRUDER`] is 0.
    fn variable(&self, variable: VarId) -> u32;
    /// The number of a block.
    fn block(&self, block: BlockId) -> u32;
}

/// Numbers agents by their labels, and variables and blocks by their ids.
#[derive(Clone, Copy, Debug)]
pub struct Labels;

impl Numbering for Labels {
    fn agent(&self, agent: AgentId) -> u32 {
        agent.label()
    }

    fn variable(&self, variable: VarId) -> u32 {
        variable.0
    }

    fn block(&self, block: BlockId) -> u32 {
        block.0
    }
}

/// Numbers that survive an edit, so that it changes few rows. Those of one table all differ, and should be small.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StableIds {
    /// The number of each agent.
    pub agents: Table<AgentId, u32>,
    /// The number of each variable. That of [`VarId::INTRUDER`] is 0.
    pub variables: Table<VarId, u32>,
    /// The number of each block.
    pub blocks: Table<BlockId, u32>,
}

impl Numbering for StableIds {
    fn agent(&self, agent: AgentId) -> u32 {
        self.agents[agent]
    }

    fn variable(&self, variable: VarId) -> u32 {
        self.variables[variable]
    }

    fn block(&self, block: BlockId) -> u32 {
        self.blocks[block]
    }
}

/// A database for `program` with the rows of `core` in the base relations that it declares.
pub fn database(
    program: &Program,
    core: &Core,
    free: FreeNames,
    known: &[VarId],
    numbers: &impl Numbering,
) -> Database {
    let mut database = Database::new(program);
    let relations = RELATIONS.map(|name| program.relation(name));
    each_row(core, free, known, numbers, |base, row| {
        if let Some(relation) = relations[base as usize] {
            database.table_mut(relation).push(row.iter().copied());
        }
    });
    database
}

/// Calls `emit` with each row of each base relation. The intruder starts out knowing the restrictions in `known`.
pub fn each_row(
    core: &Core,
    free: FreeNames,
    known: &[VarId],
    numbers: &impl Numbering,
    mut emit: impl FnMut(Base, &[u32]),
) {
    for (id, agent) in core.agents.iter() {
        let (number, names) = (numbers.agent(id), &core.names[id]);
        let (prefix, name) = match agent.action {
            Action::Output => (Base::Sender, Base::Argument),
            Action::Input | Action::Resource => (Base::Receiver, Base::Parameter),
        };
        emit(prefix, &[number, numbers.block(agent.block), numbers.variable(agent.channel), names.len() as u32]);
        for (position, &variable) in names.iter().enumerate() {
            emit(name, &[number, position as u32, numbers.variable(variable)]);
        }
        if agent.action == Action::Resource {
            emit(Base::Resource, &[number]);
        }
    }
    for (id, binder) in core.binders.iter() {
        let name = numbers.variable(id);
        match *binder {
            Binder::Restriction(block) => emit(Base::Restriction, &[name, numbers.block(block)]),
            Binder::Free => emit(Base::Free, &[name]),
            Binder::Intruder | Binder::Parameter(_) => {}
        }
        if matches!(binder, Binder::Free | Binder::Intruder) && free.has_intruder() {
            emit(Base::Public, &[name]);
        }
        if *binder == Binder::Free && free == FreeNames::Open {
            emit(Base::Ambiguous, &[name]);
        }
    }
    for &name in known.iter().filter(|_| free.has_intruder()) {
        emit(Base::Public, &[numbers.variable(name)]);
    }
    for (id, entry) in core.blocks.iter() {
        let block = numbers.block(id);
        match *entry {
            Entry::Start => emit(Base::Root, &[block]),
            Entry::After(agent) => emit(Base::Continuation, &[numbers.agent(agent), block]),
            Entry::Arm(fork, None) => emit(Base::Choice, &[numbers.block(core.forks[fork]), block]),
            Entry::Arm(fork, Some(Guard { left, right, equal })) => {
                let row = [numbers.block(core.forks[fork]), block, numbers.variable(left), numbers.variable(right)];
                emit(if equal { Base::IfEqual } else { Base::IfDifferent }, &row);
            }
        }
    }
}
