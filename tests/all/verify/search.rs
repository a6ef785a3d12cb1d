//! The search alone, on the systems for which one of its shortcuts would be wrong if taken too far.

use pidl::verify::machine::Context;
use pidl::verify::search::{Ending, search};
use pidl::{FreeNames, Meter, Stop};

use super::Case;

#[track_caller]
fn assert_search(text: &str, context: impl Into<Context>, property: &str, holds: bool) {
    let case = Case::new(text, context);
    let ending = case.search(&case.goal(property), 100_000_000);
    assert!(matches!((&ending, holds), (Ending::Exhausted(_), true) | (Ending::Found(_), false)), "{ending:?}");
}

#[track_caller]
fn proves(text: &str, property: &str) {
    assert_search(text, FreeNames::Open, property, true);
}

#[track_caller]
fn breaks(text: &str, property: &str) {
    assert_search(text, FreeNames::Open, property, false);
}

#[test]
fn fresh_names_are_renamed_so_that_a_cycle_closes() {
    proves("(# go)(go![] | *go?[](# n)(n![] | n?[]go![] | *n?[x]x![]))", "count(n![]) <= 1");
}

#[test]
fn markers_are_renamed_together() {
    let text = "(# new, l, r)(*new?[](# a, b)(l![a] | r![b]) | new![] | new![] | l?[u]r?[v](u![v] | u![]))";
    breaks(text, "same_instance(u, v) at u![v]");
    proves(&text.replacen("new![] |", "", 1), "same_instance(u, v) at u![v]");
}

#[test]
fn a_name_made_later_has_the_marker_of_its_thread() {
    let text = "(# new, c)(new![] | new![] | *new?[](# a)(c![a] | c?[u](# b)u![b]))";
    breaks(text, "same_instance(u, b) at u![b]");
}

#[test]
fn only_one_branch_runs() {
    proves("(# a, b)(a![] + b![])", "exclusive(a![], b![])");
    proves("(# a, z)((a![] + (a?[]z![] + 0)) | (z?[] + 0))", "count(z![] + a![]) <= 1");
    breaks("(# a, b, c)((a![] + b![]) | (b![] + (c![] + a![])))", "count(a![]) <= 1");
}

#[test]
fn a_chain_waits_for_what_its_own_partner_starts() {
    breaks("(# a, b, z)(a![]b![] | a?[]b?[]z![])", "unreachable(z![])");
    breaks("(# a, b, s, z)(a![s] | a?[x]b?[y]z![] | s?[]b![s])", "never(s -> x)");
}

#[test]
fn each_way_for_free_names_to_be_equal_is_tried() {
    let text = "(# z)[a=b][c!=a][c=d]z![]";
    breaks(text, "unreachable(z![])");
    assert_search(text, FreeNames::Distinct, "unreachable(z![])", true);
    proves("(# z)[a=b][b=c][a!=c]z![]", "unreachable(z![])");
    breaks("(# c)(c![a] | c![b] | c![d] | *c?[v]v?[])", "count(v?[]) <= 2 per v");
}

#[test]
fn the_intruder_repeats_and_invents_names() {
    breaks("(# z)in?[x]in?[y][x=y][x!=in]z![]", "unreachable(z![])");
    breaks("(# z)in?[x,y,w][x!=y][y!=w][x=w][x!=in][y!=in]z![]", "unreachable(z![])");
    breaks("(# z)*in?[](# n)(out![n] | in?[x][x=n]z![])", "count(z![]) <= 2");
    breaks("in?[](# n)out![n] | in?[x]", "never(n -> x)");
    proves("(# s, z)(in?[x]([x=s]z![] | out![s]))", "unreachable(z![])");
}

#[test]
fn the_intruder_uses_declared_names() {
    let text = "(# z)((# door)door?[x]z![] + 0)";
    let system = crate::support::system(text);
    let known = system.variables().filter(|&var| system.spelling(var) == "door").collect();
    let context = Context { free: FreeNames::Open, known };
    for property in ["unreachable(z![])", "secret(door)", "never(door -> x)"] {
        assert_search(text, context.clone(), property, false);
        proves(text, property);
    }
}

#[test]
fn unguarded_recursion_does_not_hide_other_steps() {
    breaks("def A[] = A[] | A[]; (# a, z)(A[] | a![] | a?[]z![])", "count(z![] + A) <= 6");
}

#[test]
fn a_deep_goal_is_reached_among_many_detours() {
    let stage =
        |k: usize| format!("l{k}![] | *s{k}?[x]l{k}?[](s{}![x] + (# r)(l{k}![] | s{}![r] | s0![x]))", k + 1, k / 2);
    let names: Vec<_> = (0..=100).map(|k| format!("s{k}, l{k}")).collect();
    let stages: Vec<_> = (0..100).map(stage).collect();
    breaks(&format!("(# {})(s0![s0] | {})", names.join(", "), stages.join(" | ")), "unreachable(s100![x])");
}

#[test]
fn the_search_stops_at_its_memory_cap() {
    let case = Case::new("(# a)*a![]", FreeNames::Open);
    let goal = case.goal("count(a![]) <= 1000000");
    let ending = search(&case.system.core, &case.analysis, &goal, 100_000, &Meter::new(&Stop::default()));
    assert!(matches!(ending, Ending::Full), "{ending:?}");
}
