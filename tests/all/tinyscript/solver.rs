//! Solvers that are missing, hang, die or talk nonsense.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use crate::support::Folder;

/// Only a solver can tell that this never leaks.
const PROGRAM: &str = "if d > 0 then x := sec_0 endif; if d + d < 1 then output x endif";
const CHECK: [&str; 8] = ["check", "p.tinyscript", "--policy", "taint", "--format", "json", "--z3", "./solver"];

fn with_solver(script: &str) -> Folder {
    let folder = Folder::with(&[("p.tinyscript", PROGRAM), ("script", &format!("#!/bin/sh\n{script}\n"))]);
    // A file that this process has had open for writing may be busy, while another test is between fork and exec.
    assert!(
        std::process::Command::new("cp")
            .args([folder.path("script"), folder.path("solver")])
            .status()
            .unwrap()
            .success()
    );
    std::fs::set_permissions(folder.path("solver"), std::fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

/// A solver that prints `reply` for each `(check-sat)`, and the value 0 for each input.
fn replying(reply: &str) -> Folder {
    with_solver(&format!(
        "while read -r line; do case \"$line\" in *check-sat*) printf '{reply}\\n';; \
         *get-value*) echo '((d@0 0))';; *echo*) echo end-of-reply;; esac; done"
    ))
}

#[track_caller]
fn assert_unknown(folder: &Folder, reason: &str) {
    let ran = folder.pidl(&[&CHECK[..], &["--timeout", "1"]].concat());
    assert!(ran.code == 3 && ran.json()["verdicts"][0]["reason"].as_str().unwrap().contains(reason), "{ran:?}");
}

fn eventually(condition: impl Fn() -> bool) -> bool {
    (0..1000).any(|_| condition() || (std::thread::sleep(Duration::from_millis(10)), false).1)
}

fn has_ended(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn a_missing_solver_is_explained() {
    let folder = Folder::with(&[("p.tinyscript", PROGRAM)]);
    assert_unknown(&folder, "apt install z3");
    let output = folder.command(&CHECK[..6]).env("PIDL_Z3", "./elsewhere").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("./elsewhere"));
}

#[test]
fn the_solver_starts_only_when_it_is_needed() {
    let folder = with_solver("touch started");
    folder.write("p.tinyscript", "output sec_0");
    assert_eq!(folder.pidl(&CHECK).code, 1);
    assert!(!folder.path("started").exists());
}

#[test]
fn a_bad_reply_is_never_a_verdict() {
    assert_unknown(&with_solver("exit 1"), "ended without an answer");
    assert_unknown(&replying("(error \"out of order\")\\nunsat"), "out of order");
    assert_unknown(&replying("unsupported\\nunsat"), "unsupported");
    assert_unknown(&replying("unknown"), "could not decide");
    assert_unknown(&replying("sat"), "could not be replayed");
}

#[test]
fn a_solver_that_hangs_is_killed_with_its_children() {
    let folder = with_solver("echo $$ >> pids; sleep 60 & echo $! >> pids; wait");
    assert_unknown(&folder, "time");
    assert!(folder.read("pids").lines().all(|pid| eventually(|| has_ended(pid))));
}

#[test]
fn the_solver_does_not_outlive_a_killed_pidl() {
    let folder = with_solver("echo $$ > draft; mv draft pid; exec sleep 60");
    let mut pidl = folder.command(&CHECK).stdout(Stdio::null()).spawn().unwrap();
    assert!(eventually(|| folder.path("pid").exists()));
    pidl.kill().unwrap();
    pidl.wait().unwrap();
    assert!(eventually(|| has_ended(&folder.read("pid"))));
}

#[test]
fn z3_runs_the_emitted_script() {
    let folder = Folder::with(&[("p.tinyscript", "abs := 0; #x := e7; while abs < #x do abs := abs + 1 done")]);
    let policies = ["--policy", "invariant:abs < 2", "--policy", "taint"];
    folder.pidl(&[&["check", "p.tinyscript", "--emit", "smt", "-o", "p.smt2"], &policies[..]].concat());
    let z3 = std::env::var_os("PIDL_Z3").unwrap_or("z3".into());
    let output = std::process::Command::new(z3).arg(folder.path("p.smt2")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "sat\nunsat\nunsat\nsat\n");
}
