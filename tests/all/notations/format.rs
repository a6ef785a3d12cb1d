use pidl::System;
use pidl::syntax::{Dialect, format};

use super::{parse, random};
use crate::support::{Folder, random_system, system};

#[track_caller]
fn assert_formats(text: &str, expected: &str) {
    assert_eq!(format(text, None).unwrap(), expected);
    assert_eq!(format(expected, None).unwrap(), expected);
}

#[track_caller]
fn assert_round_trip(text: &str, dialect: Dialect) {
    let before = parse(text, Some(dialect)).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"));
    let formatted = format(text, Some(dialect)).unwrap();
    let after = system(&formatted);
    let comments = |system: &System| -> Vec<String> {
        system.written.comments.iter().map(|&comment| system.source.slice(comment).to_owned()).collect()
    };
    let names = |system: &System| -> Vec<String> { system.variables().map(|var| system.name(var).into()).collect() };
    assert!(after.dialect == Dialect::Pisa && *after.core == *before.core, "{text}\nbecame\n{formatted}");
    assert_eq!((comments(&after), names(&after)), (comments(&before), names(&before)));
    assert_eq!(after.written.assertions.len(), before.written.assertions.len());
    let again = format(&formatted, None).unwrap();
    assert!(again == formatted, "{text}\nbecame\n{formatted}\nand then\n{again}");
}

#[test]
fn formatting_keeps_the_core_and_the_comments_and_is_idempotent() {
    for seed in 0..400 {
        Dialect::ALL.into_iter().for_each(|dialect| assert_round_trip(&random::file(dialect, seed), dialect));
        assert_round_trip(&random_system(seed), Dialect::Pisa);
    }
}

#[test]
fn damaged_files_are_refused_or_formatted() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(0), 0);
    for (seed, dialect) in (0..900).zip(Dialect::ALL.into_iter().cycle()) {
        let mut text: Vec<char> = random::file(dialect, seed).chars().collect();
        let (from, to) = (rng.usize(..text.len()), rng.usize(..text.len()));
        text[to] = text[from];
        let source = pidl::Source::new("test.pi", String::from_iter(text));
        match System::parse(source.clone(), None) {
            Ok(system) => assert_eq!(*self::system(&format(source.text(), None).unwrap()).core, *system.core),
            Err(errors) => refused += pidl::report::diagnostics::render(&source, &errors).contains("test.pi:") as u32,
        }
    }
    assert!(refused > 300);
}

#[test]
fn spaces_and_brackets_are_tidied() {
    assert_formats("((#a;b)((a ! [ b ; b ].0)|(b?[x].(x![]))|(0)))", "(# a, b)(a![b,b] | b?[x] x![] | 0)\n");
    assert_formats("*(a?[x]) | *(tau(b![])) | [a=b](0)", "*(a?[x]) | *tau.b![] | [a=b] 0\n");
    assert_formats("def A[]=if a=b then(A[])else 0;A[];", "def A[] = if a=b then A[] else 0;\nA[]\n");
}

#[test]
fn the_authors_lines_and_comments_stay() {
    assert_formats(
        "// head\n\n\n(# a, // first\nb)(a![] | a![] | // two\n\n/* server */ *a?[](b![] +\nb?[]) // last\n// end\n)",
        "\
// head

(# a,  // first
  b)(
    a![] | a![]  // two

    /* server */
  | *a?[](
      b![]
    + b?[]
    )  // last
    // end
  )
",
    );
}

#[test]
fn long_lines_are_broken() {
    let (part, name) = ("request![first,second,third,fourth,fifth]", "parameter,".repeat(12));
    assert_formats(
        &format!("A[] def A[] = {part} + {part} + {part};"),
        &format!("A[]\ndef A[] =\n    {part}\n  + {part}\n  + {part};\n"),
    );
    let formatted = format(&format!("a![{name}{name}last] {part} {part} {part}"), None).unwrap();
    assert!(formatted.lines().all(|line| line.len() <= 100), "{formatted}");
}

#[test]
fn other_notations_are_converted() {
    assert_formats(
        "#global out;\nνs.S[s]@(0,0) // start\nS[s] := s?x.out!x + τ | *(s(y).S[y])",
        "// Global names: out\n(# s) S[s]  // start\ndef S[s] = (s?[x] out![x] + tau) | *s?[y] S[y];\n",
    );
    assert_formats("P(a) = $n.a'<n>.[a!=n] P(n) | 0\nP(b)", "def P[a] = (# n) a![n] [a!=n](P[n] | 0);\nP[b]\n");
}

#[test]
fn the_command_prints_checks_and_replaces_files() {
    let folder = Folder::with(&[("tidy.pi", "a![]\n"), ("other.pi", "a<b>"), ("bad.pi", "a![")]);
    let ran = folder.pidl(&["fmt", "tidy.pi", "other.pi"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (0, "// ==> tidy.pi <==\na![]\n// ==> other.pi <==\na![b]\n"));
    let ran = folder.pidl(&["fmt", "--check", "tidy.pi", "other.pi"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (1, "other.pi is not formatted\n"));
    assert_eq!(folder.pidl(&["fmt", "other.pi", "-o", "copy.pi"]).code, 0);
    assert_eq!(folder.pidl(&["fmt", "--write", "bad.pi", "other.pi"]).code, 2);
    assert_eq!(["copy.pi", "other.pi", "bad.pi"].map(|name| folder.read(name)), ["a![b]\n", "a![b]\n", "a!["]);
}
