//! The rows that rule files are given.

use pidl::Stop;
use pidl::extension::Rules;

use super::{analyse, compile, evaluate, findings, rows};
use crate::support::system;

#[test]
fn each_relation_has_the_rows_that_its_sentence_says() {
    let system = system("(# a, b, c)(a![b] | a?[x]\n  x![] | c?[]c![] | (# a)out![a])");
    for (relation, expected) in [
        ("written", "1 a![b], 2 a?[x], 3 x![], 4 c?[], 5 c![], 6 out![a]"),
        ("spelling", "(intruder) (intruder), a a, a~2 a, b b, c c, out out, x@2 x"),
        ("label", "1 1, 2 2, 3 3, 4 4, 5 5, 6 6"),
        ("reachable", "1, 2, 3, 4, 6"),
        ("holds", "(intruder) (intruder), a a, a~2 a~2, b b, c c, out out, x@2 b"),
        ("holds_only", "x@2 b"),
        ("escaped", "(intruder), a~2, out"),
        ("at_most", "1 1, 2 1, 3 1, 4 1, 5 0, 6 1"),
        ("sends_on", "1 a, 6 out"),
        ("receives_on", "2 a"),
        ("meets", "1 2 a, 6 0 out"),
        ("argument", "1 0 b, 6 0 a~2"),
    ] {
        assert_eq!(rows(&system, &format!(".output {relation}")), expected, "{relation}");
    }
    assert!(rows(&system, ".output position").contains("3 2 3, "));
    assert!(rows(&system, ".output position").contains("x@2 1 24"));
    assert!(rows(&system, ".output at_least").contains("4 1"));
    assert_eq!(rows(&system, ".printsize reachable"), "5");
}

#[test]
fn calls_definitions_and_hidden_parts_are_marked() {
    let system = system("def P[x] = tau.0; (# a)P[a]");
    assert_eq!([rows(&system, ".output definition"), rows(&system, ".output call")], ["1", "3"]);
    assert!(rows(&system, ".output hidden").starts_with("4, "));
}

#[test]
fn a_known_name_reaches_every_pass() {
    let system = system("(# door, key)(door![key] | *door?[x]busy![] )");
    let known = r#"known(name) :- spelling(name, "door"). "#;
    assert!(!rows(&system, ".output escaped").contains("key"));
    assert!(rows(&system, &format!("{known} .output escaped")).contains("key"));
    assert!(rows(&system, ".output at_most").contains("3 1"));
    assert!(!rows(&system, &format!("{known} .output at_most")).contains("3 "));
}

#[test]
fn knowledge_of_nothing_is_a_warning() {
    let rules = compile(&[r#"known(name) :- spelling(name, "x")."#]);
    assert_eq!(findings(&system("(# a)a?[x]0"), &rules), ["nothing-known "]);
}

#[test]
fn known_is_worked_out_without_the_other_rules() {
    // With no rows in `reachable`, the second rule would divide by zero.
    let rules = r#"known(name) :- spelling(name, "a").
        .decl share(n: number) .output share share(10 / n) :- n = count : { reachable(_) }."#;
    assert_eq!(rows(&system("(# a)(a![] | a?[]0)"), rules), "5");
}

#[test]
fn meetings_are_listed_only_for_rules_that_read_them() {
    let system = system(&format!("(# a)(*a?[]0{})", " | a![] | a?[]0".repeat(3200)));
    let analysis = analyse(&system, &Rules::default());
    let unused = ".decl unused(a: Agent) unused(a) :- meets(a, _, _). .printsize sends_on";
    assert!(compile(&[unused]).evaluate(&system, &analysis, &Stop::default()).is_ok());
    let refusal = compile(&[".output meets"]).evaluate(&system, &analysis, &Stop::default()).unwrap_err();
    assert!(refusal.to_string().contains("the limit is 10000000"), "{refusal}");
}

#[test]
fn findings_may_be_at_agents_variables_or_the_file() {
    let rules = r#"finding(place, "note", "here", "m") :- written(place, _) ; spelling(place, "a") ; place = 0."#;
    let (system, rules) = (system("(# a)a![]"), compile(&[rules]));
    assert_eq!(findings(&system, &rules), ["here ", "here a", "here a![]"]);
    assert!(evaluate(&system, &rules).relations.is_empty());
}
