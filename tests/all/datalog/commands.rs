//! `pidl run`, `pidl facts` and `pidl rules`, with their files.

use crate::support::{Folder, Ran};

const COPY: &str = ".decl a, b(n: number, s: symbol)\n.input a\n.output b\nb(n, s) :- a(n, s).\n";

fn run(program: &str, facts: &str) -> (Ran, Folder) {
    let folder = Folder::with(&[("p.dl", program), ("in/a.facts", facts)]);
    (folder.pidl(&["run", "p.dl", "-F", "in", "-D", "out"]), folder)
}

#[track_caller]
fn assert_refused((ran, folder): (Ran, Folder), parts: &[&str]) {
    assert!(ran.code == 2 && parts.iter().all(|part| ran.stderr.contains(part)), "{ran:?}");
    assert!(!folder.path("out").exists() && ran.stdout.is_empty());
}

#[test]
fn facts_as_people_save_them_give_the_same_sorted_rows() {
    for facts in
        ["10\tx\n-2\ty z\n", "\u{feff}10\tx\r\n-2\ty z\r\n", "\n10 \tx\n\n-2\ty z", "10\tx\r-2\ty z\r10\tx\t\r"]
    {
        let (ran, folder) = run(COPY, facts);
        assert_eq!((ran.code, ran.stderr.as_str(), folder.read("out/b.csv").as_str()), (0, "", "-2\ty z\n10\tx\n"));
    }
}

#[test]
fn a_row_that_is_given_twice_counts_once_and_its_line_end_is_not_part_of_it() {
    let program = ".decl a(n: number, s: symbol) .decl c(n: number) .input a .output c .printsize a
        c(n) :- n = count : a(_, \"x\").";
    let (ran, folder) = run(program, "1\tx\r\n1\tx\r\n2\tx\r\n");
    assert_eq!((ran.stdout.as_str(), folder.read("out/c.csv").as_str()), ("a\t2\n", "2\n"));
}

#[test]
fn directives_choose_files_delimiters_columns_and_headers() {
    let program = r#".decl a(n: number, s: symbol) .decl yes() yes() :- a(_, _). .output yes(IO=stdout)
        .input a(headers=true, rfc4180=true, columns="2:0")
        .output a(IO=file, filename="sub/a.txt", headers=true, delimiter="::")
        .output a(rfc4180=true)"#;
    let (ran, folder) = run(program, "s,skipped,n\n\"x,\"\"y\"\"\",,7\n");
    assert_eq!(ran.stdout, "---------------\nyes\n===============\n()\n===============\n");
    assert_eq!([folder.read("out/sub/a.txt"), folder.read("out/a.csv")], ["n::s\n7::x,\"y\"\n", "7,\"x,\"\"y\"\"\"\n"]);
}

#[test]
fn malformed_rows_are_located() {
    assert_refused(run(COPY, "1\tx\n2 y\n"), &["a.facts:2:1", "has 1 of 2 columns"]);
    assert_refused(run(COPY, "1\tx\ntwo\ty\n"), &["a.facts:2:1", "holds a number"]);
    assert_refused(run(COPY, "2147483648\tx\n"), &["a.facts:1:1", "holds a number"]);
    assert_refused(
        run(&COPY.replace("input a", "input a(rfc4180=true)"), "1,\"x\n"),
        &["a.facts:1:3", "closing quote"],
    );
    assert_refused(run(&COPY.replace("input a", "input b"), ""), &["cannot read", "b.facts"]);
    let (ran, _) = run(COPY, "1\tx\textra\n");
    assert!(ran.code == 0 && ran.stderr.contains("more than 2 columns"), "{ran:?}");
}

#[test]
fn a_program_writes_only_under_its_folder() {
    let elsewhere = Folder::with(&[]);
    for name in ["../b.csv", "sub/../../b.csv", elsewhere.path("b.csv").to_str().unwrap()] {
        let program = COPY.replace("output b", &format!("output b(filename={name:?})"));
        assert_refused(run(&program, ""), &["p.dl:3:11", "only inside the output folder"]);
    }
    assert_refused(run(&COPY.replace("output b", "output b(IO=sqlite)"), ""), &["`IO=sqlite`"]);
    assert_refused(run(&COPY.replace("output b", "output b(delimeter=x)"), ""), &["did you mean `delimiter`?"]);
}

#[test]
fn a_function_without_a_value_is_an_error_at_its_rule() {
    let declared = ".decl a, b(x: number) .output a, b a(0).\n";
    assert_refused(run(&format!("{declared}b(4/x) :- a(x)."), ""), &["p.dl:2:1", "divides by zero"]);
    assert_refused(run(&format!("{declared}b(to_number(\"x\"))."), ""), &["p.dl:2:1", "\"x\", which is not a number"]);
}

#[test]
fn rules_that_never_end_stop_at_a_limit_and_name_their_relation() {
    for (flag, limit) in [("--max-rounds", "limit of 1000 rounds"), ("--max-tuples", "limit of 1000 tuples")] {
        let folder = Folder::with(&[("p.dl", ".decl n(x: number) .output n n(0). n(x+1) :- n(x).")]);
        let ran = folder.pidl(&["run", "p.dl", "-D", "out", flag, "1000"]);
        assert_refused((ran, folder), &["the relation `n`", limit, flag]);
    }
}

#[test]
fn the_printed_rules_run_on_the_printed_facts() {
    let folder = Folder::with(&[("s.pi", "(# secret)(net![secret] | net?[x])")]);
    folder.write("flow.dl", folder.pidl(&["rules"]).stdout);
    for (free, escaped) in [("open", "0\n1\n2\n"), ("closed", "")] {
        assert_eq!(folder.pidl(&["facts", "s.pi", "-D", "facts", "--free", free]).code, 0);
        assert_eq!(folder.pidl(&["run", "flow.dl", "-F", "facts", "-j", "2"]).code, 0);
        assert_eq!(folder.read("escaped.csv"), escaped);
        assert!(folder.read("holds.csv").contains("3\t1\n"));
    }
}

#[test]
fn a_report_is_the_same_on_every_engine() {
    let folder = Folder::with(&[("s.pi", include_str!("../../../examples/token-ring-wrong.pi"))]);
    let report = |flags: &[&str]| folder.pidl(&[&["analyze", "s.pi", "--format", "json"], flags].concat()).json();
    assert_eq!([report(&["--engine", "dataflow"]), report(&["-j", "3"])], [report(&[]), report(&[])]);
}
