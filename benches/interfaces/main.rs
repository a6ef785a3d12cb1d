//! Times each feature through the binary and the library, on a small input, a large one, and one ten
//! times larger: `cargo bench --bench interfaces [-- NAME…]`.

#[path = "../common/mod.rs"]
mod common;
mod library;
mod shapes;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use common::families::{Family, broker, pipeline, servers, services};
use common::{Cost, fastest, is_selected, measure, pidl, wait_for};
use itertools::Itertools;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIZES: [usize; 3] = [100, 10_000, 100_000];
/// For inputs whose results grow with the square of their size, or that have 50 names for each agent.
const SMALLER: [usize; 3] = [100, 200, 2_000];
/// What a person waits between two saves.
const PAUSE: Duration = Duration::from_secs(2);
/// Tells a copy of this program which library call to time.
const CALL_VARIABLE: &str = "PIDL_BENCH_CALL";

/// The commands on a system, with `|` between their arguments.
const COMMANDS: [&str; 19] = [
    "analyze|--table",
    "analyze|--format|summary",
    "analyze|--format|json",
    "analyze|--format|json|--markers",
    "analyze|--format|html",
    "analyze|--format|dot",
    "analyze|--format|summary|--passes|flow",
    "analyze|--format|summary|--passes|flow,markers",
    "analyze|--format|summary|--passes|flow,counting",
    "analyze|--format|summary|--engine|dataflow",
    "analyze|--format|summary|--rules|checks",
    "check|--assert|count(work1![data1]) <= 5",
    "check|--assert|count(caller1![result1]) <= 2",
    "check|--assert|count(caller1![result1]) <= 1 per caller1",
    "explain|query1 -> result1",
    "explain|work1![data1]",
    "simulate|--steps|1000",
    "fmt",
    "facts|-D|facts",
];

const SHAPES: [(&str, Family, [usize; 3]); 15] = [
    ("pipeline", pipeline, SIZES),
    ("services", services, SIZES),
    ("broker", broker, [100, 1_200, 12_000]),
    ("tree of spawns", shapes::tree, SIZES),
    ("mesh", shapes::mesh, SIZES),
    ("ring of resources", shapes::ring, [100, 20_000, 200_000]),
    ("crowd on one channel", shapes::crowd, SMALLER),
    ("arity 50", shapes::wide, [100, 1_000, 10_000]),
    ("30 choices side by side", shapes::choices, SIZES),
    ("entirely open", shapes::open, SMALLER),
    ("parts that all differ", shapes::varied, SIZES),
    ("Stargazer notation", shapes::stargazer, SIZES),
    ("pifra notation", shapes::pifra, SIZES),
    ("Tinyscript", shapes::branches, [100, 1_000, 10_000]),
    ("Datalog", shapes::reachability, SIZES),
];

fn main() -> std::io::Result<()> {
    if let Ok(call) = std::env::var(CALL_VARIABLE) {
        println!("{}", library::time(&call, &std::fs::read_to_string("input.pi")?));
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    std::env::set_current_dir(&scratch)?;
    std::os::unix::fs::symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/checks"), "checks")?;
    let with_assertion = |size| servers(size) + "assert count(work1![data1]) <= 5;";
    let run = |arguments: &[&str]| {
        let first = measure(pidl(arguments).stderr(Stdio::null()));
        if first.seconds > 2.0 { first } else { fastest(3, pidl(arguments).stderr(Stdio::null())) }
    };

    println!("| input | sizes | small | large | ten times larger |\n|---|---|---|---|---|");
    for (name, shape, sizes) in SHAPES {
        let (file, arguments): (_, &[_]) = match name {
            "Tinyscript" => ("input.tinyscript", &["check", "input.tinyscript"]),
            "Datalog" => ("input.dl", &["run", "input.dl"]),
            _ => ("input.pi", &["analyze", "input.pi", "-o", "/dev/null", "--format", "json"]),
        };
        row(&format!("{name} | {}", sizes.iter().join(", ")), sizes, (file, shape), |_| run(arguments))?;
    }

    println!("\n| on servers | {} agents |\n|---|---|---|---|", SIZES.iter().join(" agents | "));
    for command in COMMANDS {
        let mut arguments = command.split('|').collect_vec();
        arguments.insert(1, "input.pi");
        arguments.extend(["-o", "/dev/null"].into_iter().filter(|_| command.starts_with("analyze")));
        row(&format!("`{}`", command.replace('|', " ")), SIZES, ("input.pi", servers), |_| run(&arguments))?;
    }
    for (name, family) in [("servers", servers as Family), ("services", services), ("pipeline", pipeline)] {
        row(&format!("`watch`, from save to report, on {name}"), SIZES, ("input.pi", family), watch)?;
    }
    for call in library::CALLS {
        row(&format!("library: `{call}`"), SIZES, ("input.pi", with_assertion), |_| {
            let cost = measure(Command::new(std::env::current_exe().expect("it runs")).env(CALL_VARIABLE, call));
            Cost { seconds: cost.stdout.trim().parse().expect("it prints seconds"), ..cost }
        })?;
    }
    println!("\n| on servers | 1,000 agents | 100,000 agents | 1,000,000 agents |\n|---|---|---|---|");
    let arguments = ["analyze", "input.pi", "-o", "/dev/null", "--format", "json"];
    row("all passes, to JSON", [1_000, 100_000, 1_000_000], ("input.pi", servers), |_| run(&arguments))
}

fn row(
    title: &str,
    sizes: [usize; 3],
    (file, input): (&str, Family),
    cost: impl Fn(&str) -> Cost,
) -> std::io::Result<()> {
    if is_selected(title) {
        let mut cells = Vec::new();
        for size in sizes {
            let text = input(size);
            std::fs::write(file, &text)?;
            let Cost { seconds, cpu_seconds, peak_mib, .. } = cost(&text);
            // A child's peak starts at this program's own, which would hide that of a small run.
            let largest = format!(" (CPU {:.0} ms), {peak_mib:.0} MiB", cpu_seconds * 1e3);
            cells.push(format!("{:.1} ms{}", seconds * 1e3, if size == sizes[2] { &largest } else { "" }));
        }
        println!("| {title} | {} |", cells.join(" | "));
    }
    Ok(())
}

/// The median of five saves.
#[expect(clippy::zombie_processes, reason = "`wait_for` reaps the child")]
fn watch(text: &str) -> Cost {
    let mut child =
        pidl(&["watch", "input.pi", "--format", "json"]).stdout(Stdio::piped()).spawn().expect("pidl starts");
    let mut lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
    lines.next();
    let save = |turn| {
        std::fs::write("draft", edit(text, turn)).expect("the folder is writable");
        std::thread::sleep(PAUSE);
        let start = Instant::now();
        std::fs::rename("draft", "input.pi").expect("the folder is writable");
        lines.next();
        start.elapsed().as_secs_f64()
    };
    let times = (1..=5).map(save).sorted_by(f64::total_cmp).collect_vec();
    child.kill().expect("it still runs");
    Cost { seconds: times[2], ..wait_for(&child).1 }
}

/// Changes what one resource sends, in a system of any of the three families.
fn edit(text: &str, turn: usize) -> String {
    text.replace(&format!("work{turn}![data{turn}]"), &format!("work{turn}![caller{turn}]"))
        .replace(&format!("![near_value{turn},"), &format!("![near_back{turn},"))
        .replace(&format!("![item{turn}]"), &format!("![item{turn}]stage0![credit,credit]"))
}
