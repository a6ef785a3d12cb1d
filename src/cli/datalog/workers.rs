//! The flags that choose an engine, its threads and its cluster.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use pidl::datalog::Cluster;
use pidl::flow::Engine;
use pidl::{Diagnostic, Span};

use crate::cli::files;

/// Every pair of workers has a channel for each operator, so more would only exhaust memory.
const MAX_THREADS: usize = 64;

#[derive(clap::Args, Clone)]

pub struct WorkerFlags {
    /// The worker threads of Differential Dataflow, or `auto` for one on each core [default: 1]
    #[arg(short, long, value_name = "N", value_parser = threads)]
    jobs: Option<usize>,
    /// Share the work with other processes. FILE has the `host:port` of each, one a line
    #[arg(long, value_name = "FILE", requires = "process")]
    hosts: Option<PathBuf>,
    /// Which of those this process is, counting from 0. Process 0 writes the output
    #[arg(long, value_name = "INDEX", requires = "hosts")]
    process: Option<usize>,
    /// How long to wait for the other processes to start
    #[arg(long, value_name = "SECONDS", default_value_t = 8, requires = "hosts")]
    connect_timeout: u32,
}

#[derive(clap::Args, Clone)]

pub struct EngineFlags {
    /// What runs the flow rules [default: ascent, or dataflow with several workers]
    #[arg(long, value_enum)]
    engine: Option<EngineName>,
    #[command(flatten)]
    workers: WorkerFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum EngineName {
    /// The program that was generated from the rules when pidl was built
    Ascent,
    /// Differential Dataflow
    Dataflow,
}

impl EngineFlags {
    pub fn engine(&self) -> Result<Engine> {
        let (threads, cluster) = (self.workers.threads(), self.workers.cluster()?);
        match (self.engine, threads > 1 || cluster.is_some()) {
            (Some(EngineName::Ascent), true) => bail!("`--engine ascent` has one worker: leave out `-j` and `--hosts`"),
            (Some(EngineName::Ascent) | None, false) => Ok(Engine::Ascent),
            _ => Ok(Engine::Dataflow { threads, cluster }),
        }
    }
}

impl WorkerFlags {
    pub fn threads(&self) -> usize {
        self.jobs.unwrap_or(1)
    }

    pub fn cluster(&self) -> Result<Option<Cluster>> {
        let Some((hosts, process)) = self.hosts.as_ref().zip(self.process) else { return Ok(None) };
        let source = files::read_source(hosts)?;
        let address = |line: Span| source.slice(line).split('#').next().unwrap_or_default().trim();
        let lines =
            (1..).map_while(|number| source.line(number)).filter(|&line| !address(line).is_empty()).collect_vec();
        let is_address = |text: &str| {
            let (host, port) = text.rsplit_once(':').unwrap_or_default();
            !host.is_empty() && !host.contains(char::is_whitespace) && port.parse::<NonZero<u16>>().is_ok()
        };
        let malformed = lines.iter().find(|&&line| !is_address(address(line)));
        let repeated = lines.iter().duplicates_by(|&&line| address(line)).next();
        for (line, problem) in [(malformed, "expected `host:port`"), (repeated, "another process has this address")] {
            if let Some(&line) = line {
                return Err(files::rejected(&source, &[Diagnostic::error(line, problem)]));
            }
        }
        let (name, count) = (source.name(), lines.len());
        ensure!(process < count, "there is no process {process}: {name} lists {count}, and they count from 0");
        let addresses = lines.into_iter().map(|line| address(line).to_owned()).collect();
        Ok(Some(Cluster { addresses, process, patience: Duration::from_secs(self.connect_timeout.into()) }))
    }
}

fn threads(written: &str) -> Result<usize, String> {
    match (written, written.parse()) {
        ("auto", _) => Ok(std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)),
        (_, Ok(threads @ 1..=MAX_THREADS)) => Ok(threads),
        _ => Err(format!("expected `auto`, or a number from 1 to {MAX_THREADS}")),
    }
}
