//! Questions in SMT-LIB, and the solver's answers. Starting and stopping a solver is the caller's job.

use std::fmt::Write;

use dashu_int::IBig;
use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::graph::{Graph, Known, Node, NodeId};
use crate::ids::Id;
use crate::stop::Stop;
use crate::tinyscript::program::{Program, VariableId};
use crate::tinyscript::value::parse_number;

/// A conversation with Z3.
pub trait Solver {
    /// Sends `commands`, and returns everything that the solver prints in reply.
    ///
    /// # Errors
    /// Why no reply came. The next call then speaks to a solver that has been told nothing.
    fn exchange(&mut self, commands: &str, stop: &Stop) -> Result<String, SolverFailure>;
}

/// Why a solver gave no reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SolverFailure {
    /// It was still at work when the signal to stop came.
    OutOfTime,
    /// It is missing or has died, as this sentence explains.
    Broken(String),
}

impl SolverFailure {
    /// The failure for a reply that is not a plain answer. Z3 goes on after an error and still answers, so a reply
    /// with anything extra in it is worth nothing.
    pub fn unexpected(reply: &str) -> Self {
        let first = reply.trim().lines().next().unwrap_or_default();
        let quoted: String = first.chars().filter(|c| !c.is_control()).take(200).collect();
        Self::Broken(format!("Z3 gave no answer but `{quoted}`"))
    }
}

pub enum Answer {
    Possible(Model),
    Never,
    Unknown,
}

#[derive(Default)]
pub struct Model {
    /// The inputs that matter.
    pub inputs: Vec<(VariableId, IBig)>,
    /// The value of each condition that was asked for.
    pub truths: Vec<bool>,
}

/// Answers questions about one program, and asks the solver only when it has to.
pub struct Oracle<'a> {
    program: &'a Program,
    solver: &'a mut dyn Solver,
    /// Why the solver is asked no more.
    pub broken: Option<String>,
    /// Whether the solver has been asked anything.
    pub consulted: bool,
}

impl<'a> Oracle<'a> {
    pub fn new(program: &'a Program, solver: &'a mut dyn Solver) -> Self {
        Self { program, solver, broken: None, consulted: false }
    }

    /// Whether all of `demands` can be true at once, and if so what each of `wanted` then is.
    pub fn solve(&mut self, graph: &Graph, demands: &[NodeId], wanted: &[NodeId], stop: &Stop) -> Answer {
        if demands.contains(&NodeId::FALSE) {
            return Answer::Never;
        }
        if wanted.is_empty() && demands.iter().all(|&demand| demand == NodeId::TRUE) {
            return Answer::Possible(Model::default());
        }
        if self.broken.is_some() || stop.is_due() {
            return Answer::Unknown;
        }
        self.consulted = true;
        self.ask(graph, demands, wanted, stop).unwrap_or_else(|failure| {
            if let SolverFailure::Broken(why) = failure {
                self.broken = Some(why);
            }
            Answer::Unknown
        })
    }

    fn ask(
        &mut self,
        graph: &Graph,
        demands: &[NodeId],
        wanted: &[NodeId],
        stop: &Stop,
    ) -> Result<Answer, SolverFailure> {
        let (mut script, inputs) = definitions(self.program, graph, &[demands, wanted].concat());
        let show = |id: NodeId| expression(self.program, graph, id);
        script.extend(demands.iter().map(|&demand| format!("(assert {})\n", show(demand))));
        let truths = (0..wanted.len()).map(|at| format!("w{at}"));
        for (name, &condition) in truths.clone().zip(wanted) {
            script += &format!("(declare-const {name} Bool) (assert (= {name} {}))\n", show(condition));
        }
        let answer = match self.check(&script, stop)? {
            Some(true) => {
                let names = inputs.iter().map(|&input| input_name(self.program, input)).chain(truths).join(" ");
                let reply = if names.is_empty() { names } else { self.say(&format!("(get-value ({names}))"), stop)? };
                Answer::Possible(
                    read_model(&reply, &inputs, wanted.len()).ok_or_else(|| SolverFailure::unexpected(&reply))?,
                )
            }
            Some(false) => Answer::Never,
            None => Answer::Unknown,
        };
        self.say("(pop)", stop)?;
        Ok(answer)
    }

