//! What each kind of net proves, and how the proof reads. Flow alone runs first, so the net does the work.

use itertools::Itertools;
use pidl::analysis::{Analysis, Options, Passes};
use pidl::report::reasons;
use pidl::verify::Property;
use pidl::verify::counter::{Finding, attempt, instance_bounds};
use pidl::{FreeNames, Meter, Stop};

use crate::support::system;

/// The reason of the first finding, or the receivers of its guide.
fn finding_under(free: FreeNames, text: &str, property: &str) -> String {
    let system = system(text);
    let options = Options { free, passes: Passes { markers: false, counting: false }, ..Options::default() };
    let (analysis, meter) = (Analysis::new(&system.core, &options), Meter::new(&Stop::default()));
    let goal = Property::parse(&system, property).unwrap().goal;
    match attempt(&system.core, &analysis, &goal, &meter).next() {
        Some(Finding::Proved(proof)) => proof.reason(&system),
        Some(Finding::Guide(guide)) => {
            let mut receivers =
                guide.iter().map(|step| step.receiver.map_or("intruder".into(), |at| system.agent_text(at)));
            format!("guide: {}", receivers.join(" "))
        }
        None => "nothing".to_owned(),
    }
}

fn finding(text: &str, property: &str) -> String {
    finding_under(FreeNames::Open, text, property)
}

/// The first bound for each instance of `agent`.
fn per_instance(text: &str, agent: &str) -> Option<String> {
    let system = system(text);
    let found = instance_bounds(&system.core, &Analysis::new(&system.core, &Options::default()));
    assert!(found.complete);
    let bound = found.bounds.into_iter().find(|bound| system.agents_written(agent).contains(&bound.agent))?;
    Some(format!(
        "{} per {}: {}",
        bound.max,
        system.spelling(bound.variable),
        reasons::sum(&system, &bound.sum, bound.agent)
    ))
}

/// Rooms of two seats. Each guest has a private channel, which an inner resource makes.
const ROOMS: &str = "*(# seat)(seat![] | seat![] | *seat?[](# stay)(stay![] | stay?[]seat![]))";

/// Accounts that anyone may open, read and write.
const ACCOUNTS: &str = "*open?[owner](# balance, get, set, nil)(owner![get,set] | balance![nil]
    | *get?[back]balance?[now](back![now] | balance![now])
    | *set?[next,done]balance?[was](done![was] | balance![next]))";

#[test]
fn sums_and_exclusions_follow_from_invariants() {
    let text = "(# lock, read, write)(lock![] | *lock?[](read![] + write![]) | *read?[]lock![] | *write?[]lock![])";
    assert_eq!(finding(text, "count(read![] + write![]) <= 1"), "read![] + lock![] + write![] ≤ 1");
    assert_eq!(finding(text, "exclusive(read![], write![])"), "read![] + lock![] + write![] ≤ 1");
    assert_eq!(finding(text, "exclusive(read![], read![])"), "read![] + lock![] + write![] ≤ 1");
    assert_eq!(finding(text, "bounded(write![])"), "write![] + lock![] + read![] ≤ 1");
    assert_eq!(finding(text, "unreachable(write![])"), "guide: *lock?[]");
}

#[test]
fn a_chain_is_fused_so_that_a_trap_holds() {
    let text = "(# a, b, left, right)(a![] | b![]
        | *a?[]b?[](left![] | b![]) | *left?[]a![] | *b?[]a?[](right![] | a![]) | *right?[]b![])";
    assert_eq!(
        finding(text, "exclusive(left![], right![])"),
        "left![] + right![] ≤ 1, since some groups of agents never die out"
    );
}

#[test]
fn a_chain_is_not_fused_past_a_continuation_or_a_counted_input() {
    assert_eq!(finding("(# p, q, end)(p![]q![] | p?[]q?[]end![])", "unreachable(end![])"), "guide: p?[] q?[]");
    assert_eq!(finding("(# p, q)(p![] | p?[]q?[]p![])", "unreachable(q?[])"), "guide: p?[]");
}

