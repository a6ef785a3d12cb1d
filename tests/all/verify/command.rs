use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::support::Folder;

const LEAK: &str = "(# c, s)(c![s] | c?[x]out![x])\nassert secret(c);\nassert secret(s);\n";
/// The count passes any limit, but only after more steps than fit in the time.
const SLOW: [&str; 2] = ["(# a)*a![]", "count(a![]) <= 4000000000"];

#[test]
fn the_table_tells_a_run_in_numbered_steps() {
    let ran = Folder::with(&[("leak.pi", LEAK)]).pidl(&["check", "leak.pi"]);
    let expected = "leak.pi
Open to the intruder: out.

proved    secret(c)
          no such name is ever sent on a channel that the intruder knows

violated  secret(s)
          the intruder knows s after 2 steps
          1. 1:10 → 1:18  c![s] is received by c?[x]
          2. 1:23         the intruder receives out![s]

1 proved, 1 violated
";
    assert_eq!((ran.code, ran.stdout.as_str()), (1, expected));
}

#[test]
fn json_has_the_verdicts_of_every_file_in_order() {
    let folder = Folder::with(&[("leak.pi", LEAK), ("safe.pi", "(# c, s)c![s]")]);
    let report = folder.pidl(&["check", "leak.pi", "safe.pi", "--assert", "bounded(c![s])", "--format", "json"]).json();
    let rows =
        report["verdicts"].as_array().unwrap().iter().map(|it| json!([it["file"], it["property"], it["verdict"]]));
    let expected = json!([
        ["leak.pi", "secret(c)", "proved"],
        ["leak.pi", "secret(s)", "violated"],
        ["leak.pi", "bounded(c![s])", "proved"],
        ["safe.pi", "bounded(c![s])", "proved"],
    ]);
    assert_eq!(rows.collect::<serde_json::Value>(), expected);
    let last = &report["verdicts"][1]["trace"]["steps"][1];
    assert_eq!((&last["receiver"], &last["sender"]["agent"]), (&json!(null), &json!(3)));
    assert_eq!(last["names"], json!([{ "name": "s", "marker": "" }]));
}

#[test]
fn sarif_carries_the_run_as_a_code_flow() {
    let folder = Folder::with(&[("my leak.pi", LEAK)]);
    assert_eq!(folder.pidl(&["check", "my leak.pi", "-o", "out.sarif"]).code, 1);
    let log: serde_json::Value = serde_json::from_str(&folder.read("out.sarif")).unwrap();
    let results = &log["runs"][0]["results"];
    assert_eq!([&results[0]["kind"], &results[1]["level"], &results[1]["ruleId"]], ["pass", "error", "secret"]);
    let place = &results[1]["locations"][0]["physicalLocation"];
    assert_eq!((&place["artifactLocation"]["uri"], &place["region"]["startLine"]), (&json!("my%20leak.pi"), &json!(3)));
    let flow = results[1]["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(flow.last().unwrap()["location"]["message"]["text"], "the intruder receives out![s]");
}

#[test]
fn a_run_speaks_of_calls_and_silent_steps() {
    let folder = Folder::with(&[("calls.pi", "def Job[x] = tau.x![]; *(# n)Job[n]")]);
    let report = folder.pidl(&["check", "calls.pi", "--assert", "unreachable(x![])", "--format", "json"]).json();
    let steps = report["verdicts"][0]["trace"]["steps"].as_array().unwrap();
    let texts: Vec<_> = steps.iter().map(|step| step["text"].as_str().unwrap()).collect();
    assert_eq!(texts, ["a replicated process starts a copy", "Job[n#1] is called", "a silent step is taken"]);
    let labels = steps.iter().flat_map(|step| ["sender", "receiver"].map(|end| step[end]["agent"].as_u64()));
    assert_eq!(labels.max(), Some(Some(4)));
}

#[test]
fn bad_input_exits_with_2_and_spares_the_other_files() {
    let folder = Folder::with(&[("leak.pi", LEAK), ("idle.pi", "a![]")]);
    for (arguments, message) in [
        (&["idle.pi"][..], "nothing to check"),
        (&["idle.pi", "--assert", "unreachable(b![])"], "did you mean `a![]`?"),
        (&["leak.pi", "--timeout", "0"], "above 0"),
        (&["missing.pi", "leak.pi"], "cannot read missing.pi"),
    ] {
        let ran = folder.pidl(&[&["check"], arguments].concat());
        assert!(ran.code == 2 && ran.stderr.contains(message), "{ran:?}");
        assert_eq!(ran.stdout.contains("1 proved, 1 violated"), arguments[0] == "missing.pi");
    }
}

#[test]
fn running_out_of_time_is_unknown() {
    let ran =
        Folder::with(&[("slow.pi", SLOW[0])]).pidl(&["check", "slow.pi", "--assert", SLOW[1], "--timeout", "0.2"]);
    assert!(ran.code == 3 && ran.stdout.contains("time ran out"), "{ran:?}");
}

#[test]
fn an_interrupt_prints_the_verdicts_so_far() {
    let folder = Folder::with(&[("done.pi", "a![]"), ("slow.pi", SLOW[0])]);
    let arguments = ["check", "done.pi", "missing.pi", "slow.pi", "--assert", SLOW[1], "--timeout", "600"];
    let mut child = folder.command(&arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The complaint about the second file shows that the first is done, and that the signal will be caught.
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert_eq!(unsafe { libc::kill(child.id() as i32, libc::SIGINT) }, 0);
    let report = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(report.contains("interrupted") && report.ends_with("1 proved, 1 unknown\n"), "{report}");
}

#[test]
fn a_run_with_too_many_letters_is_refused_as_json() {
    let folder = Folder::with(&[("loop.pi", "(# a)(a![] | *a?[]a![])")]);
    let ran = folder.pidl(&["simulate", "loop.pi", "--steps", "5000", "--format", "json"]);
    assert!(ran.code == 2 && ran.stderr.contains("the limit for JSON"), "{}", ran.stderr);
}

#[test]
fn a_seed_fixes_the_simulated_run() {
    let folder = Folder::with(&[("leak.pi", LEAK), ("busy.pi", "*a?[x](# n)(x![n] + a![n])")]);
    let run = |seed| folder.pidl(&["simulate", "busy.pi", "--seed", seed, "--steps", "12"]).stdout;
    assert_eq!((run("1"), run("1").lines().count()), (run("1"), 12));
    assert_ne!(run("1"), run("2"));
    assert!(folder.pidl(&["simulate", "leak.pi"]).stdout.ends_with("out![s]\nNo step is possible.\n"));
}
