//! From a file in any notation to the core: names are resolved, and the richer constructs expanded.
//!
//! | written | core |
//! |---|---|
//! | `def A[x] = P;` and `A[y]` | `*A?[x]P` and `A![y]`, on a hidden channel |
//! | `tau P` | `(# t)(t![] \| t?[]P)` |
//! | `*P` | `(# r)(r![] \| *r?[](P \| r![]))` |

use rustc_hash::FxHashMap;

use super::ast::{File, ItemKind, Kind, Names, Parts, Prefix, ProcessId};
use super::findings::Findings;
use super::spelling::{Symbol, intern};
use super::tokens::{abridged, with_stack};
use crate::diagnostic::{Diagnostic, Span};
use crate::ids::{Id, Table};
use crate::system::{
    Action, Agent, AgentId, Binder, BlockId, Entry, Form, Guard, Shape, VarId, Written, WrittenAgent, WrittenBinder,
};

/// What a spelling means while nothing binds it and it has not been used.
const UNBOUND: VarId = VarId::INTRUDER;

pub struct Lowered {
    pub shape: Shape,
    pub written: Written,
    /// Every call of a definition, in text order.
    pub calls: Vec<Call>,
    /// The first call of each name that has no definition.
    pub undefined: Vec<Span>,
    /// Each binder that is spelled like a free name, after that name.
    pub namesakes: Vec<(VarId, VarId)>,
}

/// Who calls whom, by positions in [`File::items`].
#[derive(Clone, Copy)]
pub struct Call {
    pub span: Span,
    pub caller: u32,
    pub callee: u32,
}

/// Lowers `file`, which may be incomplete.
pub fn lower(text: &str, file: &File, findings: &mut Findings) -> Lowered {
    let mut lowering = Lowering::new(text, file, findings);
    for (index, item) in file.items.iter().enumerate() {
        if let ItemKind::Definition { head, .. } = &item.kind {
            lowering.declare(head, index as u32);
        }
    }
    for (index, item) in file.items.iter().enumerate() {
        lowering.item = index as u32;
        match &item.kind {
            ItemKind::Main(process) => lowering.process(*process, BlockId::ROOT),
            ItemKind::Definition { head, body } => lowering.definition(head, *body),
            ItemKind::Assertion(property) => lowering.written.assertions.push(*property),
            ItemKind::Globals(_) => {}
        }
    }
    lowering.finish()
}

struct Lowering<'a> {
    text: &'a str,
    file: &'a File,
    findings: &'a mut Findings,
    shape: Shape,
    written: Written,
    calls: Vec<Call>,
    undefined: Vec<Span>,
    /// The item that is being lowered.
    item: u32,
    /// The spelling of each of [`File::names`].
    symbols: Vec<Symbol>,
    /// What each spelling means at the current place.
    scope: Table<Symbol, VarId>,
    /// The restrictions and parameters so far.
    bound: Vec<(Symbol, VarId)>,
    /// What the spellings of the enclosing binders meant before.
    shadowed: Vec<(Symbol, VarId)>,
    definitions: FxHashMap<Symbol, Definition<'a>>,
    /// These get their labels when the written agents have theirs.
    hidden: Vec<(Agent, Span)>,
}

#[derive(Clone, Copy)]
struct Definition<'a> {
    channel: VarId,
    /// Its head and its item, unless the name is only ever called.
    written: Option<(&'a Prefix, u32)>,
}

impl<'a> Lowering<'a> {
    fn new(text: &'a str, file: &'a File, findings: &'a mut Findings) -> Self {
        fn room<K, V>(len: usize) -> Table<K, V> {
            Vec::with_capacity(len).into()
        }
        let (agents, names) = (file.prefixes.len() + file.items.len(), file.names.len() + 1);
        let shape = Shape { agents: room(agents), binders: room(names), blocks: room(agents), ..Shape::default() };
        let written = Written {
            agents: room(agents),
            binders: room(names),
            blocks: room(agents),
            occurrences: Vec::with_capacity(names),
            assertions: Vec::new(),
            comments: file.comments.clone(),
        };
        let (symbols, spellings) = intern(text, &file.names);
        let mut lowering = Self {
            text,
            file,
            findings,
            shape,
            written,
            calls: Vec::new(),
            undefined: Vec::new(),
            item: 0,
            symbols,
            scope: Table::filled(spellings, UNBOUND),
            bound: Vec::with_capacity(names),
            shadowed: Vec::new(),
            definitions: FxHashMap::default(),
            hidden: Vec::new(),
        };
        lowering.global(Binder::Intruder, Span::default(), true);
        lowering.block(Entry::Start, Span::new(0, text.len()));
        lowering
    }

    fn finish(mut self) -> Lowered {
        for (agent, span) in self.hidden {
            let id = self.shape.agents.push(agent);
            self.shape.names.push([]);
            self.written.agents.push(WrittenAgent { span, form: Form::Hidden });
            if let Some(body) = agent.body {
                self.shape.blocks[body] = Entry::After(id);
            }
        }
        // Every binder's scope has ended, so only the free names still have a meaning.
        let namesakes = self.bound.iter().map(|&(symbol, var)| (self.scope[symbol], var));
        let namesakes = namesakes.filter(|&(free, _)| free != UNBOUND).collect();
        Lowered { shape: self.shape, written: self.written, calls: self.calls, undefined: self.undefined, namesakes }
    }

