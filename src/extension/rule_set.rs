//! Users' rule files joined to the relations that pidl gives them. This part is the same for every input language.

use itertools::Itertools;

use super::feed::Feed;
use super::findings::{Places, findings, severity};
use super::numbers::holds_names;
use super::results::{Cell, Extension, OutputRelation};
use crate::datalog::{
    self, Column, Database, Failure, Kind, Located, Program, Relation, RelationId, Rule, Term, Transfer,
};
use crate::diagnostic::Diagnostic;
use crate::report::diagnostics::one_line;
use crate::source::Source;
use crate::stop::Stop;

/// The relations that pidl declares and users' rules add to.
const OPEN_RELATIONS: [&str; 2] = ["finding", "known"];

/// Why rule files gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RuleError {
    /// The errors in the first rule file that has some.
    #[error("{}", .1.iter().map(|error| one_line(.0, error)).join("\n"))]
    Located(Box<Source>, Vec<Diagnostic>),
    /// The signal to stop was due.
    #[error("the rule files had not finished in time")]
    Stopped,
    /// A failure that no one place is to blame for.
    #[error("{0}")]
    Other(String),
}

/// A text of declarations or rules that ships with pidl: its path in the project, and its contents.
pub(crate) type Given = (&'static str, &'static str);

/// One program, of pidl's texts and then the user's.
#[derive(Clone, Debug)]
pub struct RuleSet {
    pub(super) program: Program,
    sources: Vec<Source>,
    /// How many of the sources are pidl's.
    given: usize,
}

impl RuleSet {
    pub(crate) fn compile(given: &[Given], files: Vec<Source>) -> Result<Self, RuleError> {
        let sources: Vec<_> = given.iter().map(|&(name, text)| Source::new(name, text)).chain(files).collect();
        let texts: Vec<_> = sources.iter().map(Source::text).collect();
        let mut program = Program::compile(&texts).map_err(|errors| located(&sources, errors))?;
        // Of pidl's own results only the findings are wanted, so that nothing is computed which no user reads.
        for relation in program.relations.iter_mut().filter(|relation| relation.name != "finding") {
            relation.outputs.retain(|output| output.text >= given.len());
        }
        let set = Self { program, sources, given: given.len() };
        set.refuse(set.misuses())?;
        match set.program.facts.iter().map(|(relation, _)| &set.program[*relation]).find(|of| set.is_closed(of)) {
            Some(relation) => Err(RuleError::Other(cannot_add_to(relation))),
            None => Ok(set),
        }
    }

