//! One concrete run, watched for a violation of a policy.
//!
//! This is the definition of each policy. It shares nothing with the instrumentation, whose findings it replays.

use dashu_int::IBig;

use super::machine::{Effect, Halt, Machine};
use super::policy::{Claim, Demand};
use super::program::{Kind, Program, StatementId, VariableId};
use super::value::Value;
use crate::ids::Table;
use crate::stop::Stop;

/// A *move* is a step or the test of a guard. The clock is read once in this many.
const MOVES_BETWEEN_POLLS: u64 = 256;

/// A first value for every variable.
pub type Inputs = Table<VariableId, IBig>;

/// How a run breaks a policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    TooManySteps,
    /// The moves from this one on repeat for ever.
    NeverEnds(u64),
    Unset(VariableId),
    Tainted(VariableId),
    ClaimFails,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Violation(StatementId, Fault),
    /// The program ended, with no violation.
    Ended,
    /// The run came back to a state that it had been in, with no violation.
    Repeats,
    /// This statement needs a number that is too large.
    TooLarge(StatementId),
    /// The moves or the time ran out.
    Unfinished,
}

/// What decides the rest of a run.
struct Snapshot {
    at: StatementId,
    moves: u64,
    values: Table<VariableId, Option<Value>>,
    marks: Table<VariableId, Marks>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Marks {
    tainted: bool,
    /// Whether other inputs could give the variable another value here.
    varies: bool,
    assigned: bool,
}

pub struct Monitor<'a> {
    program: &'a Program,
    demand: &'a Demand,
    machine: Machine<'a>,
    marks: Table<VariableId, Marks>,
    moves: u64,
    last_moves: Table<StatementId, u64>,
    /// An earlier state, taken at doubling intervals as in Brent's search for cycles.
    earlier: Option<Snapshot>,
    depends_on_inputs: bool,
    /// The variables that the policy's formula read before anything was assigned to them.
    inputs_claimed: Option<Vec<VariableId>>,
}

impl<'a> Monitor<'a> {
    pub fn new(program: &'a Program, demand: &'a Demand, inputs: &Inputs) -> Self {
        let has_inputs = !matches!(demand, Demand::Defuse);
        let given = inputs.iter().filter(|_| has_inputs).map(|(variable, number)| (variable, number.clone()));
        let mut marks = Table::filled(inputs.len(), Marks { varies: has_inputs, ..Marks::default() });
        if let Demand::Taint(secrets) = demand {
            secrets.iter().for_each(|&secret| marks[secret].tainted = true);
        }
        let (machine, last_moves) = (Machine::new(program, given), Table::filled(program.statements.len(), 0));
        Self {
            program,
            demand,
            machine,
            marks,
            moves: 0,
            last_moves,
            earlier: None,
            depends_on_inputs: false,
            inputs_claimed: None,
        }
    }

    /// Whether the run so far stands for all runs, because no input has reached a guard or the policy's formula.
    pub fn stands_for_all(&self) -> bool {
        !self.depends_on_inputs
    }

    pub fn inputs_claimed(&self) -> impl Iterator<Item = VariableId> {
        self.inputs_claimed.iter().flatten().copied()
    }

    pub fn moves(&self) -> u64 {
        self.moves
    }

    pub fn machine(&self) -> &Machine<'a> {
        &self.machine
    }

    /// Runs for at most `budget` moves, and shows each to `observe`.
    pub fn run(&mut self, budget: u64, stop: &Stop, mut observe: impl FnMut(StatementId, Effect, &Machine)) -> Ending {
        while let Some(at) = self.machine.upcoming() {
            if self.moves == budget || (self.moves % MOVES_BETWEEN_POLLS == MOVES_BETWEEN_POLLS - 1 && stop.is_due()) {
                return Ending::Unfinished;
            }
            if let Some(since) = self.repeats(at) {
                return self.never_ends(at, since);
            }
            let effect = match self.machine.advance() {
                Ok(effect) => effect,
                Err(Halt::Unset(variable)) => return Ending::Violation(at, Fault::Unset(variable)),
                Err(Halt::TooLarge) => return Ending::TooLarge(at),
                Err(Halt::Idles) => return self.never_ends(at, self.last_moves[at]),
            };
            self.last_moves[at] = self.moves;
            self.moves += 1;
            observe(at, effect, &self.machine);
            if let Some(ending) = self.judge(at, effect) {
                return ending;
            }
        }
        Ending::Ended
    }

    fn judge(&mut self, at: StatementId, effect: Effect) -> Option<Ending> {
        let reads = &self.program.reads[at];
        let tainted = reads.iter().copied().find(|&variable| self.marks[variable].tainted);
        let varies = reads.iter().any(|&variable| self.marks[variable].varies);
        let target = self.program.statements[at].assignment().map(|(target, _)| target);
        match target {
            Some(target) => self.marks[target] = Marks { tainted: tainted.is_some(), varies, assigned: true },
            None => self.depends_on_inputs |= varies,
        }
        let violation = |fault| Ending::Violation(at, fault);
        match self.demand {
            Demand::Runtime(limit) => (self.machine.steps() > *limit).then_some(violation(Fault::TooManySteps)),
            Demand::Taint(_) if effect == Effect::Printed => tainted.map(Fault::Tainted).map(violation),
            Demand::Invariant(claim) if target.is_some_and(|target| claim.variables.contains(&target)) => {
                self.test(at, claim)
            }
            Demand::Post(claim) if self.machine.upcoming().is_none() => self.test(at, claim),
            _ => None,
        }
    }

    fn test(&mut self, at: StatementId, claim: &Claim) -> Option<Ending> {
        self.depends_on_inputs |= claim.variables.iter().any(|&variable| self.marks[variable].varies);
        let unassigned = claim.variables.iter().copied().filter(|&variable| !self.marks[variable].assigned);
        self.inputs_claimed.get_or_insert_with(|| unassigned.collect());
        match self.machine.holds(&claim.guard.formula) {
            Ok(holds) => (!holds).then_some(Ending::Violation(at, Fault::ClaimFails)),
            Err(_) => Some(Ending::TooLarge(at)),
        }
    }

    fn never_ends(&self, at: StatementId, since: u64) -> Ending {
        match self.demand {
            Demand::Runtime(_) => Ending::Violation(at, Fault::NeverEnds(since)),
            _ => Ending::Repeats,
        }
    }

    /// The move at which the run was in its present state before, if that is noticed now.
    fn repeats(&mut self, at: StatementId) -> Option<u64> {
        if !matches!(self.program.statements[at].kind, Kind::While(..)) {
            return None;
        }
        let values = self.machine.values();
        match &self.earlier {
            Some(earlier) if earlier.at == at && earlier.values == *values && earlier.marks == self.marks => {
                return Some(earlier.moves);
            }
            Some(earlier) if self.moves <= 2 * earlier.moves + 1 => {}
            _ => {
                let (moves, values, marks) = (self.moves, values.clone(), self.marks.clone());
                self.earlier = Some(Snapshot { at, moves, values, marks });
            }
        }
        None
    }
}
