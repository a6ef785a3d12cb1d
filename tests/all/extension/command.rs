//! `--rules` and `-D` on the command line.

use serde_json::json;

use crate::support::Folder;

const SYSTEM: &str = "(# a, key)(a![key] | a?[x]0)";
const QUERY: &str = "// Who holds what.\n.decl got(who: Variable, what: symbol)\n.output got\n\
                     got(v, text) :- parameter(_, _, v), holds(v, name), spelling(name, text).\n";

fn folder(rules: &str) -> Folder {
    Folder::with(&[("s.pi", SYSTEM), ("p.tinyscript", "x := sec_0; output 1; output x + y"), ("r.dl", rules)])
}

#[test]
fn outputs_appear_in_every_format() {
    let folder = folder(QUERY);
    for (command, formats) in [("analyze", ["table", "json"].as_slice()), ("check", &["table", "json", "sarif"])] {
        for format in formats {
            let ran = folder.pidl(&[command, "s.pi", "--rules", "r.dl", "--format", format]);
            assert!(ran.code == 0 && ran.stdout.contains("Who holds what.") && ran.stdout.contains("x@2"), "{ran:?}");
        }
    }
    assert!(folder.pidl(&["analyze", "s.pi", "--rules", "r.dl", "--format", "summary"]).stdout.contains("got"));
}

