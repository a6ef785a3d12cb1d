//! A system of the pi-calculus: its core, and what the user wrote for each part of it.

mod core;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use self::core::{Action, Agent, AgentId, Binder, BlockId, Core, Entry, ForkId, FreeNames, Guard, Shape, VarId};
use crate::diagnostic::{Diagnostic, Span};
use crate::ids::{Id, Table};
use crate::source::{Position, Source};
use crate::syntax::{self, Dialect};

/// A parsed system.
#[derive(Clone, Debug)]
pub struct System {
    /// The structure that the analyses read.
    pub core: Core,
    /// The text that it came from.
    pub source: Source,
    /// The notation of that text.
    pub dialect: Dialect,
    /// Where everything was written.
    pub written: Written,
    /// Likely mistakes that reading the text found.
    pub warnings: Vec<Diagnostic>,
    namesakes: OnceLock<Table<VarId, u32>>,
}

/// The places in the source that the parts of a core come from.
#[derive(Clone, Debug, Default)]
pub struct Written {
    /// The prefix of each agent, without its continuation.
    pub agents: Table<AgentId, WrittenAgent>,
    /// Each binder, or the first use of a free name.
    pub binders: Table<VarId, WrittenBinder>,
    /// The whole text of each block.
    pub blocks: Table<BlockId, Span>,
    /// Every use of a variable, apart from its binder, in text order.
    pub occurrences: Vec<(Span, VarId)>,
    /// The property of each `assert`.
    pub assertions: Vec<Span>,
    /// The comments.
    pub comments: Vec<Span>,
}

/// How an agent was written.
#[derive(Clone, Copy, Debug)]
pub struct WrittenAgent {
    /// Its prefix. A hidden agent has the span of the construct that it serves.
    pub span: Span,
    /// The construct.
    pub form: Form,
}

/// The construct that an agent comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// An output, an input or a resource, as it stands.
    Prefix,
    /// A call: an output on the channel of its definition.
    Call,
    /// A definition: a resource on a channel of its own.
    Definition,
    /// A silent step: an input that a hidden output serves.
    Tau,
    /// An agent that lowering added. These take the last labels, and reports leave them out.
    Hidden,
}

/// How a variable was written.
#[derive(Clone, Copy, Debug)]
pub struct WrittenBinder {
    /// Its spelling. For the channel of a definition this is the definition's name.
    pub span: Span,
    /// The text that it covers. For a free name or a definition, that is the whole file.
    pub scope: Span,
    /// Whether lowering added it, as it does for definitions, `tau` and `*`. Reports leave it out.
    pub hidden: bool,
}

impl System {
    /// Reads a system in `dialect`, or in whichever notation fits.
    ///
    /// # Errors
    /// Every error that was found in the text.
    pub fn parse(source: Source, dialect: Option<Dialect>) -> Result<Self, Vec<Diagnostic>> {
        let file = syntax::parse(source.text(), dialect)?;
        let syntax::Lowered { shape, written, warnings } = syntax::lower(source.text(), &file)?;
        let core = Core::new(shape);
        Ok(Self { core, dialect: file.dialect, source, written, warnings, namesakes: OnceLock::new() })
    }

    /// The agents that the user wrote, in label order.
    pub fn agents(&self) -> impl DoubleEndedIterator<Item = AgentId> + ExactSizeIterator + Clone + use<> {
        (0..self.written.agents.values().partition_point(|agent| agent.form != Form::Hidden)).map(AgentId::at)
    }

    /// The variables that the user wrote.
    pub fn variables(&self) -> impl Iterator<Item = VarId> + Clone + '_ {
        self.written.binders.iter().skip(1).filter(|(_, binder)| !binder.hidden).map(|(var, _)| var)
    }

    /// How `var` is spelled.
    pub fn spelling(&self, var: VarId) -> &str {
        if var == VarId::INTRUDER { "(intruder)" } else { self.source.slice(self.written.binders[var].span) }
    }

    /// What reports call the names that `name` makes: `a`, then `a~2` for the next `(# a)`.
    pub fn name(&self, name: VarId) -> Cow<'_, str> {
        match self.namesakes.get_or_init(|| self.count_namesakes())[name] {
            0 | 1 => self.spelling(name).into(),
            rank => format!("{}~{rank}", self.spelling(name)).into(),
        }
    }

    /// The prefix of `agent` in pidl's notation, with no spaces: `mon![left,right]`.
    pub fn agent_text(&self, agent: AgentId) -> String {
        let Agent { action, channel, .. } = self.core.agents[agent];
        let (before, after) = match (self.written.agents[agent].form, action) {
            (Form::Tau, _) => return "tau".to_owned(),
            (Form::Call, _) => ("", "["),
            (Form::Definition, _) => ("*", "["),
            (_, Action::Output) => ("", "!["),
            (_, Action::Input) => ("", "?["),
            (_, Action::Resource) => ("*", "?["),
        };
        let mut text = [before, self.spelling(channel), after].concat();
        for (position, &name) in self.core.names[agent].iter().enumerate() {
            text.extend([if position > 0 { "," } else { "" }, self.spelling(name)]);
        }
        text + "]"
    }

    /// Where `agent` is written.
    pub fn agent_position(&self, agent: AgentId) -> Position {
        self.source.position(self.written.agents[agent].span.start)
    }

    /// Where `var` is bound, or first used if it is free.
    pub fn binder_position(&self, var: VarId) -> Position {
        self.source.position(self.written.binders[var].span.start)
    }

    /// Ranks the restrictions of each spelling in text order. A free name comes first.
    fn count_namesakes(&self) -> Table<VarId, u32> {
        let mut ranks = Table::filled(self.core.binders.len(), 0);
        let mut seen = rustc_hash::FxHashMap::<&str, u32>::default();
        let restrictions = self.variables().filter(|&var| matches!(self.core.binders[var], Binder::Restriction(_)));
        for name in self.core.free_names().chain(restrictions) {
            let count = seen.entry(self.spelling(name)).or_default();
            *count += 1;
            ranks[name] = *count;
        }
        ranks
    }
}
