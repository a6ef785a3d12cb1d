use itertools::Itertools;

use crate::support::Folder;

#[test]
fn dot_has_meetings_continuations_and_the_intruder() {
    let folder = Folder::with(&[("a.pi", "(# a, d)(*a?[x]out![x] | *tau.a![a] | d?[]d![])")]);
    assert_eq!(folder.pidl(&["analyze", "a.pi", "-o", "a.dot"]).code, 0);
    let dot = folder.read("a.dot");
    let edges = dot.lines().filter(|line| line.contains("->")).map(|line| line.trim().split(',').next().unwrap());
    insta::assert_snapshot!(edges.sorted().join("\n"), @r#"
    a1 -> a2 [style=dashed
    a2 -> intruder [label="out"
    a3 -> a4 [style=dashed
    a4 -> a1 [label="a"];
    a4 -> intruder [label="a"
    a5 -> a6 [style=dashed
    intruder -> a1 [label="a"
    "#);
    assert!(dot.contains(r#"a6 [label="d![]\n@6  0", style=dotted"#) && !dot.contains("a7"), "{dot}");
}

#[test]
fn a_file_name_stays_text() {
    let name = "\"]; \\N &amp; <b>.pi";
    let folder = Folder::with(&[(name, "a![] // </script>")]);
    let dot = folder.pidl(&["analyze", name, "--format", "dot"]).stdout;
    assert!(dot.contains(r#"label="\"]; \\N &amp;amp; <b>.pi";"#), "{dot}");
    let html = folder.pidl(&["analyze", name, "--format", "html"]).stdout;
    assert!(!html.contains("<b>") && html.matches("</script>").count() == 2);
}

#[test]
fn a_quadratic_result_takes_linear_room() {
    let sizes = |count: usize| {
        let pairs = (0..count).map(|k| format!("*go?[](# m{k})bus![m{k}] | *bus?[y{k}]0")).join(" | ");
        let folder = Folder::with(&[("a.pi", &format!("(# bus, go)(go![] | {pairs})"))]);
        ["html", "dot"].map(|format| folder.pidl(&["analyze", "a.pi", "--format", format]).stdout.len())
    };
    let (small, large) = (sizes(200), sizes(600));
    assert!(large[0] < 2 * small[0] && large[1] < 4 * small[1], "{small:?} {large:?}");
}

#[test]
fn a_page_shows_one_system_and_needs_sound_assertions() {
    let folder = Folder::with(&[("a.pi", "a![]"), ("b.pi", "a![] assert secret(k);")]);
    assert_eq!(folder.pidl(&["analyze", "a.pi", "a.pi", "-o", "a.html"]).code, 2);
    let ran = folder.pidl(&["analyze", "b.pi", "-o", "a.html"]);
    assert!(ran.code == 2 && ran.stderr.contains("b.pi:1:20") && !folder.path("a.html").exists(), "{ran:?}");
}

#[test]
fn a_source_too_large_for_a_page_is_refused() {
    let folder = Folder::with(&[("a.pi", &format!("a![] // {}", "x".repeat(16 << 20)))]);
    let ran = folder.pidl(&["analyze", "a.pi", "-o", "a.html"]);
    assert!(ran.code == 2 && ran.stderr.contains("16 MiB") && !folder.path("a.html").exists(), "{ran:?}");
}