#[test]
fn whole_votes_decide_each_ballot_once() {
    let text = "(# won, lost, both)(*won?[x]lost?[y][x=y]both![]
        | *(# ballot, vote)(vote![] | vote![] | vote![] | *vote?[]vote?[]((won![ballot] | won![ballot]) + (lost![ballot] | lost![ballot]))))";
    assert_eq!(
        finding(text, "unreachable(both![])"),
        "for each ballot, no whole numbers of meetings add up to a violation"
    );
}

#[test]
fn the_private_names_of_those_who_work_for_an_instance_are_its_own() {
    assert_eq!(finding(ROOMS, "count(stay![]) <= 2 per seat"), "for each seat, stay![] + seat![] ≤ 2");
    assert!(finding(ROOMS, "count(stay![]) <= 1 per seat").starts_with("guide"));
    let restarts = "def Serve[out, stop] = out![]Serve[out, stop] + stop?[ack]ack![];
        def Watch[p] = (# stop, ack)(Serve[p, stop] | stop![ack] | ack?[]Watch[p]);
        *(# port)(*port?[] | Watch[port])";
    assert_eq!(
        finding(restarts, "count(out![]) <= 1 per out"),
        "for each port, out![] + Serve[out,stop] + stop?[ack] + ack![] + Serve[p,stop] + Watch[p] + Watch[port] ≤ 1"
    );
}

#[test]
fn a_reason_names_the_counted_agent_whatever_else_it_holds() {
    assert_eq!(
        finding(ACCOUNTS, "count(balance![next]) <= 1 per balance"),
        "for each balance, balance![next] + balance![nil] + balance![now] ≤ 1"
    );
}

#[test]
fn free_names_count_as_one_unless_they_are_distinct() {
    let text = "(# c, held)(c![a] | c![b] | *c?[key]held![key])";
    assert!(finding(text, "count(held![key]) <= 1 per key").starts_with("guide"));
    assert_eq!(
        finding_under(FreeNames::Distinct, text, "count(held![key]) <= 1 per key"),
        "for a, held![key] + c![a] ≤ 1; for b, held![key] + c![b] ≤ 1"
    );
}

#[test]
fn the_intruder_may_send_one_of_its_names_twice() {
    let text = "(# seen)*ask?[id][id!=ask]seen![id]";
    assert_eq!(finding(text, "count(seen![id]) <= 1 per id"), "guide: *ask?[id] *ask?[id]");
}

#[test]
fn a_channel_that_leaks_after_its_one_use_leaks_nothing() {
    let text = "*(# line, key)(line![key] | line?[got]log![line])";
    assert_eq!(
        finding(text, "secret(key)"),
        "for each key, a search back from a violation ends after 3 states, short of the start, \
         given that line?[got] + log![line] ≤ 1 and line![key] ≤ 1"
    );
    assert!(finding(&text[1..], "never(intruder -> got)").starts_with("a search back"));
    assert!(finding(text, "secret(line)").starts_with("guide"));
}

#[test]
fn names_that_travel_together_are_of_one_instance() {
    let text = "(# pair, both)(*(# l, r)pair![l,r] | *pair?[u,v]both![u,v])";
    assert_eq!(
        finding(text, "same_instance(u, v) at both![u,v]"),
        "for each l, no sequence of meetings leads to a violation"
    );
    assert!(
        finding(&text.replace("*pair?[u,v]", "*pair?[u,w]pair?[t,v]"), "same_instance(u, v) at both![u,v]")
            .starts_with("guide")
    );
}

#[test]
fn a_crowded_channel_loses_no_invariant() {
    let workers = (0..40).map(|k| format!("*turn?[]hub![]done![] | *hub?[](# n{k})n{k}![]")).join(" | ");
    let text = format!("(# turn, hub, done)(turn![] | *done?[]turn![] | {workers})");
    assert_eq!(finding(&text, "count(done![]) <= 1"), "done![] + turn![] + hub![] ≤ 1");
    assert_eq!(finding(&text, "unreachable(n7![])"), "guide: *turn?[] *hub?[]");
}

#[test]
fn an_unbounded_agent_gets_no_proof_of_a_bound() {
    assert_eq!(finding(ROOMS, "bounded(stay![])"), "nothing");
}

#[test]
fn bounds_for_each_instance_prefer_the_longest_lived_name() {
    assert_eq!(per_instance(ROOMS, "stay![]").unwrap(), "2 per seat: stay![] + seat![] ≤ 2");
    assert_eq!(
        per_instance(ACCOUNTS, "balance![next]").unwrap(),
        "1 per balance: balance![next] + balance![nil] + balance![now] ≤ 1"
    );
    assert_eq!(per_instance(ACCOUNTS, "back![now]"), None);
}
