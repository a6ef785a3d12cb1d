//! pidl beside Soufflé, if that is on the `PATH`: `cargo bench --bench souffle [-- NAME…]`.
//!
//! The flow analysis races Soufflé's compiled program, and `pidl run` races its interpreter.

mod common;

use std::path::Path;
use std::process::{Command, Stdio};

use common::families::{self, Family};
use common::{Cost, fastest, is_selected, measure, pidl};
use fastrand::Rng;

const RUNS: usize = 3;

const SYSTEMS: [(&str, Family, usize); 4] = [
    ("servers", families::servers, 100_000),
    ("pipeline", families::pipeline, 100_000),
    ("services", families::services, 100_000),
    ("broker", families::broker, 12_000),
];

/// Input relations by name, each a list of pairs.
type Facts = Vec<(&'static str, Vec<(u32, u32)>)>;
type Generator = fn(&mut Rng) -> Facts;

const PROGRAMS: [(&str, &str, Generator); 3] = [
    ("transitive closure", include_str!("datalog/closure.dl"), random_graph),
    ("same generation", include_str!("datalog/generation.dl"), family_tree),
    ("points-to", include_str!("datalog/points-to.dl"), pointer_program),
];

fn main() -> std::io::Result<()> {
    let scratch = tempfile::tempdir()?;
    std::env::set_current_dir(&scratch)?;
    let has_souffle = Command::new("souffle").arg("--version").output().is_ok();
    if !has_souffle {
        println!("souffle is not on the PATH, so only pidl is timed.\n");
    }
    flow(has_souffle)?;
    programs(has_souffle)
}

/// pidl starts from the text of a system, and Soufflé from ready facts.
fn flow(has_souffle: bool) -> std::io::Result<()> {
    let systems: Vec<_> = SYSTEMS.into_iter().filter(|(name, ..)| is_selected(&format!("flow {name}"))).collect();
    if systems.is_empty() {
        return Ok(());
    }
    std::fs::write("flow.dl", measure(&mut pidl(&["rules"])).stdout.replace("\n.output", "\n.printsize"))?;
    if has_souffle {
        measure(Command::new("souffle").args(["-j1", "-o", "flow", "flow.dl"]));
    }
    println!("| system | agents | pidl | Soufflé, compiled | speed |\n|---|---|---|---|---|");
    let mut ratios = Vec::new();
    for (name, family, agents) in systems {
        std::fs::write("system.pi", family(agents))?;
        measure(&mut pidl(&["facts", "system.pi"]));
        let ours = fastest(
            RUNS,
            pidl(&["analyze", "system.pi", "--passes", "flow", "--format", "summary"]).stderr(Stdio::null()),
        );
        let theirs = has_souffle.then(|| fastest(RUNS, Command::new(Path::new(".").join("flow")).arg("-j1")));
        ratios.extend(theirs.as_ref().map(|theirs| theirs.seconds / ours.seconds));
        println!(
            "| {name} | {agents} | {} | {} | {} |",
            cell(Some(&ours)),
            cell(theirs.as_ref()),
            speed(&ours, &theirs)
        );
    }
    if has_souffle {
        println!("\nGeometric mean: {:.1}×", ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64));
    }
    println!();
    Ok(())
}

fn programs(has_souffle: bool) -> std::io::Result<()> {
    println!(
        "| program | tuples | pidl -j1 | pidl -j2 | Soufflé -j1 | Soufflé -j2 | -j2 to their -j1 | to their -j2 |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for (name, text, facts) in PROGRAMS.into_iter().filter(|(name, ..)| is_selected(&format!("run {name}"))) {
        std::fs::write("program.dl", text)?;
        for (relation, pairs) in facts(&mut Rng::with_seed(1)) {
            std::fs::write(
                format!("{relation}.facts"),
                String::from_iter(pairs.iter().map(|(a, b)| format!("{a}\t{b}\n"))),
            )?;
        }
        let ours = ["-j1", "-j2"].map(|jobs| fastest(RUNS, &mut pidl(&["run", "program.dl", jobs])));
        let souffle = |jobs| fastest(RUNS, Command::new("souffle").args(["program.dl", jobs]));
        let theirs = ["-j1", "-j2"].map(|jobs| has_souffle.then(|| souffle(jobs)));
        assert!(ours.iter().chain(theirs.iter().flatten()).all(|run| run.stdout == ours[0].stdout), "{name} differs");
        let cells = ours.iter().map(Some).chain(theirs.iter().map(Option::as_ref)).map(cell);
        let cells: Vec<_> = cells.chain(theirs.iter().map(|theirs| speed(&ours[1], theirs))).collect();
        println!("| {name} | {} | {} |", ours[0].stdout.split_whitespace().last().unwrap_or("0"), cells.join(" | "));
    }
    Ok(())
}

fn cell(cost: Option<&Cost>) -> String {
    let show = |cost: &Cost| format!("{:.3} s (CPU {:.3} s), {:.0} MiB", cost.seconds, cost.cpu_seconds, cost.peak_mib);
    cost.map_or("–".into(), show)
}

fn speed(ours: &Cost, theirs: &Option<Cost>) -> String {
    theirs.as_ref().map_or("–".into(), |theirs| format!("{:.1}×", theirs.seconds / ours.seconds))
}

fn random_graph(rng: &mut Rng) -> Facts {
    vec![("edge", (0..6_000).map(|_| (rng.u32(..2_000), rng.u32(..2_000))).collect())]
}

/// Twelve generations of 500, in which everyone has two parents.
fn family_tree(rng: &mut Rng) -> Facts {
    let children = (500..6_000).flat_map(|child| [child; 2]);
    vec![("parent", children.map(|child| (child, (child / 500 - 1) * 500 + rng.u32(..500))).collect())]
}

/// The statements of 200 modules of 200 variables.
fn pointer_program(rng: &mut Rng) -> Facts {
    let mut statement = |_| {
        let left = rng.u32(..40_000);
        (left, left / 200 * 200 + rng.u32(..200))
    };
    let counts = [("address", 12_000), ("assign", 40_000), ("load", 6_000), ("store", 6_000)];
    counts.map(|(relation, count)| (relation, (0..count).map(&mut statement).collect())).into()
}
