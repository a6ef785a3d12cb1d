//! From a file in any notation to the core: names are resolved, and the richer constructs expanded.
//!
//! | written | core |
//! |---|---|
//! | `def A[x] = P;` and `A[y]` | `*A?[x]P` and `A![y]`, on a hidden channel |
//! | `tau P` | `(# t)(t![] \| t?[]P)` |
//! | `*P` | `(# r)(r![] \| *r?[](P \| r![]))` |

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use unicode_normalization::UnicodeNormalization;

use super::ast::{Comparison, File, Item, Names, Prefix, PrefixKind, Process, Tail};
use super::tokens::with_stack;
use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::ids::Id;
use crate::system::{
    Action, Agent, AgentId, Binder, BlockId, Entry, Form, Guard, Shape, VarId, Written, WrittenAgent, WrittenBinder,
};

pub(crate) struct Lowered {
    pub shape: Shape,
    pub written: Written,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) fn lower(text: &str, file: &File) -> Result<Lowered, Vec<Diagnostic>> {
    let mut lowering = Lowering::new(text, file);
    for item in &file.items {
        if let Item::Definition { head, name, parameters, .. } = item {
            lowering.declare(*head, *name, parameters.len());
        }
    }
    let mut main: Option<Span> = None;
    for item in &file.items {
        match item {
            Item::Main(process) => {
                if let Some(first) = main.replace(process.span) {
                    let error = Diagnostic::error(process.span, "a file has one main process, and this is another");
                    lowering.found.push(error.with_related(first, "the one before").with_help("join them with `|`"));
                }
                lowering.process(process, BlockId::ROOT);
            }
            Item::Definition { head, name, parameters, body } => lowering.definition(*head, *name, parameters, body),
            Item::Assertion(property) => lowering.written.assertions.push(*property),
        }
    }
    if main.is_none() {
        let end = text.trim_end().len();
        lowering.found.push(Diagnostic::error(Span::new(end, end), "this file has no process to run"));
    }
    lowering.finish()
}

struct Lowering<'a> {
    text: &'a str,
    file: &'a File,
    shape: Shape,
    written: Written,
    found: Vec<Diagnostic>,
    /// What each spelling means at the current place.
    scope: IndexMap<Cow<'a, str>, Option<VarId>, FxBuildHasher>,
    /// The entries of `scope` that enclosing binders have replaced.
    shadowed: Vec<(usize, Option<VarId>)>,
    definitions: FxHashMap<Cow<'a, str>, Definition>,
    /// These get their labels when the written agents have theirs.
    hidden: Vec<(Agent, Span)>,
}

#[derive(Clone, Copy)]
struct Definition {
    channel: VarId,
    /// The head and the number of parameters, unless the name is only ever called.
    signature: Option<(Span, usize)>,
}

impl<'a> Lowering<'a> {
    fn new(text: &'a str, file: &'a File) -> Self {
        let mut lowering = Self {
            text,
            file,
            shape: Shape::default(),
            written: Written { comments: file.comments.clone(), ..Written::default() },
            found: Vec::new(),
            scope: IndexMap::default(),
            shadowed: Vec::new(),
            definitions: FxHashMap::default(),
            hidden: Vec::new(),
        };
        lowering.variable(Binder::Intruder, Span::default(), true);
        lowering.block(Entry::Start, Span::new(0, text.len()));
        lowering
    }

