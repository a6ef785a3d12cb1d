//! The replayer rejects what is not a run, or does not break the property.

use pidl::FreeNames;
use pidl::system::VarId;
use pidl::verify::Answer;
use pidl::verify::machine::{Marker, Step, Thread};
use pidl::verify::run::{Repeat, Script, replay};

use super::Case;
use crate::support::project_path;

struct Violation {
    case: Case,
    property: &'static str,
    script: Script,
}

impl Violation {
    fn of(text: &str, property: &'static str) -> Self {
        let case = Case::new(text, FreeNames::Open);
        let Answer::Violated(run) = case.decide(property) else { panic!("{property} is not violated") };
        let violation = Self { script: run.script().clone(), case, property };
        assert!(violation.accepts(|_| {}));
        violation
    }

    fn accepts(&self, corrupt: impl FnOnce(&mut Script)) -> bool {
        let mut script = self.script.clone();
        corrupt(&mut script);
        replay(&self.case.system.core, &self.case.context, &self.case.goal(self.property), &script).is_some()
    }
}

#[test]
fn every_step_and_thread_of_a_reported_run_is_needed() {
    for (example, property) in [
        ("token-ring-wrong", "count(crit![]) <= 2"),
        ("token-ring-wrong", "secret(right)"),
        ("ftp-wrong", "same_instance(email, rep) at email![rep]"),
        ("ftp", "never(request -> rep)"),
        ("revocation-wrong", "exclusive(store![request] per proxy, revoked![] per proxy)"),
    ] {
        let text = std::fs::read_to_string(project_path(&format!("examples/{example}.pi"))).unwrap();
        let found = Violation::of(&text, property);
        for at in 0..found.script.steps.len() {
            assert!(!found.accepts(|script| drop(script.steps.remove(at))), "{property} without step {at}");
            let swap = |step: &mut Step| std::mem::swap(&mut step.sender, &mut step.receiver);
            assert!(!found.accepts(|script| swap(&mut script.steps[at])), "{property} with step {at} reversed");
            if found.script.steps[at].sender.is_some() {
                assert!(!found.accepts(|script| script.steps.insert(at, script.steps[at].clone())));
            }
        }
        for at in 0..found.script.threads.len() {
            assert!(!found.accepts(|script| _ = script.threads.remove(at)));
            assert!(!found.accepts(|script| script.threads[at].marker = Marker::EMPTY));
        }
    }
}

#[test]
fn a_thread_counts_once() {
    let found = Violation::of("(# a)(a![] | a![])", "count(a![]) <= 1");
    assert!(!found.accepts(|script| script.threads[1] = script.threads[0]));
}

#[test]
fn the_intruder_sends_only_what_it_knows() {
    let found = Violation::of("(# s)in?[x]s![x]", "unreachable(s![x])");
    let secret: VarId = found.case.goal("secret(s)").names()[0];
    assert!(!found.accepts(|script| script.steps[0].names[0].origin = secret));
}

#[test]
fn equal_free_names_must_be_declared() {
    assert!(!Violation::of("[a=b]a![]", "unreachable(a![])").accepts(|script| script.equal.clear()));
}

#[test]
fn a_loop_must_leave_what_it_needs() {
    let found = Violation::of("(# go, z)(go![] | *go?[](z![] | go![]))", "bounded(z![])");
    assert!(!found.accepts(|script| script.repeat = None));
    assert!(!found.accepts(|script| script.threads.clear()));
    assert!(!found.accepts(|script| _ = script.repeat.as_mut().unwrap().successors.pop()));
    assert!(!found.accepts(|script| script.repeat.as_mut().unwrap().from = script.steps.len()));
}

/// Claims that the step at `from` repeats on the threads `next`, and adds a thread of the agent `z`.
///
/// A step is a receiver and a sender, each a label and an instance. Step `k` starts the instance `k + 1`.
fn loop_is_accepted(text: &str, steps: &[[(usize, u32); 2]], from: usize, next: [(usize, u32); 2], z: usize) -> bool {
    let case = Case::new(text, FreeNames::Open);
    let thread = |(label, marker)| Thread { agent: case.system.core.labelled(label).unwrap(), marker: Marker(marker) };
    let channel = pidl::verify::machine::Name { origin: VarId::INTRUDER, marker: Marker::EMPTY };
    let step = |(instance, &[receiver, sender]): (u32, &[(usize, u32); 2])| {
        let (receiver, sender) = (Some(thread(receiver)), Some(thread(sender)));
        Step { receiver, sender, channel, names: Vec::new(), continues: Marker(instance) }
    };
    let successors = steps[from].into_iter().map(thread).zip(next.map(thread)).collect();
    let script = Script {
        steps: (1..).zip(steps).map(step).collect(),
        threads: vec![thread((z, steps.len() as u32))],
        repeat: Some(Repeat { from, successors }),
        ..Script::default()
    };
    replay(&case.system.core, &case.context, &case.goal(&format!("bounded(@{z})")), &script).is_some()
}

#[test]
fn a_loop_must_keep_equal_names_equal() {
    let text = "(# go, a, z)(go![a,a] | *go?[x,y](z![] | [x=y](# n)go![x,y]))";
    let steps = [[(2, 0), (1, 0)], [(2, 0), (4, 1)]];
    assert!(loop_is_accepted(text, &steps, 1, [(2, 0), (4, 2)], 3));
    // The second round still sends, but the names that it sends fail the match of the third.
    let shifting = "(# go, a, z)(go![a,a,a] | *go?[x,y,w](z![] | [x=y](# n)go![y,w,n]))";
    assert!(!loop_is_accepted(shifting, &steps, 1, [(2, 0), (4, 2)], 3));
}

#[test]
fn a_loop_cannot_live_on_a_stock() {
    let text = "(# go, new, z)(*new?[]go![] | new![] | new![] | *go?[]z![])";
    let steps = [[(1, 0), (3, 0)], [(1, 0), (4, 0)], [(5, 0), (2, 1)]];
    assert!(!loop_is_accepted(text, &steps, 2, [(5, 0), (2, 2)], 6));
}
