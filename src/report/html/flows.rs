//! The chain and the markers of each flow, for as many flows as a page can hold.
//!
//! The budgets count sizes, never time, and grow with the system. For a flow past them, the page
//! gives the command that explains it.

use indexmap::IndexSet;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::shared::{SentenceEntry, Shared, Thing, thing};
use crate::ids::Table;
use crate::markers::{MAX_LETTERS, Markers, Word};
use crate::report::analysis::{Interaction, Report};
use crate::report::explain::{Explainer, Sentence};
use crate::system::VarId;

/// The flows that a page holds: this many, and so many more for each agent.
const FLOWS: (usize, usize) = (10_000, 1);
/// The same for the rows that the rules derive for their chains.
const CHAIN_ROWS: (usize, usize) = (40_000, 4);
/// The same for the bytes of expressions, automata and constraints.
const MARKER_BYTES: (usize, usize) = (1_000_000, 50);
/// The most flows whose whole chain is stored, as that of a flow that is ruled out must be.
const MAX_WHOLE_CHAINS: usize = 300;
/// The most steps of all those chains.
const MAX_WHOLE_STEPS: usize = 10_000;
/// An automaton with more edges is no help as a picture.
const MAX_DRAWN_EDGES: usize = 24;
const BYTES_OF_AN_EDGE: usize = 20;
/// Markers are put into words so many at a time.
const BATCH: usize = 256;

#[derive(Serialize)]
pub struct FlowTable {
    flows: Vec<FlowEntry>,
    /// A flow's place in here may lie past the end, where the budget ran out.
    markers: Vec<MarkersEntry>,
    words: Vec<WordEntry>,
}

#[derive(Serialize)]
struct FlowEntry {
    name: Thing,
    variable: Thing,
    facts: Vec<SentenceEntry>,
    /// They follow the steps of the flow of the same name to `before`.
    steps: Vec<SentenceEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Thing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    markers: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    refuted: bool,
}

/// The places of the thread's word and the name's, and how they relate.
#[derive(Serialize)]
struct MarkersEntry(usize, usize, Vec<String>);

