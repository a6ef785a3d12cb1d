//! Verdicts on random programs, held against a second interpreter that shares no code with pidl.

use fastrand::Rng;
use itertools::{Itertools, iproduct};

use super::pidl;

const NAMES: [&str; 4] = ["a", "b", "sec_c", "key"];
const STEPS: u32 = 12;
/// Each program runs only for this `key`, which no guess hits. Violations must then come through the solver.
const KEY: i128 = 12345;

enum Term {
    Number(i128),
    Variable(usize),
    Binary(Box<Term>, char, Box<Term>),
}

enum Formula {
    Compare(Term, &'static str, Term),
    Not(Box<Formula>),
    Binary(Box<Formula>, &'static str, Box<Formula>),
}

enum Statement {
    Assign(usize, Term),
    Output(Term),
    Skip,
    Abort,
    If(Formula, Vec<Statement>, Vec<Statement>),
    While(Formula, Vec<Statement>),
}

impl Term {
    fn random(rng: &mut Rng, depth: u32) -> Self {
        match rng.u32(..if depth == 0 { 2 } else { 4 }) {
            0 => Term::Number(rng.i128(-3..=3)),
            1 => Term::Variable(rng.usize(..3)),
            _ => {
                let operator = rng.choice(*b"++++---*").unwrap().into();
                Term::Binary(Box::new(Term::random(rng, depth - 1)), operator, Box::new(Term::random(rng, 0)))
            }
        }
    }

    fn mentions(&self, variable: usize) -> bool {
        match self {
            Term::Number(_) => false,
            Term::Variable(own) => *own == variable,
            Term::Binary(left, _, right) => left.mentions(variable) || right.mentions(variable),
        }
    }

    fn text(&self) -> String {
        match self {
            Term::Number(number) => number.to_string(),
            Term::Variable(variable) => NAMES[*variable].to_owned(),
            Term::Binary(left, operator, right) => format!("({}{operator}{})", left.text(), right.text()),
        }
    }
}

impl Formula {
    fn random(rng: &mut Rng, depth: u32) -> Self {
        match rng.u32(..if depth == 0 { 4 } else { 7 }) {
            0..4 => {
                let sign = rng.choice(["<", "<", "==", "!=", ">", ">=", "<="]).unwrap();
                Formula::Compare(Term::Variable(rng.usize(..3)), sign, Term::random(rng, 1))
            }
            4 => Formula::Not(Box::new(Formula::random(rng, depth - 1))),
            _ => {
                let [left, right] = [(); 2].map(|()| Box::new(Formula::random(rng, depth - 1)));
                Formula::Binary(left, rng.choice(["&&", "||", "->"]).unwrap(), right)
            }
        }
    }

    fn mentions(&self, variable: usize) -> bool {
        match self {
            Formula::Compare(left, _, right) => left.mentions(variable) || right.mentions(variable),
            Formula::Not(operand) => operand.mentions(variable),
            Formula::Binary(left, _, right) => left.mentions(variable) || right.mentions(variable),
        }
    }

    fn text(&self) -> String {
        match self {
            Formula::Compare(left, sign, right) => format!("{} {sign} {}", left.text(), right.text()),
            Formula::Not(operand) => format!("!({})", operand.text()),
            Formula::Binary(left, sign, right) => format!("({} {sign} {})", left.text(), right.text()),
        }
    }
}

fn random_block(rng: &mut Rng, depth: u32) -> Vec<Statement> {
    let statement = |rng: &mut Rng| match rng.u32(..if depth == 0 { 14 } else { 24 }) {
        0..6 => Statement::Assign(rng.usize(..3), Term::random(rng, 2)),
        6..10 => {
            let (counter, stride) = (rng.usize(..3), Box::new(Term::Number(rng.i128(-2..=2))));
            Statement::Assign(counter, Term::Binary(Box::new(Term::Variable(counter)), '+', stride))
        }
        10..12 => Statement::Output(Term::random(rng, 1)),
        12 => Statement::Skip,
        13 => Statement::Abort,
        14..19 => {
            let otherwise = if rng.bool() { random_block(rng, depth - 1) } else { Vec::new() };
            Statement::If(Formula::random(rng, 2), random_block(rng, depth - 1), otherwise)
        }
        _ => Statement::While(Formula::random(rng, 1), random_block(rng, depth - 1)),
    };
    (0..rng.u32(1..4)).map(|_| statement(rng)).collect()
}

fn text(block: &[Statement]) -> String {
    let one = |statement: &Statement| match statement {
        Statement::Assign(target, value) => format!("{} := {}", NAMES[*target], value.text()),
        Statement::Output(value) => format!("output {}", value.text()),
        Statement::Skip => "skip".to_owned(),
        Statement::Abort => "abort".to_owned(),
        Statement::If(guard, then, otherwise) if otherwise.is_empty() => {
            format!("if {} then {} endif", guard.text(), text(then))
        }
        Statement::If(guard, then, otherwise) => {
            format!("if {} then {} else {} endif", guard.text(), text(then), text(otherwise))
        }
        Statement::While(guard, body) => format!("while {} do {} done", guard.text(), text(body)),
    };
    block.iter().map(one).join(";\n")
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Safe,
    Violated,
    Unfinished,
}

struct Run<'a> {
    policy: &'a str,
    claim: &'a Formula,
    values: [Option<i128>; 4],
    tainted: [bool; 4],
    steps: u32,
    fuel: u32,
}

impl Run<'_> {
    fn value(&self, term: &Term) -> Result<i128, End> {
        match term {
            Term::Number(number) => Ok(*number),
            Term::Variable(variable) => self.values[*variable].ok_or(End::Violated),
            Term::Binary(left, operator, right) => {
                let apply = match operator {
                    '+' => i128::checked_add,
                    '-' => i128::checked_sub,
                    _ => i128::checked_mul,
                };
                apply(self.value(left)?, self.value(right)?).ok_or(End::Unfinished)
            }
        }
    }

