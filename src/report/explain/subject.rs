//! What a user asks about. Agents and names are written as they are in properties.

use itertools::Itertools;

use super::Explainer;
use super::routes::held;
use crate::analysis::Analysis;
use crate::diagnostic::{Diagnostic, Span};
use crate::report::analysis::Interaction;
use crate::system::{AgentId, Binder, System, VarId};
use crate::verify::Resolver;

type Found<T> = Result<Vec<T>, Box<Diagnostic>>;

/// One thing that can be explained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// An agent.
    Agent(AgentId),
    /// A restriction, a free name, a parameter, or the intruder.
    Variable(VarId),
    /// A flow to a variable, or with [`VarId::INTRUDER`] to the intruder. It need not be one that may happen.
    Flow(Interaction),
}

impl Explainer<'_> {
    /// The subjects that `text` names: at least one, since a spelling covers every binder written so.
    ///
    /// # Errors
    /// It names nothing. The span points into `text`.
    pub fn subjects(&self, text: &str) -> Found<Subject> {
        let reader = Reader { system: self.report.system, text };
        let Some((name, variable)) = text.split_once("->").or_else(|| text.split_once('→')) else {
            return reader.single(reader.trimmed(0, text.len()));
        };
        let names = reader.names(reader.trimmed(0, name.len()))?;
        let variables = reader.receivers(reader.trimmed(text.len() - variable.len(), text.len()))?;
        // Of the many pairs that two common spellings make, only those with a chain tell a reader something.
        let holders = |analysis: &Analysis| {
            let flows = variables
                .iter()
                .flat_map(|&variable| held(analysis, variable).iter().map(move |&name| Interaction { name, variable }));
            let asked = flows.filter(|flow| names.binary_search(&flow.name).is_ok());
            asked.filter(|&flow| self.allows(analysis, flow)).map(Subject::Flow).collect_vec()
        };
        let mut found = holders(self.report.analysis);
        if found.is_empty() {
            found = holders(self.flow_alone());
        }
        if found.is_empty() {
            let flows = names.iter().cartesian_product(&variables).take(super::MAX_SUBJECTS + 1);
            found.extend(flows.map(|(&name, &variable)| Subject::Flow(Interaction { name, variable })));
        }
        Ok(found)
    }
}

struct Reader<'a> {
    system: &'a System,
    text: &'a str,
}

impl Reader<'_> {
    fn resolver(&self) -> Resolver<'_> {
        Resolver { system: self.system, text: self.text }
    }

    /// A part of the text without its spaces, and without the brackets of `(# x)`.
    fn trimmed(&self, start: usize, end: usize) -> Span {
        let part = self.text[start..end].trim();
        let part = part.strip_prefix("(#").and_then(|rest| rest.strip_suffix(')')).map_or(part, str::trim);
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(offset, offset + part.len())
    }

    fn single(&self, word: Span) -> Found<Subject> {
        let mut variables = [self.names(word), self.parameters(word)].into_iter().flatten().flatten().peekable();
        let agents = self.resolver().term(word).map(|found| found.into_iter().map(|named| Subject::Agent(named.agent)));
        let written = &self.text[word.range()];
        match agents {
            agents if agents.is_ok() || variables.peek().is_some() => {
                Ok(variables.map(Subject::Variable).chain(agents.into_iter().flatten()).collect())
            }
            Err(error) if written.starts_with('@') || written.contains(['[', '(', '<', '!', '?']) => Err(error),
            _ => {
                let system = self.system;
                let spellings = system.core.binders.ids().skip(1).map(|var| system.spelling(var));
                let spellings = spellings.filter(|spelling| spelling.starts_with(char::is_alphanumeric));
                let error = Diagnostic::error(word, format!("no name, variable or agent is written `{written}`"))
                    .with_help("ask about a flow as `x -> y`, a name as `x`, or an agent as `c![x]` or `@1`");
                let defined = self.resolver().term(word).err().filter(|_| spellings.clone().contains(written));
                Err(defined.unwrap_or_else(|| Box::new(error.suggesting(written, spellings.chain(["intruder"])))))
            }
        }
    }

    fn is_intruder(&self, word: Span) -> bool {
        ["intruder", "(intruder)"].iter().any(|spelling| self.text[word.range()].eq_ignore_ascii_case(spelling))
    }

    fn names(&self, word: Span) -> Found<VarId> {
        self.resolver()
            .origins(word)
            .or_else(|error| self.is_intruder(word).then(|| vec![VarId::INTRUDER]).ok_or(error))
    }

    fn receivers(&self, word: Span) -> Found<VarId> {
        self.parameters(word).or_else(|error| self.is_intruder(word).then(|| vec![VarId::INTRUDER]).ok_or(error))
    }

    /// The parameters that `word` spells. `x@9` is the one that agent 9 binds.
    fn parameters(&self, word: Span) -> Found<VarId> {
        let Some((spelling, _)) = self.text[word.range()].split_once('@') else {
            return self.resolver().parameters(word);
        };
        let at = word.start + spelling.len() as u32;
        let mut found = self.resolver().parameters(Span { end: at, ..word })?;
        let binders = self.resolver().term(Span { start: at, ..word })?;
        found
            .retain(|&var| binders.iter().any(|named| self.system.core.binders[var] == Binder::Parameter(named.agent)));
        if found.is_empty() {
            return Err(Box::new(Diagnostic::error(word, format!("that agent does not bind `{spelling}`"))));
        }
        Ok(found)
    }
}
