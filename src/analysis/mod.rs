//! The whole analysis of a core system: flow, refined by markers and counting.
//!
//! No run does anything that an [`Analysis`] leaves out. It knows nothing of spellings or formats.

mod cache;
mod locality;
mod meetings;
mod notes;
mod options;
mod parts;
mod refine;
mod refinement;

use std::sync::OnceLock;

pub use cache::Cache;
pub(crate) use meetings::Gate;
pub use meetings::Meeting;
pub use notes::{Loss, Note};
pub use options::{Options, Passes};
use refinement::Refinement;

pub use crate::counting::{Reason, Sum};
use crate::flow::Flow;
use crate::ids::{Groups, Table};
use crate::markers::{Grammar, Home, Markers, Word};
use crate::system::{Action, AgentId, BlockId, Core, VarId};

/// How many threads of an agent run, in every reachable state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// At least this many.
    pub min: u64,
    /// At most this many. `None` says that no bound was found, not that there is none.
    pub max: Option<u64>,
}

/// Says that at most `max` threads of an agent hold any one name in `variable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PerInstance {
    /// A variable in scope at the agent.
    pub variable: VarId,
    /// The bound.
    pub max: u64,
}

/// The result for one system. A method that takes a core needs the one that was analysed.
#[derive(Debug)]
pub struct Analysis {
    options: Options,
    flow: Flow,
    bounds: Table<AgentId, Interval>,
    /// Absent if only flow ran.
    refinement: Option<Refinement>,
    meetings: OnceLock<Vec<Meeting>>,
    /// The places among the meetings of those that each agent takes part in.
    meetings_by_agent: OnceLock<Groups<AgentId, u32>>,
    leaks: OnceLock<Groups<VarId, Home>>,
}

impl Analysis {
    /// Analyses `core`.
    pub fn new(core: &Core, options: &Options) -> Self {
        Self::reusing(core, options, &mut Cache::default(), || Flow::new(core, options.free, &options.known))
    }

    /// Analyses `core`, taking what it can from `cache`, and leaving its own results there.
    ///
    /// `flow` must give the flow of `core` under `options`. It is not called if only a few small parts are new.
    pub fn reusing(core: &Core, options: &Options, cache: &mut Cache, flow: impl FnOnce() -> Flow) -> Self {
        let mut options = options.clone();
        options.known.retain(|_| options.free.has_intruder());
        options.known.sort_unstable();
        options.known.dedup();
        if options.passes.refine_flow() {
            let refinement = Refinement::new(core, flow, &options, cache);
            return Self::refined(core, options, refinement);
        }
        let flow = flow();
        let bounds = refine::intervals(core, &flow, |_| true, |_| None);
        Self::of(options, flow, bounds, None)
    }

    fn refined(core: &Core, options: Options, refinement: Refinement) -> Self {
        let bounds = core.agents.ids().map(|agent| refinement.bounds(agent)).collect();
        Self::of(options, refinement.flow(core), bounds, Some(refinement))
    }

    fn of(options: Options, flow: Flow, bounds: Table<AgentId, Interval>, refinement: Option<Refinement>) -> Self {
        let (meetings, meetings_by_agent, leaks) = Default::default();
        Self { options, flow, bounds, refinement, meetings, meetings_by_agent, leaks }
    }

    /// What the analysis assumed.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Whether `block` may start.
    pub fn starts(&self, block: BlockId) -> bool {
        self.flow.reachable[block]
    }

    /// Whether `agent` may run.
    pub fn is_reachable(&self, agent: AgentId) -> bool {
        self.bounds[agent].max != Some(0)
    }

    /// How many threads of `agent` run.
    pub fn bounds(&self, agent: AgentId) -> Interval {
        self.bounds[agent]
    }

    /// What backs the upper bound of a reachable agent.
    pub fn reason(&self, agent: AgentId) -> Option<Reason> {
        self.refinement.as_ref()?.reason(agent)
    }

    /// For an agent with no overall bound, its bounds for each instance of a name, the most telling first.
    ///
    /// They are searched for at the first call.
    pub fn instance_bounds(&self, agent: AgentId) -> impl Iterator<Item = PerInstance> {
        let refinement = self.refinement.iter().filter(move |_| self.bounds[agent].max.is_none());
        refinement.flat_map(move |refinement| refinement.instance_bounds(agent))
    }

    /// The invariant behind one of [`Analysis::instance_bounds`], over the threads of one instance.
    pub fn instance_sum(&self, agent: AgentId, variable: VarId) -> Option<Sum> {
        self.refinement.as_ref()?.instance_sum(agent, variable)
    }

    /// What may have made the name in `var`, in order. A restriction or a free name holds itself.
    pub fn holds(&self, var: VarId) -> &[VarId] {
        &self.flow.holds[var]
    }