    fn holds(&self, formula: &Formula) -> Result<bool, End> {
        Ok(match formula {
            Formula::Compare(left, sign, right) => {
                let order = self.value(left)?.cmp(&self.value(right)?);
                let signs = [["<", "<=", "!="], ["==", "<=", ">="], [">", ">=", "!="]];
                signs[(order as i8 + 1) as usize].contains(sign)
            }
            Formula::Not(operand) => !self.holds(operand)?,
            Formula::Binary(left, "&&", right) => self.holds(left)? && self.holds(right)?,
            Formula::Binary(left, "||", right) => self.holds(left)? || self.holds(right)?,
            Formula::Binary(left, _, right) => !self.holds(left)? || self.holds(right)?,
        })
    }

    fn require(&self, policy: &str, holds: impl FnOnce() -> Result<bool, End>) -> Result<(), End> {
        if self.policy.starts_with(policy) && !holds()? { Err(End::Violated) } else { Ok(()) }
    }

    fn block(&mut self, block: &[Statement]) -> Result<(), End> {
        for statement in block {
            if !matches!(statement, Statement::If(..) | Statement::While(..)) {
                self.steps += 1;
                self.require("runtime", || Ok(self.steps <= STEPS))?;
            }
            let is_tainted = |term: &Term| (0..4).any(|variable| self.tainted[variable] && term.mentions(variable));
            match statement {
                Statement::Assign(target, value) => {
                    (self.values[*target], self.tainted[*target]) = (Some(self.value(value)?), is_tainted(value));
                    self.require("invariant", || Ok(!self.claim.mentions(*target) || self.holds(self.claim)?))?;
                }
                Statement::Output(value) => {
                    self.require("taint", || Ok(!is_tainted(value)))?;
                    self.value(value)?;
                }
                Statement::Skip => {}
                Statement::Abort => return self.end(),
                Statement::If(guard, then, otherwise) => {
                    self.block(if self.holds(guard)? { then } else { otherwise })?
                }
                Statement::While(guard, body) => {
                    while self.holds(guard)? {
                        let before = self.steps;
                        self.fuel = self.fuel.checked_sub(1).ok_or(End::Unfinished)?;
                        self.block(body)?;
                        self.require("runtime", || Ok(self.steps > before))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn end(&self) -> Result<(), End> {
        self.require("post", || self.holds(self.claim)).and(Err(End::Safe))
    }
}

fn run(program: &[Statement], policy: &str, claim: &Formula, values: [Option<i128>; 4], fuel: u32) -> End {
    let mut run = Run { policy, claim, values, tainted: [false, false, true, false], steps: 0, fuel };
    run.block(program).and_then(|()| run.end()).unwrap_err()
}

/// Checks one program, and returns its verdicts.
fn check(seed: u64) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    let claim = Formula::random(&mut rng, 1);
    let preset =
        (0..3).flat_map(|target| rng.bool().then(|| Statement::Assign(target, Term::Number(rng.i128(-2..=2)))));
    let mut program: Vec<_> = preset.collect();
    program.extend(random_block(&mut rng, 2).into_iter().chain(random_block(&mut rng, 2)));
    let all = Term::Binary(Box::new(Term::Variable(0)), '+', Box::new(Term::Variable(1)));
    program.extend([Statement::Assign(2, all)]);
    let policies = ["runtime", "taint", &format!("invariant:{}", claim.text()), &format!("post:{}", claim.text())];
    let mut verdicts = verdicts_on(&program, &claim, &["defuse"]);
    let twice = Term::Binary(Box::new(Term::Variable(3)), '*', Box::new(Term::Number(2)));
    let gate = Formula::Compare(twice, "==", Term::Number(2 * KEY));
    // Without the key, no run may end or assign anything: that could break `post` or `invariant` by itself.
    let wait = Statement::While(Formula::Compare(Term::Number(0), "<", Term::Number(1)), vec![Statement::Skip]);
    let mut gated = Statement::If(gate, program, Vec::new());
    verdicts.extend(verdicts_on(std::slice::from_ref(&gated), &claim, &policies[..1]));
    if let Statement::If(_, _, otherwise) = &mut gated {
        otherwise.push(wait);
    }
    verdicts.extend(verdicts_on(&[gated], &claim, &policies[1..]));
    verdicts
}

fn verdicts_on(program: &[Statement], claim: &Formula, policies: &[&str]) -> Vec<String> {
    let (text, steps) = (text(program), STEPS.to_string());
    let mut flags = vec!["--format", "json", "--steps", &steps, "--depth", "16", "--timeout", "1"];
    flags.extend(policies.iter().flat_map(|policy| ["--policy", policy]));
    let report = pidl("check", &text, &flags).json();
    let judge = |(&policy, verdict): (&&str, &serde_json::Value)| {
        let run = |values, fuel| run(program, policy, claim, values, fuel);
        if verdict["verdict"] == "violated" {
            let input = |name| verdict["trace"]["inputs"][name].as_str().map(|number| number.parse().unwrap());
            assert_ne!(run(NAMES.map(input), u32::MAX), End::Safe, "{verdict}\n{text}");
        } else if verdict["verdict"] == "proved" {
            let grid = iproduct!(-4..=4, -4..=4, -4..=4).map(|(a, b, c)| [a, b, c, KEY].map(Some));
            let starts = if policy == "defuse" { vec![[None; 4]] } else { grid.collect() };
            let breaking = starts.into_iter().find(|&values| run(values, 200) == End::Violated);
            assert_eq!(breaking, None, "{verdict}\n{text}");
        }
        verdict["verdict"].as_str().unwrap().to_owned()
    };
    policies.iter().zip_eq(report["verdicts"].as_array().unwrap()).map(judge).collect()
}

/// `PIDL_TEST_PROGRAMS` raises the number of programs.
#[test]
fn verdicts_agree_with_a_second_interpreter() {
    let programs = std::env::var("PIDL_TEST_PROGRAMS").map_or(24, |count| count.parse().unwrap());
    let counts = (0..programs).flat_map(check).counts();
    println!("{counts:?}");
    assert!(["proved", "violated"].iter().all(|&verdict| counts[verdict] > programs as usize), "{counts:?}");
}
