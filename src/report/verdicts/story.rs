//! A run of a system, told in the words that the user wrote.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Event, Trace};
use crate::system::{Action, AgentId, Form, System, VarId};
use crate::verify::machine::{Marker, Name, Step, Thread};
use crate::verify::run::Run;

/// Markers grow with a run, so its JSON can be quadratic in its steps. This many letters take about 100 MB.
const MAX_JSON_LETTERS: u64 = 10_000_000;

/// Why a run has no JSON.
#[derive(Debug, thiserror::Error)]
#[error(
    "the markers of this run have more than {MAX_JSON_LETTERS} letters, which is the limit for JSON; the table shows it"
)]
pub struct TooLong;

/// Tells a run. A name made in a resource is numbered by its instance: `right#2` comes from the second.
pub struct Story<'a> {
    system: &'a System,
    run: &'a Run,
    instance_numbers: FxHashMap<Marker, usize>,
}

/// What a step is to the user.
#[derive(Clone, Copy)]
enum Kind {
    Message(Thread, Thread),
    Intercept(Thread),
    Inject(Thread),
    Call(Thread, Thread),
    Tau(Thread),
    /// `*P` starts one more `P`.
    Copy(Thread),
}

impl<'a> Story<'a> {
    /// Numbers the instances of `run`.
    pub fn new(system: &'a System, run: &'a Run) -> Self {
        let mut started = FxHashMap::<AgentId, usize>::default();
        let mut instance_numbers = FxHashMap::default();
        for step in &run.script().steps {
            if let Some(resource) = step.receiver.filter(|it| system.core.agents[it.agent].action == Action::Resource) {
                let count = started.entry(resource.agent).or_default();
                *count += 1;
                instance_numbers.insert(step.continues, *count);
            }
        }
        Self { system, run, instance_numbers }
    }

    /// The run for people. Its `json` is left empty, since markers make that quadratic in the steps.
    pub fn trace(&self) -> Trace {
        let script = self.run.script();
        let equal = script.equal.iter().map(|group| group.iter().map(|&name| self.system.name(name)).join(" = "));
        Trace {
            given: equal.map(|names| format!("These free names are one channel: {names}")).collect(),
            steps: script.steps.iter().map(|step| self.event(step)).collect(),
            loop_from: script.repeat.as_ref().map(|repeat| repeat.from),
            outcome: self.run.culprits().map(|(thread, bindings)| self.culprit(thread, bindings)).collect(),
            json: Value::Null,
        }
    }

    /// The run for programs, with labels and markers.
    ///
    /// # Errors
    /// If it would be too large.
    pub fn json(&self) -> Result<Value, TooLong> {
        let script = self.run.script();
        let threads =
            script.steps.iter().flat_map(|step| step.receiver.iter().chain(&step.sender)).chain(&script.threads);
        let names = script.steps.iter().flat_map(|step| &step.names);
        let markers = threads.map(|thread| thread.marker).chain(names.map(|name| name.marker));
        if markers.map(|marker| u64::from(self.run.markers().length(marker))).sum::<u64>() > MAX_JSON_LETTERS {
            return Err(TooLong);
        }
        let equal = script.equal.iter().map(|group| group.iter().map(|&name| self.system.name(name)).collect_vec());
        let mut trace = json!({ "equal": equal.collect_vec() });
        trace["steps"] = script.steps.iter().map(|step| self.step_json(step)).collect();
        trace["threads"] = script.threads.iter().map(|&thread| self.thread_json(thread)).collect();
        if let Some(repeat) = &script.repeat {
            trace["loop_from"] = repeat.from.into();
        }
        Ok(trace)
    }

    /// What the story calls `name`.
    pub fn name(&self, name: Name) -> String {
        if name.origin == VarId::INTRUDER {
            return format!("intruder#{}", self.run.markers().length(name.marker));
        }
        match self.instance_numbers.get(&name.marker) {
            Some(number) => format!("{}#{number}", self.system.name(name.origin)),
            None => self.system.name(name.origin).into_owned(),
        }
    }

