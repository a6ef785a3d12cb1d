//! The flow analysis of a system that is being edited.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::{Flow, relation};
use crate::Stop;
use crate::datalog::builtin::FLOW;
use crate::datalog::{Changes, Failure, Options, Session};
use crate::facts::{self, StableIds};
use crate::ids::{Id, Table};
use crate::system::{Core, FreeNames, VarId};

/// A dataflow takes some hundred bytes for a tuple. Past this many, Ascent answers every edit.
const MAX_TUPLES: u64 = 10_000_000;
/// The least time that an update is given, so that small systems use the dataflow too.
const MIN_PATIENCE: Duration = Duration::from_millis(5);
/// A dataflow that stays busy for longer than both of these is given up. It pays for each round, so
/// on a deep chain it never catches up, and only takes a core from Ascent.
const MIN_BACKLOG: Duration = Duration::from_secs(4);
const BACKLOG_IN_BATCH_RUNS: u32 = 15;

/// Analyses each revision of a system, and redoes only what an edit changes.
///
/// Differential Dataflow keeps the results current in the background. Ascent answers while that is
/// loading, and when an update takes longer than Ascent last did. The answer is the same either way.
pub struct Incremental {
    free: FreeNames,
    /// `None` once the results have outgrown [`MAX_TUPLES`], or it has fallen too far behind.
    session: Option<Session>,
    /// The rows of each result, as the session last reported them.
    results: [FxHashSet<[u32; 2]>; 4],
    patience: Duration,
    last_idle: Instant,
    was_incremental: bool,
}

const RESULTS: [&str; 4] = ["reachable", "holds", "injected", "escaped"];

impl Incremental {
    /// An analysis that has seen no system yet.
    pub fn new(free: FreeNames) -> Self {
        let session = Session::new(FLOW.program(), &Options { max_tuples: MAX_TUPLES, ..Options::default() });
        Self {
            free,
            session: Some(session),
            results: Default::default(),
            patience: Duration::ZERO,
            last_idle: Instant::now(),
            was_incremental: false,
        }
    }

    /// What [`Flow::new`] gives for `core`.
    pub fn update(&mut self, core: &Core, known: &[VarId], ids: &StableIds) -> Flow {
        let is_busy = self.is_busy();
        if !is_busy {
            self.last_idle = Instant::now();
        } else if self.last_idle.elapsed() > MIN_BACKLOG.max(self.patience * BACKLOG_IN_BATCH_RUNS) {
            (self.session, self.results) = Default::default();
        }
        self.update_within(core, known, ids, if is_busy { Duration::ZERO } else { self.patience })
    }

    /// As [`Incremental::update`], but it waits for the dataflow for `patience` before it turns to Ascent.
    pub fn update_within(&mut self, core: &Core, known: &[VarId], ids: &StableIds, patience: Duration) -> Flow {
        assert_eq!(ids.variables[VarId::INTRUDER], 0, "the rules know the intruder as 0");
        let changes = self.commit(core, known, ids, patience);
        self.was_incremental = changes.is_some();
        if let Some(changes) = changes {
            self.apply(&changes);
            return self.read(core, ids);
        }
        let start = Instant::now();
        let flow = Flow::new(core, self.free, known);
        self.patience = start.elapsed().max(MIN_PATIENCE);
        flow
    }

    /// Whether the dataflow gave the last answer, and not Ascent.
    pub fn was_incremental(&self) -> bool {
        self.was_incremental
    }

    /// Whether the dataflow is still at work on an earlier revision.
    pub fn is_busy(&mut self) -> bool {
        self.session.as_mut().is_some_and(Session::is_busy)
    }

    fn commit(&mut self, core: &Core, known: &[VarId], ids: &StableIds, patience: Duration) -> Option<Changes> {
        let session = self.session.as_mut()?;
        let mut facts = facts::database(FLOW.program(), core, self.free, known, ids);
        facts::RELATIONS
            .map(relation)
            .into_iter()
            .for_each(|base| session.replace_rows(base, facts.table_mut(base).take()));
        let committed = session.commit(&Stop::default().child(Instant::now().checked_add(patience)));
        if committed.as_ref().is_err_and(|failure| *failure != Failure::Stopped) {
            (self.session, self.results) = Default::default();
        }
        committed.ok()
    }

    fn apply(&mut self, changes: &Changes) {
        let padded = |row: &[u32]| [row[0], row[row.len() - 1]];
        for (rows, result) in self.results.iter_mut().zip(RESULTS.map(relation)) {
            changes.removed.table(result).iter().for_each(|row| _ = rows.remove(&padded(row)));
            rows.extend(changes.added.table(result).iter().map(padded));
        }
    }

    fn read(&self, core: &Core, ids: &StableIds) -> Flow {
        let (blocks, variables) = (inverse(&ids.blocks), inverse(&ids.variables));
        let variable = |stable: u32| variables[stable as usize];
        let [reachable, holds, injected, escaped] = &self.results;
        Flow::from_rows(
            core,
            reachable.iter().map(|&[block, _]| blocks[block as usize]),
            holds.iter().chain(injected).map(|&[holder, name]| (variable(holder), variable(name))),
            escaped.iter().map(|&[name, _]| variable(name)),
        )
    }
}

fn inverse<K: Id + Default>(stable: &Table<K, u32>) -> Vec<K> {
    let mut ids = vec![K::default(); stable.values().iter().max().map_or(0, |&last| last as usize + 1)];
    stable.iter().for_each(|(id, &number)| ids[number as usize] = id);
    ids
}
