//! The answers on a system's properties, put into words.

use std::time::Duration;

use itertools::Itertools;

use super::{Status, Story, Verdict};
use crate::analysis::{Analysis, Reason};
use crate::report::reasons;
use crate::system::{AgentId, FreeNames, System};
use crate::verify::run::Run;
use crate::verify::{self, Answer, Goal, MAX_SEARCH_BYTES, Proof, Property, Shortfall};
use crate::{Diagnostic, Stop};

/// A reason names at most this many agents.
const MAX_NAMED: usize = 4;
const MAX_FREE_NAMES: usize = 12;

/// Decides the assertions in the file of `system`, with `timeout` for each.
///
/// # Errors
/// One for each assertion that cannot be read.
pub fn check_assertions(
    system: &System,
    analysis: &Analysis,
    timeout: Duration,
    stop: &Stop,
) -> Result<Vec<Verdict>, Vec<Diagnostic>> {
    let properties = Property::asserted(system)?;
    let answers = verify::check(&system.core, analysis, &properties, timeout, stop);
    Ok(answers
        .map(|(property, answer)| Verdict::new(system, analysis, property, &answer).with_json(system, &answer))
        .collect())
}

/// Says which names are free, and what that means under `free`. `None` if there are none.
pub fn free_names_note(system: &System, free: FreeNames) -> Option<String> {
    let names = system.core.free_names().map(|name| system.spelling(name).to_owned()).collect_vec();
    let meaning = match (free, names.len()) {
        (_, 0) => return None,
        (FreeNames::Open, 2..) => "Open to the intruder, and possibly equal",
        (FreeNames::Open | FreeNames::Distinct, _) => "Open to the intruder",
        (FreeNames::Closed, _) => "Free, with no intruder",
    };
    Some(format!("{meaning}: {}.", some_of(names, MAX_FREE_NAMES, ", ")))
}

impl Verdict {
    /// Words `answer`. The `json` of its trace is left to [`Verdict::with_json`].
    pub fn new(system: &System, analysis: &Analysis, property: &Property, answer: &Answer) -> Self {
        let (status, reason, trace) = match answer {
            Answer::Proved(proof) => (Status::Proved, why(system, analysis, proof), None),
            Answer::Unknown(shortfall) => (Status::Unknown, what_ran_out(*shortfall), None),
            Answer::Violated(run) => {
                let story = Story::new(system, run);
                (Status::Violated, how(system, &property.goal, run, &story), Some(story.trace()))
            }
        };
        Self { property: property.text.clone(), span: property.span, status, reason, trace }
    }

    /// Adds the run of `answer` in the form for programs, whose size is quadratic in its steps.
    pub fn with_json(mut self, system: &System, answer: &Answer) -> Self {
        if let (Some(trace), Answer::Violated(run)) = (&mut self.trace, answer) {
            match Story::new(system, run).json() {
                Ok(json) => trace.json = json,
                Err(too_long) => self.reason += &format!(" ({too_long})"),
            }
        }
        self
    }
}

fn why(system: &System, analysis: &Analysis, proof: &Proof) -> String {
    match proof {
        Proof::Unreachable(agents) => {
            let texts = agents.iter().map(|&agent| system.agent_text(agent)).unique();
            format!("no run starts {}", some_of(texts.collect(), MAX_NAMED, " or "))
        }
        Proof::Bounds(agents) => {
            let bound = |&agent: &AgentId| {
                let (text, most) = (system.agent_text(agent), analysis.bounds(agent).max.unwrap_or_default());
                match (analysis.reason(agent), reasons::bound(system, analysis, agent)) {
                    (Some(Reason::Invariant(_)), sum) => sum,
                    (_, cause) => format!("at most {most} of {text}, since {cause}"),
                }
            };
            some_of(agents.iter().map(bound).unique().collect(), MAX_NAMED, "; ")
        }
        Proof::OwnName => "each instance makes its own name, and starts each agent at most once".to_owned(),
        Proof::DifferentNames => "the two sides hold names from different restrictions".to_owned(),
        Proof::NoEscape => "no such name is ever sent on a channel that the intruder knows".to_owned(),
        Proof::NoFlow => "no such name flows to that parameter".to_owned(),
        Proof::SameMarker => "the two names have equal markers on every path to the agent".to_owned(),
        Proof::Counted(proof) => proof.reason(system),
        Proof::Exhausted { states } => {
            format!("an exhaustive search finds no run that breaks it ({} up to renaming)", counted(*states, "state"))
        }
    }
}

fn how(system: &System, goal: &Goal, run: &Run, story: &Story) -> String {
    let script = run.script();
    let name = script.name.map(|name| story.name(name)).unwrap_or_default();
    let threads = script.threads.len();
    let sharing = if goal.variables().next().is_some() { " with the same name" } else { "" };
    let breach = match goal {
        Goal::Count { .. } | Goal::Exclusive(..) if threads > 1 => format!("{threads} threads run together{sharing}"),
        Goal::Count { .. } | Goal::Exclusive(..) => format!("{} runs", system.agent_text(script.threads[0].agent)),
        Goal::Secret(_) => format!("the intruder knows {name}"),
        Goal::Never { variables, .. } => format!("{name} is received into {}", system.spelling(variables[0])),
        Goal::SameInstance(_) => "the two names come from different instances".to_owned(),
        Goal::Bounded(_) => {
            let round = script.steps.len() - script.repeat.as_ref().map_or(0, |repeat| repeat.from);
            return format!("a round of {} can repeat for ever, and adds a thread each time", counted(round, "step"));
        }
    };
    match script.steps.len() {
        0 => format!("{breach} at the start"),
        steps => format!("{breach} after {}", counted(steps, "step")),
    }
}

fn what_ran_out(shortfall: Shortfall) -> String {
    let what = match shortfall {
        Shortfall::Time => "time ran out".to_owned(),
        Shortfall::Memory => format!("the search outgrew its {} MiB of memory", MAX_SEARCH_BYTES >> 20),
    };
    format!("{what} before a proof or a run was found")
}

fn some_of(items: Vec<String>, shown: usize, separator: &str) -> String {
    let more = (items.len() > shown).then(|| format!("{} more", items.len() - shown));
    items.into_iter().take(shown).chain(more).join(separator)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
