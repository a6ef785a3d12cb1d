//! `pidl check` and `pidl simulate`.

mod agreement;
mod command;
mod examples;
mod guides;
mod machine;
mod properties;
mod replay;
mod search;

use pidl::analysis::{Analysis, Options};
use pidl::verify::machine::Context;
use pidl::verify::{self, Answer, Goal, Property};
use pidl::{Meter, Stop, System};

use crate::support;

/// A system with its analysis.
struct Case {
    system: System,
    analysis: Analysis,
    context: Context,
}

impl Case {
    fn new(text: &str, context: impl Into<Context>) -> Self {
        let (system, context) = (support::system(text), context.into());
        let options = Options { free: context.free, known: context.known.clone(), ..Options::default() };
        Self { analysis: Analysis::new(&system.core, &options), system, context }
    }

    fn goal(&self, property: &str) -> Goal {
        Property::parse(&self.system, property).unwrap_or_else(|error| panic!("{property}: {error:?}")).goal
    }

    fn decide(&self, property: &str) -> Answer {
        verify::decide(&self.system.core, &self.analysis, &self.goal(property), &Stop::default())
    }

    /// The search alone, with a budget of work.
    fn search(&self, goal: &Goal, units: u64) -> verify::search::Ending {
        let meter = Meter::limited(&Stop::default(), units);
        verify::search::search(&self.system.core, &self.analysis, goal, verify::MAX_SEARCH_BYTES, &meter)
    }
}
