//! Runs a plan on Differential Dataflow: once, on any number of workers, or in a [`Session`].

mod cluster;
mod in_place;
mod operators;
mod render;
mod run;
mod session;

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use timely::communication::{Allocator, AllocatorBuilder, initialize_from};
use timely::worker::Worker;
use timely::{CommunicationConfig, WorkerConfig};

pub use self::cluster::Cluster;
use self::render::{Sink, render};
use self::run::{Mode, Run};
pub use self::session::{Changes, Session};
use super::database::Rows;
use super::row::Row;
use super::{Database, Failure, Program, RelationId};
use crate::Stop;

/// How long a worker sleeps before it looks again at whether the run has failed.
const POLL: Duration = Duration::from_millis(20);
/// How long an idle worker spins before it sleeps. Waking a thread in each round would cost more than the round.
const SPIN: Duration = Duration::from_micros(50);

/// How a program runs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The worker threads of this process. A [`Session`] always has one.
    pub threads: usize,
    /// The most rows that this process may hold, in all relations and joins.
    pub max_tuples: u64,
    /// The most rounds of a recursion that computes new values.
    pub max_rounds: u32,
    /// Ends a run early. A [`Session`] takes one at each commit instead.
    pub stop: Stop,
}

impl Default for Options {
    fn default() -> Self {
        Self { threads: 1, max_tuples: 50_000_000, max_rounds: 5_000_000, stop: Stop::default() }
    }
}

impl Program {
    /// Runs the program on Differential Dataflow, and returns the relations with an `.output` or a `.printsize`.
    ///
    /// # Errors
    /// A function had no value, a limit was passed, or the run was stopped.
    pub fn run(&self, mut database: Database, options: &Options) -> Result<Database, Failure> {
        let run = Run::new(self, std::mem::take(&mut database.symbols), options, Mode::Batch);
        let config = match run.options.threads {
            1 => CommunicationConfig::Thread,
            threads => CommunicationConfig::Process(threads),
        };
        let (allocators, _) = config.try_build().map_err(Failure::Cluster)?;
        solve(&run, allocators, database)
    }

    /// Does this process's share of a run. Every process needs the same program, rows and number of threads.
    ///
    /// The first process gets the result, and the others get `None`.
    ///
    /// # Errors
    /// As for [`Program::run`], or a peer is missing, differs or is lost.
    pub fn run_in(
        &self,
        cluster: &Cluster,
        mut database: Database,
        options: &Options,
    ) -> Result<Option<Database>, Failure> {
        let results: Vec<bool> = self.relations().iter().map(|relation| relation.is_result()).collect();
        let job = (&self.plan, results, database.symbols.0.as_slice(), &database.tables);
        let job = rustc_hash::FxBuildHasher.hash_one(job);
        let run = Run::new(self, std::mem::take(&mut database.symbols), options, Mode::Cluster);
        let (allocators, connections) = cluster.join(&run, job).map_err(Failure::Cluster)?;
        let result = solve(&run, allocators, database);
        connections.close(result.is_ok());
        // The result is whole only if every peer has said that it finished too.
        let results = result?;
        run.failure.get().cloned().map_or(Ok((cluster.process == 0).then_some(results)), Err)
    }
}

fn solve(run: &Arc<Run>, allocators: Vec<AllocatorBuilder>, mut database: Database) -> Result<Database, Failure> {
    let (shared, given) = (run.clone(), Vec::from_iter(database.tables.iter_mut().map(Rows::take)));
    let workers = initialize_from(allocators, Box::new(()), move |allocator| work(&shared, allocator, &given));
    let parts = workers.map_err(Failure::Cluster)?.join();
    if let Some(failure) = run.failure.get().cloned().or_else(|| run.evaluator.failure(&run.program)) {
        return Err(failure);
    }
    for part in parts {
        database
            .tables
            .iter_mut()
            .zip(part.expect("a worker has panicked"))
            .for_each(|(table, rows)| table.append(rows));
    }
    database.symbols = std::mem::take(&mut run.evaluator.symbols_mut());
    Ok(database)
}

/// Runs one worker to the end, and returns the rows of the results that came to it.
fn work(run: &Arc<Run>, allocator: Allocator, given: &[Rows]) -> Vec<Rows> {
    let mut worker = Worker::new(WorkerConfig::default().idle_spin(SPIN), allocator, None);
    let results = Rc::new(RefCell::new(given.iter().map(|rows| Rows::new(rows.arity())).collect::<Vec<_>>()));
    let sink: Sink = Rc::new(RefCell::new({
        let results = results.clone();
        move |relation: RelationId, row: &Row, _| {
            let table = &mut results.borrow_mut()[relation.0];
            table.push(row.words(table.arity()));
        }
    }));
    let ports = worker.dataflow(|scope| render(scope, run, &|relation| given[relation.0].len() > 0, &sink));
    for (input, rows) in ports.inputs.into_iter().zip(given) {
        if let Some(mut input) = input {
            let share = rows.iter().skip(worker.index()).step_by(worker.peers());
            share.for_each(|row| input.send((Row::new(row), 0, 1)));
        }
    }
    while !run.must_end() && worker.step_or_park(Some(POLL)) {}
    results.take()
}
