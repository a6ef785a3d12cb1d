//! What every command has in common.

use std::process::{Command, Stdio};

use crate::support::Folder;

#[test]
fn every_command_has_help_with_an_example() {
    let folder = Folder::with(&[]);
    let help = folder.pidl(&["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert!(commands.len() >= 10, "{help}");
    for command in commands {
        let help = folder.pidl(&[command, "--help"]).stdout;
        assert!(
            help.split_once("Example").is_some_and(|(_, rest)| rest.contains(&format!("pidl {command}"))),
            "{help}"
        );
    }
}

#[test]
fn version_and_completions_are_printed() {
    let folder = Folder::with(&[]);
    assert_eq!(folder.pidl(&["--version"]).stdout.trim(), concat!("pidl ", env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.pidl(&["completions", shell]).stdout.contains("analyze"));
    }
}

#[test]
fn a_closed_pipe_ends_the_output_quietly() {
    let folder = Folder::with(&[("a.pi", &format!("(# a)({})", ["a![]"; 5000].join(" | ")))]);
    let mut command = folder.command(&["analyze", "a.pi", "--format", "json"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[cfg(target_os = "linux")]
fn limited(folder: &Folder, limits: &str, arguments: &[&str]) -> (Option<i32>, String) {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{limits}; exec \"$@\""), "sh", env!("CARGO_BIN_EXE_pidl")]).args(arguments);
    let output = shell.current_dir(folder.path("")).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_a_refusal() {
    let pair = |n| format!("(# m{n})c![m{n}] | c?[x{n}]");
    let folder = Folder::with(&[("a.pi", &format!("(# c)({})", (0..6000).map(pair).collect::<Vec<_>>().join(" | ")))]);
    let (code, message) = limited(&folder, "ulimit -v 200000", &["analyze", "a.pi"]);
    assert!(code == Some(2) && message.contains("out of memory"), "{code:?} {message}");
    let ran = folder.pidl(&["analyze", "a.pi", "--max-memory", "20"]);
    assert!(ran.code == 2 && ran.stderr.contains("--max-memory") && ran.stdout.is_empty(), "{ran:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_the_last_report_whole() {
    let folder = Folder::with(&[("a.pi", &format!("(# a)({})", ["a![]"; 5000].join(" | "))), ("out.json", "good")]);
    let (code, message) = limited(&folder, "trap '' XFSZ; ulimit -f 8", &["analyze", "a.pi", "-o", "out.json"]);
    assert!(code == Some(2) && message.contains("cannot write out.json"), "{code:?} {message}");
    assert_eq!((folder.read("out.json").as_str(), folder.path("").read_dir().unwrap().count()), ("good", 2));
}
