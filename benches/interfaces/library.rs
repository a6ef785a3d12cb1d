//! The features of the library, each timed in a process of its own so that its peak memory shows.

use std::hint::black_box;
use std::io::sink;
use std::time::{Duration, Instant};

use pidl::analysis::Options;
use pidl::extension::Rules;
use pidl::report::analysis::json::Json;
use pidl::report::analysis::{Report, write_table};
use pidl::report::{Layout, verdicts};
use pidl::watch::{Session, Settings};
use pidl::{Analysis, Source, Stop, System};

/// The calls that [`time`] knows.
pub const CALLS: [&str; 7] = [
    "System::parse",
    "Analysis::new",
    "Rules::evaluate",
    "write_table",
    "Json::write",
    "check_assertions",
    "Session::update",
];

/// The seconds that `call` takes on `text`, without the work that leads up to it.
pub fn time(call: &str, text: &str) -> f64 {
    let source = || Source::new("input.pi", text);
    let parse = || System::parse(source(), None).expect("the system is well formed");
    if call == "System::parse" {
        return seconds(parse);
    }
    if call == "Session::update" {
        let mut session = Session::new(Settings::default());
        session.update(source()).expect("the system is well formed");
        std::thread::sleep(crate::PAUSE);
        let edited = Source::new("input.pi", crate::edit(text, 1));
        return seconds(|| session.update(edited).expect("the edit is well formed"));
    }
    let (system, stop) = (&parse(), &Stop::default());
    let analyse = || Analysis::new(&system.core, &Options::default());
    if call == "Analysis::new" {
        return seconds(analyse);
    }
    let analysis = &analyse();
    let report = Report { system, analysis, extension: &Default::default(), verdicts: &[] };
    match call {
        "Rules::evaluate" => seconds(|| Rules::default().evaluate(system, analysis, stop)),
        "write_table" => seconds(|| write_table(report, Layout::default(), &mut sink())),
        "Json::write" => seconds(|| Json { report, markers: false }.write(&mut sink())),
        _ => seconds(|| verdicts::check_assertions(system, analysis, Duration::from_secs(10), stop)),
    }
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let _result = black_box(work());
    start.elapsed().as_secs_f64()
}
