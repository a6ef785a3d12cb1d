//! What one forward sweep of the net can tell, in linear time.

use std::collections::VecDeque;

use super::counters::{Counters, Kind};
use crate::ids::Table;
use crate::net::{Place, Transition};

/// A total past this is taken for no bound, so that it is exact in JSON.
const MAX_TOTAL: u64 = 1 << 52;

/// How many tokens each place can get in a whole run, where no cycle feeds it.
///
/// A transition fires no more often than a place that it lowers gets a token.
pub fn totals(counters: &Counters) -> Table<Place, Option<u64>> {
    let places = counters.kinds.ids();
    let mut sums: Table<Place, u64> = counters.net.initial.values().iter().map(|&tokens| tokens.into()).collect();
    let mut open: Table<Place, usize> = places.clone().map(|place| counters.raising(place).count()).collect();
    let is_once = |place: Place| counters.kinds[place] == Kind::Once;
    let mut queue: VecDeque<(Place, u64)> = places.clone().filter(|&place| is_once(place)).map(|at| (at, 1)).collect();
    queue.extend(places.filter(|&place| !is_once(place) && open[place] == 0).map(|place| (place, sums[place])));
    let mut totals = Table::filled(sums.len(), None);
    let mut counted = Table::<Transition, bool>::filled(counters.changes.len(), false);
    while let Some((place, total)) = queue.pop_front() {
        totals[place] = Some(total);
        for transition in counters.lowering(place).filter(|&at| !std::mem::replace(&mut counted[at], true)) {
            for (next, tokens) in counters.raised_by(transition).filter(|&(next, _)| !is_once(next)) {
                sums[next] = sums[next].saturating_add(tokens.saturating_mul(total));
                open[next] -= 1;
                if open[next] == 0 && sums[next] <= MAX_TOTAL {
                    queue.push_back((next, sums[next]));
                }
            }
        }
    }
    totals
}

/// Adds to `marked` what follows from `fresh`: each place raised by a transition that lowers only marked places.
///
/// Returns the places that it marked, in that order.
pub fn spread(
    counters: &Counters,
    marked: &mut Table<Place, bool>,
    fresh: impl IntoIterator<Item = Place>,
) -> Vec<Place> {
    let mut found: Vec<Place> =
        fresh.into_iter().filter(|&place| !std::mem::replace(&mut marked[place], true)).collect();
    let mut done = 0;
    while let Some(&place) = found.get(done) {
        for transition in counters.lowering(place) {
            if counters.lowered_by(transition).all(|source| marked[source]) {
                let raised = counters.raised_by(transition).map(|(next, _)| next);
                found.extend(raised.filter(|&next| !std::mem::replace(&mut marked[next], true)));
            }
        }
        done += 1;
    }
    found
}

/// The places that grow from nothing, as those that the intruder feeds do. No invariant bounds them.
pub fn pumped(counters: &Counters) -> Table<Place, bool> {
    let mut pumped = Table::filled(counters.kinds.len(), false);
    spread(counters, &mut pumped, free_products(counters));
    pumped
}

/// The places that can get a token, each after some that it needs.
pub fn in_order(counters: &Counters) -> Vec<Place> {
    // A sender's half would wait for ever for the later of two twins, which starts empty.
    let is_ready = |&place: &Place| match counters.kinds[place] {
        Kind::Half { twin: Some(twin) } => twin < place,
        _ => counters.net.initial[place] > 0,
    };
    let ready = counters.kinds.ids().filter(is_ready).chain(free_products(counters));
    spread(counters, &mut Table::filled(counters.kinds.len(), false), ready)
}

/// The most tokens of each place in one short, greedy run. A bound that is reached needs no more search.
pub fn witnessed(counters: &Counters) -> Table<Place, u64> {
    let mut tokens: Table<Place, u64> = counters.net.initial.values().iter().map(|&tokens| tokens.into()).collect();
    let mut most = tokens.clone();
    let mut queue: VecDeque<Place> = tokens.ids().filter(|&place| tokens[place] > 0).collect();
    let mut work = 2 * counters.size();
    while let Some(place) = queue.pop_front() {
        for transition in counters.lowering(place) {
            let times = counters.lowered_by(transition).map(|source| tokens[source]).min().unwrap_or(0);
            let Some(rest) = work.checked_sub(1 + counters.changes[transition].len()) else { return most };
            work = rest;
            if times > 0 {
                counters.lowered_by(transition).for_each(|source| tokens[source] -= times);
                for (next, gain) in counters.raised_by(transition) {
                    queue.extend((tokens[next] == 0).then_some(next));
                    tokens[next] = tokens[next].saturating_add(gain.saturating_mul(times));
                    most[next] = most[next].max(tokens[next]);
                }
            }
        }
    }
    most
}

fn free_products(counters: &Counters) -> impl Iterator<Item = Place> {
    let free = counters.net.transitions().filter(|&transition| counters.lowered_by(transition).next().is_none());
    free.flat_map(|transition| counters.raised_by(transition)).map(|(place, _)| place)
}
