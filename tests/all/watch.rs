//! Reanalysis after edits, through the library and through the command.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use fastrand::Rng;
use pidl::analysis::{Analysis, Options};
use pidl::extension::Rules;
use pidl::report::analysis::Report;
use pidl::report::analysis::json::Json;
use pidl::report::changes::Revision;
use pidl::watch::{Change, Session, Settings};
use pidl::{Source, Stop};
use serde_json::{Value, json};

use crate::support::{self, Folder, random_system};

fn update(session: &mut Session, text: &str) -> Change {
    session.update(Source::new("test.pi", text)).unwrap_or_else(|refusal| panic!("{refusal:?} in\n{text}"))
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Value {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

fn line(change: &Change) -> Value {
    written(|out| Revision { number: 1, time: Duration::ZERO, change }.write_json(false, out))
}

fn fresh(text: &str) -> Value {
    let system = support::system(text);
    let analysis = Analysis::new(&system.core, &Options::default());
    let extension = Rules::default().evaluate(&system, &analysis, &Stop::default()).unwrap();
    let report = Report { system: &system, analysis: &analysis, extension: &extension, verdicts: &[] };
    written(|out| Json { report, markers: true }.write(out))
}

/// What a program knows from the lines that it has read.
#[derive(Debug, Default, PartialEq)]
struct Client {
    interactions: BTreeSet<String>,
    agents: BTreeMap<u64, Value>,
}

impl Client {
    fn apply(&mut self, line: &Value) {
        let list = |key: &str| line[key].as_array().unwrap();
        let key = |entry: &Value| format!("{} {} {}", entry["name"], entry["variable"], entry["binder"]);
        list("removed").iter().for_each(|entry| assert!(self.interactions.remove(&key(entry)), "{entry}"));
        list("added").iter().for_each(|entry| assert!(self.interactions.insert(key(entry)), "{entry}"));
        list("removed_agents").iter().for_each(|id| assert!(self.agents.remove(&id.as_u64().unwrap()).is_some()));
        for agent in list("agents") {
            let reported = json!([agent["text"], agent["min"], agent["max"], agent["per_instance"]]);
            self.agents.insert(agent["id"].as_u64().unwrap(), reported);
        }
    }
}

/// Adds, removes, swaps or rewrites one of `parts`.
fn edit(parts: &mut Vec<String>, rng: &mut Rng) {
    let (at, other) = (rng.usize(..parts.len()), rng.usize(..parts.len()));
    let part = || std::iter::repeat_with(|| random_system(rng.u64(..))).find(|text| !text.contains("def")).unwrap();
    match at % 5 {
        0 | 1 => parts.insert(other, { part }()),
        2 => drop(parts.remove(at)),
        3 => parts.swap(at, other),
        _ => {}
    }
    let (from, to) = [("c0!", "c3!"), ("c1![]", "c1![]c1![]"), ("*c", "c"), ("v1", "w1"), ("n2", "c0")][rng.usize(..5)];
    let at = rng.usize(..parts.len());
    parts[at] = parts[at].replacen(from, to, rng.usize(1..3));
}

#[test]
fn after_any_edits_the_results_are_those_of_a_fresh_run() {
    for mut rng in (0..12).map(Rng::with_seed) {
        let (mut session, mut client) = (Session::new(Settings::default()), Client::default());
        let mut parts = vec!["c0?[x]".to_owned()];
        for _ in 0..10 {
            edit(&mut parts, &mut rng);
            let text = format!("(# c0)({})", parts.join("| "));
            let change = update(&mut session, &text);
            assert_eq!(
                written(|out| Json { report: change.after.report(), markers: true }.write(out)),
                fresh(&text),
                "{text}"
            );

            client.apply(&line(&change));
            let (added, agents) = (change.after.report().interactions(), change.after.system.agents());
            let (added, agents) = (added.collect(), agents.map(|agent| (agent, None)).collect());
            let mut whole = Client::default();
            whole.apply(&line(&Change {
                before: None,
                added,
                agents,
                removed: Vec::new(),
                removed_agents: Vec::new(),
                ..change
            }));
            assert_eq!(client, whole, "{text}");
        }
    }
}

#[test]
fn a_large_system_redoes_one_part_and_equals_a_fresh_run() {
    // The pools are too many to go through flow again, and the ring is large enough for its counts to be kept.
    let system = |tokens: usize, passed: &str| {
        let pool =
            |tokens| format!("(# free, busy)({}*free?[](busy![] | busy?[]free![]))", "free![] | ".repeat(tokens));
        let stages: String = (1..520).map(|k| format!("*s{k}?[x]s{}![x] | ", (k + 1) % 520)).collect();
        let names: String = (0..520).map(|k| format!("s{k},")).collect();
        let ring = format!("(# {names} job)({stages}*s0?[x]s1![{passed}] | s0![job])");
        format!("{} | {} | {ring}", pool(tokens), vec![pool(2); 400].join(" | "))
    };
    let mut session = Session::new(Settings::default());
    update(&mut session, &system(2, "x"));
    for (text, changed_agents) in [(system(3, "x"), 4), (system(3, "s0"), 1)] {
        let change = update(&mut session, &text);
        let fresh = update(&mut Session::new(Settings::default()), &text);
        let [now, fresh] =
            [&change, &fresh].map(|at| written(|out| Json { report: at.after.report(), markers: false }.write(out)));
        assert!(now == fresh);
        assert_eq!(change.agents.len(), changed_agents);
    }
}

#[test]
fn a_label_that_shifts_is_no_change() {
    let mut session = Session::new(Settings { markers: true, ..Settings::default() });
    update(&mut session, "(# c, d)(*c?[x](# n)d![n] | c![d] | d?[y])");
    let change = line(&update(&mut session, "(# c, d)(\n*c?[a,b]0 | *c?[x](# n)d![n] | c![d] | d?[y])"));
    assert_eq!([&change["added"], &change["removed"], &change["removed_agents"]], [&json!([]); 3]);
    assert_eq!(
        change["agents"].as_array().unwrap().iter().map(|agent| &agent["text"]).collect::<Vec<_>>(),
        ["*c?[a,b]"]
    );
}

#[test]
fn a_continuation_keeps_its_id_when_its_prefix_is_edited() {
    let mut session = Session::new(Settings::default());
    let first = update(&mut session, "a?[x](b![] | c![])");
    let second = update(&mut session, "z?[x](b![] | c![])");
    assert!(second.after.system.agents().all(|agent| first.after.id(agent) == second.after.id(agent)));
    assert_eq!(second.agents.len(), 1);
}

struct Watching {
    child: Child,
    lines: Receiver<String>,
    revision: u64,
}

impl Watching {
    fn start(folder: &Folder, arguments: &[&str]) -> Self {
        let arguments = [&["watch", "--format", "json"], arguments].concat();
        let mut child = folder.command(&arguments).stdout(Stdio::piped()).spawn().unwrap();
        let ((sender, lines), stdout) = (mpsc::channel(), child.stdout.take().unwrap());
        std::thread::spawn(move || BufReader::new(stdout).lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child, lines, revision: 0 }
    }

    /// The first line that passes `test`. A slow writer may be seen half done before that.
    fn until(&mut self, test: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line: Value = self.lines.recv_timeout(Duration::from_secs(120)).unwrap().parse().unwrap();
            self.revision += 1;
            assert_eq!(line["revision"], self.revision);
            if test(&line) {
                return line;
            }
        }
    }

    fn until_agent(&mut self, text: &str) -> Value {
        self.until(|line| {
            line["agents"].as_array().is_some_and(|agents| agents.iter().any(|agent| agent["text"] == text))
        })
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn watch_survives_broken_deleted_and_renamed_saves() {
    let folder = Folder::with(&[("work/a.pi", "a![]")]);
    let mut watching = Watching::start(&folder, &["work/a.pi", "-o", "report.json"]);
    watching.until_agent("a![]");

    folder.write("work/a.pi", "a![] | (");
    watching.until(|line| line["error"].as_str().is_some_and(|error| error.contains("a.pi:1:")));
    assert!(folder.read("report.json").contains("a![]"));

    folder.write("work/draft", "a![] | b![]");
    std::fs::rename(folder.path("work/draft"), folder.path("work/a.pi")).unwrap();
    assert_eq!(watching.until_agent("b![]")["agents"].as_array().unwrap().len(), 1);
    assert!(folder.read("report.json").contains("b![]"));

    std::fs::remove_file(folder.path("work/a.pi")).unwrap();
    watching.until(|line| line["error"].is_string());
    folder.write("work/a.pi", "c![]");
    watching.until_agent("c![]");

    std::fs::remove_dir_all(folder.path("work")).unwrap();
    watching.until(|line| line["error"].is_string());
    folder.write("work/a.pi", "d![]");
    watching.until_agent("d![]");
}

#[test]
fn watch_follows_rule_files_and_assertions() {
    let rule = |value: u32| format!(".decl answer(n: number)\n.output answer\nanswer({value}).");
    let folder = Folder::with(&[("a.pi", "(# a)a![] assert count(a![]) <= 1;"), ("rules/one.dl", &rule(1))]);
    let mut watching = Watching::start(&folder, &["a.pi", "--rules", "rules"]);
    assert_eq!(watching.until_agent("a![]")["verdicts"][0]["verdict"], "proved");
    folder.write("rules/one.dl", rule(2));
    watching.until(|line| line["relations"][0]["rows"] == json!([[2]]));
    folder.write("a.pi", "(# a)(a![] | a![]) assert count(a![]) <= 1;");
    watching.until(|line| line["verdicts"][0]["verdict"] == "violated");
}

#[test]
fn watch_refuses_a_file_that_is_not_there() {
    let ran = Folder::with(&[]).pidl(&["watch", "missing.pi"]);
    assert!(ran.code == 2 && ran.stderr.contains("cannot read missing.pi"), "{ran:?}");
}
