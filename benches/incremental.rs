//! The flow analysis after a local edit, without parsing or the numeric passes: `cargo bench --bench incremental`.

#[expect(dead_code, reason = "this benchmark starts no process")]
mod common;

use std::time::{Duration, Instant};

use common::families::{self, Family};
use common::is_selected;
use pidl::facts::StableIds;
use pidl::flow::{Flow, Incremental};
use pidl::system::{Action, Core, Shape};
use pidl::{FreeNames, Source, System};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AGENTS: usize = 100_000;
const EDITS: usize = 1_000;

fn main() {
    println!(
        "| system | Ascent | loading | edit, median | edit, 99th percentile | by the dataflow | memory, by quarter |"
    );
    println!("|---|---|---|---|---|---|---|");
    let systems: [(&str, Family); 2] = [("servers", families::servers), ("services", families::services)];
    for (name, family) in systems.into_iter().filter(|(name, _)| is_selected(&format!("incremental {name}"))) {
        let core = System::parse(Source::new(name, family(AGENTS)), None).expect("it is well formed").core;
        println!("| {name} | {} |", edit_repeatedly(&core));
    }
}

/// Each edit makes one output send its own channel, and takes back the edit before.
fn edit_repeatedly(core: &Core) -> String {
    let numbers = |len: usize| 0..len as u32;
    let ids = StableIds {
        agents: numbers(core.agents.len()).collect(),
        variables: numbers(core.binders.len()).collect(),
        blocks: numbers(core.blocks.len()).collect(),
    };
    let (mut incremental, mut rng) = (Incremental::new(FreeNames::Open), fastrand::Rng::with_seed(1));
    let (_, batch) = timed(|| Flow::new(core, FreeNames::Open, &[]));
    incremental.update(core, &[], &ids);
    let (_, loading) = timed(|| incremental.update_within(core, &[], &ids, Duration::MAX));
    let outputs =
        core.agents.iter().filter(|(id, agent)| agent.action == Action::Output && !core.names[*id].is_empty());
    let outputs = Vec::from_iter(outputs);
    let (mut times, mut by_dataflow, mut memory) = (Vec::new(), 0, Vec::new());
    for edit in 1..=EDITS {
        let (mut shape, &(id, agent)) = (Shape::clone(core), rng.choice(&outputs).expect("something is sent"));
        shape.names.list_mut(id)[0] = agent.channel;
        let edited = Core::new(shape);
        let (flow, time) = timed(|| incremental.update(&edited, &[], &ids));
        times.push(time);
        by_dataflow += usize::from(incremental.was_incremental());
        while incremental.is_busy() {
            std::thread::sleep(Duration::from_millis(1));
        }
        if edit % (EDITS / 4) == 0 {
            assert!(flow == Flow::new(&edited, FreeNames::Open, &[]));
            memory.push(resident_mib().map_or("–".into(), |mib| mib.to_string()));
        }
    }
    times.sort();
    let (median, worst, memory) = (times[EDITS / 2], times[EDITS * 99 / 100], memory.join(", "));
    format!("{batch:.1?} | {loading:.1?} | {median:.1?} | {worst:.1?} | {by_dataflow} of {EDITS} | {memory} MiB")
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// The memory in use, on Linux.
fn resident_mib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
}
