//! Chooses a reduction that loses nothing, and turns runs of the reduced net back into runs of the net.

use super::marking::{Arc, Marking};
use super::reduced::{Reduction, arcs_of};
use crate::ids::{Groups, Table};
use crate::net::{Net, Place, Transition};

/// The longest run that is worth reporting.
const MAX_RUN: usize = 1 << 20;

/// What is known of a net before any search.
pub(super) struct Simplified<'a> {
    net: &'a Net,
    arcs: Groups<Transition, Arc>,
    /// Transitions that can fire for ever from the start, given enough of those before them.
    pumps: Vec<Transition>,
    pub reduction: Reduction,
}

impl<'a> Simplified<'a> {
    /// Finds the places that stay empty, and forgets those that never run short or cannot help to cover `target`.
    pub fn new(net: &'a Net, target: &Marking) -> Self {
        let mut arcs = Groups::default();
        net.transitions().for_each(|step| _ = arcs.push(arcs_of(net, step)));
        let mut this = Self { net, arcs, pumps: Vec::new(), reduction: Reduction::default() };
        let consumers = net.consumers();
        let (marked, live) = this.marked_and_live(&consumers);
        let plentiful = this.plentiful(&consumers, &live);
        let relevant = this.relevant(target, &live, &plentiful);
        this.reduction.empty = net.initial.ids().filter(|&place| !marked[place]).collect();
        this.reduction.forgotten = net.initial.ids().filter(|&place| !relevant[place]).collect();
        this
    }

    /// A short run of the net that covers `target`, from one that does so in the reduced net.
    pub fn restore(&self, run: &[Transition], target: &Marking) -> Option<Vec<Transition>> {
        let mut need = run.iter().rev().fold(target.clone(), |need, &step| need.before(&self.arcs[step]));
        let mut whole: Vec<Transition> = run.iter().rev().copied().collect();
        for &pump in self.pumps.iter().rev() {
            let arcs = &self.arcs[pump];
            while arcs
                .iter()
                .any(|arc| arc.effect() > 0 && need.count(arc.place) > self.net.initial[arc.place].max(arc.takes))
            {
                need = need.before(arcs);
                whole.push(pump);
                if whole.len() > MAX_RUN {
                    return None;
                }
            }
        }
        whole.reverse();
        self.without_idle_steps(&whole, target)
    }

    /// Replays `run`, and drops each step without which the rest still covers `target`.
    fn without_idle_steps(&self, run: &[Transition], target: &Marking) -> Option<Vec<Transition>> {
        let mut tokens: Table<Place, i64> = self.net.initial.values().iter().map(|&count| count.into()).collect();
        for arc in run.iter().flat_map(|&step| &self.arcs[step]) {
            (tokens[arc.place] >= arc.takes.into()).then(|| tokens[arc.place] += arc.effect())?;
        }
        let mut need = Table::filled(tokens.len(), 0);
        for &(place, count) in target.iter() {
            (tokens[place] >= count.into()).then(|| need[place] = i64::from(count))?;
        }
        let mut kept = Vec::new();
        for &step in run.iter().rev() {
            let arcs = &self.arcs[step];
            arcs.iter().for_each(|arc| tokens[arc.place] -= arc.effect());
            if arcs.iter().any(|arc| tokens[arc.place] < need[arc.place]) {
                arcs.iter().for_each(|arc| need[arc.place] = (need[arc.place] - arc.effect()).max(arc.takes.into()));
                kept.push(step);
            }
        }
        kept.reverse();
        Some(kept)
    }

    /// The places that may get a token and the transitions that may fire, if no token were ever used up.
    fn marked_and_live(&self, consumers: &Groups<Place, Transition>) -> (Table<Place, bool>, Table<Transition, bool>) {
        let net = self.net;
        let mut missing: Table<Transition, usize> = net.consumes.iter().map(|(_, taken)| taken.len()).collect();
        let mut pending: Vec<Place> = net.initial.ids().filter(|&place| net.initial[place] > 0).collect();
        pending.extend(net.transitions().filter(|&step| missing[step] == 0).flat_map(|step| &net.produces[step]));
        let mut marked = Table::filled(net.initial.len(), false);
        while let Some(place) = pending.pop() {
            if !std::mem::replace(&mut marked[place], true) {
                for &step in &consumers[place] {
                    missing[step] -= 1;
                    if missing[step] == 0 {
                        pending.extend(&net.produces[step]);
                    }
                }
            }
        }
        (marked, missing.values().iter().map(|&count| count == 0).collect())
    }

    /// The places that pumps can fill before anything else happens. Records those pumps.
    fn plentiful(
        &mut self,
        consumers: &Groups<Place, Transition>,
        live: &Table<Transition, bool>,
    ) -> Table<Place, bool> {
        let initial = &self.net.initial;
        let mut plentiful = Table::filled(initial.len(), false);
        let mut pending: Vec<Transition> = self.net.transitions().rev().filter(|&step| live[step]).collect();
        while let Some(step) = pending.pop() {
            let arcs = &self.arcs[step];
            if arcs.iter().all(|arc| plentiful[arc.place] || arc.takes <= initial[arc.place].min(arc.gives)) {
                for arc in arcs.iter().filter(|arc| arc.effect() > 0) {
                    if !std::mem::replace(&mut plentiful[arc.place], true) {
                        pending.extend(&consumers[arc.place]);
                        self.pumps.push(step);
                    }
                }
            }
        }
        self.pumps.dedup();
        plentiful
    }

    /// The places whose lack of tokens can keep `target` from being covered.
    fn relevant(
        &self,
        target: &Marking,
        live: &Table<Transition, bool>,
        plentiful: &Table<Place, bool>,
    ) -> Table<Place, bool> {
        let raising = self.arcs.pairs().filter(|&(step, arc)| live[step] && arc.effect() > 0);
        let raisers = Groups::from_pairs(plentiful.len(), raising.map(|(step, arc)| (arc.place, step)));
        let (mut relevant, mut unseen) = (Table::filled(plentiful.len(), false), live.clone());
        let mut pending: Vec<Place> = target.iter().map(|&(place, _)| place).collect();
        while let Some(place) = pending.pop() {
            if !plentiful[place] && !std::mem::replace(&mut relevant[place], true) {
                let fresh = raisers[place].iter().filter(|&&step| std::mem::take(&mut unseen[step]));
                pending.extend(fresh.flat_map(|&step| &self.net.consumes[step]));
            }
        }
        relevant
    }
}
