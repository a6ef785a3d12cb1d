//! The safety policies, as a user writes them.

use super::program::{Guard, Program, VariableId};
use crate::diagnostic::{Diagnostic, Span};

/// What the policies take besides their text.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The most steps that `runtime` allows.
    pub steps: u64,
    /// How the variables that start tainted are spelled.
    pub secret_prefix: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self { steps: 100, secret_prefix: "sec_".to_owned() }
    }
}

impl Settings {
    /// The variables of `program` that start tainted.
    pub(super) fn secrets<'a>(&'a self, program: &'a Program) -> impl Iterator<Item = VariableId> + 'a {
        program.variables().filter(|&variable| program.name(variable).starts_with(&self.secret_prefix))
    }
}

/// A policy on one program.
#[derive(Debug)]
pub struct Policy {
    pub(super) text: String,
    pub(super) demand: Demand,
}

#[derive(Debug)]
pub(super) enum Demand {
    /// Every run ends within this many steps.
    Runtime(u64),
    /// No variable is read before it is assigned.
    Defuse,
    /// No output mentions one of these variables, or one that they have tainted.
    Taint(Vec<VariableId>),
    /// The claim holds after each assignment to one of its variables.
    Invariant(Claim),
    /// The claim holds wherever a run ends.
    Post(Claim),
}

#[derive(Debug)]
pub(super) struct Claim {
    pub guard: Guard,
    pub text: String,
    pub variables: Vec<VariableId>,
}

impl Policy {
    /// The policies that are checked when none is named.
    pub const DEFAULTS: [&str; 3] = ["runtime", "defuse", "taint"];

    /// Reads `runtime`, `defuse`, `taint`, `invariant:FORMULA` or `post:FORMULA`.
    ///
    /// # Errors
    /// What is wrong, with a span in `text`. A formula may only name variables of `program`.
    pub fn parse(text: &str, program: &Program, settings: &Settings) -> Result<Self, Box<Diagnostic>> {
        let whole = Span::new(0, text.len());
        let demand = match text.split_once(':').map_or((text.trim(), None), |(name, rest)| (name.trim(), Some(rest))) {
            ("runtime", None) => Demand::Runtime(settings.steps),
            ("defuse", None) => Demand::Defuse,
            ("taint", None) => Demand::Taint(settings.secrets(program).collect()),
            ("post", Some(formula)) => Demand::Post(Claim::parse(text, formula, program)?),
            ("invariant", Some(formula)) => match Claim::parse(text, formula, program)? {
                claim if claim.variables.is_empty() => {
                    return Err(Box::new(Diagnostic::error(whole, "an invariant must name a variable")));
                }
                claim => Demand::Invariant(claim),
            },
            _ => {
                let problem = Diagnostic::error(whole, "this is not a policy")
                    .with_help("write `runtime`, `defuse`, `taint`, `invariant:FORMULA` or `post:FORMULA`");
                return Err(Box::new(problem.suggesting(text, Self::DEFAULTS)));
            }
        };
        Ok(Self { text: text.to_owned(), demand })
    }

    /// The variables that the policy's formula reads.
    pub(super) fn observed(&self) -> &[VariableId] {
        match &self.demand {
            Demand::Invariant(claim) | Demand::Post(claim) => &claim.variables,
            _ => &[],
        }
    }
}

impl Claim {
    fn parse(policy: &str, formula: &str, program: &Program) -> Result<Self, Box<Diagnostic>> {
        // Blanks stand for the policy's name, so that spans count from the start of the policy.
        let padded = " ".repeat(policy.len() - formula.len()) + formula;
        let guard = program.parse_formula(&padded)?;
        Ok(Self { text: padded[guard.span.range()].to_owned(), variables: guard.formula.variables(), guard })
    }
}
