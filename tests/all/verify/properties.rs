use pidl::System;
use pidl::verify::{Goal, Property};

use crate::support::system;

const SYSTEM: &str = "
def Cell[at, value] = at![value]Cell[at, value];
def Idle[] = 0;
(# c, key)(Cell[c, key] | c?[x](# x)public![x] | (# key)key![] | c![ c ] | c![c] | tau.c?[y]0)";

fn goal(system: &System, text: &str) -> Goal {
    Property::parse(system, text).unwrap().goal
}

/// Each agent's label, with the position of the binder of its key.
fn members(text: &str) -> Vec<String> {
    let system = system(SYSTEM);
    let Goal::Count { group, .. } = goal(&system, text) else { panic!("not a count") };
    let key = |var| format!(" {}", system.binder_position(var));
    group.iter().map(|&(agent, var)| format!("{}{}", agent.label(), var.map(key).unwrap_or_default())).collect()
}

#[test]
fn agents_are_named_by_label_text_or_definition() {
    assert_eq!(members("count(@6 + c![c] + @6) <= 1"), ["6", "9", "10"]);
    assert_eq!(members("unreachable(Cell)"), ["3", "5"]);
    assert_eq!(members("count( Cell[c; key] + tau )≤0;"), ["5", "11"]);
}

#[test]
fn a_key_is_the_variable_in_scope() {
    assert_eq!(members("count(public![x]) <= 1 per x"), ["7 4:35"]);
    assert_eq!(members("count(key![] + c![c]) <= 1 per key"), ["8 4:53", "9 4:7", "10 4:7"]);
    assert_eq!(members("count(Cell) <= 1 per value"), ["3 2:14", "5 4:7"]);
    assert_eq!(members("count(@5) <= 1 per public"), ["5 4:37"]);
}

#[test]
fn a_spelling_covers_every_binder() {
    let system = system(SYSTEM);
    assert_eq!(goal(&system, "secret(key)").names().len(), 2);
    assert_eq!(goal(&system, "secret(key~2)").names(), &goal(&system, "secret(key)").names()[1..]);
    assert_eq!(goal(&system, "never(intruder -> x)"), goal(&system, "never((intruder) → x)"));
}

#[test]
fn other_notations_name_agents_in_their_own_way() {
    let system = system("new a.(a<b> | a(x).P[x])\nP[y] := y<y>");
    assert_eq!(goal(&system, "count(a<b> + a(x)) <= 1 per a"), goal(&system, "count(@1 + a?[x]) <= 1 per a"));
    assert_eq!(goal(&system, "exclusive(a<b>, P)"), goal(&system, "exclusive(@1, @3)"));
}

#[test]
fn what_names_nothing_is_a_located_error() {
    let system = system(SYSTEM);
    for (text, marked, advice) in [
        ("cuont(c![c]) <= 1", "cuont", "did you mean `count`?"),
        ("count(publik![x]) <= 1", "publik![x]", "did you mean `public![x]`?"),
        ("count(public) <= 1", "public", "`public![x]`"),
        ("count(Cel) <= 1", "Cel", "did you mean `Cell`?"),
        ("count(Idle) <= 1", "Idle", "never called"),
        ("count(@13) <= 1", "@13", "has 12 agents"),
        ("count(@0) <= 1", "@0", "labelled from 1"),
        ("count() <= 1", ")", "expected an agent"),
        ("count(c![c]) <= -1", "-", "expected a number"),
        ("count(c![c]) <= 99999999999", "99999999999", "up to 4294967295"),
        ("count(c![c]) <= 1 per x", "x", "not in scope"),
        ("count(c?[y]) <= 1 per y", "y", "once it has received"),
        ("count(@1) <= 1 per value", "value", "once it has received"),
        ("count(Cell) <= 1 per key", "key", "not a parameter"),
        ("exclusive(c![c] per c, key![])", "c", "or neither"),
        ("secret(kye)", "kye", "did you mean `key`?"),
        ("secret(public)", "public", "is a free name"),
        ("never(key -> c)", "c", "is a restriction"),
        ("same_instance(c, key)", "", "found the end of the property"),
        ("bounded(c![c]) or so", "or", "expected the end of the property"),
        ("", "", "begins with one of"),
    ] {
        let error = Property::parse(&system, text).unwrap_err();
        assert_eq!(&text[error.span.range()], marked, "{text}");
        assert!(format!("{} {:?}", error.message, error.help).contains(advice), "{text}: {error:?}");
    }
}

#[test]
fn every_bad_assertion_is_located_in_the_file() {
    let system = system("assert secret(b);\n(# a)a![]\nassert secret(a);\nassert unreachable(@2);");
    let errors = Property::asserted(&system).unwrap_err();
    assert_eq!(errors.iter().map(|error| system.source.slice(error.span)).collect::<Vec<_>>(), ["b", "@2"]);
}
