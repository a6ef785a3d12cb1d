//! A dataflow that outlives one run: rows come and go, and it reports how its results change.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Instant;

use differential_dataflow::consolidation::consolidate;
use rustc_hash::FxHashMap;
use timely::WorkerConfig;
use timely::communication::Allocator;
use timely::communication::allocator::Thread;
use timely::worker::Worker;

use super::render::{Sink, render};
use super::run::{Mode, Run};
use super::{Options, POLL};
use crate::Stop;
use crate::datalog::database::Rows;
use crate::datalog::row::Row;
use crate::datalog::{Database, Failure, Program, RelationId, Value};

/// Rows, each with how many copies came or went.
type Batch = Vec<((RelationId, Row), i64)>;

/// Keeps the results of a program current while its input changes.
///
/// The work is done on a thread of its own, which goes on when a caller stops waiting for it.
pub struct Session {
    run: Arc<Run>,
    /// For each relation, the rows that [`Session::replace`] was last given.
    replaced: Vec<Rows>,
    uncommitted: Batch,
    requests: Sender<Batch>,
    replies: Receiver<Reply>,
    unanswered: usize,
    /// How the results have changed since a commit last succeeded.
    unreported: Batch,
    fault: Option<Failure>,
}

/// How the relations with an `.output` or a `.printsize` have changed.
#[derive(Clone, Debug)]
pub struct Changes {
    /// The rows that are new.
    pub added: Database,
    /// The rows that are gone.
    pub removed: Database,
}

struct Reply {
    requests: usize,
    changes: Batch,
    fault: Option<Failure>,
}

impl Session {
    /// A session that holds the facts written in `program`. The first commit reports all rows as added.
    pub fn new(program: &Program, options: &Options) -> Self {
        let written = Database::new(program);
        let run = Run::new(program, written.symbols, &Options { threads: 1, ..options.clone() }, Mode::Incremental);
        let ((requests, inbox), (outbox, replies)) = (channel(), channel());
        std::thread::spawn({
            let run = run.clone();
            move || serve(&run, &inbox, &outbox)
        });
        Self {
            run,
            replaced: written.tables.iter().map(|rows| Rows::new(rows.arity())).collect(),
            uncommitted: program.facts.iter().map(|(relation, row)| ((*relation, Row::new(row)), 1)).collect(),
            requests,
            replies,
            unanswered: 0,
            unreported: Batch::new(),
            fault: None,
        }
    }

    /// Adds a row at the next commit. It stays until it has been removed as often as it was inserted.
    ///
    /// # Panics
    /// Here and below, if a row does not fit the columns of `relation`.
    pub fn insert(&mut self, relation: RelationId, row: &[Value]) {
        self.change(relation, row, 1);
    }

    /// Takes back a row that was inserted.
    pub fn remove(&mut self, relation: RelationId, row: &[Value]) {
        self.change(relation, row, -1);
    }

    /// Puts `rows` in place of those of the last call for `relation`. It is fastest if most keep their order.
    pub fn replace<'a>(&mut self, relation: RelationId, rows: impl IntoIterator<Item = impl AsRef<[Value<'a>]>>) {
        let columns = &self.run.program[relation].columns;
        let (mut encoded, mut symbols) = (Rows::new(columns.len()), self.run.evaluator.symbols_mut());
        let kinds = columns.iter().map(|column| column.kind);
        rows.into_iter().for_each(|row| encoded.push(symbols.encode(kinds.clone(), row.as_ref())));
        drop(symbols);
        self.replace_rows(relation, encoded);
    }

    /// As [`Session::replace`], for a relation of numbers.
    pub(crate) fn replace_rows(&mut self, relation: RelationId, rows: Rows) {
        let old = std::mem::replace(&mut self.replaced[relation.0], rows);
        let changed = difference(&old, &self.replaced[relation.0]);
        self.uncommitted.extend(changed.into_iter().map(|(row, copies)| ((relation, Row::new(row)), copies)));
    }

    /// Applies the changes to the input, and returns those to the results since the last commit that succeeded.
    ///
    /// # Errors
    /// [`Failure::Stopped`] if `stop` is due first: the work goes on, and a later commit reports it.
    /// [`Failure::Rule`] for as long as a function has no value. [`Failure::Limit`] ends the session.
    pub fn commit(&mut self, stop: &Stop) -> Result<Changes, Failure> {
        // If the thread has ended, waiting for it finds that out.
        _ = self.requests.send(std::mem::take(&mut self.uncommitted));
        self.unanswered += 1;
        while self.unanswered > 0 {
            let left = stop.deadline().map_or(POLL, |deadline| deadline.saturating_duration_since(Instant::now()));
            match self.replies.recv_timeout(left.min(POLL)) {
                Ok(reply) => self.accept(reply),
                Err(RecvTimeoutError::Timeout) if stop.is_due() => return Err(Failure::Stopped),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.run.failure.get().expect("the thread ends only when the run fails").clone());
                }
            }
        }
        self.fault.clone().map_or_else(|| Ok(self.report()), Err)
    }

    /// Whether it is still at work on an earlier commit.
    pub fn is_busy(&mut self) -> bool {
        while let Ok(reply) = self.replies.try_recv() {
            self.accept(reply);
        }
        self.unanswered > 0 && self.run.failure.get().is_none()
    }

    fn change(&mut self, relation: RelationId, row: &[Value], copies: i64) {
        let kinds = self.run.program[relation].columns.iter().map(|column| column.kind);
        let words: Vec<u32> = self.run.evaluator.symbols_mut().encode(kinds, row).collect();
        self.uncommitted.push(((relation, Row::new(&words)), copies));
    }

    fn accept(&mut self, reply: Reply) {
        self.unanswered -= reply.requests;
        self.fault = reply.fault;
        if self.unreported.is_empty() {
            self.unreported = reply.changes;
        } else if !reply.changes.is_empty() {
            self.unreported.extend(reply.changes);
            consolidate(&mut self.unreported);
        }
    }

    fn report(&mut self) -> Changes {
        let (program, symbols) = (&self.run.program, self.run.evaluator.symbols());
        let mut changes = Changes { added: Database::empty(program), removed: Database::empty(program) };
        let mut values = Vec::new();
        for ((relation, row), copies) in std::mem::take(&mut self.unreported) {
            let columns = program[relation].columns.iter().enumerate();
            values.clear();
            values.extend(columns.map(|(at, column)| symbols.decode(column.kind, row.get(at))));
            if copies > 0 { &mut changes.added } else { &mut changes.removed }.insert(relation, &values);
        }
        changes
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.run.fail(Failure::Stopped);
    }
}

