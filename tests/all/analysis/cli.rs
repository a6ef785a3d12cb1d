//! `pidl analyze` as a user runs it.

use pidl::report::Layout;
use pidl::report::analysis::{Report, write_table};
use serde_json::json;

use super::Analysed;
use crate::support::{Folder, project_path};

const RELAY: &str = "(# c, key)(c![key] | c?[x]out![x])\n";

#[test]
fn the_table_reads_well() {
    let text = std::fs::read_to_string(project_path("examples/token-ring.pi")).unwrap();
    let ran = Folder::with(&[("ring.pi", &text)]).pidl(&["analyze", "ring.pi", "--table"]);
    insta::assert_snapshot!(ran.stdout);
}

#[test]
fn the_table_fits_a_narrow_terminal() {
    let Analysed { system, analysis } = &Analysed::example("token-ring-wrong");
    let (report, mut text) = (Report { system, analysis, extension: &Default::default(), verdicts: &[] }, Vec::new());
    write_table(report, Layout { width: 60, ..Layout::default() }, &mut text).unwrap();
    assert_eq!(String::from_utf8(text).unwrap().lines().map(|line| line.chars().count()).max(), Some(60));
}

#[test]
fn json_has_labels_positions_and_markers() {
    let result = Folder::with(&[("a.pi", RELAY)]).pidl(&["analyze", "a.pi", "--format", "json", "--markers"]).json();
    let first = &result["agents"][0];
    assert_eq!(
        [&first["label"], &first["text"], &first["column"], &first["max"]],
        [&json!(1), &json!("c![key]"), &json!(12), &json!(1)]
    );
    assert_eq!((&result["free"], &result["escaped"][0]["name"]), (&json!(["out"]), &json!("key")));
    let received = result["interactions"].as_array().unwrap().iter().find(|at| at["binder"] == 2).unwrap();
    assert_eq!(received["markers"]["thread"], json!({"start": 0, "accept": [0], "edges": [], "text": "ε"}));
}

#[test]
fn the_extension_of_the_output_picks_the_format() {
    let folder = Folder::with(&[("a.pi", RELAY)]);
    assert_eq!(folder.pidl(&["analyze", "a.pi", "-o", "out.json"]).stdout, "");
    assert!(folder.read("out.json").starts_with("{\"version\":1"));
}

#[test]
fn a_report_never_replaces_its_input_or_a_good_report() {
    let folder = Folder::with(&[("a.pi", RELAY), ("bad.pi", "a![")]);
    assert_eq!(folder.pidl(&["analyze", "a.pi", "-o", "./a.pi"]).code, 2);
    assert_eq!(folder.read("a.pi"), RELAY);
    folder.write("out.json", "good");
    assert_eq!(folder.pidl(&["analyze", "a.pi", "bad.pi", "-o", "out.json"]).code, 2);
    assert_eq!(folder.read("out.json"), "good");
}

#[test]
fn several_files_are_each_reported_under_their_name() {
    let folder = Folder::with(&[("a.pi", RELAY), ("b.pi", "b![]"), ("bad.pi", "a![")]);
    let ran = folder.pidl(&["analyze", "a.pi", "bad.pi", "b.pi", "--format", "json"]);
    let files: Vec<_> =
        ran.stdout.lines().map(|line| line.parse::<serde_json::Value>().unwrap()["file"].clone()).collect();
    assert_eq!((ran.code, files), (2, vec![json!("a.pi"), json!("b.pi")]));
    assert!(ran.stderr.contains("bad.pi:1:"), "{ran:?}");
}

#[test]
fn bad_input_is_a_located_error() {
    let folder =
        Folder::with(&[("open.pi", "(a![]"), ("stray.pi", "a![] $"), ("empty.pi", ""), ("folder/a.pi", RELAY)]);
    folder.write("latin.pi", b"caf\xe9![]");
    for (file, expected) in [
        ("open.pi", "open.pi:1:"),
        ("stray.pi", "stray.pi:1:6"),
        ("empty.pi", "empty.pi:1:1"),
        ("latin.pi", "latin.pi:1:4"),
        ("folder", "cannot read folder"),
    ] {
        let ran = folder.pidl(&["analyze", file]);
        assert!(ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains(expected), "{ran:?}");
    }
}

#[test]
fn files_as_people_save_them_read_as_clean_ones() {
    let analyse = |text: &str| Folder::with(&[("a.pi", text)]).pidl(&["analyze", "a.pi"]).stdout;
    let clean = "(# c, key)(\n c![key]\n| c?[x]out![x])\n";
    for saved in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace(' ', "\u{a0}"),
        clean.replace(' ', "\t"),
    ] {
        assert_eq!(analyse(&saved), analyse(clean));
    }
}