    fn declare(&mut self, head: &'a Prefix, item: u32) {
        let (name, symbol) = self.name(head.names.start);
        let channel = self.global(Binder::Restriction(BlockId::ROOT), name, true);
        let definition = Definition { channel, written: Some((head, item)) };
        let first = *self.definitions.entry(symbol).or_insert(definition);
        if let Some((first_head, _)) = first.written.filter(|_| first.channel != channel) {
            let error = Diagnostic::error(name, format!("`{}` is defined twice", self.quote(name)));
            self.findings.error(error.with_related(first_head.span, "first defined here"));
        }
    }

    fn definition(&mut self, head: &Prefix, body: ProcessId) {
        let covered = self.file.processes[body].span;
        let channel = self.definitions[&self.name(head.names.start).1].channel;
        let agent = self.agent(Action::Resource, channel, BlockId::ROOT, head.span, Form::Definition);
        self.bind_parameters(agent, head.names.start + 1..head.names.end, covered);
        let block = self.continuation(agent, covered);
        self.process(body, block);
        self.leave_scope(0);
    }

    fn process(&mut self, process: ProcessId, mut block: BlockId) {
        let (outer, end) = (self.shadowed.len(), self.file.processes[process].span.end);
        let (prefixes, mut parts) = (self.file.prefixes(process), self.file.parts(process));
        for (position, prefix) in prefixes.iter().enumerate() {
            if let Kind::If { equal } = prefix.kind {
                let guard = self.guard(prefix, equal);
                let guards = [guard, Guard { equal: !equal, ..guard }].map(Some);
                self.fork(block, guards.into_iter().zip(parts.by_ref()));
            } else {
                let continues = position + 1 < prefixes.len() || !parts.is_empty();
                block = self.prefix(prefix, block, Span { start: prefix.span.end, end }, continues);
            }
        }
        if !parts.is_empty() {
            with_stack(|| self.list(parts, block));
        }
        self.leave_scope(outer);
    }

    fn list(&mut self, mut parts: Parts, block: BlockId) {
        loop {
            if let Some(branches) = parts.next_sum() {
                self.fork(block, branches.map(|branch| (None, branch)));
            } else if let Some(part) = parts.next() {
                self.process(part, block);
            } else {
                return;
            }
        }
    }

    fn fork(&mut self, block: BlockId, arms: impl Iterator<Item = (Option<Guard>, ProcessId)>) {
        let fork = self.shape.forks.push(block);
        for (guard, process) in arms {
            let arm = self.block(Entry::Arm(fork, guard), self.file.processes[process].span);
            with_stack(|| self.process(process, arm));
        }
    }

    /// Adds a prefix to `block`, and returns the block of the text that it covers.
    #[inline]
    fn prefix(&mut self, prefix: &Prefix, block: BlockId, covered: Span, mut continues: bool) -> BlockId {
        let (span, first) = (prefix.span, prefix.names.start);
        let others = first + 1..prefix.names.end;
        let agent = match prefix.kind {
            Kind::Restriction => {
                self.restrict(prefix.names.clone(), block, covered);
                return block;
            }
            Kind::Match { equal } | Kind::If { equal } => {
                let (guard, fork) = (self.guard(prefix, equal), self.shape.forks.push(block));
                return self.block(Entry::Arm(fork, Some(guard)), covered);
            }
            Kind::Replication => {
                let channel = self.hidden_signal(block, span);
                let body = self.block(Entry::After(AgentId::default()), covered);
                self.hidden.push((Agent { action: Action::Resource, channel, block, body: Some(body) }, span));
                self.hidden.push((Agent { action: Action::Output, channel, block: body, body: None }, span));
                return body;
            }
            Kind::Tau => {
                let channel = self.hidden_signal(block, span);
                self.shape.names.push([]);
                self.agent(Action::Input, channel, block, span, Form::Tau)
            }
            Kind::Call => {
                let channel = self.callee(span, first, others.len());
                self.send(others);
                self.agent(Action::Output, channel, block, span, Form::Call)
            }
            Kind::Output => {
                let channel = self.resolve(first);
                self.send(others);
                self.agent(Action::Output, channel, block, span, Form::Prefix)
            }
            Kind::Input | Kind::Resource => {
                let channel = self.resolve(first);
                let action = if prefix.kind == Kind::Input { Action::Input } else { Action::Resource };
                let agent = self.agent(action, channel, block, span, Form::Prefix);
                continues |= !others.is_empty();
                self.bind_parameters(agent, others, covered);
                agent
            }
        };
        if continues { self.continuation(agent, covered) } else { block }
    }

