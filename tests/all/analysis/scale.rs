//! Large systems keep exact bounds, and say where a budget cut them.

use itertools::Itertools;
use pidl::analysis::Loss;

use super::Analysed;

fn closed(channels: impl Iterator<Item = String>, parts: impl Iterator<Item = String>) -> Analysed {
    Analysed::text(&format!("(# {})({})", { channels }.join(","), { parts }.join(" | ")))
}

fn losses(analysed: &Analysed) -> Vec<Loss> {
    analysed.analysis.notes().iter().map(|note| note.loss).collect()
}

#[test]
fn a_long_ring_holds_as_many_tokens_as_it_started_with() {
    let stages = (0..6000).map(|k| format!("*s{k}?[]s{}![]", (k + 1) % 6000));
    let ring = closed((0..6000).map(|k| format!("s{k}")), stages.chain(["s0![]", "s0![]", "s0![]"].map(String::from)));
    assert!(ring.system.agents().skip(1).step_by(2).take(6000).all(|at| ring.analysis.bounds(at).max == Some(3)));
    assert_eq!(losses(&ring), []);
}

#[test]
fn a_large_part_in_no_order_has_the_results_of_one_in_order() {
    let stages = (0..31_000).map(|k| format!("*s{k}?[x{k}]s{}![x{k}]", k + 1));
    let ends =
        ["(# a)s0![a]", "(# b)s0![b]", "s0![open]", "s31000?[last]([last=last]open![last] + 0)"].map(String::from);
    let mut parts = stages.chain(ends).collect_vec();
    fastrand::Rng::with_seed(1).shuffle(&mut parts);
    let chain = closed((0..=31_000).map(|k| format!("s{k}")), parts.into_iter());
    assert_eq!(chain.holds("last"), ["a", "b", "open"]);
    assert_eq!(chain.names(chain.analysis.escaped()), ["(intruder)", "a", "b", "open"]);
    assert!(chain.analysis.escaped().is_sorted() && chain.analysis.holds(chain.variable("x77")).is_sorted());
    assert_eq!(
        ["s9![x8]", "s31000![x30999]", "open![last]"].map(|agent| chain.max(agent)),
        [Some(3), Some(3), Some(1)]
    );
    let label = |text| chain.agent(text).label();
    let letters = format!("({},{})({},{})", label("*s0?[x0]"), label("s0![a]"), label("*s1?[x1]"), label("s1![x0]"));
    assert_eq!(chain.describe("s2![x1]", "x1", "a"), [letters, "ε".to_owned()]);
}

#[test]
fn a_long_chain_bounds_its_side_outputs() {
    let stages = (0..3000).map(|k| format!("*s{k}?[](s{}![] | log![s{k}])", k + 1));
    let channels = (0..=3000).map(|k| format!("s{k}")).chain(["log".to_owned()]);
    let chain = closed(channels, stages.chain(["s0![]", "s0![]"].map(String::from)));
    assert_eq!(["log![s0]", "log![s2999]", "s3000![]"].map(|agent| chain.max(agent)), [Some(2); 3]);
}

#[test]
fn each_lock_of_a_large_call_graph_bounds_its_own_service() {
    // The callers bound a service too, but more loosely than its lock does.
    let service = |k: usize| {
        let answer = format!("(reply![] | lock{k}![])");
        let call = |step| format!("(# b{k}_{step})(api{}![b{k}_{step}] | b{k}_{step}?[]{answer})", k + step);
        format!("lock{k}![] | *api{k}?[reply]lock{k}?[]({answer} + {} + {} + {})", call(1), call(2 + k % 5), call(9))
    };
    let channels = (0..500)
        .flat_map(|k| [format!("lock{k}"), format!("api{}", k + 1)])
        .chain((501..510).map(|k| format!("api{k}")));
    let graph = closed(channels, (0..500).map(service));
    let waiting = graph.system.agents().filter(|&agent| graph.system.agent_text(agent).starts_with('b'));
    assert_eq!(waiting.map(|agent| graph.analysis.bounds(agent).max).counts(), [(Some(1), 1500)].into());
}

#[test]
fn a_very_wide_message_keeps_its_positions() {
    let names = |stem: &str| (0..20_000).map(|k| format!("{stem}{k}")).join(",");
    let wide = Analysed::text(&format!("(# c, {0})(c![{0}] | c?[{1}])", names("n"), names("x")));
    assert_eq!([wide.holds("x0"), wide.holds("x19999")], [["n0"], ["n19999"]]);
}

#[test]
fn a_busy_channel_keeps_flow_and_counts_and_says_so() {
    let workers = (0..400).map(|k| format!("*hub?[x{k}]hub![x{k}]"));
    let hub = closed(["hub", "job"].map(String::from).into_iter(), workers.chain(["hub![job]".to_owned()]));
    assert_eq!((hub.holds("x399"), hub.max("hub![x7]")), (vec!["job".to_owned()], Some(1)));
    assert_eq!(losses(&hub), [Loss::Pairs]);
}

#[test]
fn a_budget_on_one_part_leaves_the_others_exact() {
    let workers = (0..400).map(|k| format!("*hub?[x{k}]hub![x{k}]"));
    let rest = ["hub![hub]", "grow![hub0]", "*grow?[old](# new)(grow![new] | [old=new]new![])"].map(String::from);
    let both = closed(["hub", "hub0", "grow"].map(String::from).into_iter(), workers.chain(rest));
    assert_eq!(both.max("new![]"), Some(0));
    assert_eq!(both.analysis.notes()[0].agents, 801);
}