#[derive(PartialEq, Eq, Hash, Serialize)]
struct WordEntry {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    automaton: Option<AutomatonEntry>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct AutomatonEntry {
    accepts: Vec<usize>,
    edges: Vec<(usize, String, usize)>,
}

impl FlowTable {
    pub fn new(explainer: &Explainer<'_>, shared: &mut Shared) -> Self {
        let (mut flows, mut markers) = (Vec::new(), IndexSet::<Markers, FxBuildHasher>::default());
        let mut add = |flow: Interaction, steps: Vec<Sentence>, before: Option<VarId>, refuted| {
            flows.push(FlowEntry {
                name: thing(flow.name),
                variable: thing(flow.variable),
                facts: shared.sentences(explainer.flow_facts(flow)),
                steps: shared.sentences(steps),
                before: before.map(thing),
                markers: explainer.flow_markers(flow).map(|found| markers.insert_full(found).0),
                refuted,
            });
        };

        let report = explainer.report();
        let is_made =
            |&name: &VarId| report.analysis.starts(report.system.core.scope(name)) && report.binder(name).is_none();
        // What escapes matters most, so it is served first.
        let names = report.escaped().chain([VarId::INTRUDER]).chain(report.system.variables().filter(is_made));
        let names = affordable(explainer, names);
        let routes = explainer.routes(&names);
        let mut unlinked = Vec::new();
        for &name in &names {
            let starts = [name, VarId::INTRUDER].into_iter().filter(|&start| routes.reaches(name, start));
            for variable in starts.chain(explainer.flows().variables[name].iter().copied()).unique() {
                let flow = Interaction { name, variable };
                if routes.reaches(name, variable) {
                    let link = explainer.flow_link(&routes, flow);
                    add(flow, vec![link.sentence], link.before, false);
                } else {
                    unlinked.push((flow, false));
                }
            }
        }

        let refuted = explainer.ruled_out().variables.pairs();
        unlinked.extend(refuted.map(|(name, &variable)| (Interaction { name, variable }, true)).take(MAX_WHOLE_CHAINS));
        unlinked.truncate(MAX_WHOLE_CHAINS);
        let coarse = Explainer::new(explainer.coarse_report());
        let names = affordable(&coarse, unlinked.iter().map(|(flow, _)| flow.name));
        let (routes, mut steps_left) = (coarse.routes(&names), MAX_WHOLE_STEPS);
        for (flow, refuted) in unlinked.into_iter().filter(|(flow, _)| routes.reaches(flow.name, flow.variable)) {
            let steps = explainer.coarse_steps(&routes, flow);
            let Some(rest) = steps_left.checked_sub(steps.len()) else { break };
            steps_left = rest;
            add(flow, steps, None, refuted);
        }

        let (markers, words) = worded(report, &Vec::from_iter(markers));
        Self { flows, markers, words }
    }
}

fn budget(report: Report<'_>, (fixed, for_each_agent): (usize, usize)) -> usize {
    fixed + for_each_agent * report.system.agents().len()
}

/// Those of `names` whose chains fit the budget. Each variable that holds a name costs a row for each of its meetings.
fn affordable(explainer: &Explainer<'_>, names: impl Iterator<Item = VarId>) -> Vec<VarId> {
    let report @ Report { system, analysis, .. } = explainer.report();
    let mut rows: Table<VarId, usize> = Table::filled(system.core.binders.len(), 0);
    for meeting in analysis.meetings(&system.core) {
        rows[VarId::INTRUDER] += usize::from(meeting.senders[0].is_none() || meeting.receivers[0].is_none());
        meeting.agents().flat_map(|agent| &system.core.names[agent]).for_each(|&variable| rows[variable] += 1);
    }
    let mut left = (budget(report, FLOWS), budget(report, CHAIN_ROWS));
    let fits = |&name: &VarId| {
        let holders = &explainer.flows().variables[name];
        let knower = (!analysis.options().may_be_secret(&system.core, name)).then_some(VarId::INTRUDER);
        let cost = holders.iter().copied().chain([name]).chain(knower).map(|variable| rows[variable]).sum();
        left.0.checked_sub(holders.len()).zip(left.1.checked_sub(cost)).map(|rest| left = rest).is_some()
    };
    names.unique().filter(fits).collect()
}

/// Puts the first of `markers` into words, until the budget is spent.
fn worded(report: Report<'_>, markers: &[Markers]) -> (Vec<MarkersEntry>, Vec<WordEntry>) {
    let (mut entries, mut words, mut bytes) = (Vec::new(), IndexSet::<WordEntry, FxBuildHasher>::default(), 0);
    let describe = |found: &Markers| {
        (report.analysis.words(&report.system.core, found, MAX_LETTERS).map(WordEntry::new), found.relations())
    };
    for (pair, relations) in markers.chunks(BATCH).flat_map(|batch| batch.par_iter().map(describe).collect::<Vec<_>>())
    {
        let [thread, name] = pair.map(|word| {
            let size =
                word.text.len() + word.automaton.as_ref().map_or(0, |drawn| BYTES_OF_AN_EDGE * drawn.edges.len());
            let (place, is_new) = words.insert_full(word);
            bytes += if is_new { size } else { 0 };
            place
        });
        bytes += relations.iter().map(String::len).sum::<usize>();
        entries.push(MarkersEntry(thread, name, relations));
        if bytes > budget(report, MARKER_BYTES) {
            break;
        }
    }
    (entries, words.into_iter().collect())
}

impl WordEntry {
    fn new(Word { automaton, text }: Word) -> Self {
        let automaton = (1..=MAX_DRAWN_EDGES).contains(&automaton.edges.len()).then(|| AutomatonEntry {
            accepts: automaton.accepts.iter().positions(|&accepts| accepts).collect(),
            edges: automaton.edges.iter().map(|&(from, letter, to)| (from, letter.to_string(), to)).collect(),
        });
        Self { text, automaton }
    }
}
