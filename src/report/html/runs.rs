//! Verdicts, with their runs as sequence charts. A chart has one lane for each resource.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::shared::{Thing, thing};
use crate::diagnostic::Span;
use crate::markers::Home;
use crate::report::verdicts::{Event, Trace, Verdict};
use crate::system::{Action, AgentId, Form, System};

#[derive(Serialize)]
pub struct VerdictEntry<'a> {
    property: &'a str,
    status: &'static str,
    reason: &'a str,
    line: Option<u32>,
    run: Option<RunEntry<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RunEntry<'a> {
    given: &'a [String],
    steps: Vec<EventEntry<'a>>,
    loop_from: Option<usize>,
    outcome: Vec<EventEntry<'a>>,
    lanes: Vec<LaneEntry>,
}

/// A message has its sender and then its receiver. Anything else has one end.
#[derive(Serialize)]
struct EventEntry<'a> {
    text: &'a str,
    ends: Vec<EndEntry>,
}

#[derive(Serialize)]
struct EndEntry {
    /// An agent, or the intruder. For a replication it is the label that marks its `*` in the source.
    thing: Thing,
    lane: usize,
    instance: Option<usize>,
}

#[derive(Serialize)]
struct LaneEntry {
    title: String,
    thing: Option<Thing>,
}

struct Chart<'s> {
    system: &'s System,
    agents: &'s FxHashMap<Span, AgentId>,
    lanes: IndexSet<Home>,
}

impl<'a> VerdictEntry<'a> {
    pub fn all(system: &System, verdicts: &'a [Verdict]) -> Vec<Self> {
        let is_told = |&agent: &AgentId| {
            system.written.agents[agent].form != Form::Hidden || system.core.agents[agent].action == Action::Resource
        };
        let agents = system.core.agents.ids().filter(is_told).map(|agent| (system.written.agents[agent].span, agent));
        let agents = agents.collect();
        let entry = |verdict: &'a Verdict| Self {
            property: &verdict.property,
            status: verdict.status.as_str(),
            reason: &verdict.reason,
            line: verdict.span.map(|span| system.source.position(span.start).line),
            run: verdict
                .trace
                .as_ref()
                .map(|trace| Chart { system, agents: &agents, lanes: IndexSet::new() }.run(trace)),
        };
        verdicts.iter().map(entry).collect()
    }
}

impl Chart<'_> {
    fn run(mut self, trace: &Trace) -> RunEntry<'_> {
        let steps = trace.steps.iter().map(|event| self.event(event, true)).collect();
        let outcome = trace.outcome.iter().map(|event| self.event(event, false)).collect();
        let lanes = self.lanes.iter().map(|&home| self.lane(home)).collect();
        RunEntry { given: &trace.given, steps, loop_from: trace.loop_from, outcome, lanes }
    }

    fn event<'a>(&mut self, event: &'a Event, is_step: bool) -> EventEntry<'a> {
        let system = self.system;
        let agents =
            event.spans.iter().enumerate().filter_map(|(at, span)| {
                Some((Some(*self.agents.get(span)?), event.instances.get(at).copied().flatten()))
            });
        let mut parties = Vec::from_iter(agents);
        // A step that names one prefix has the intruder at its other end.
        if let (&[(Some(agent), _)], true) = (&parties[..], is_step)
            && system.written.agents[agent].form == Form::Prefix
        {
            parties.insert(usize::from(system.core.agents[agent].action == Action::Output), (None, None));
        }
        let ends = parties.into_iter().map(|(party, instance)| {
            let started = party.filter(|&agent| is_step && system.core.agents[agent].action == Action::Resource);
            let home = started.map_or_else(|| Home::of_party(&system.core, party), Home::Resource);
            EndEntry { thing: thing(party), lane: self.lanes.insert_full(home).0, instance }
        });
        EventEntry { text: &event.text, ends: ends.collect() }
    }

    fn lane(&self, home: Home) -> LaneEntry {
        let (title, thing) = match home {
            Home::Top => ("top level".to_owned(), None),
            Home::Intruder => ("(Intruder)".to_owned(), Some(0)),
            Home::Resource(copier) if self.system.written.agents[copier].form == Form::Hidden => {
                (format!("copies at {}", self.system.agent_position(copier)), None)
            }
            Home::Resource(resource) => (self.system.agent_text(resource), Some(thing(resource))),
        };
        LaneEntry { title, thing }
    }
}