/// Answers requests until the session ends. Those that arrive while it works are taken together.
fn serve(run: &Arc<Run>, requests: &Receiver<Batch>, replies: &Sender<Reply>) {
    // Loading should give way to a caller that is busy with its first answer. Elsewhere this would slow all threads.
    // SAFETY: The call takes no pointers.
    #[cfg(target_os = "linux")]
    let _ = unsafe { libc::nice(5) };
    let mut worker = Worker::new(WorkerConfig::default(), Allocator::Thread(Thread::default()), None);
    let changes = Rc::new(RefCell::new(Batch::new()));
    let sink: Sink = Rc::new(RefCell::new({
        let changes = changes.clone();
        move |relation, row: &Row, copies| changes.borrow_mut().push(((relation, row.clone()), copies))
    }));
    let mut ports = worker.dataflow(|scope| render(scope, run, &|_| true, &sink));
    let mut copies_given = FxHashMap::default();
    for (commit, first) in (1..).zip(requests) {
        let batches: Vec<Batch> = std::iter::once(first).chain(requests.try_iter()).collect();
        let requests = batches.len();
        for ((relation, row), copies) in batches.into_iter().flatten() {
            let Some(input) = &mut ports.inputs[relation.0] else { continue };
            let (before, after) = add(&mut copies_given, (relation, row.clone()), copies);
            if (before > 0) != (after > 0) {
                input.send((row, commit - 1, copies.signum()));
            }
        }
        ports.inputs.iter_mut().flatten().for_each(|input| input.advance_to(commit));
        while ports.probe.with_frontier(|times| times.iter().any(|time| time.outer < commit)) {
            worker.step();
            if run.failure.get().is_some() {
                return;
            }
        }
        let mut changes = changes.take();
        consolidate(&mut changes);
        _ = replies.send(Reply { requests, changes, fault: run.evaluator.failure(&run.program) });
    }
}

/// The rows that `new` has more or fewer copies of than `old`.
///
/// It walks both lists together and hashes only where they are out of step.
fn difference<'r>(old: &'r Rows, new: &'r Rows) -> Vec<(&'r [u32], i64)> {
    if old.len() == 0 {
        return new.iter().map(|row| (row, 1)).collect();
    }
    let mut surplus = FxHashMap::<&[u32], i64>::default();
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    while old.peek().is_some() || new.peek().is_some() {
        if old.peek().zip(new.peek()).is_some_and(|(gone, come)| gone.iter().eq(*come)) {
            _ = (old.next(), new.next());
            continue;
        }
        // A list is behind if the other has passed its next row already. Then it alone moves on.
        let owed = |row: Option<&&[u32]>| row.and_then(|row| surplus.get(*row)).copied().unwrap_or(0);
        let (old_is_behind, new_is_behind) = (owed(old.peek()) > 0, owed(new.peek()) < 0);
        let gone = old.next_if(|_| old_is_behind || !new_is_behind).map(|row| (row, -1));
        let come = new.next_if(|_| new_is_behind || !old_is_behind).map(|row| (row, 1));
        gone.into_iter().chain(come).for_each(|(row, copies)| _ = add(&mut surplus, row, copies));
    }
    surplus.into_iter().collect()
}

/// Adds to a count, and returns it before and after. A count of 0 takes no room.
fn add<K: std::hash::Hash + Eq>(counts: &mut FxHashMap<K, i64>, key: K, copies: i64) -> (i64, i64) {
    let before = match counts.entry(key) {
        Entry::Occupied(count) if *count.get() == -copies => count.remove(),
        entry => {
            let count = entry.or_default();
            std::mem::replace(count, *count + copies)
        }
    };
    (before, before + copies)
}
