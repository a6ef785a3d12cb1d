//! Finds what the words of a property name. A word that names nothing is an error, never an empty set.

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::parse::{Sum, Syntax};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::normalised;
use crate::syntax::tokens::Parsed;
use crate::system::{AgentId, Binder, Form, System, VarId};
use crate::verify::{Goal, Group};

pub fn goal(system: &System, text: &str, syntax: &Syntax) -> Parsed<Goal> {
    let resolver = Resolver { system, text };
    Ok(match syntax {
        Syntax::Count(sum, limit) => Goal::Count { group: resolver.group(sum)?, limit: *limit },
        Syntax::Exclusive(first, second) => Goal::Exclusive(resolver.group(first)?, resolver.group(second)?),
        Syntax::Bounded(agents) => Goal::Bounded(resolver.agents(agents)?.iter().map(|it| it.agent).dedup().collect()),
        Syntax::Secret(name) => Goal::Secret(resolver.secrets(*name)?),
        Syntax::Never { name, variable } => {
            Goal::Never { names: resolver.origins(*name)?, variables: resolver.parameters(*variable)? }
        }
        Syntax::SameInstance { variables: [u, v], agents } => {
            let agents = resolver.agents(agents)?;
            let (firsts, seconds) = (resolver.variables(&agents, *u)?, resolver.variables(&agents, *v)?);
            Goal::SameInstance(izip!(agents.iter().map(|named| named.agent), firsts, seconds).collect())
        }
    })
}

pub struct Resolver<'a> {
    pub system: &'a System,
    pub text: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Named {
    pub agent: AgentId,
    /// Whether it is a call that was named by its definition, so that parameters are its variables.
    by_definition: bool,
}