    /// The outputs of `extension` as they are shown, ready to be written to the files that their directives name.
    pub fn files(&self, extension: &Extension) -> (Program, Database, Vec<Transfer>) {
        let mut program = self.program.clone();
        program.facts.clear();
        for relation in &mut program.relations {
            relation.outputs.retain(|output| output.text >= self.given);
            relation.columns.iter_mut().filter(|column| holds_names(column)).for_each(|of| of.kind = Kind::Symbol);
        }
        let mut database = Database::new(&program);
        for output in &extension.relations {
            let relation = self.relation(&output.name);
            for row in output.rows.iter().filter(|_| !program[relation].outputs.is_empty()) {
                let as_declared = |(cell, column): (&Cell, &Column)| match column.kind {
                    Kind::Symbol => Cell::Text(cell.to_string()),
                    Kind::Number => cell.clone(),
                };
                let row: Vec<_> = row.iter().zip(&program[relation].columns).map(as_declared).collect();
                database.insert(relation, &row.iter().map(Cell::as_value).collect_vec());
            }
        }
        // What asks for standard output is in the report already.
        let transfers = program.outputs().into_iter().flatten().filter(|transfer| transfer.file.is_some()).collect();
        (program, database, transfers)
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    /// Runs `program`, which is this set's with perhaps fewer results, on the rows that `fill` gives.
    pub(crate) fn run(
        &self,
        program: &Program,
        stop: &Stop,
        fill: impl FnOnce(&mut Feed) -> Result<(), RuleError>,
    ) -> Result<Database, RuleError> {
        let (database, filled) = Feed::collect(program, fill);
        filled?;
        let options = datalog::Options { stop: stop.clone(), ..datalog::Options::default() };
        program.run(database, &options).map_err(|failure| self.explain(failure))
    }

    /// The findings and outputs, given the `rows` of each result.
    pub(crate) fn results(
        &self,
        places: &impl Places,
        rows: impl Fn(RelationId) -> Vec<Vec<Cell>>,
    ) -> Result<Extension, RuleError> {
        let findings = findings(rows(self.relation("finding")), places).map_err(RuleError::Other)?;
        let mut relations = Vec::new();
        for (index, relation) in self.program.relations().iter().enumerate() {
            let show = |(cell, column)| if let Cell::Number(value) = cell { places.show(column, value) } else { cell };
            let (columns, rows) = if relation.outputs.iter().any(|output| output.text >= self.given) {
                let shown = |row: Vec<Cell>| row.into_iter().zip(&relation.columns).map(show).collect();
                let columns = relation.columns.iter().map(|column| column.name.clone()).collect();
                (columns, rows(RelationId(index)).into_iter().map(shown).sorted().collect())
            } else if relation.prints_size {
                (vec!["size".to_owned()], vec![vec![Cell::Number(rows(RelationId(index)).len() as i32)]])
            } else {
                continue;
            };
            relations.push(OutputRelation { name: relation.name.clone(), doc: relation.doc.clone(), columns, rows });
        }
        Ok(Extension { findings, relations })
    }

    pub(super) fn relation(&self, name: &str) -> RelationId {
        self.program.relation(name).expect("the name is one that the program declares")
    }

    pub(super) fn users_rules(&self) -> impl Iterator<Item = &Rule> {
        self.program.rules().iter().filter(|rule| rule.text >= self.given)
    }

    pub(super) fn refuse(&self, errors: Vec<Located>) -> Result<(), RuleError> {
        if errors.is_empty() { Ok(()) } else { Err(located(&self.sources, errors)) }
    }

    pub(super) fn explain(&self, failure: Failure) -> RuleError {
        match failure {
            Failure::Rule(error) | Failure::Limit(error) => located(&self.sources, vec![*error]),
            Failure::Stopped => RuleError::Stopped,
            other => RuleError::Other(other.to_string()),
        }
    }

    fn is_closed(&self, relation: &Relation) -> bool {
        relation.text < self.given && !OPEN_RELATIONS.contains(&relation.name.as_str())
    }

    fn misuses(&self) -> Vec<Located> {
        let mut errors = Vec::from_iter(self.program.outputs().err().map(|error| *error));
        for rule in self.users_rules() {
            let head = &self.program[rule.head.relation];
            let error = |message| Located { text: rule.text, diagnostic: Diagnostic::error(rule.head.span, message) };
            if self.is_closed(head) {
                errors.push(error(cannot_add_to(head)));
            } else if let ("finding", Some(Term::Constant(word))) = (head.name.as_str(), rule.head.terms.get(1)) {
                errors.extend(severity(&self.program.symbols[*word as usize]).err().map(error));
            }
        }
        let own = self.program.relations().iter().filter(|relation| !self.is_closed(relation));
        errors.extend(own.flat_map(|relation| &relation.inputs).map(|input| {
            let error = Diagnostic::error(input.span, "a file given to --rules cannot read other files");
            Located { text: input.text, diagnostic: error.with_help("write the rows as facts, in any rule file") }
        }));
        errors
    }
}

fn cannot_add_to(relation: &Relation) -> String {
    format!("`{}` is built in, and a rule file cannot add to it", relation.name)
}

fn located(sources: &[Source], errors: Vec<Located>) -> RuleError {
    let first = errors.iter().map(|error| error.text).min().unwrap_or_default();
    let in_first = errors.into_iter().filter(|error| error.text == first).map(|error| error.diagnostic);
    RuleError::Located(Box::new(sources[first].clone()), in_first.sorted().dedup().collect())
}
