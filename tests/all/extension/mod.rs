//! Rule files: what they read, what they add, and how bad ones are refused.

mod checks;
mod command;
mod live;
mod reference;
mod relations;

use itertools::Itertools;
use pidl::analysis::{Analysis, Options};
use pidl::extension::{Extension, Rules};
use pidl::{FreeNames, Source, Stop, System};

fn compile(texts: &[&str]) -> Rules {
    Rules::compile(texts.iter().map(|&text| Source::new("rules.dl", text)).collect()).unwrap()
}

fn analyse(system: &System, rules: &Rules) -> Analysis {
    let known = rules.known(system, FreeNames::Open, &Stop::default()).unwrap();
    Analysis::new(&system.core, &Options { known, ..Options::default() })
}

fn evaluate(system: &System, rules: &Rules) -> Extension {
    rules.evaluate(system, &analyse(system, rules), &Stop::default()).unwrap()
}

/// Each finding as its code and the text that it points at.
fn findings(system: &System, rules: &Rules) -> Vec<String> {
    let found = evaluate(system, rules).findings.into_iter();
    found.map(|finding| format!("{} {}", finding.code.unwrap(), system.source.slice(finding.span))).collect()
}

/// The rows of the first output relation, on one line.
fn rows(system: &System, rules: &str) -> String {
    evaluate(system, &compile(&[rules])).relations[0].rows.iter().map(|row| row.iter().join(" ")).join(", ")
}