    fn kind(&self, step: &Step) -> Kind {
        let (receiver, sender) = match (step.receiver, step.sender) {
            (Some(receiver), Some(sender)) => (receiver, sender),
            (Some(receiver), None) => return Kind::Inject(receiver),
            (None, sender) => return Kind::Intercept(sender.expect("a step has a thread at one end")),
        };
        match self.system.written.agents[receiver.agent].form {
            Form::Definition => Kind::Call(receiver, sender),
            Form::Tau => Kind::Tau(receiver),
            Form::Hidden => Kind::Copy(receiver),
            Form::Prefix | Form::Call => Kind::Message(receiver, sender),
        }
    }

    fn event(&self, step: &Step) -> Event {
        let names = step.names.iter().map(|&name| self.name(name)).join(",");
        let channel = self.name(step.channel);
        let written = |thread: Thread| self.system.agent_text(thread.agent);
        let (text, threads) = match self.kind(step) {
            Kind::Message(to, from) => (format!("{channel}![{names}] is received by {}", written(to)), vec![from, to]),
            Kind::Intercept(from) => (format!("the intruder receives {channel}![{names}]"), vec![from]),
            Kind::Inject(to) => (format!("the intruder sends {channel}![{names}] to {}", written(to)), vec![to]),
            Kind::Call(to, from) => (format!("{channel}[{names}] is called"), vec![from, to]),
            Kind::Tau(thread) => ("a silent step is taken".to_owned(), vec![thread]),
            Kind::Copy(thread) => ("a replicated process starts a copy".to_owned(), vec![thread]),
        };
        // A resource takes part as the instance that it starts.
        let goes_on =
            |thread| if Some(thread) == step.receiver { Thread { marker: step.continues, ..thread } } else { thread };
        self.at(threads.into_iter().map(goes_on), text)
    }

    fn culprit(&self, thread: Thread, bindings: &[(VarId, Name)]) -> Event {
        let shown = bindings.iter().filter(|(var, _)| !self.system.written.binders[*var].hidden);
        let values = shown.map(|&(var, name)| (self.system.spelling(var), self.name(name)));
        let values = values.filter(|(var, name)| var != name).map(|(var, name)| format!("{var} = {name}")).join(", ");
        let with = if values.is_empty() { "" } else { " with " };
        self.at([thread], format!("{} runs{with}{values}", self.system.agent_text(thread.agent)))
    }

    fn at(&self, threads: impl IntoIterator<Item = Thread>, text: String) -> Event {
        let place = |thread: Thread| {
            (self.system.written.agents[thread.agent].span, self.instance_numbers.get(&thread.marker).copied())
        };
        let (spans, instances) = threads.into_iter().map(place).unzip();
        Event { text, spans, instances }
    }

    fn step_json(&self, step: &Step) -> Value {
        let (kind, receiver, sender) = match self.kind(step) {
            Kind::Message(receiver, sender) => ("message", Some(receiver), Some(sender)),
            Kind::Intercept(sender) => ("intercept", None, Some(sender)),
            Kind::Inject(receiver) => ("inject", Some(receiver), None),
            Kind::Call(receiver, sender) => ("call", Some(receiver), Some(sender)),
            Kind::Tau(thread) => ("tau", Some(thread), Some(thread)),
            Kind::Copy(_) => ("copy", None, None),
        };
        let name_json = |name: &Name| json!({ "name": self.system.name(name.origin), "marker": self.run.markers().text(name.marker) });
        let mut entry = json!({ "kind": kind, "text": self.event(step).text });
        entry["receiver"] = receiver.map(|thread| self.thread_json(thread)).into();
        entry["sender"] = sender.map(|thread| self.thread_json(thread)).into();
        entry["names"] = step.names.iter().map(name_json).collect();
        entry
    }

    fn thread_json(&self, thread: Thread) -> Value {
        let position = self.system.agent_position(thread.agent);
        let marker = self.run.markers().text(thread.marker);
        json!({ "agent": thread.agent.label(), "marker": marker, "line": position.line, "column": position.column })
    }
}
