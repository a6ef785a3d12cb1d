use pidl::syntax::Dialect;

use super::{assert_marked, diagnostics, parse};
use crate::support::Folder;

#[test]
fn every_error_is_found_in_one_run() {
    assert_marked(
        "(# a «b»)(a![x «|» b?«x» | c![] «§» d![] | (e![] + «)» | «A[a]»)\n\
         def A[] = a!«;»\n\
         def B[x] «x»![] | y«;»\n\
         def «A»[] = 0;",
        &["`,` or `)`", "`,` or `]`", "`[`", "`§`", "a process", "takes 0", "`[`", "`=`", "after `y`", "twice"],
    );
    assert_marked(
        "νa.(a<b «|» a(«X»).(b!.«%» | 0))\nA[x] := x!.\n«B» := «A»",
        &["`,` or `>`", "capital", "`%`", "a process", "takes 1"],
    );
    assert_marked("P(a) = a'<a«,»b>.0 + a(x).«&»\nQ = a(x,y)«.»0\nR = «P»\nQ", &["`>`", "`&`", "one name", "takes 1"]);
}

#[test]
fn a_broken_pifra_definition_does_not_hide_the_next_line() {
    assert_marked("P = a(x).«&» 0\nP «%»", &["`&`", "`%`"]);
}

#[test]
fn one_mistake_gives_one_error() {
    assert_marked("(# a)(a![] | (a?[] | a![]«»", &["the end of the file"]);
    assert_marked("(a![] | b![])«)» | c![]", &["closes nothing"]);
    assert_marked("def A[] = (a![] | b![]«;»\ndef B[] = 0;\nA[] | B[]", &["`)`"]);
    assert_marked("def A[] = a![]\n«def» B[] = 0;\nA[] | B[]", &["`;`"]);
    assert_marked("a![] assert secret(a)\n«assert» secret(b);", &["`;`"]);
    assert_marked("(a![]«;» b![])", &["`;`"]);
    assert_marked("a![] | «/»* b![] | (", &["never closed"]);
    assert_marked("«»", &["no process"]);
    assert_marked("A[x] := x!«»\n", &["no process"]);
}

#[test]
fn a_mixed_list_shows_both_readings() {
    let readings = "write `(b![] | c![]) + d?[x]`\\nor    `b![] | (c![] + d?[x])`";
    assert_marked("a![] | b![] | c![] «+» d?[x] | e![]", &[readings]);
    let long = "a![] ".repeat(10);
    assert_marked(&format!("({long}) + b![] {long} «|» 0"), &["`((…) + b![]…) | 0`"]);
}

#[test]
fn the_notation_that_gets_furthest_is_named() {
    for (text, notation) in [
        ("(# a) a![", "pisa"),
        ("a b![]", "pisa"),
        ("new a.(a<b> | ?)", "stargazer"),
        ("§ νa.(a<b> | a(x).x<>)", "stargazer"),
        ("P(a) = a'<a>.0 % 0\nP(b)", "pifra"),
    ] {
        assert!(diagnostics(text)[0].message.ends_with(&format!("(in the {notation} notation)")), "{text}");
    }
    assert!(parse("a<b>", Some(Dialect::Pisa)).is_err());
}

#[test]
fn what_the_other_tools_pass_over_is_refused() {
    assert_marked("P = a(x).0\nP «%» Q", &["`%`"]);
    assert_marked("P = a(x).0\nP «/»/ note", &["no comments"]);
    assert_marked("P(a,b) = 0\n«P(a)»", &["takes 2 arguments, and this call gives 1"]);
    assert_marked("P = 0\n«P»\nQ = 0\nQ\nP | Q", &["3 bare processes"]);
    assert_marked("P = 0\na(x) «b»<x>.0", &["`|`"]);
    assert_marked("x«@p»<a> | y!", &["ports"]);
}

#[test]
fn errors_are_shown_at_their_line_and_column() {
    let far = format!("(# {})\n(a![] | b)", "name, ".repeat(9000) + "a");
    let long = format!("\n{}b)", "a![] | ".repeat(100));
    let files =
        [("near.pi", "(# é)\r\n\t(é![] | b)"), ("old.pi", "(a![]\r|\rb![]"), ("far.pi", &far), ("long.pi", &long)];
    let ran = Folder::with(&files).pidl(&["fmt", "near.pi", "old.pi", "far.pi", "long.pi"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (2, ""));
    for place in ["near.pi:2:11", "old.pi:3:5", "far.pi:2:10", "long.pi:2:702"] {
        assert!(ran.stderr.contains(&format!("--> {place}\n")), "{place} in {}", ran.stderr);
    }
    assert!(ran.stderr.len() < 2000);
}
