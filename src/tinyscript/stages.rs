//! The two stages between a policy and the solver, as text to learn from.

use super::facts::all_reads;
use super::instrument::instrument;
use super::policy::Policy;
use super::program::Program;
use super::symbolic::{Beyond, definitions, expression, unroll};
use crate::stop::Stop;

/// `program` with a marker for violations of `policy`. It watches every read, even those that the rules clear.
/// Gives `None` if it would be too large.
pub fn instrumented_text(program: &Program, policy: &Policy) -> Option<String> {
    let text = instrument(program, &policy.demand, &all_reads(program))?.text;
    Some(format!("// policy: {}\n{text}", one_line(policy)))
}

/// An SMT-LIB script that asks whether a run violates `policy` within `depth` passes of each loop, and whether a run
/// needs more passes. Gives `None` if it would be too large, or when `stop` is due.
pub fn smt_text(program: &Program, policy: &Policy, depth: u32, stop: &Stop) -> Option<String> {
    let (instrumented, marker) = instrument(program, &policy.demand, &all_reads(program))?.parse()?;
    let unrolled = unroll(&instrumented, marker, depth, Beyond::Cut, stop)?;
    let roots = [unrolled.violates, unrolled.outlasts];
    let (definitions, _) = definitions(&instrumented, &unrolled.graph, &roots);
    let [violates, outlasts] = roots.map(|root| expression(&instrumented, &unrolled.graph, root));
    Some(format!(
        "; policy: {}, with loops unrolled to depth {depth}. x@0 is the first value of x.\n\
         (push)\n{definitions}\
         ; Does a run set the marker? sat is a violation.\n\
         (push) (assert {violates}) (check-sat) (pop)\n\
         ; Does a run outlast the unrolling? Only unsat to both is a proof.\n\
         (push) (assert {outlasts}) (check-sat) (pop)\n\
         (pop)\n",
        one_line(policy)
    ))
}

/// A line break would end the comment that quotes the policy.
fn one_line(policy: &Policy) -> String {
    policy.text.replace(['\n', '\r'], " ")
}
