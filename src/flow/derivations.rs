//! Why the flow analysis finds what it finds, in the words of its rules.

use super::relation;
use crate::datalog::builtin::FLOW;
use crate::datalog::provenance::{Provenance, RowId};
use crate::facts::{self, Labels};
use crate::system::{AgentId, BlockId, Core, FreeNames, VarId};

/// A shortest derivation of everything that the flow rules find in one system.
///
/// It is computed once. Each question then takes time in proportion to its answer.
pub struct Derivations(Provenance);

/// One use of a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The rule's label, such as `receive`.
    pub rule: &'static str,
    /// What the rule says, as a sentence.
    pub sentence: &'static str,
    /// What it derives.
    pub conclusion: Fact,
    /// What it rests on: facts about the system's text, and the conclusions of earlier steps.
    pub premises: Vec<Fact>,
}

/// A row of a relation of `rules/facts.dl` or `rules/flow.dl`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fact {
    /// The name of the relation.
    pub relation: &'static str,
    /// Its columns.
    pub parts: Vec<Part>,
}

/// What one column of a [`Fact`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// An agent.
    Agent(AgentId),
    /// A block.
    Block(BlockId),
    /// A variable, or the names that it makes.
    Variable(VarId),
    /// An arity, or a position that counts from 0.
    Number(u32),
}

impl Derivations {
    /// Runs the flow rules as [`Flow::new`](super::Flow::new) does, and remembers their reasons.
    pub fn new(core: &Core, free: FreeNames, known: &[VarId]) -> Self {
        Self(Provenance::new(FLOW.program(), facts::database(FLOW.program(), core, free, known, &Labels), |_, _| true))
    }

    /// The steps by which `variable` may hold a name of `name`, if it may. The last concludes that.
    pub fn of_holds(&self, variable: VarId, name: VarId) -> Option<Vec<Step>> {
        // Rows are found in order of height, so the lesser id has the shorter derivation.
        let rows = ["holds", "injected"].map(|held| self.0.find(relation(held), &[variable.0, name.0]));
        rows.into_iter().flatten().min().map(|row| self.steps(row))
    }

    /// The steps by which the intruder may know a name of `name`, if it may.
    pub fn of_escape(&self, name: VarId) -> Option<Vec<Step>> {
        self.0.find(relation("escaped"), &[name.0]).map(|row| self.steps(row))
    }

    /// The steps by which `block` may start, if it may.
    pub fn of_reachable(&self, block: BlockId) -> Option<Vec<Step>> {
        self.0.find(relation("reachable"), &[block.0]).map(|row| self.steps(row))
    }

    fn steps(&self, goal: RowId) -> Vec<Step> {
        let steps = self.0.derivation(goal).into_iter().map(|inference| {
            let doc = &FLOW.program().rules()[inference.rule].doc;
            let (rule, sentence) = doc.trim_start_matches('[').split_once("] ").expect("each flow rule has a label");
            let premises = inference.premises.iter().map(|&premise| self.fact(premise)).collect();
            Step { rule, sentence, conclusion: self.fact(inference.conclusion), premises }
        });
        steps.collect()
    }

    fn fact(&self, row: RowId) -> Fact {
        let (relation, row) = self.0.row(row);
        let relation = &FLOW.program()[relation];
        let parts = relation.columns.iter().zip(row.words(relation.columns.len())).map(|(column, word)| {
            match column.type_name.as_str() {
                "Agent" => Part::Agent(AgentId(word - 1)),
                "Block" => Part::Block(BlockId(word)),
                "Variable" => Part::Variable(VarId(word)),
                _ => Part::Number(word),
            }
        });
        Fact { relation: &relation.name, parts: parts.collect() }
    }
}

impl Fact {
    /// Whether it is read off the system's text, and not derived.
    pub fn is_given(&self) -> bool {
        facts::RELATIONS.contains(&self.relation)
    }

    /// The sentence that documents its relation, with each column put into words by `describe`.
    pub fn sentence(&self, mut describe: impl FnMut(Part) -> String) -> String {
        let declared = &FLOW.program()[relation(self.relation)];
        let pieces = declared.doc.split('`').enumerate().map(|(at, piece)| {
            let column = declared.columns.iter().position(|column| at % 2 == 1 && column.name == piece);
            column.map_or_else(|| piece.to_owned(), |column| describe(self.parts[column]))
        });
        pieces.collect()
    }
}