    fn callee(&mut self, call: Span, name: u32, given: usize) -> VarId {
        let (name, spelling) = self.name(name);
        let Definition { channel, written } = self.definitions.get(&spelling).copied().unwrap_or_else(|| {
            let channel = self.global(Binder::Restriction(BlockId::ROOT), name, true);
            self.undefined.push(name);
            *self.definitions.entry(spelling).or_insert(Definition { channel, written: None })
        });
        if let Some((head, callee)) = written {
            self.calls.push(Call { span: call, caller: self.item, callee });
            let taken = head.names.len() - 1;
            if taken != given {
                let (name, plural) = (self.quote(name), if taken == 1 { "" } else { "s" });
                let message = format!("`{name}` takes {taken} argument{plural}, and this call gives {given}");
                self.findings.error(Diagnostic::error(call, message).with_related(head.span, "defined here"));
            }
        }
        self.written.occurrences.push((name, channel));
        channel
    }

    /// Adds `(# t)t![]` to `block`, and returns `t`.
    fn hidden_signal(&mut self, block: BlockId, span: Span) -> VarId {
        let channel = self.variable(Binder::Restriction(block), WrittenBinder { span, scope: span, hidden: true });
        self.hidden.push((Agent { action: Action::Output, channel, block, body: None }, span));
        channel
    }

    #[inline]
    fn agent(&mut self, action: Action, channel: VarId, block: BlockId, span: Span, form: Form) -> AgentId {
        self.written.agents.push(WrittenAgent { span, form });
        self.shape.agents.push(Agent { action, channel, block, body: None })
    }

    fn continuation(&mut self, agent: AgentId, span: Span) -> BlockId {
        let body = self.block(Entry::After(agent), span);
        self.shape.agents[agent].body = Some(body);
        body
    }

    #[inline]
    fn block(&mut self, entry: Entry, span: Span) -> BlockId {
        self.written.blocks.push(span);
        self.shape.blocks.push(entry)
    }

    fn guard(&mut self, comparison: &Prefix, equal: bool) -> Guard {
        let left = comparison.names.start;
        Guard { left: self.resolve(left), right: self.resolve(left + 1), equal }
    }

    #[inline]
    fn send(&mut self, names: Names) {
        let first = self.written.occurrences.len();
        for name in names {
            self.resolve(name);
        }
        self.shape.names.push(self.written.occurrences[first..].iter().map(|&(_, var)| var));
    }

    fn restrict(&mut self, names: Names, block: BlockId, scope: Span) {
        let first = self.shape.binders.len();
        for name in names {
            if !self.repeats(name, first, "it is restricted once") {
                self.bind(name, Binder::Restriction(block), scope);
            }
        }
    }

    #[inline]
    fn bind_parameters(&mut self, agent: AgentId, names: Names, scope: Span) {
        let first = self.shape.binders.len();
        for name in names {
            self.repeats(name, first, "the last one hides the others; a repeat does not compare names");
            self.bind(name, Binder::Parameter(agent), scope);
        }
        self.shape.names.push((first..self.shape.binders.len()).map(VarId::at));
    }

    /// Warns if the list of binders that began at `first` has this spelling already.
    #[inline]
    fn repeats(&mut self, name: u32, first: usize, consequence: &str) -> bool {
        let (span, symbol) = self.name(name);
        let repeated = self.scope[symbol].index() >= first;
        if repeated {
            let message = format!("`{}` stands twice in this list", self.quote(span));
            self.findings.warn("repeated-binder", span, |warning| warning.saying(message).with_help(consequence));
        }
        repeated
    }

    #[inline]
    fn bind(&mut self, name: u32, binder: Binder, scope: Span) {
        let (span, symbol) = self.name(name);
        let var = self.variable(binder, WrittenBinder { span, scope, hidden: false });
        self.bound.push((symbol, var));
        self.shadowed.push((symbol, std::mem::replace(&mut self.scope[symbol], var)));
    }

    #[inline]
    fn leave_scope(&mut self, outer: usize) {
        for &(symbol, meaning) in self.shadowed[outer..].iter().rev() {
            self.scope[symbol] = meaning;
        }
        self.shadowed.truncate(outer);
    }

    #[inline]
    fn resolve(&mut self, name: u32) -> VarId {
        let (span, symbol) = self.name(name);
        if self.scope[symbol] == UNBOUND {
            self.scope[symbol] = self.global(Binder::Free, span, false);
        }
        self.written.occurrences.push((span, self.scope[symbol]));
        self.scope[symbol]
    }

    /// One of [`File::names`].
    #[inline]
    fn name(&self, name: u32) -> (Span, Symbol) {
        (self.file.names[name as usize], self.symbols[name as usize])
    }

    /// Adds a variable whose scope is the whole file.
    fn global(&mut self, binder: Binder, span: Span, hidden: bool) -> VarId {
        self.variable(binder, WrittenBinder { span, scope: Span::new(0, self.text.len()), hidden })
    }

    #[inline]
    fn variable(&mut self, binder: Binder, written: WrittenBinder) -> VarId {
        self.written.binders.push(written);
        self.shape.binders.push(binder)
    }

    fn quote(&self, name: Span) -> String {
        abridged(&self.text[name.range()])
    }
}
