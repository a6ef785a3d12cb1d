//! What programs mean, and how bad ones are refused.

use super::pidl;

fn outputs(program: &str, flags: &[&str]) -> String {
    let ran = pidl("run", program, flags);
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_refused(command: &str, program: &str, flags: &[&str], parts: &[&str]) {
    let ran = pidl(command, program, flags);
    assert!(ran.code == 2 && parts.iter().all(|part| ran.stderr.contains(part)), "{ran:?}");
}

#[test]
fn arithmetic_groups_to_the_left_and_is_unbounded() {
    let program = "output 1--1; output 10-3-2; output 2+3*4; output -(1+2)*-x; output x*x*x";
    let cube = "1000000000000000000000000000000000000";
    assert_eq!(outputs(program, &["--set", "x=1000000000000"]), format!("2 5 14 3000000000000 {cube}"));
}

#[test]
fn formulas_have_the_precedence_of_the_lab() {
    for (formula, expected) in [
        ("false -> false -> false", "0"),
        ("true || true && false", "1"),
        ("true || false -> false", "0"),
        ("!1<1", "1"),
        ("!true || true", "1"),
        ("((1)+(2))<((4)) && ((true))", "1"),
        ("1=1 && 1!=2 && 2>1 && 1>=1 && 1<=1 && !(1>1)", "1"),
        ("1<2->2<1", "0"),
        ("true || unset == 1", "1"),
        ("false && unset == 1", "0"),
        ("false -> unset == 1", "1"),
    ] {
        assert_eq!(outputs(&format!("if {formula} then output 1 else output 0 endif"), &[]), expected, "{formula}");
    }
}

#[test]
fn relaxed_forms_and_keywords_as_names_are_read() {
    let program = "\u{feff}// A comment.\r\ndone := 0; pass := 2;\r\nwhile done < pass do pass; done := done + 1; done;\r\n\
                   if done == 2 then output done; endif; output #stdout + 1; abort; output 9;";
    assert_eq!(outputs(program, &[]), "2 3");
}

#[test]
fn a_run_shows_its_last_state() {
    assert_eq!(pidl("run", "y := x + 1; skip", &["--set", "x=-4"]).stderr, "ended at step 2, x = -4, y = -3\n");
}

#[test]
fn syntax_errors_are_located() {
    for (program, place, message) in [
        ("", "1:1", "expected a statement"),
        ("x = 1", "1:3", "expected `:=`"),
        ("x := 1\ny := 2", "2:1", "expected `;`"),
        ("ouptut 1", "1:8", "did you mean `output`?"),
        ("while x < 1 do skip", "1:20", "this `while` is still open"),
        ("while x < 1 do done", "1:16", "expected a statement"),
        ("if x then skip endif", "1:4", "expected a condition"),
        ("if x < then skip endif", "1:8", "found `then`"),
        ("x := (1 < 2) + 1", "1:6", "expected a number"),
        ("x := (1 + 2", "1:12", "this bracket is still open"),
        ("é := 1", "1:1", "expected a statement"),
    ] {
        assert_refused("check", program, &[], &[&format!("p.tinyscript:{place}"), message]);
    }
}

#[test]
fn runs_that_cannot_finish_say_why() {
    assert_refused("run", "x := 1;\noutput x + y", &[], &["2:1", "`y` is read before", "--set y=0"]);
    assert_refused("run", "x := 2; while true do x := x * x done", &[], &["1:23", "limit of 65536 bits"]);
    assert_refused("run", "while true do skip done", &["--steps", "7"], &["limit of 7 steps"]);
    assert_refused("run", "while true do while false do skip done done", &[], &["1:1", "never ends"]);
    assert_refused("run", "output count", &["--set", "cuont=1"], &["did you mean `count`?"]);
    assert_refused("run", "output x", &["--set", "x=one"], &["must be an integer"]);
    assert_eq!(outputs("skip; output 1", &["--steps", "2"]), "1");
}

#[test]
fn bad_policies_are_refused() {
    for (policy, message) in [
        ("tiant", "did you mean `taint`?"),
        ("post", "post:FORMULA"),
        ("post:cuont > 0", "did you mean `count`?"),
        ("post:count >", "expected a number"),
        ("invariant:true", "must name a variable"),
    ] {
        assert_refused("check", "count := 1", &["--policy", policy], &[message]);
    }
}

#[test]
fn lists_may_be_long_but_nesting_and_numbers_are_limited() {
    let long = format!(
        "x := 0{}; {}if true{} then output x endif",
        "+1".repeat(50_000),
        "skip;".repeat(5000),
        "&&0<x".repeat(20_000)
    );
    assert_eq!(outputs(&long, &[]), "50000");
    assert_eq!(pidl("check", &long, &["--policy", "post:x == 50000"]).code, 0);
    let nested = |depth| format!("{}x := sec_0; output x{}", "if a*3 == 9 then ".repeat(depth), " endif".repeat(depth));
    assert_eq!(pidl("check", &nested(990), &["--policy", "taint"]).code, 1);
    assert_refused("check", &" ".repeat(33 << 20), &[], &["limit of 32 MiB"]);
    assert_refused("check", &nested(1001), &[], &["limit of 1000 levels"]);
    assert_refused("check", &format!("x := {}1", "(-".repeat(100_000)), &[], &["limit of 1000 levels"]);
    assert_refused("check", &format!("x := {}", "9".repeat(20_000)), &[], &["limit of 65536 bits"]);
}
