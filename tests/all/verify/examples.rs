use std::time::Duration;

use pidl::analysis::{Analysis, Options};
use pidl::report::verdicts::Status::{self, Proved, Violated};
use pidl::report::verdicts::{Verdict, check_assertions};
use pidl::verify::Answer;
use pidl::{FreeNames, Stop};

use super::Case;
use crate::support::example;

fn verdicts(name: &str) -> Vec<Verdict> {
    let system = example(name);
    let analysis = Analysis::new(&system.core, &Options::default());
    check_assertions(&system, &analysis, Duration::from_secs(60), &Stop::default()).unwrap()
}

const EXPECTED: [(&str, &[Status]); 15] = [
    ("ring", &[Proved, Proved]),
    ("token-ring", &[Proved, Proved]),
    ("token-ring-wrong", &[Violated, Violated]),
    ("ftp", &[Proved, Proved]),
    ("ftp-wrong", &[Violated, Violated]),
    ("pool", &[Proved, Proved]),
    ("pool-wrong", &[Violated, Violated]),
    ("readers-writers", &[Proved, Proved, Proved]),
    ("readers-writers-wrong", &[Violated, Proved, Proved]),
    ("handover", &[Proved]),
    ("handover-wrong", &[Violated]),
    ("revocation", &[Proved, Proved]),
    ("revocation-wrong", &[Proved, Violated]),
    ("election", &[Proved]),
    ("election-wrong", &[Violated]),
];

#[test]
fn each_design_is_proved_and_each_fault_found_the_same_way_twice() {
    for (name, expected) in EXPECTED {
        let found = verdicts(name);
        assert_eq!(found.iter().map(|verdict| verdict.status).collect::<Vec<_>>(), expected, "{name}: {found:#?}");
        assert_eq!(verdicts(name), found, "{name}");
    }
}

#[test]
fn growth_is_shown_by_steps_that_repeat() {
    for (text, property, round) in [
        ("*a![]", "bounded(a![])", 1),
        ("(# z)*in?[x]z![x]", "bounded(z![x])", 1),
        ("(# t, z)(*t![] | *t?[]t?[]z![])", "bounded(z![])", 4),
        ("(# z)(# a)Grow[a, z] def Grow[last, z] = (# next)((z![last] + 0) | Grow[next, z]);", "bounded(z![last])", 1),
    ] {
        let Answer::Violated(run) = Case::new(text, FreeNames::Open).decide(property) else { panic!("{text}") };
        assert_eq!(run.script().steps.len() - run.script().repeat.as_ref().unwrap().from, round, "{text}");
    }
}

#[test]
fn growth_is_found_after_a_long_start() {
    let text = format!("(# a, z)(*a![] | {}*a?[]z![])", "a?[]".repeat(300));
    assert!(matches!(Case::new(&text, FreeNames::Open).decide("bounded(z![])"), Answer::Violated(_)));
}

#[test]
fn a_large_finite_count_is_bounded() {
    let text = "(# a, b, c, z)(a![] | a![] | *a?[](b![] | b![] | b![]) | *b?[](c![] | c![]) | *c?[](z![] | z![]))";
    assert!(matches!(Case::new(text, FreeNames::Open).decide("bounded(z![])"), Answer::Proved(_)));
}