impl Resolver<'_> {
    fn written(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    fn is_spelled(&self, var: VarId, word: Span) -> bool {
        normalised(self.system.spelling(var)) == normalised(self.written(word))
    }

    fn group(&self, sum: &Sum) -> Parsed<Group> {
        let agents = self.agents(&sum.agents)?;
        let keys = sum.key.map(|key| self.variables(&agents, key)).transpose()?.unwrap_or_default();
        let group: Group =
            agents.iter().enumerate().map(|(at, it)| (it.agent, keys.get(at).copied())).dedup().collect();
        match group.iter().tuple_windows().find(|(one, other)| one.0 == other.0).zip(sum.key) {
            Some(((&(agent, _), _), key)) => {
                let message = format!("this is both a parameter and another variable at {}", self.describe(agent));
                Err(Box::new(Diagnostic::error(key, message).with_help("name that call in one way only")))
            }
            None => Ok(group),
        }
    }

    fn agents(&self, terms: &[Span]) -> Parsed<Vec<Named>> {
        let mut found: Vec<Named> = terms.iter().map(|&term| self.term(term)).flatten_ok().try_collect()?;
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    pub fn term(&self, term: Span) -> Parsed<Vec<Named>> {
        let (system, written) = (self.system, self.written(term));
        let plainly = |agent| Named { agent, by_definition: false };
        if let Some(label) = written.strip_prefix('@') {
            let last = system.agents().len();
            let agent =
                label.trim().parse().ok().filter(|&label| label <= last).and_then(|it| system.core.labelled(it));
            let error = Diagnostic::error(term, format!("no agent has the label `{written}`"))
                .with_help(format!("this system has {last} agents, labelled from 1; `pidl analyze` lists them"));
            return Ok(vec![plainly(agent.ok_or(error)?)]);
        }
        let channel = |agent: AgentId| system.core.agents[agent].channel;
        let in_form = |form| system.agents().filter(move |&agent| system.written.agents[agent].form == form);
        let calls = in_form(Form::Call).filter(|&call| self.is_spelled(channel(call), term));
        let mut found = calls.map(|agent| Named { agent, by_definition: true }).collect_vec();
        if found.is_empty() {
            found.extend(system.agents_written(written).into_iter().map(plainly));
        }
        if !found.is_empty() {
            return Ok(found);
        }
        if in_form(Form::Definition).any(|definition| self.is_spelled(channel(definition), term)) {
            return Err(Box::new(Diagnostic::error(term, format!("`{written}` is defined, but never called"))));
        }
        let error = Diagnostic::error(term, format!("no agent or definition is written `{written}`"));
        let first_word = written.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty());
        let on_channel = system.agents().filter(|&agent| Some(system.spelling(channel(agent))) == first_word);
        let similar = on_channel.map(|agent| format!("`{}`", system.agent_text(agent))).unique().take(4).join(", ");
        let help = match similar.as_str() {
            "" => "name an agent by its text, as `crit![]`, or by its label, as `@1`".to_owned(),
            _ => format!("these agents use that name: {similar}"),
        };
        let definitions = in_form(Form::Call).map(|call| system.spelling(channel(call)).to_owned());
        let candidates = definitions.chain(system.agents().map(|agent| system.agent_text(agent))).collect_vec();
        let compact: String = written.split_whitespace().collect();
        Err(Box::new(error.with_help(help).suggesting(&compact, candidates.iter().map(String::as_str))))
    }

    /// The variable that `word` names at each of `agents`.
    fn variables(&self, agents: &[Named], word: Span) -> Parsed<Vec<VarId>> {
        let (system, core) = (self.system, &self.system.core);
        let spelled = system.variables().filter(|&var| self.is_spelled(var, word)).collect_vec();
        let form = |agent: AgentId| system.written.agents[agent].form;
        let definitions = system.agents().filter(|&agent| form(agent) == Form::Definition);
        let parameters: FxHashMap<_, _> = definitions.map(|it| (core.agents[it].channel, &core.names[it])).collect();
        let resolve = |&named: &Named| {
            let called = parameters.get(&core.agents[named.agent].channel).filter(|_| form(named.agent) == Form::Call);
            self.variable(named, word, &spelled, called.copied().unwrap_or_default())
        };
        agents.iter().map(resolve).collect()
    }

    /// `spelled` are all the variables that `word` spells, and `parameters` those of the definition that is called.
    fn variable(&self, named: Named, word: Span, spelled: &[VarId], parameters: &[VarId]) -> Parsed<VarId> {
        let Named { agent, by_definition } = named;
        let (system, core) = (self.system, &self.system.core);
        let at = system.written.agents[agent].span.start;
        let in_scope =
            |&var: &VarId| !by_definition && system.written.binders[var].scope.range().contains(&(at as usize));
        // Of the binders around an agent, an inner one has a later scope, or the same scope and a later place.
        let depth = |&var: &VarId| (system.written.binders[var].scope.start, core.binders[var] != Binder::Free, var);
        let used = core.uses(agent).find(|var| !by_definition && spelled.binary_search(var).is_ok());
        if let Some(var) = used.or_else(|| spelled.iter().copied().filter(in_scope).max_by_key(depth)) {
            return Ok(var);
        }
        if let Some(position) = parameters.iter().rposition(|&parameter| self.is_spelled(parameter, word)) {
            return Ok(core.names[agent][position]);
        }
        let (written, place) = (self.written(word), self.describe(agent));
        let problem = if by_definition { "is not a parameter of" } else { "is not in scope at" };
        let error = Diagnostic::error(word, format!("`{written}` {problem} {place}"));
        if !by_definition && core.names[agent].iter().any(|&var| self.is_spelled(var, word)) {
            return Err(Box::new(
                error.with_help("an input has its parameters only once it has received: name what follows it"),
            ));
        }
        let candidates = system.variables().filter(in_scope).chain(parameters.iter().copied());
        Err(Box::new(error.suggesting(written, candidates.map(|var| system.spelling(var)))))
    }

    fn describe(&self, agent: AgentId) -> String {
        format!("`{}` ({})", self.system.agent_text(agent), self.system.agent_position(agent))
    }

    fn secrets(&self, word: Span) -> Parsed<Vec<VarId>> {
        self.binders(word, "restriction", |binder| matches!(binder, Binder::Restriction(_)))
    }

    pub fn parameters(&self, word: Span) -> Parsed<Vec<VarId>> {
        self.binders(word, "parameter", |binder| matches!(binder, Binder::Parameter(_)))
    }

    pub fn origins(&self, word: Span) -> Parsed<Vec<VarId>> {
        let found = self.binders(word, "restriction or free name", |binder| !matches!(binder, Binder::Parameter(_)));
        match self.written(word) {
            "intruder" | "(intruder)" => Ok([VarId::INTRUDER].into_iter().chain(found.unwrap_or_default()).collect()),
            _ => found,
        }
    }

    /// The binders of one kind that `word` spells, or the one that it names as `a~2`.
    fn binders(&self, word: Span, kind: &str, fits: impl Fn(Binder) -> bool) -> Parsed<Vec<VarId>> {
        let (system, written) = (self.system, self.written(word));
        let is_named =
            |&var: &VarId| self.is_spelled(var, word) || written.contains('~') && system.name(var) == written;
        let of_kind = system.variables().filter(|&var| fits(system.core.binders[var]));
        let found = of_kind.clone().filter(is_named).collect_vec();
        if !found.is_empty() {
            return Ok(found);
        }
        let error = Diagnostic::error(word, format!("no {kind} is spelled `{written}`"));
        Err(Box::new(match system.variables().find(is_named).map(|var| (var, system.core.binders[var])) {
            Some((var, binder)) => {
                let is = match binder {
                    Binder::Parameter(_) => "a parameter",
                    Binder::Restriction(_) => "a restriction",
                    Binder::Free | Binder::Intruder => "a free name",
                };
                error.with_help(format!("`{written}` is {is} ({})", system.binder_position(var)))
            }
            None => error.suggesting(written, of_kind.map(|var| system.spelling(var))),
        }))
    }
}
