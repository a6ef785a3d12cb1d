//! What each pass must be able to rule out, and what it must not.

use pidl::FreeNames;
use pidl::analysis::{Interval, Options, Passes};

use super::Analysed;
use crate::support;

fn rings(text: &str) -> bool {
    Analysed::text(text).max("bell![]") != Some(0)
}

#[test]
fn markers_rule_out_a_meeting_across_instances() {
    let text =
        "(# make, one, two, bell)(*make?[to](# n)to![n] | make![one] | make![two] | one?[a]a![] | two?[b]b?[]bell![])";
    assert!(!rings(text));
    let passes = Passes { markers: false, counting: true };
    assert_eq!(Analysed::new(support::system(text), &Options { passes, ..Options::default() }).max("bell![]"), Some(1));
}

#[test]
fn letter_counts_tell_neighbours_apart() {
    assert!(!rings("(# grow, root, bell)(grow![root] | *grow?[old](# new)(grow![new] | [old=new]bell![]))"));
}

#[test]
fn equalities_tell_instances_apart_where_markers_branch() {
    let text = "(# fork, ask)(fork![] | *fork?[](# a, b)(fork![] | fork![] | ask![a,b]) | *ask?[u,v](# k)(k![v] | k?[w]u![w]))";
    assert!(Analysed::text(text).same_marker("u![w]", "u", "w"));
    assert!(!Analysed::text(&text.replace("(# k)", "").replace("ask)", "ask, k)")).same_marker("u![w]", "u", "w"));
}

#[test]
fn a_name_does_not_differ_from_itself() {
    assert!(!rings("(# c, key, bell)(c![key] | *c?[x][x!=key]bell![])"));
    assert!(!rings("(# go, c, bell)(go![] | *go?[](# n)(go![] | go![] | c![n,n]) | *c?[x,y][x!=y]bell![])"));
    assert!(rings("(# go, c, bell)(go![] | *go?[](# n)(go![] | c![n]) | c?[x]c?[y][x!=y]bell![])"));
}

#[test]
fn two_calls_keep_their_arguments_apart() {
    let analysed = Analysed::text(
        "def Pass[from, to] = from?[m]to![m]; (# a, b, c, d, x, y)(Pass[a,b] | Pass[c,d] | a![x] | c![y] | b?[u] | d?[v])",
    );
    assert_eq!([analysed.holds("u"), analysed.holds("v")], [["x"], ["y"]]);
}

#[test]
fn free_names_are_equal_only_when_open() {
    let max = |free| Analysed::under("[a=b](# bell)bell![]", free).max("bell![]");
    assert_eq!([FreeNames::Open, FreeNames::Distinct, FreeNames::Closed].map(max), [Some(1), Some(0), Some(0)]);
}

#[test]
fn a_meeting_cannot_pay_for_itself() {
    assert!(!rings("(# coin, c, bell)(coin![] | *coin?[](c![] + c?[](coin![] | coin![] | bell![])))"));
}

#[test]
fn one_arm_of_a_fork_runs() {
    assert!(!rings("(# a, b, bell)((a![] + b![]) | b?[]a?[]bell![])"));
    assert!(!rings("(# a, b, bell)(in?[x](if x=in then a![] else b![]) | b?[]a?[]bell![])"));
}

#[test]
fn the_intruder_cannot_use_a_name_before_it_learns_it() {
    let analysed = Analysed::text("(# box, gem)(box![gem] | box?[x]out![box])");
    assert_eq!(analysed.names(analysed.analysis.escaped()), ["(intruder)", "box", "out"]);
    assert_eq!(Analysed::text("(# n)pub?[x]pub![n]").holds("x"), ["(intruder)", "pub"]);
}

#[test]
fn bounds_take_weights() {
    let text = "(# whole, half)(whole![] | whole![] | *whole?[](half![] | (half![] + 0)) | *half?[]half?[]whole![])";
    let analysed = Analysed::text(text);
    assert_eq!(analysed.max("half?[]"), Some(4));
}

#[test]
fn an_agent_that_is_never_used_up_has_a_lower_bound() {
    let analysed = Analysed::text("(# a, b)(*a?[] | a![] | b![])");
    let bounds = ["*a?[]", "a![]", "b![]"].map(|agent| analysed.analysis.bounds(analysed.agent(agent)));
    assert_eq!(bounds, [1, 0, 1].map(|min| Interval { min, max: Some(1) }));
}