    /// Those of [`Analysis::holds`] that `var` may hold in a thread of `agent`, in whose scope it must be.
    pub fn holds_at(&self, agent: AgentId, var: VarId) -> Vec<VarId> {
        if !self.is_reachable(agent) {
            return Vec::new();
        }
        let narrowed = self.refinement.as_ref().and_then(|refinement| refinement.holds_at(agent, var));
        narrowed.unwrap_or_else(|| self.holds(var).to_vec())
    }

    /// What may have made a name that the intruder knows, in order: free names and its own too.
    pub fn escaped(&self) -> &[VarId] {
        &self.flow.escaped
    }

    /// Who may meet whom. A pair is there once for each name on which it may meet.
    pub fn meetings(&self, core: &Core) -> &[Meeting] {
        self.meetings.get_or_init(|| match &self.refinement {
            None => Meeting::allowed_by(core, &self.flow),
            Some(refinement) => refinement.meetings(),
        })
    }

    /// The meetings that `agent` may take part in.
    pub fn meetings_of(&self, core: &Core, agent: AgentId) -> impl Iterator<Item = &Meeting> + use<'_> {
        let meetings = self.meetings(core);
        self.meetings_by_agent(core)[agent].iter().map(move |&at| &meetings[at as usize])
    }

    /// Whether the names in `left` and `right`, which must be in scope, have the same marker in each thread of `agent`.
    pub fn same_marker(&self, agent: AgentId, left: VarId, right: VarId) -> bool {
        let is_proved = |refinement: &Refinement| refinement.same_marker(agent, left, right) == Some(true);
        left == right || !self.is_reachable(agent) || self.refinement.as_ref().is_some_and(is_proved)
    }

    /// The markers of the threads of `block`, and of the names of `name` that they hold in `var`.
    ///
    /// For an interaction, `block` is the [scope](crate::system::Shape::scope) of `var`. For a use, it is the agent's block.
    pub fn markers(&self, core: &Core, block: BlockId, var: VarId, name: VarId) -> Markers {
        let found = self.refinement.as_ref().and_then(|refinement| refinement.markers(block, var, name));
        found.unwrap_or_else(|| Markers::unrelated(vec![Home::of_block(core, block)], Home::of_name(core, name)))
    }

    /// The markers of the threads that give a name of `name` to the intruder, and of those names.
    pub fn escape_markers(&self, core: &Core, name: VarId) -> Markers {
        let found = self.refinement.as_ref().and_then(|refinement| refinement.escape_markers(name));
        found.unwrap_or_else(|| Markers::unrelated(self.leaking_homes(core, name), Home::of_name(core, name)))
    }

    /// What the thread's marker and the name's may be. An automaton spells out up to `limit` letters.
    pub fn words(&self, core: &Core, markers: &Markers, limit: usize) -> [Word; 2] {
        markers.words(Grammar { core, meetings: self.meetings(core), receiving: self.meetings_by_agent(core) }, limit)
    }

    /// Where a budget made the result coarser.
    pub fn notes(&self) -> Vec<Note> {
        self.refinement.as_ref().map_or_else(Vec::new, |refinement| refinement.notes(false))
    }

    /// [`Analysis::notes`], and where a budget cut the search for [`Analysis::instance_bounds`].
    pub fn notes_with_instances(&self) -> Vec<Note> {
        self.refinement.as_ref().map_or_else(Vec::new, |refinement| refinement.notes(true))
    }

    /// One of each kind of part, as a system of its own with its analysis, if they are far less than `core`.
    pub(crate) fn few_parts(&self, core: &Core) -> Option<Vec<(&Core, Analysis)>> {
        self.refinement.as_ref()?.few_parts(core)
    }

    fn meetings_by_agent(&self, core: &Core) -> &Groups<AgentId, u32> {
        self.meetings_by_agent.get_or_init(|| {
            let parties = self
                .meetings(core)
                .iter()
                .zip(0..)
                .flat_map(|(meeting, at)| meeting.agents().map(move |agent| (agent, at)));
            Groups::from_pairs(core.agents.len(), parties)
        })
    }

    /// What the markers end in of the threads that may tell the intruder a name of `name`.
    fn leaking_homes(&self, core: &Core, name: VarId) -> Vec<Home> {
        let homes = self.leaks.get_or_init(|| {
            let mut leaks = Vec::new();
            for (id, agent) in core.agents.iter().filter(|(_, agent)| agent.action == Action::Output) {
                if self.meetings_of(core, id).any(|meeting| meeting.receivers[0].is_none()) {
                    let sent = core.names[id].iter().flat_map(|&var| self.holds(var));
                    leaks.extend(sent.map(|&name| (name, Home::of_block(core, agent.block))));
                }
            }
            leaks.extend(self.options.known.iter().map(|&name| (name, Home::of_name(core, name))));
            leaks.sort_unstable();
            leaks.dedup();
            Groups::from_pairs(core.binders.len(), leaks.into_iter())
        });
        homes[name].to_vec()
    }
}
