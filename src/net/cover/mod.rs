//! Coverability: can a net reach a marking with at least the tokens of a target?
//!
//! Several searches take turns on a reduced net. They count work and not time, so the answer is the
//! same on every run. A run is replayed and a certificate is checked before either is returned.

mod backward;
mod certificate;
mod equation;
mod excluded;
mod forward;
mod frontier;
mod marking;
mod reduced;
mod simplify;
mod traps;

pub use certificate::{Argument, Barrier, Case, Certificate, Sum};
pub use excluded::Bound;
pub use marking::Marking;
pub use reduced::{Move, Reduction};

use self::backward::{Backward, First};
use self::equation::{Equation, Estimate};
use self::forward::{Forward, Nearest, Newest};
use self::reduced::Reduced;
use self::simplify::Simplified;
use super::{Budget, Net, Place, Spent, Transition};

/// The work for which the state equation runs alone, since its proofs are the easiest to read.
const HEAD_START: u64 = 2_000_000;
/// [`least_bounds`] looks for bounds below this.
const MAX_BOUND: u32 = 1 << 20;

/// Whether a target can be covered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// It cannot. The bounds are those that checking the certificate yielded.
    Never(Certificate, Vec<Bound>),
    /// These transitions cover it.
    Run(Vec<Transition>),
    /// Every search reached its cap on memory, or the run is too long to report.
    TooLarge,
}

/// Decides whether a run of `net` covers `target`, whose places must be places of `net`.
///
/// # Errors
/// If the budget runs out.
pub fn decide(net: &Net, target: &Marking, budget: &mut Budget) -> Result<Answer, Spent> {
    let (simplified, reduced) = simplify(net, target, budget)?;
    let mut cold = Some(Equation::new(&reduced));
    let mut searches: Vec<(u64, Box<dyn Search>)> =
        vec![(HEAD_START, Box::new(Forward::new(&reduced, Newest::new(&reduced))))];
    let mut warming = 0;
    loop {
        let turn = (0..searches.len()).min_by_key(|&at| searches[at].0);
        let before = budget.used();

        // The first solution is by far the dearest. It takes its turns like a search, and three then share it.
        if turn.is_none_or(|turn| warming < searches[turn].0)
            && let Some(mut equation) = cold.take()
        {
            if budget
                .within(HEAD_START + warming, |budget| equation.solve(&reduced.initial, &reduced.target, budget))
                .is_ok()
            {
                searches.push((0, Box::new(Backward::new(&reduced, equation.clone(), First::Smallest))));
                searches.push((1, Box::new(Forward::new(&reduced, Nearest::new(&reduced, equation.clone())))));
                searches.push((HEAD_START, Box::new(Backward::new(&reduced, equation, First::Nearest))));
            } else {
                cold = Some(equation);
            }
            warming += budget.used() - before;
            budget.spend(0)?;
            continue;
        }

        let Some(turn) = turn else { return Ok(Answer::TooLarge) };
        let progress = searches[turn].1.advance(budget)?;
        searches[turn].0 += budget.used() - before;
        match progress {
            Progress::Going => continue,
            Progress::GaveUp => {}
            Progress::Run(moves) => {
                let run: Vec<Transition> = moves.into_iter().map(|step| reduced.origins[step]).collect();
                return Ok(simplified.restore(&run, target).map_or(Answer::TooLarge, Answer::Run));
            }
            Progress::Proof(argument) => {
                let certificate = Certificate { reduction: simplified.reduction.clone(), argument };
                if let Some(bounds) = certificate.check(net, target, budget) {
                    return Ok(Answer::Never(certificate, bounds));
                }
                budget.spend(0)?;
            }
        }
        searches.remove(turn);
    }
}

/// For each of `places`, the least number of tokens to which the state equation bounds it, with the checked bound.
///
/// # Errors
/// If the budget runs out.
pub fn least_bounds(net: &Net, places: &[Place], budget: &mut Budget) -> Result<Vec<Option<(u32, Bound)>>, Spent> {
    let (_, reduced) = simplify(net, &places.iter().map(|&place| (place, 1)).collect(), budget)?;
    let mut equation = Equation::new(&reduced);
    let least = |&place: &Place| {
        let (mut count, mut best) = (MAX_BOUND, None);
        // A refutation bounds the place below the count that it refuted, so the count falls until it is the least.
        while reduced.target.count(place) > 0
            && let Estimate::Refuted(_, bound) = equation.estimate(&Marking::from_iter([(place, count)]), budget)?
        {
            count = (bound.limit / i128::from(bound.weights.count(place))) as u32;
            best = Some((count, bound));
        }
        Ok(best)
    };
    places.iter().map(least).collect()
}

fn simplify<'a>(net: &'a Net, target: &Marking, budget: &mut Budget) -> Result<(Simplified<'a>, Reduced), Spent> {
    budget.spend(2000 + 60 * (net.initial.len() + net.consumes.values().len() + net.produces.values().len()))?;
    let simplified = Simplified::new(net, target);
    let reduced = Reduced::new(net, target, &simplified.reduction).expect("no transition fills an empty place");
    Ok((simplified, reduced))
}

/// A search that can be advanced one marking at a time, until it says anything but [`Progress::Going`].
trait Search {
    fn advance(&mut self, budget: &mut Budget) -> Result<Progress, Spent>;
}

enum Progress {
    Going,
    GaveUp,
    Run(Vec<Move>),
    Proof(Argument),
}
