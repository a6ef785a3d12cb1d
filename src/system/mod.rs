//! A system of the pi-calculus: its core, and what the user wrote for each part of it.

mod core;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use self::core::{Action, Agent, AgentId, Binder, BlockId, Core, Entry, ForkId, FreeNames, Guard, Shape, VarId};
use crate::diagnostic::{Diagnostic, Span};
use crate::ids::{Id, Table};
use crate::source::{Position, Source};
use crate::syntax::tokens::without_blanks;
use crate::syntax::{self, Dialect, Kind, normalised};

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
    written_alike: OnceLock<Table<AgentId, usize>>,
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
    /// Every error that was found in the text, and after them any warnings.
    pub fn parse(source: Source, dialect: Option<Dialect>) -> Result<Self, Vec<Diagnostic>> {
        let syntax::Understood { dialect, shape, written, warnings } = syntax::understand(source.text(), dialect)?;
        let (namesakes, written_alike) = Default::default();
        Ok(Self { core: Core::new(shape), dialect, source, written, warnings, namesakes, written_alike })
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

    /// The prefix of `agent` in the notation of its file, with no spaces: `mon![left,right]`, or `a'<x>`.
    pub fn agent_text(&self, agent: AgentId) -> String {
        let WrittenAgent { span, form } = self.written.agents[agent];
        if self.dialect == Dialect::Pisa || form == Form::Hidden {
            return self.pisa_text(agent);
        }
        let text = without_blanks(self.source.slice(span));
        match (form, text.strip_prefix('*')) {
            (Form::Definition, _) => text + self.definition_sign(),
            // The span of a resource may hold the bracket of `*(c(x).P)`.
            (_, Some(input)) => format!("*{}", input.trim_start_matches('(')),
            _ => text,
        }
    }

    /// The restriction of `name` in the notation of its file: `(# a)`, `νa` or `$a`.
    pub fn restriction_text(&self, name: VarId) -> String {
        let spelling = self.spelling(name);
        match self.dialect {
            Dialect::Pisa => format!("(# {spelling})"),
            Dialect::Stargazer => format!("ν{spelling}"),
            Dialect::Pifra => format!("${spelling}"),
        }
    }

    /// How many agents have the text of `agent`, which the user must have written.
    pub fn count_written_alike(&self, agent: AgentId) -> usize {
        self.written_alike.get_or_init(|| {
            let texts: Vec<String> = self.agents().map(|agent| self.agent_text(agent)).collect();
            let counts = itertools::Itertools::counts(texts.iter());
            texts.iter().map(|text| counts[text]).collect()
        })[agent]
    }

    /// The agents that `text` names, in the notation of the file or in pidl's. Spaces do not matter.
    ///
    /// A definition is written as a call with `*` before it, or with the `:=` or `=` of its notation after it.
    pub fn agents_written(&self, text: &str) -> Vec<AgentId> {
        let mut readings: Vec<_> = syntax::agent_readings(text, self.dialect).into_iter().map(|r| (false, r)).collect();
        let head = text.trim_end().strip_suffix(self.definition_sign()).or(text.trim_start().strip_prefix('*'));
        let heads = head.map(|head| syntax::agent_readings(head, self.dialect));
        readings.extend(heads.into_iter().flatten().map(|reading| (true, reading)));
        let is_named = |&agent: &AgentId| {
            let (Agent { action, channel, .. }, form) = (self.core.agents[agent], self.written.agents[agent].form);
            let kind = match (form, action) {
                (Form::Tau, _) => Kind::Tau,
                (Form::Call | Form::Definition, _) => Kind::Call,
                (_, Action::Output) => Kind::Output,
                (_, Action::Input) => Kind::Input,
                (_, Action::Resource) => Kind::Resource,
            };
            let names = std::iter::once(&channel).chain(&self.core.names[agent]);
            let names = names.map(|&var| normalised(self.spelling(var)));
            readings.iter().any(|(is_head, (read, spellings))| {
                (*is_head, *read) == (form == Form::Definition, kind)
                    && (kind == Kind::Tau || names.clone().eq(spellings.iter().map(String::as_str)))
            })
        };
        self.agents().filter(is_named).collect()
    }

    fn definition_sign(&self) -> &'static str {
        if self.dialect == Dialect::Stargazer { ":=" } else { "=" }
    }

    fn pisa_text(&self, agent: AgentId) -> String {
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
        let mut seen = rustc_hash::FxHashMap::<Cow<str>, u32>::default();
        let restrictions = self.variables().filter(|&var| matches!(self.core.binders[var], Binder::Restriction(_)));
        for name in self.core.free_names().chain(restrictions) {
            let count = seen.entry(normalised(self.spelling(name))).or_default();
            *count += 1;
            ranks[name] = *count;
        }
        ranks
    }
}
