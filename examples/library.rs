//! Analyses a system and checks a property from Rust: `cargo run --example library`.

use std::time::Duration;

use pidl::analysis::Options;
use pidl::report::reasons;
use pidl::report::verdicts::check_assertions;
use pidl::{Analysis, Diagnostic, Source, Stop, System};

fn main() -> Result<(), Vec<Diagnostic>> {
    let system = System::parse(Source::new("ftp.pi", include_str!("ftp.pi")), None)?;
    let analysis = Analysis::new(&system.core, &Options::default());

    for variable in system.variables() {
        for &name in analysis.holds(variable).iter().filter(|&&name| name != variable) {
            println!("{} may reach {}", system.name(name), system.spelling(variable));
        }
    }
    for agent in system.agents() {
        let (copies, why) = (reasons::interval(analysis.bounds(agent)), reasons::bound(&system, &analysis, agent));
        println!("{}: {copies} ({why})", system.agent_text(agent));
    }
    for verdict in check_assertions(&system, &analysis, Duration::from_secs(10), &Stop::default())? {
        println!("{}: {}", verdict.property, verdict.status.as_str());
    }
    Ok(())
}
