//! Each policy on programs whose verdicts are known.

use serde_json::json;

use super::{pidl, verdict};

const NO_Z3: [&str; 2] = ["--z3", "./no-such-solver"];

#[track_caller]
fn assert_verdicts(policy: &str, flags: &[&str], cases: &[(&str, &str)]) {
    for (expected, program) in cases {
        let found = verdict(program, policy, flags);
        assert_eq!(found["verdict"], *expected, "{program}: {}", found["reason"]);
    }
}

#[test]
fn runtime_counts_steps_and_not_guards() {
    assert_verdicts(
        "runtime",
        &["--steps", "10"],
        &[
            ("proved", "i := 0; while i < 9 do i := i + 1 done"),
            ("violated", "i := 0; while i < 10 do i := i + 1 done"),
            ("violated", "i := 0; while i < 9 do i := i + 1 done; abort"),
            ("proved", "if n < 9 then i := 0; while i < n do i := i + 1 done endif"),
            ("proved", "while 0 < x do abort done"),
            ("violated", "while true do while false do skip done done"),
            ("violated", "while x + x == 24690 do if x < 0 then skip endif done"),
            ("proved", "while x + x == 24690 do if x > 0 then x := 0 endif done"),
        ],
    );
}

#[test]
fn a_run_that_never_ends_shows_the_part_that_repeats() {
    let found = verdict("x := 0; while true do x := 1 - x done", "runtime", &["--steps", "1000000000000"]);
    let (steps, from) = (found["trace"]["steps"].as_array().unwrap(), found["trace"]["loop_from"].as_u64().unwrap());
    assert_eq!(steps.len() as u64 - from, 4, "{found}");
}

#[test]
fn defuse_counts_only_reads_that_happen() {
    assert_verdicts(
        "defuse",
        &[],
        &[
            ("violated", "x := x + 1"),
            ("violated", "output sec_0"),
            ("violated", "x := 0 * y"),
            ("proved", "abort; output y"),
            ("proved", "x := 1; if x == 1 || y == 1 then skip endif"),
            ("proved", "x := 0; while true do x := 1 - x; if x == 2 then output y endif done"),
            ("proved", "x := 0; while x >= 0 || y == 1 do x := x + 1 done"),
            ("violated", "x := 0; while x < 5000 || y == 1 do x := x + 1 done"),
        ],
    );
}

#[test]
fn taint_follows_assignments_and_not_guards() {
    assert_verdicts(
        "taint",
        &[],
        &[
            ("violated", "x := sec_0 * 0; y := x; output y"),
            ("proved", "sec_0 := 1; output sec_0"),
            ("proved", "if sec_0 < 0 then output 1 else output 2 endif"),
            ("proved", "if d > 0 then x := sec_0 endif; if d <= 0 then output x endif"),
            ("violated", "if a * b == 391 && 1 < a && a < b then output sec_0 endif"),
            ("violated", "#tainted_x := 0; #violated := 0; if k + k == 24690 then x := sec_0 endif; output x"),
        ],
    );
    assert_verdicts("taint", &["--secret-prefix", "key"], &[("violated", "output key1"), ("proved", "output sec_0")]);
}

#[test]
fn a_violation_in_a_loop_that_never_exits_is_found() {
    assert_verdicts("taint", &[], &[("violated", "while k + k == 24690 do output sec_0 done")]);
}

#[test]
fn a_violation_beyond_the_depth_is_never_a_proof() {
    let late = "i := 0; while i < n do if i == 100000000 then output sec_0 endif; i := i + 1 done";
    let found = verdict(late, "taint", &["--depth", "8", "--timeout", "2"]);
    assert_eq!(found["verdict"], "unknown");
    assert!(found["reason"].as_str().unwrap().contains("no violation within 8 passes"), "{found}");
    assert_verdicts("taint", &["--depth", "8"], &[("violated", &late.replace("100000000", "3000"))]);
}

#[test]
fn invariants_and_postconditions_are_proved_for_every_depth() {
    let double = "i := 0; j := 0; while i < n do i := i + 1; j := j + 2 done";
    for (expected, policy) in [
        ("proved", "invariant:j >= 0"),
        ("violated", "invariant:j < 50"),
        ("proved", "post:j == 2 * i"),
        ("proved", "post:n >= 0 -> j == 2 * n"),
        ("violated", "post:j == 2 * n"),
    ] {
        assert_verdicts(policy, &[], &[(expected, double)]);
    }
    assert_verdicts("post:false", &[], &[("proved", "while true do x := x + 1 done"), ("violated", "abort")]);
    assert_verdicts("post:x == 1", &[], &[("violated", "if k + k == 24690 then abort endif; x := 1")]);
    assert_verdicts("invariant:#stdout > 0", &[], &[("proved", "output x * x + 1"), ("violated", "output x * x")]);
}

