//! Runs the commands in the `console` blocks of the manual, and compares what they print.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Folder, project_path};

fn pages() -> Vec<PathBuf> {
    let docs = project_path("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([project_path("README.md")])
        .collect()
}

/// Each command after a `$`, with the lines that are shown below it.
fn sessions(page: &str) -> Vec<(&str, Vec<&str>)> {
    let mut sessions: Vec<(&str, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.split("```").next().unwrap().lines() {
            match line.strip_prefix("$ ") {
                Some(command) => sessions.push((command, Vec::new())),
                None => sessions.last_mut().unwrap().1.push(line),
            }
        }
    }
    sessions
}

/// A shown line `...` stands for any lines.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([], _) => printed.iter().all(|line| line.is_empty()),
        (["...", rest @ ..], _) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        ([line, rest @ ..], [first, others @ ..]) => line.trim_end() == first.trim_end() && matches(rest, others),
        (_, []) => shown.iter().all(|line| line.is_empty()),
    }
}

#[cfg(unix)]
#[test]
fn commands_print_what_the_manual_shows() {
    let binaries = Path::new(env!("CARGO_BIN_EXE_pidl")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut stale = Vec::new();
    for page in pages() {
        // Files that the commands write stay out of the checkout.
        let folder = Folder::with(&[]);
        for name in ["examples", "rules", "benches"] {
            std::os::unix::fs::symlink(project_path(name), folder.path(name)).unwrap();
        }
        for (command, shown) in sessions(&std::fs::read_to_string(&page).unwrap()) {
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &format!("({command}) 2>&1")])
                .env("PATH", &path)
                .env("NO_COLOR", "1")
                .current_dir(folder.path(""));
            let printed = String::from_utf8(shell.output().unwrap().stdout).unwrap();
            if !matches(&shown, &printed.lines().collect::<Vec<_>>()) {
                stale.push(format!("{}: $ {command}\n{printed}", page.display()));
            }
        }
    }
    assert!(stale.is_empty(), "{}", stale.join("\n"));
}

#[test]
fn links_lead_to_pages_and_headings() {
    let anchor = |heading: &str| -> String {
        let kept =
            heading.trim_start_matches('#').trim().chars().filter(|&at| at.is_alphanumeric() || " -_".contains(at));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| link.contains(".md") || link.ends_with(".png")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target =
                std::fs::read(page.with_file_name(file)).unwrap_or_else(|_| panic!("{page:?} links to {link}"));
            let has_heading = |line: &str| line.starts_with('#') && anchor(line) == heading;
            assert!(
                heading.is_empty() || String::from_utf8_lossy(&target).lines().any(has_heading),
                "{page:?} links to {link}"
            );
        }
    }
}
