use pidl::syntax::Dialect;
use pidl::system::Binder;

use crate::support::system;

fn agents(text: &str) -> Vec<String> {
    let system = system(text);
    system.agents().map(|agent| system.agent_text(agent)).collect()
}

#[track_caller]
fn assert_means(dialect: Dialect, text: &str, in_pisa: &str) {
    let (read, expected) = (system(text), system(in_pisa));
    assert_eq!((read.dialect, expected.dialect), (dialect, Dialect::Pisa), "{text}");
    assert_eq!(*read.core, *expected.core, "{text}");
}

#[test]
fn labels_follow_the_text_and_skip_what_lowering_adds() {
    let text = "*(a![b;c] + tau.A[a]) def A[x] = if x=x then *x?[y] else tau![];";
    assert_eq!(agents(text), ["a![b,c]", "tau", "A[a]", "*A[x]", "*x?[y]", "tau![]"]);
}

#[test]
fn keywords_are_contextual() {
    let text = "def![if] assert?[] tau[def] | tau[a=b] else[] | if a=b then then![] else [a=b] if[] | 0![]";
    let expected = ["def![if]", "assert?[]", "tau[def]", "tau", "else[]", "then![]", "if[]", "0![]"];
    assert_eq!(agents(text), expected);
    assert_eq!(agents("new<zero> | tau(x) | zero!.news?new"), ["new<zero>", "tau(x)", "zero!", "news?new"]);
}

#[test]
fn stargazer_has_several_ways_to_write_each_prefix() {
    let means = |text, in_pisa| assert_means(Dialect::Stargazer, text, in_pisa);
    means("a<b,c> ‖ a⟨b⟩ | a!b | a!(b,c) | a!", "a![b,c] | a![b] | a![b] | a![b,c] | a![]");
    means("a(x,y).a?z.a?(u).a?.zero", "a?[x,y] a?[z] a?[u] a?[]");
    means("νa.ν(b,c).new d,e'.new (_f).τ.tau.0", "(# a)(# b,c)(# d,e')(# _f) tau.tau");
    means("#global a b;\nA[a]@(-1.5, 2) | B\nA[x] := x!\nB := 0", "A[a] | B[] def A[x] = x![]; def B[] = 0;");
}

#[test]
fn a_sum_binds_tighter_than_a_bar_and_a_prefix_tighter_than_both() {
    assert_means(Dialect::Stargazer, "νx.a!x + b! | c? + d? | e!", "((# x) a![x] + b![]) | (c?[] + d?[]) | e![]");
    assert_means(Dialect::Pifra, "$x.a'<x>.0 + b<a>.0 | c(y).0", "((# x) a![x] + b![a]) | c?[y]");
}

#[test]
fn a_replicated_input_is_a_resource_even_in_stargazers_brackets() {
    assert_means(Dialect::Stargazer, "*((a(x).x!)) | *b? | *(c? | d?)", "*a?[x] x![] | *b?[] | *(c?[] | d?[])");
    assert_eq!(agents("*( /* a server */ a(x).x! )"), ["*a(x)", "x!"]);
    assert_eq!(agents("*(a?[x])"), ["a?[x]"]);
}

#[test]
fn a_pifra_match_takes_everything_to_its_right() {
    let in_pisa = "P[] + a?[x] [x=a][x!=b]((Q[] + R[]) | x![x])";
    assert_means(Dialect::Pifra, "P + a(x).[x=a][x!=b] Q + R | x'<x>.0", in_pisa);
    assert_means(Dialect::Pifra, "([a=b] P) | Q", "[a=b] P[] | Q[]");
}

#[test]
fn pifra_items_have_no_terminators() {
    assert_means(Dialect::Pifra, "P = a(x).P\n(P | q(a))\nq(y) = 0", "def P[] = a?[x] P[]; P[] | q[a] def q[y] = 0;");
    assert_means(Dialect::Pifra, "P(x) = P\n(x) P(a)", "def P[x] = P[x]; P[a]");
}

#[test]
fn a_text_that_fits_two_notations_gets_the_likely_one() {
    assert_means(Dialect::Pifra, "a'<b>.0 | a(x).0", "a![b] | a?[x]");
    assert_means(Dialect::Stargazer, "a<b>.0 | a(x)", "a![b] | a?[x]");
    assert_means(Dialect::Stargazer, "νa'.(a'<b>.0 | a'(x))", "(# a')(a'![b] | a'?[x])");
}

#[test]
fn agents_are_shown_and_found_as_their_notation_writes_them() {
    let labels = |text, agent| system(text).agents_written(agent).iter().map(|id| id.label()).collect::<Vec<_>>();
    let stargazer = "S[a]@(1,2) | a ⟨ b ⟩ | a!b | τ.*(a?x)\nS[x] := x?";
    assert_eq!(agents(stargazer), ["S[a]", "a⟨b⟩", "a!b", "τ", "*a?x", "S[x]:=", "x?"]);
    for agent in ["a<b>", "a ! b", "a![b]"] {
        assert_eq!(labels(stargazer, agent), [2, 3]);
    }
    for (agent, label) in [("S[a]", 1), ("tau", 4), ("*a(x)", 5), ("*S[x]", 6), ("S[x] :=", 6), ("x()", 7)] {
        assert_eq!(labels(stargazer, agent), [label]);
    }
    let pifra = "P(a, b) = a'<b>.b(x).0\nP(c, c)";
    assert_eq!(agents(pifra), ["P(a,b)=", "a'<b>", "b(x)", "P(c,c)"]);
    for (agent, label) in [("P(a,b)=", 1), ("a'<b>", 2), ("a<b>", 2), ("b(x)", 3), ("b?[x]", 3), ("P(c,c)", 4)] {
        assert_eq!(labels(pifra, agent), [label]);
    }
    assert!(labels(pifra, "a'<b>.b(x)").is_empty() && labels(pifra, "").is_empty());
}

#[test]
fn restrictions_are_shown_in_the_notation_of_their_file() {
    let shown = ["(# a) a![]", "new a.a!", "$a.a<a>.0"].map(system);
    let shown = shown.map(|system| system.restriction_text(system.variables().next().unwrap()));
    assert_eq!(shown, ["(# a)", "νa", "$a"]);
}

#[test]
fn a_name_in_a_definition_is_never_captured_by_its_caller() {
    let system = system("(# x) A[x] def A[y] = x![y];");
    let output = system.agents().next_back().unwrap();
    assert_eq!(system.core.binders[system.core.agents[output].channel], Binder::Free);
}

#[test]
fn spellings_are_compared_whole_and_without_regard_to_how_accents_are_stored() {
    let free = |text: &str| system(text).core.free_names().count();
    assert_eq!(free("caf\u{e9}![cafe\u{301}]"), 1);
    for length in 1..40 {
        let stem = "n".repeat(length);
        assert_eq!(free(&format!("{stem}a![{stem}b, {stem}, {stem}é] {stem}![{stem}a]")), 4);
    }
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    for clean in ["(# a)(\n a![b] // c\n| a?[x] )", "νa.( a<b> // c\n| A )\nA := 0", "P = a(x).P\n(P | P)\n"] {
        for (plain, odd) in [("\n", "\r\n"), ("\n", "\r"), (" ", "\t"), (" ", "\u{a0}"), (" ", " \u{200b}")] {
            let saved = format!("\u{feff}{}", clean.replace(plain, odd));
            assert_eq!(*system(&saved).core, *system(clean).core, "{saved:?}");
        }
    }
}
