//! Reanalysis of a system that is being edited. It takes texts, and knows nothing of files.
//!
//! ```
//! use pidl::Source;
//! use pidl::watch::{Session, Settings};
//!
//! let mut session = Session::new(Settings::default());
//! session.update(Source::new("a.pi", "(# c, key)(c?[x] | c![c])")).unwrap();
//! let change = session.update(Source::new("a.pi", "(# c, key)(c?[x] | c![c] | c![key])")).unwrap();
//! assert_eq!(change.after.system.name(change.added[0].name), "key");
//! assert_eq!(change.agents.len(), 1);
//! ```

mod change;
mod ids;
mod matching;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use change::Change;
use ids::Identity;
use matching::Fingerprints;

use crate::analysis::{Analysis, Cache, Interval, Options, Passes};
use crate::extension::{Extension, Live, RuleError, Rules};
use crate::facts::StableIds;
use crate::flow::Incremental;
use crate::markers::Markers;
use crate::report::analysis::{Interaction, Report};
use crate::report::verdicts::{Verdict, check_assertions};
use crate::syntax::Dialect;
use crate::system::{AgentId, FreeNames, System, VarId};
use crate::{Diagnostic, Source, Stop};

/// What stays the same for all revisions.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The notation, or `None` for whichever parses.
    pub dialect: Option<Dialect>,
    /// What free names are.
    pub free: FreeNames,
    /// The passes that refine flow.
    pub passes: Passes,
    /// Whether new markers make an interaction a change.
    pub markers: bool,
    /// The time for each assertion.
    pub timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        let (dialect, free, passes) = Default::default();
        Self { dialect, free, passes, markers: false, timeout: Duration::from_secs(2) }
    }
}

/// Why a revision has no result.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// The text has errors.
    #[error("the system has errors")]
    Text(Vec<Diagnostic>),
    /// A rule failed on it.
    #[error(transparent)]
    Rules(#[from] RuleError),
}

/// The results of one revision. They are those of a fresh run on its text.
#[derive(Debug)]
pub struct Snapshot {
    /// The system.
    pub system: System,
    /// Its analysis.
    pub analysis: Analysis,
    /// What rule files add.
    pub extension: Extension,
    /// The verdicts on its assertions.
    pub verdicts: Vec<Verdict>,
    ids: StableIds,
    fingerprints: Fingerprints,
}

/// Analyses one revision after another, and redoes only what each edit can reach.
pub struct Session {
    settings: Settings,
    rules: Live,
    flow: Incremental,
    cache: Cache,
    last: Option<Arc<Snapshot>>,
    next_agent: u32,
}

impl Session {
    /// A session that has seen no text, with the built-in lints as its rules.
    pub fn new(settings: Settings) -> Self {
        let (flow, rules) = (Incremental::new(settings.free), Live::new(Rules::default()));
        Self { settings, rules, flow, cache: Cache::default(), last: None, next_agent: 1 }
    }

    /// Uses `rules` from the next update on.
    pub fn set_rules(&mut self, rules: Rules) {
        self.rules = Live::new(rules);
    }

    /// The rules in use.
    pub fn rules(&self) -> &Rules {
        self.rules.rules()
    }

    /// Analyses `source`, and returns how its results differ from those of the last good revision.
    ///
    /// # Errors
    /// The text or a rule is at fault. The last good revision is kept.
    pub fn update(&mut self, source: Source) -> Result<Change, Refusal> {
        let (Settings { dialect, free, passes, markers, timeout }, stop) = (self.settings, Stop::default());
        let system = System::parse(source, dialect).map_err(Refusal::Text)?;
        let options = Options { free, passes, known: self.rules().known(&system, free, &stop)? };
        let (last, next_agent) = (self.last.as_deref(), self.next_agent);
        let identity = OnceLock::new();
        let identify = || identity.get_or_init(|| Identity::new(&system, last, next_agent));
        // Ids are needed by the dataflow, if that runs at all, and otherwise not before the end.
        let analysis = std::thread::scope(|scope| {
            scope.spawn(|| {
                identify();
                // The first name that is asked for ranks them all.
                system.name(VarId::INTRUDER);
            });
            let flow = || self.flow.update(&system.core, &options.known, &identify().ids);
            Analysis::reusing(&system.core, &options, &mut self.cache, flow)
        });
        let Identity { fingerprints, matching, ids, next_agent } = identity.into_inner().expect("the thread has ended");
        self.next_agent = next_agent;
        let extension = self.rules.update(&system, &analysis, &ids, &stop)?;
        let verdicts = check_assertions(&system, &analysis, timeout, &stop).map_err(Refusal::Text)?;

        let snapshot = Arc::new(Snapshot { system, analysis, extension, verdicts, ids, fingerprints });
        Ok(Change::new(self.last.replace(snapshot.clone()), snapshot, &matching, markers))
    }
}

impl Snapshot {
    /// All that is known of this revision.
    pub fn report(&self) -> Report<'_> {
        Report { system: &self.system, analysis: &self.analysis, extension: &self.extension, verdicts: &self.verdicts }
    }

    /// The number of `agent` that survives edits elsewhere.
    pub fn id(&self, agent: AgentId) -> u32 {
        self.ids.agents[agent]
    }

    /// All that is reported of how many threads `agent` has.
    fn counts(&self, agent: AgentId) -> (Interval, Option<(u64, &str)>) {
        let each = self.report().instance_bound(agent).map(|bound| (bound.max, self.system.spelling(bound.variable)));
        (self.analysis.bounds(agent), each)
    }

    /// The markers of `interaction`, with ids in place of labels.
    fn stable_markers(&self, interaction: Interaction) -> Markers {
        self.report().markers(interaction).renumbered(|agent| AgentId(self.id(agent)))
    }
}