    fn check(&mut self, script: &str, stop: &Stop) -> Result<Option<bool>, SolverFailure> {
        match self.say(&format!("(push)\n{script}(check-sat)"), stop)?.trim() {
            "sat" => Ok(Some(true)),
            "unsat" => Ok(Some(false)),
            "unknown" => Ok(None),
            other => Err(SolverFailure::unexpected(other)),
        }
    }

    fn say(&mut self, commands: &str, stop: &Stop) -> Result<String, SolverFailure> {
        self.solver.exchange(commands, stop)
    }
}

/// Reads `((name value) …)`, in which a negative number is `(- n)`.
fn read_model(reply: &str, inputs: &[VariableId], truths: usize) -> Option<Model> {
    let mut words = reply.split(|c: char| c.is_whitespace() || c == '(' || c == ')').filter(|word| !word.is_empty());
    let mut model = Model::default();
    for &input in inputs {
        let value = words.nth(1)?;
        let (sign, digits) = if value == "-" { (-1, words.next()?) } else { (1, value) };
        digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(())?;
        // A value that is too large is left out, and the replay then shows whether it mattered.
        model.inputs.extend(parse_number(digits).map(|number| (input, number * sign)));
    }
    model.truths = (0..truths).map(|_| words.nth(1)?.parse().ok()).collect::<Option<_>>()?;
    words.next().is_none().then_some(model)
}

/// The commands that define `roots` and what they depend on, with the inputs among that.
///
/// Each is a constant with an equation: Z3 expands `define-fun` anew at every use.
pub fn definitions(program: &Program, graph: &Graph, roots: &[NodeId]) -> (String, Vec<VariableId>) {
    let mut needed = FixedBitSet::with_capacity(roots.iter().max().map_or(0, |last| last.index() + 1));
    let mut pending = roots.to_vec();
    while let Some(id) = pending.pop() {
        if !needed.put(id.index()) {
            pending.extend(graph.node(id).operands());
        }
    }
    let (mut script, mut inputs) = (String::new(), Vec::new());
    for id in needed.ones().map(NodeId::at) {
        let (sort, operator) = match *graph.node(id) {
            Node::Number(_) | Node::Linear(..) | Node::Truth(_) | Node::Not(_) => continue,
            Node::Input(variable) => {
                inputs.push(variable);
                ("Int", None)
            }
            Node::AnyNumber(_) => ("Int", None),
            Node::AnyTruth(_) => ("Bool", None),
            Node::Sum(..) => ("Int", Some("+")),
            Node::Product(..) => ("Int", Some("*")),
            Node::Choice(..) => ("Int", Some("ite")),
            Node::Less(..) => ("Bool", Some("<")),
            Node::Equal(..) => ("Bool", Some("=")),
            Node::And(..) => ("Bool", Some("and")),
            Node::Or(..) => ("Bool", Some("or")),
        };
        let name = expression(program, graph, id);
        let _ = write!(script, "(declare-const {name} {sort})");
        if let Some(operator) = operator {
            let operands = graph.node(id).operands().map(|operand| expression(program, graph, operand));
            let _ = write!(script, " (assert (= {name} ({operator} {})))", operands.format(" "));
        }
        if let (Node::Choice(..), Known { low: Some(low), high: Some(high), .. }) = (graph.node(id), graph.known(id)) {
            let _ = write!(script, " (assert (<= {} {name} {}))", numeral(&low.into()), numeral(&high.into()));
        }
        script.push('\n');
    }
    (script, inputs)
}

/// How to refer to `id`, once its [`definitions`] are made.
pub fn expression(program: &Program, graph: &Graph, id: NodeId) -> String {
    match graph.node(id) {
        Node::Number(number) => numeral(number),
        Node::Truth(value) => value.to_string(),
        Node::Input(variable) => input_name(program, *variable),
        Node::Not(operand) => format!("(not {})", expression(program, graph, *operand)),
        Node::Linear(factor, base, offset) => {
            let base = expression(program, graph, *base);
            let scaled = if factor.is_one() { base } else { format!("(* {} {base})", numeral(factor)) };
            if offset.is_zero() { scaled } else { format!("(+ {scaled} {})", numeral(offset)) }
        }
        _ => format!("e{}", id.0),
    }
}

/// The suffix keeps a variable such as `abs` or `e7` apart from Z3's names and from ours.
fn input_name(program: &Program, variable: VariableId) -> String {
    format!("{}@0", program.name(variable).replace('#', "$"))
}

fn numeral(number: &IBig) -> String {
    if *number < IBig::ZERO { format!("(- {})", -number) } else { number.to_string() }
}