#[test]
fn only_an_error_makes_check_fail() {
    for (severity, code) in [("note", 0), ("warning", 0), ("error", 1)] {
        let folder = folder(&format!(r#"finding(a, "{severity}", "mine", "look here") :- written(a, "a?[x]")."#));
        let ran = folder.pidl(&["check", "s.pi", "--rules", "r.dl"]);
        assert!(ran.code == code && ran.stderr.contains(&format!("{severity}[mine]: look here")), "{ran:?}");
        assert!(ran.stderr.contains("s.pi:1:22"), "{ran:?}");
        assert_eq!(folder.pidl(&["analyze", "s.pi", "--rules", "r.dl"]).code, 0);
    }
}

#[test]
fn a_known_name_changes_a_verdict() {
    let folder = folder(r#"known(name) :- spelling(name, "a")."#);
    let check = ["check", "s.pi", "--assert", "secret(key)", "--rules", "r.dl"];
    assert_eq!([folder.pidl(&check[..4]).code, folder.pidl(&check).code], [0, 1]);
}

#[test]
fn rules_that_do_not_finish_never_pass() {
    let folder = folder(".decl n(x: number) .printsize n n(0). n(x + 1) :- n(x).");
    let ran = folder.pidl(&["check", "s.pi", "--assert", "secret(key)", "--rules", "r.dl", "--timeout", "0.3"]);
    assert!(ran.code == 3 && ran.stdout.contains("before the rules had finished"), "{ran:?}");
    let ran = folder.pidl(&["check", "p.tinyscript", "--rules", "r.dl", "--timeout", "0.3"]);
    assert!(ran.code == 2 && ran.stderr.contains("not finished in time"), "{ran:?}");
}

#[test]
fn a_folder_is_one_program() {
    let folder = folder("");
    folder.write("rules/b.dl", "\u{feff}.decl r(text: symbol)\r\n.output r\r\n");
    folder.write("rules/a.dl", r#"r("one")."#);
    folder.write("rules/.#a.dl", "an editor's lock");
    folder.write("rules/README", "not rules");
    let ran = folder.pidl(&["analyze", "s.pi", "--rules", "rules", "--rules", "./rules/b.dl", "--format", "json"]);
    assert_eq!(ran.json()["relations"][0]["rows"], json!([["one"]]));
    folder.write("empty/README", "");
    assert!(folder.pidl(&["analyze", "s.pi", "--rules", "empty"]).stderr.contains("holds no .dl file"));
}

#[test]
fn files_are_written_only_under_the_folder() {
    let folder = folder(&format!("{QUERY}.output written(filename=\"text/agents.txt\", delimiter=\";\")"));
    let entries = |path| folder.path(path).read_dir().unwrap().count();
    assert_eq!((folder.pidl(&["analyze", "s.pi", "--rules", "r.dl"]).code, entries(".")), (0, 3));
    assert_eq!((folder.pidl(&["check", "s.pi", "--rules", "r.dl", "-D", "out"]).code, entries("out")), (0, 2));
    assert_eq!(
        [folder.read("out/got.csv"), folder.read("out/text/agents.txt")],
        ["x@2\tkey\n", "1;a![key]\n2;a?[x]\n"]
    );
    assert_eq!(folder.pidl(&["analyze", "s.pi", "s.pi", "--rules", "r.dl", "-D", "out"]).code, 2);
}

#[test]
fn bad_rules_are_located_errors() {
    for (rules, message) in [
        ("known(x) :- speling(x, \"a\").", "did you mean `spelling`?"),
        (".decl r(x: Variable) r(x) :- escaped(x). known(x) :- r(x).", "`known` depends on `escaped`"),
        ("escaped(x) :- spelling(x, \"a\").", "cannot add to it"),
        (".decl holds(x: number)", "already a relation"),
        ("finding(a, \"fatal\", \"c\", \"m\") :- call(a).", "and not \"fatal\""),
        (".decl r(x: number) .input r", "cannot read other files"),
        (".output holds(filename=\"../holds.csv\")", "only inside the output folder"),
        (".decl r(x: number) .output r r(1 / n) :- sender(_, _, _, a), n = a - 1.", "zero"),
    ] {
        for command in ["analyze", "check"] {
            let ran = folder(rules).pidl(&[command, "s.pi", "--rules", "r.dl"]);
            assert!(ran.code == 2 && ran.stderr.contains(message) && ran.stderr.contains("r.dl:1:"), "{ran:?}");
        }
    }
    for (rules, message) in
        [("finding(99, \"note\", \"c\", \"m\").", "stands for nothing"), ("escaped(3).", "cannot add")]
    {
        let ran = folder(rules).pidl(&["analyze", "s.pi", "--rules", "r.dl"]);
        assert!(ran.code == 2 && ran.stderr.contains(message), "{ran:?}");
    }
}

#[test]
fn tinyscript_takes_rules_too() {
    let folder =
        folder(r#".output may_be_tainted finding(s, "error", "unset", x) :- may_be_undefined(s, x), !secret(x)."#);
    let ran = folder.pidl(&["check", "p.tinyscript", "--policy", "runtime", "--rules", "r.dl", "-D", "out"]);
    assert!(ran.code == 1 && ran.stderr.contains("error[unset]: y") && ran.stderr.contains("1:23"), "{ran:?}");
    assert!(ran.stdout.contains("may_be_tainted"), "{ran:?}");
    assert_eq!(folder.read("out/may_be_tainted.csv"), "1\tsec_0\n3\tx\n");
}

#[test]
fn the_facts_of_a_tinyscript_program_feed_its_rule_files() {
    let folder = folder("");
    assert_eq!(folder.pidl(&["facts", "p.tinyscript", "-D", "facts"]).code, 0);
    assert_eq!(folder.read("facts/next.facts"), "1\t2\n2\t3\n");
    let text = |name| std::fs::read_to_string(crate::support::project_path(&format!("rules/tinyscript/{name}.dl")));
    folder.write("all.dl", ["base", "live", "undefined"].map(|name| text(name).unwrap()).concat());
    assert_eq!(folder.pidl(&["run", "all.dl", "-F", "facts", "-D", "out"]).code, 0);
    assert_eq!(folder.read("out/may_be_undefined.csv"), "1\tsec_0\n3\ty\n");
}

#[test]
fn a_relation_keeps_its_comment_with_any_line_end() {
    for line_end in ["\n", "\r\n", "\r"] {
        let rules = ["// All", "// ones.", ".decl one(n: number)", ".output one", "one(1)."].join(line_end);
        let folder = Folder::with(&[("a.pi", "a![]"), ("one.dl", &rules)]);
        let result = folder.pidl(&["analyze", "a.pi", "--rules", "one.dl", "--format", "json"]).json();
        assert_eq!(result["relations"][0]["doc"], "All ones.");
    }
}
