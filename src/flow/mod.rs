//! The flow analysis: runs `rules/flow.dl` on a system, and returns its results as tables.
//!
//! The analysis itself is written only in that file.

mod derivations;
mod incremental;

pub use self::derivations::{Derivations, Fact, Part, Step};
pub use self::incremental::Incremental;
use crate::datalog::builtin::FLOW;
use crate::datalog::{Cluster, Database, Failure, Options, RelationId};
use crate::facts::{self, Labels};
use crate::ids::{Groups, Table};
use crate::system::{BlockId, Core, FreeNames, VarId};

/// What may happen in a system, if markers and counts are ignored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    /// Whether each block may start. An agent may run if its block may start.
    pub reachable: Table<BlockId, bool>,
    /// The names that each variable may hold, sorted. A variable that is not a parameter holds itself,
    /// and [`VarId::INTRUDER`] stands for the intruder's own names.
    pub holds: Groups<VarId, VarId>,
    /// The names that the intruder may know, sorted: the free names and its own too. None if there is no intruder.
    pub escaped: Vec<VarId>,
}

/// What runs the flow rules. The results are the same on all.
#[derive(Clone, Debug, Default)]
pub enum Engine {
    /// The Ascent program that was generated from them. It is by far the fastest.
    #[default]
    Ascent,
    /// Differential Dataflow.
    Dataflow {
        /// The worker threads of this process.
        threads: usize,
        /// The processes that share the work, if there are several.
        cluster: Option<Cluster>,
    },
}

impl Flow {
    /// Analyses `core` on Ascent. The intruder, if there is one, starts out knowing the restrictions in `known`.
    pub fn new(core: &Core, free: FreeNames, known: &[VarId]) -> Self {
        let facts = facts::database(FLOW.program(), core, free, known, &Labels);
        Self::read(core, &FLOW.run(facts).expect("the flow rules apply no function that can fail"))
    }

    /// As [`Flow::new`], on `engine`. In a cluster the first process gets the result, and the others get `None`.
    ///
    /// # Errors
    /// A peer is missing, differs or is lost.
    pub fn on(core: &Core, free: FreeNames, known: &[VarId], engine: &Engine) -> Result<Option<Self>, Failure> {
        let Engine::Dataflow { threads, cluster } = engine else { return Ok(Some(Self::new(core, free, known))) };
        let program = FLOW.program();
        let facts = facts::database(program, core, free, known, &Labels);
        // These rules always end, so they need no limit.
        let options = Options { threads: *threads, max_tuples: u64::MAX, ..Options::default() };
        let results = match cluster {
            Some(cluster) => program.run_in(cluster, facts, &options)?,
            None => Some(program.run(facts, &options)?),
        };
        Ok(results.map(|results| Self::read(core, &results)))
    }

    fn read(core: &Core, results: &Database) -> Self {
        let rows = |name| results.table(relation(name)).iter();
        Self::from_rows(
            core,
            rows("reachable").map(|row| BlockId(row[0])),
            rows("holds").chain(rows("injected")).map(|row| (VarId(row[0]), VarId(row[1]))),
            rows("escaped").map(|row| VarId(row[0])),
        )
    }

    /// The rows may come in any order, and `holds` may repeat some.
    fn from_rows(
        core: &Core,
        blocks: impl Iterator<Item = BlockId>,
        holds: impl Iterator<Item = (VarId, VarId)> + Clone,
        escaped: impl Iterator<Item = VarId>,
    ) -> Self {
        let mut reachable = Table::filled(core.blocks.len(), false);
        blocks.for_each(|block| reachable[block] = true);
        let mut escaped = Vec::from_iter(escaped);
        escaped.sort_unstable();
        let mut holds = Groups::from_pairs(core.binders.len(), holds.chain([(VarId::INTRUDER, VarId::INTRUDER)]));
        core.binders.ids().for_each(|variable| holds.list_mut(variable).sort_unstable());
        if holds.iter().any(|(_, names)| names.windows(2).any(|pair| pair[0] == pair[1])) {
            let mut distinct = Groups::default();
            holds.iter().for_each(|(_, names)| _ = distinct.push(itertools::Itertools::dedup(names.iter().copied())));
            holds = distinct;
        }
        Self { reachable, holds, escaped }
    }
}

fn relation(name: &str) -> RelationId {
    FLOW.program().relation(name).expect("the flow rules declare this relation")
}
