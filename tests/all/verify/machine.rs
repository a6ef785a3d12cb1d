use std::collections::HashSet;

use itertools::Itertools;
use pidl::system::VarId;
use pidl::verify::machine::{Context, Machine, Marker, Thread, Walk};
use pidl::{FreeNames, System};

use crate::support::{random_system, system};

fn thread(system: &System, label: usize, marker: Marker) -> Thread {
    Thread { agent: system.core.labelled(label).unwrap(), marker }
}

#[test]
fn an_instance_takes_the_marker_of_its_sender() {
    let system = system("(# a, b)(*a?[](# x)b![x] | *b?[y]y![] | a![])");
    let context = Context::default();
    let mut machine = Machine::start(&system.core, &context, &[]).unwrap();
    let first = machine.communicate(thread(&system, 1, Marker::EMPTY), thread(&system, 5, Marker::EMPTY)).unwrap();
    let second = machine.communicate(thread(&system, 3, Marker::EMPTY), thread(&system, 2, first.continues)).unwrap();
    assert_eq!(machine.markers().text(second.continues), "(1,5)(3,2)");
    let channel = machine.channel(thread(&system, 4, second.continues));
    assert_eq!((system.name(channel.origin).as_ref(), channel.marker), ("x", first.continues));
}

#[test]
fn the_intruder_counts_its_sends_in_markers() {
    let system = system("*a?[]");
    let context = Context::default();
    let mut machine = Machine::start(&system.core, &context, &[]).unwrap();
    let markers = [(); 3].map(|()| machine.inject(thread(&system, 1, Marker::EMPTY), vec![]).unwrap().continues);
    assert_eq!(markers.map(|marker| machine.markers().text(marker)), ["(1,0)", "(0,0)(1,0)", "(0,0)(0,0)(1,0)"]);
}

#[test]
fn claiming_one_branch_rules_out_the_other() {
    let system = system("a![] + (b![] | (c![] + d![]))");
    let context = Context::default();
    let mut machine = Machine::start(&system.core, &context, &[]).unwrap();
    assert_eq!(
        [4, 2, 3, 1].map(|label| machine.claim(thread(&system, label, Marker::EMPTY))),
        [true, true, false, false]
    );
}

#[test]
fn the_mode_decides_what_free_names_allow() {
    let system = system("[a=b]a![]");
    let equal = [system.core.free_names().collect_vec()];
    let starts = |free: FreeNames| Machine::start(&system.core, &free.into(), &equal).map(|it| it.threads().len());
    assert_eq!([FreeNames::Open, FreeNames::Distinct, FreeNames::Closed].map(starts), [Some(1), None, None]);

    let system = self::system("*a?[]");
    let steps = |free: FreeNames| Walk::new(&system.core, &free.into(), 0).take(5).count();
    assert_eq!([FreeNames::Distinct, FreeNames::Closed].map(steps), [5, 0]);
}

#[test]
fn a_declared_name_is_known_from_its_creation() {
    let system = system("(# go)(go![] | go?[](# door)door?[])");
    let known: Vec<VarId> = system.variables().filter(|&var| system.spelling(var) == "door").collect();
    let steps = |context: Context| Walk::new(&system.core, &context, 0).count();
    assert_eq!([steps(Context::default()), steps(Context { free: FreeNames::Open, known })], [1, 2]);
}

#[test]
fn no_thread_of_a_random_run_comes_back() {
    for seed in 0..300 {
        let (system, context) = (system(&random_system(seed)), Context::default());
        let mut walk = Walk::new(&system.core, &context, seed);
        let mut ended = HashSet::new();
        for _ in 0..30 {
            let Some(step) = walk.next() else { break };
            ended.extend(step.sender);
            assert_eq!(walk.machine().open_choices().len(), 0);
            assert!(walk.machine().threads().all(|thread| !ended.contains(&thread)), "seed {seed}");
        }
    }
}