#[test]
fn a_long_run_of_branches_is_decided() {
    let branches = (0..200).map(|k| format!("if x{k} * 3 == {} then y := y + 2 else y := y + 1 endif;", 3 * k + 3000));
    let program = format!("first := y; {}", branches.collect::<String>());
    assert_verdicts("post:y - first <= 400", &[], &[("proved", &program)]);
    assert_verdicts("post:y - first < 400", &[], &[("violated", &program)]);
    let size = |program: &str| pidl("check", program, &["--emit", "smt", "--policy", "post:y > 0"]).stdout.len();
    assert!(size(&program.repeat(2)) < size(&program) * 9 / 4);
}

#[test]
fn numbers_past_the_size_limit_matter_only_in_close_comparisons() {
    assert_verdicts(
        "runtime",
        &[],
        &[
            ("violated", "x := 2; while true do x := x * x done"),
            ("violated", "x := 3; while 1 < x && x == x do x := x * x - x done"),
        ],
    );
    let found = verdict("x := 2; while x < x + 1 do x := x * x done", "runtime", &["--timeout", "1"]);
    assert_eq!(found["verdict"], "unknown");
    assert!(found["reason"].as_str().unwrap().contains("limit of 65536 bits"), "{found}");
}

#[test]
fn rules_runs_and_simplification_need_no_solver() {
    let counting = "i := 0; while i < n do i := i + 1; sec_0 := i + sec_0 done; output i";
    assert_verdicts("taint", &NO_Z3, &[("proved", counting)]);
    assert_verdicts(
        "runtime",
        &NO_Z3,
        &[("violated", counting), ("proved", "if a < b then i := 0; while i < 20 do i := i + 1 done endif")],
    );
    assert_verdicts(
        "defuse",
        &NO_Z3,
        &[("violated", counting), ("proved", &format!("n := 3; sec_0 := 1; {counting}"))],
    );
}

#[test]
fn a_trace_has_inputs_statements_and_the_fault() {
    let program = "if 3 * code == 36 then\n  reply := sec_key\nendif;\noutput reply";
    let trace = &verdict(program, "taint", &[])["trace"];
    assert_eq!(trace["inputs"], json!({ "code": "12", "reply": "0", "sec_key": "0" }));
    assert_eq!(trace["steps"][0], json!({ "line": 1, "column": 1, "text": "if 3 * code == 36", "holds": true }));
    assert_eq!(trace["fault"], json!({ "line": 4, "column": 1, "text": "output reply" }));

    let table = pidl("check", program, &["--policy", "taint"]);
    assert!(table.code == 1 && table.stdout.contains("code = 12") && table.stdout.contains("at 4:1"), "{table:?}");
    let sarif = pidl("check", program, &["--policy", "taint", "--format", "sarif"]).json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 4, "{result}");
    assert!(result.to_string().contains("code = 12"), "{result}");
}

#[test]
fn a_long_run_is_shown_from_near_its_end() {
    let (program, flags) = ("i := 0; while true do i := i + 1 done", ["--steps", "1000"]);
    let trace = &verdict(program, "runtime", &flags)["trace"];
    assert_eq!((&trace["omitted"], &trace["steps"][999]["value"]), (&json!(1001), &json!("1000")));
    let table = pidl("check", program, &flags).stdout;
    assert!(table.contains("the last 40 of the 2001 statements") && table.lines().count() < 60, "{table}");
}

#[test]
fn the_instrumented_program_runs_and_sets_its_marker() {
    let program = "x := i; while x < 0 do x := x + 1 done";
    let instrumented = pidl("check", program, &["--emit", "instrumented", "--policy", "invariant:x > 0"]).stdout;
    assert!(pidl("run", &instrumented, &["--set", "i=-3"]).stderr.contains("#violated = 1"));
    assert!(pidl("run", &instrumented, &["--set", "i=3"]).stderr.contains("#violated = 0"));
}

#[test]
fn unused_variables_are_a_warning() {
    let program = "total := 1;\ntotl := 2;\ntotl := 3;\noutput total";
    let ran = pidl("check", program, &[]);
    let shown = ran.stdout + &ran.stderr;
    assert!(ran.code == 0 && shown.matches("unused-variable").count() == 1 && shown.contains("2:1"), "{shown}");
    let ran = pidl("check", program, &["--policy", "post:totl == 3"]);
    assert!(!(ran.stdout + &ran.stderr).contains("unused-variable"));
}