    fn finish(mut self) -> Result<Lowered, Vec<Diagnostic>> {
        for (agent, span) in std::mem::take(&mut self.hidden) {
            let id = self.shape.agents.push(agent);
            self.shape.names.push([]);
            self.written.agents.push(WrittenAgent { span, form: Form::Hidden });
            if let Some(body) = agent.body {
                self.shape.blocks[body] = Entry::After(id);
            }
        }
        if self.found.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(self.found);
        }
        Ok(Lowered { shape: self.shape, written: self.written, warnings: self.found })
    }

    fn declare(&mut self, head: Span, name: Span, arity: usize) {
        let channel = self.variable(Binder::Restriction(BlockId::ROOT), name, true);
        let definition = Definition { channel, signature: Some((head, arity)) };
        let first = *self.definitions.entry(self.spelling(name)).or_insert(definition);
        if let Some((first_head, _)) = first.signature.filter(|_| first.channel != channel) {
            let error = Diagnostic::error(name, format!("`{}` is defined twice", self.spelling(name)));
            self.found.push(error.with_related(first_head, "first defined here"));
        }
    }

    fn definition(&mut self, head: Span, name: Span, parameters: &Names, body: &Process) {
        let channel = self.definitions[&self.spelling(name)].channel;
        let agent = self.agent(Action::Resource, channel, BlockId::ROOT, head, Form::Definition);
        self.bind_parameters(agent, parameters);
        self.cover(0, body.span);
        let block = self.continuation(agent, body.span);
        self.process(body, block);
        self.leave_scope(0);
    }

    fn process(&mut self, process: &Process, mut block: BlockId) {
        let outer = self.shadowed.len();
        let mut prefixes = process.prefixes.as_slice();
        while let [prefix, rest @ ..] = prefixes {
            let (prefix, action, span, rest) = match (&prefix.kind, rest) {
                (PrefixKind::Replication, [input @ Prefix { kind: PrefixKind::Input(..), .. }, rest @ ..]) => {
                    (input, Action::Resource, prefix.span.to(input.span), rest)
                }
                _ => (prefix, Action::Input, prefix.span, rest),
            };
            prefixes = rest;
            let covered = Span { start: span.end, end: process.span.end };
            let continues = !rest.is_empty() || !matches!(process.tail, Tail::Nil);
            let first = self.shadowed.len();
            block = self.prefix(&prefix.kind, span, action, block, covered, continues);
            self.cover(first, covered);
        }
        with_stack(|| self.tail(&process.tail, block));
        self.leave_scope(outer);
    }

    /// Adds a prefix to `block`, and returns the block of the text that it covers.
    fn prefix(
        &mut self,
        kind: &PrefixKind,
        span: Span,
        receiving: Action,
        block: BlockId,
        covered: Span,
        mut continues: bool,
    ) -> BlockId {
        let agent = match kind {
            PrefixKind::Restriction(names) => {
                self.restrict(names, block);
                return block;
            }
            PrefixKind::Match(comparison) => {
                let (guard, fork) = (self.guard(*comparison), self.shape.forks.push(block));
                return self.block(Entry::Arm(fork, Some(guard)), covered);
            }
            PrefixKind::Replication => {
                let channel = self.hidden_signal(block, span);
                let body = self.block(Entry::After(AgentId::default()), covered);
                self.hidden.push((Agent { action: Action::Resource, channel, block, body: Some(body) }, span));
                self.hidden.push((Agent { action: Action::Output, channel, block: body, body: None }, span));
                return body;
            }
            PrefixKind::Tau => {
                let channel = self.hidden_signal(block, span);
                self.shape.names.push([]);
                self.agent(Action::Input, channel, block, span, Form::Tau)
            }
            PrefixKind::Output(channel, names) => {
                let channel = self.resolve(*channel);
                self.send(names);
                self.agent(Action::Output, channel, block, span, Form::Prefix)
            }
            PrefixKind::Input(channel, names) => {
                let channel = self.resolve(*channel);
                let agent = self.agent(receiving, channel, block, span, Form::Prefix);
                self.bind_parameters(agent, names);
                continues |= !names.is_empty();
                agent
            }
        };
        if continues { self.continuation(agent, covered) } else { block }
    }

    fn tail(&mut self, tail: &Tail, block: BlockId) {
        match tail {
            Tail::Nil => {}
            Tail::Parallel(parts) => parts.iter().for_each(|part| self.process(part, block)),
            Tail::Choice(branches) => self.fork(block, branches.iter().map(|branch| (None, branch))),
            Tail::If(comparison, branches) => {
                let guard = self.guard(*comparison);
                let guards = [guard, Guard { equal: !guard.equal, ..guard }].map(Some);
                self.fork(block, guards.into_iter().zip(branches.iter()));
            }
            Tail::Call { span, name, arguments } => {
                let channel = self.callee(*span, *name, arguments.len());
                self.written.occurrences.push((*name, channel));
                self.send(arguments);
                self.agent(Action::Output, channel, block, *span, Form::Call);
            }
        }
    }

    fn fork<'p>(&mut self, block: BlockId, arms: impl Iterator<Item = (Option<Guard>, &'p Process)>) {
        let fork = self.shape.forks.push(block);
        for (guard, process) in arms {
            let arm = self.block(Entry::Arm(fork, guard), process.span);
            self.process(process, arm);
        }
    }

    fn callee(&mut self, call: Span, name: Span, arguments: usize) -> VarId {
        let spelling = self.spelling(name);
        let Some(&Definition { channel, signature }) = self.definitions.get(&spelling) else {
            let message = format!("`{spelling}` is not defined, so calling it does nothing");
            self.found.push(Diagnostic::warning("undefined-definition", name, message));
            let channel = self.variable(Binder::Restriction(BlockId::ROOT), name, true);
            self.definitions.insert(spelling, Definition { channel, signature: None });
            return channel;
        };
        if let Some((head, arity)) = signature.filter(|&(_, arity)| arity != arguments) {
            let plural = if arity == 1 { "" } else { "s" };
            let message = format!("`{spelling}` takes {arity} argument{plural}, and this call gives {arguments}");
            self.found.push(Diagnostic::error(call, message).with_related(head, "defined here"));
        }
        channel
    }

    /// Adds `(# t)t![]` to `block`, and returns `t`.
    fn hidden_signal(&mut self, block: BlockId, span: Span) -> VarId {
        let channel = self.variable(Binder::Restriction(block), span, true);
        self.hidden.push((Agent { action: Action::Output, channel, block, body: None }, span));
        channel
    }

    fn agent(&mut self, action: Action, channel: VarId, block: BlockId, span: Span, form: Form) -> AgentId {
        self.written.agents.push(WrittenAgent { span, form });
        self.shape.agents.push(Agent { action, channel, block, body: None })
    }

    fn continuation(&mut self, agent: AgentId, span: Span) -> BlockId {
        let body = self.block(Entry::After(agent), span);
        self.shape.agents[agent].body = Some(body);
        body
    }

    fn block(&mut self, entry: Entry, span: Span) -> BlockId {
        self.written.blocks.push(span);
        self.shape.blocks.push(entry)
    }

    fn guard(&mut self, Comparison { left, right, equal }: Comparison) -> Guard {
        Guard { left: self.resolve(left), right: self.resolve(right), equal }
    }

    fn send(&mut self, names: &Names) {
        let sent: smallvec::SmallVec<[VarId; 8]> =
            self.file.list(names).iter().map(|&name| self.resolve(name)).collect();
        self.shape.names.push(sent);
    }

    fn restrict(&mut self, names: &Names, block: BlockId) {
        let first = self.shape.binders.len();
        for &name in self.file.list(names) {
            let slot = self.slot(name);
            if !self.repeats(slot, first, name, "it is restricted once") {
                self.bind(slot, name, Binder::Restriction(block));
            }
        }
    }

    fn bind_parameters(&mut self, agent: AgentId, names: &Names) {
        let first = self.shape.binders.len();
        for &name in self.file.list(names) {
            let slot = self.slot(name);
            self.repeats(slot, first, name, "the last one hides the others; a repeat does not compare names");
            self.bind(slot, name, Binder::Parameter(agent));
        }
        self.shape.names.push((first..self.shape.binders.len()).map(VarId::at));
    }

    /// Warns if the list of binders that began at `first` has this spelling already.
    fn repeats(&mut self, slot: usize, first: usize, name: Span, consequence: &str) -> bool {
        let repeated = self.scope[slot].is_some_and(|var| var.index() >= first);
        if repeated {
            let message = format!("`{}` stands twice in this list", self.spelling(name));
            self.found.push(Diagnostic::warning("repeated-binder", name, message).with_help(consequence));
        }
        repeated
    }

    fn bind(&mut self, slot: usize, name: Span, binder: Binder) {
        let var = self.variable(binder, name, false);
        self.shadowed.push((slot, self.scope[slot].replace(var)));
    }

    fn cover(&mut self, first: usize, scope: Span) {
        for var in self.shadowed[first..].iter().filter_map(|&(slot, _)| self.scope[slot]) {
            self.written.binders[var].scope = scope;
        }
    }

    fn leave_scope(&mut self, outer: usize) {
        for (slot, meaning) in self.shadowed.drain(outer..).rev() {
            self.scope[slot] = meaning;
        }
    }

    fn resolve(&mut self, name: Span) -> VarId {
        let slot = self.slot(name);
        let var = self.scope[slot].unwrap_or_else(|| self.variable(Binder::Free, name, false));
        self.scope[slot] = Some(var);
        self.written.occurrences.push((name, var));
        var
    }

    fn slot(&mut self, name: Span) -> usize {
        let entry = self.scope.entry(self.spelling(name));
        let slot = entry.index();
        entry.or_default();
        slot
    }

    fn variable(&mut self, binder: Binder, span: Span, hidden: bool) -> VarId {
        self.written.binders.push(WrittenBinder { span, scope: Span::new(0, self.text.len()), hidden });
        self.shape.binders.push(binder)
    }

    /// Editors differ in how they store accents, and two spellings that look alike must be one name.
    fn spelling(&self, name: Span) -> Cow<'a, str> {
        let written = &self.text[name.range()];
        if written.is_ascii() { written.into() } else { written.nfc().collect() }
    }
}
