use crate::support::{Folder, Ran, project_path};

fn run(text: &str, arguments: &[&str]) -> Ran {
    Folder::with(&[("a.pi", text)]).pidl(&[&["explain", "a.pi"], arguments].concat())
}

/// The answer without its source lines.
fn explain(text: &str, subject: &str) -> String {
    let ran = run(text, &[subject]);
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.stdout.lines().filter(|line| !line.contains('│')).map(|line| format!("{line}\n")).collect()
}

#[track_caller]
fn assert_says(text: &str, subject: &str, expected: &[&str]) {
    let answer = explain(text, subject);
    expected.iter().for_each(|part| assert!(answer.contains(part), "`{part}` is not in:\n{answer}"));
}

fn example_text(name: &str) -> String {
    std::fs::read_to_string(project_path(&format!("examples/{name}.pi"))).unwrap()
}

#[test]
fn a_flow_has_its_chain_source_lines_and_markers() {
    let text = "(# a, b, s)(\n  a![s]\n| *a?[x]b![x]\n| b?[y]0\n)";
    insta::assert_snapshot!(run(text, &["(# s) → y"]).stdout, @r"
    A name of s may reach y.

     1. The restriction of s makes a name.
            1 │ (# a, b, s)(
     2. a![s] (@1) sends it on a to *a?[x] (@2), which binds it to x.
            2 │ a![s]
            3 │ | *a?[x]b![x]
     3. b![x] (@3) sends it on b to b?[y] (@4), which binds it to y.
            3 │ | *a?[x]b![x]
            4 │ | b?[y]0

    Markers
      thread: ε
      name:   ε
    ");
}

#[test]
fn the_chain_has_the_fewest_messages_however_late_they_start() {
    let text = "(# a, b, t, s)(a![s] | a?[x]b![x] | b?[y]0 | *t![] | t?[]t?[]t?[]t?[]b![s])";
    assert!(!explain(text, "s -> y").contains(" 3. "));
}

#[test]
fn the_chain_avoids_what_the_analysis_refutes() {
    let by_match = "(# a, b, c, s, k)(a![s] | a![k] | *a?[x][x=k]c![x] | *a?[z]b![z] | *b?[w]c![w] | *c?[y]0)";
    assert_says(by_match, "s -> y", &["c![w]"]);
    let by_counting = "(# t, b, c, s)(t![] | t?[]c![s] | t?[]c?[y]0 | b![s] | b?[w]c![w])";
    assert_says(by_counting, "s -> y", &["c![w]"]);
}

#[test]
fn a_refuted_flow_names_the_step_that_cannot_happen() {
    let one_token = "(# t, c, s)(t![] | t?[]c![s] | t?[]c?[y]0)";
    assert_says(one_token, "s -> y", &["No name of s reaches", "Flow alone allows it", "Counting shows that c![s]"]);
    let two_instances = "(# new, l, r, s)(*new?[k](# c)k![c] | new![l] | new![r] | l?[u]u![s] | r?[v]v?[y]0)";
    assert_says(two_instances, "s -> y", &["Markers show that u![s]"]);
    assert_says(two_instances, "s", &["rule out that it reaches y"]);
    let on_itself = "(# a, b, c)(c![a] | c![b] | *c?[x]x![x] | a?[y]0)";
    assert_says(on_itself, "b -> y", &["3. x![x]", "never with this name"]);
    assert_says("(# a, s, k)(a![k] | a?[y]0 | s![])", "s -> y", &["No chain"]);
}

#[test]
fn names_pass_through_the_intruder() {
    assert_says(&example_text("token-ring-wrong"), "right", &["may escape", "2. make![right] (@3) sends it on make"]);
    let text = "(# s, d)(out![s] | in?[x][x=s]d![x] | d?[y]0)";
    assert_says(text, "s -> y", &["2. out![s]", "3. The (intruder) sends it on in", "4. d![x]"]);
    assert_says(text, "intruder -> x", &["1. The (intruder) makes a name"]);
    assert_says(text, "d -> intruder", &["No name of d escapes"]);
    assert_says(text, "(Intruder)", &["may learn names of s."]);
}

#[test]
fn an_agent_has_its_invariant_or_its_pump() {
    assert_says(&example_text("token-ring"), "crit![]", &["At most one copy", "In every state, crit![] + "]);
    assert_says(&example_text("ftp"), "address![]", &["at most 1 per address", "threads of one instance"]);
    // The cycle of a client that is turned away is nearer, but it adds nothing.
    let pump = ["Step 1 may repeat", "1. make![] (@5) meets *make?[] (@1), which starts make![] (@5)"];
    assert_says(&example_text("ftp"), "@3", &pump);
    assert_says(&example_text("token-ring-wrong"), "crit![]", &["not a proof", "1. The (intruder) sends to"]);
    assert_says("(# a)*tau.a![]", "a![]", &["1. The replication at 1:6", "2. tau"]);
}

#[test]
fn a_dead_agent_has_its_cause() {
    let cases = [
        ("(# a)a?[]a?[]x![]", "Nothing sends on a."),
        ("(# a)a![]x![]", "Nothing receives on a."),
        ("(# a)(a![a] | a?[]x![])", "another number of names"),
        ("(# a, b)(a?[]x![] | b?[]a![])", "a![] (@4) could meet it, but never runs"),
        ("(# a, b)[a=b]x![]", "no name reaches both"),
        ("(# a)[a!=a]x![]", "always hold the same name"),
        ("(# t, a)(t![] | t?[]a![] | t?[]a?[]x![])", "Counting shows"),
        ("def A[] = x![]; 0", "The file has no call of it"),
    ];
    cases.iter().for_each(|(text, cause)| assert_says(text, "x![]", &["never runs", cause]));
}

#[test]
fn other_notations_keep_their_text() {
    let text = "new s.(S[s] | new m.s<m>)\nS[c] := c(x).S[c]";
    assert_says(text, "m -> x", &["s<m> (@2) sends it on s to c(x)"]);
    assert_says(text, "s -> c", &["The call S[s] (@1) passes it to S[c]"]);
    assert_says(text, "S", &["S[s] (@1)", "S[c] (@5)"]);
}

#[test]
fn a_spelling_covers_every_binder_unless_one_is_picked() {
    let text = "(# a, s)(*a?[x]0 | *a?[x]0 | a![s])";
    assert_says(text, "s -> x", &["may reach x@1", "may reach x@2"]);
    assert!(!explain(text, "s -> x@2").contains("x@1"));
}

#[test]
fn an_unknown_subject_gets_a_suggestion() {
    let cases = [
        ("reqest", "did you mean `request`?"),
        ("request -> repp", "did you mean `rep`?"),
        ("rep -> data", "`rep` is a parameter"),
        ("deal![date]", "did you mean `deal![data]`?"),
        ("@99", "16 agents"),
        ("rep@1", "error"),
        ("", "error"),
        ("->", "error"),
    ];
    for (subject, help) in cases {
        let ran = run(&example_text("ftp"), &["--", subject]);
        assert!(ran.code == 2 && ran.stderr.contains(help), "{subject}: {ran:?}");
    }
}

#[test]
fn a_derivation_names_the_rules() {
    let ran = run("(# a, s)(a![s] | a?[x]0)", &["s -> x", "--derivation"]);
    assert!(ran.stdout.ends_with("[receive]        The variable x may hold a name of s.\n"), "{ran:?}");
}

#[test]
fn the_partners_on_a_busy_channel_are_cut_short() {
    let text = format!("(# a)({} | {})", "a![]".repeat(3000), "a?[]".repeat(3000));
    assert_says(&text, "@1", &["Among others, it may meet"]);
}
