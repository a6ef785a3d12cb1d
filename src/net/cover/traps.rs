//! Finds traps: sets of places that, once they hold a token, always do.

use super::reduced::{Move, Reduced};
use crate::ids::Table;
use crate::net::Place;

/// A small trap, in order, that is marked at the start and has no place of `outside`.
pub(super) fn trap_outside(net: &Reduced, mut outside: Table<Place, bool>) -> Option<Vec<Place>> {
    let given = |step: Move| net.arcs[step].iter().filter(|arc| arc.gives > 0).map(|arc| arc.place);

    // The largest trap is what remains once no move can take from it without giving back.
    let mut returns: Table<Move, usize> =
        net.origins.ids().map(|step| given(step).filter(|&place| !outside[place]).count()).collect();
    let mut draining: Vec<Move> = returns.ids().filter(|&step| returns[step] == 0).collect();
    while let Some(step) = draining.pop() {
        for arc in net.arcs[step].iter().filter(|arc| arc.takes > 0) {
            if !std::mem::replace(&mut outside[arc.place], true) {
                for &giver in &net.givers[arc.place] {
                    returns[giver] -= 1;
                    draining.extend((returns[giver] == 0).then_some(giver));
                }
            }
        }
    }

    // A smaller trap says more, so grow one from a single marked place.
    let &(seed, _) = net.initial.iter().find(|&&(place, _)| !outside[place])?;
    let (mut trap, mut inside, mut next) = (vec![seed], Table::filled(net.places(), false), 0);
    inside[seed] = true;
    while let Some(&place) = trap.get(next) {
        next += 1;
        for &step in &net.takers[place] {
            if !given(step).any(|place| inside[place]) {
                let place =
                    given(step).filter(|&place| !outside[place]).min_by_key(|&place| net.takers[place].len())?;
                inside[place] = true;
                trap.push(place);
            }
        }
    }
    trap.sort_unstable();
    Some(trap)
}
