//! The searches against a slow, obvious backward search.

use fastrand::Rng;
use pidl::ids::Id;
use pidl::net::cover::{Answer, Argument, Barrier, Marking, decide, least_bounds};
use pidl::net::{Budget, Net, Place, Spent};
use pidl::{Meter, Stop};

/// A net written as `"a b -> c; c -> a"`, where each place is a letter.
pub fn net(initial: &str, transitions: &str) -> Net {
    let mut net = Net { initial: vec![0; 26].into(), ..Net::default() };
    places(initial).for_each(|place| net.initial[place] += 1);
    for (taken, given) in transitions.split(';').filter_map(|transition| transition.split_once("->")) {
        net.add_transition(places(taken), places(given));
    }
    net
}

fn places(text: &str) -> impl Iterator<Item = Place> {
    text.bytes().filter(u8::is_ascii_lowercase).map(|letter| Place((letter - b'a').into()))
}

pub fn marking(text: &str) -> Marking {
    places(text).map(|place| (place, 1)).collect()
}

pub fn unlimited<T>(job: impl FnOnce(&mut Budget) -> T) -> T {
    job(&mut Budget::new(&Meter::new(&Stop::default())))
}

pub fn answer(net: &Net, target: &Marking) -> Answer {
    unlimited(|budget| decide(net, target, budget)).unwrap()
}

pub fn barrier(net: &Net, target: &Marking) -> Barrier {
    match answer(net, target) {
        Answer::Never(certificate, _) => match certificate.argument {
            Argument::Backward(barrier) => barrier,
            other => panic!("{other:?}"),
        },
        other => panic!("{other:?}"),
    }
}

/// Most transitions keep the number of tokens, so that many targets are out of reach for subtle reasons.
pub fn random_problem(seed: u64) -> (Net, Marking) {
    let mut rng = Rng::with_seed(seed);
    let size = rng.u32(3..9);
    let initial = (0..size).map(|_| rng.u32(..5).saturating_sub(2)).collect();
    let mut net = Net { initial, ..Net::default() };
    for _ in 0..rng.u32(2..12) {
        let taken: Vec<Place> = (0..rng.u32(1..4)).map(|_| Place(rng.u32(..size))).collect();
        let count = if rng.u32(..5) == 0 { rng.usize(..5) } else { taken.len() };
        net.add_transition(taken, (0..count).map(|_| Place(rng.u32(..size))));
    }
    let target = (0..rng.u32(1..4)).map(|_| (Place(rng.u32(..size)), rng.u32(1..3))).collect();
    (net, target)
}

fn is_coverable(net: &Net, target: &Marking) -> bool {
    let covers = |a: &[u32], b: &[u32]| a.iter().zip(b).all(|(a, b)| a >= b);
    let mut basis: Vec<Vec<u32>> = Vec::new();
    let mut pending =
        std::collections::VecDeque::from([net.initial.ids().map(|place| target.count(place)).collect::<Vec<_>>()]);
    while let Some(tokens) = pending.pop_front() {
        if covers(net.initial.values(), &tokens) {
            return true;
        }
        if !basis.iter().any(|known| covers(&tokens, known)) {
            for step in net.transitions() {
                let mut before = tokens.clone();
                net.produces[step]
                    .iter()
                    .for_each(|place| before[place.index()] = before[place.index()].saturating_sub(1));
                net.consumes[step].iter().for_each(|place| before[place.index()] += 1);
                pending.push_back(before);
            }
            basis.retain(|known| !covers(known, &tokens));
            basis.push(tokens);
        }
    }
    false
}

fn assert_right(net: &Net, target: &Marking) -> bool {
    let answer = answer(net, target);
    let Answer::Run(run) = answer else {
        assert!(matches!(answer, Answer::Never(..)) && !is_coverable(net, target), "{net:?} {target:?}");
        return false;
    };
    let mut tokens = net.initial.clone();
    for step in run {
        net.consumes[step].iter().for_each(|&place| tokens[place] = tokens[place].checked_sub(1).unwrap());
        net.produces[step].iter().for_each(|&place| tokens[place] += 1);
    }
    assert!(target.iter().all(|&(place, count)| tokens[place] >= count), "{net:?} {target:?}");
    true
}

#[test]
fn random_nets_get_the_right_answer() {
    let covered = (0..1000).map(random_problem).filter(|(net, target)| assert_right(net, target)).count();
    assert!((200..800).contains(&covered), "{covered}");
}

#[test]
fn least_bounds_are_never_exceeded() {
    let mut tight = 0;
    for (net, _) in (0..600).map(random_problem) {
        if let Some((max @ ..5, _)) = unlimited(|budget| least_bounds(&net, &[Place(1), Place(0)], budget)).unwrap()[1]
        {
            assert!(!is_coverable(&net, &Marking::from_iter([(Place(0), max + 1)])), "{net:?}");
            tight += usize::from(max > 0 && is_coverable(&net, &Marking::from_iter([(Place(0), max)])));
        }
    }
    assert!(tight > 100, "{tight}");
}

#[test]
fn the_least_bound_is_the_best_of_several_invariants() {
    let net = net("aaaaa bb", "a b -> c; c -> a b");
    assert_eq!(unlimited(|budget| least_bounds(&net, &[Place(2)], budget)).unwrap().remove(0).unwrap().0, 2);
}

#[test]
fn a_lock_needs_only_an_invariant() {
    let barrier = barrier(&net("g l", "g -> g w; w l -> c; c -> l"), &marking("cc"));
    assert_eq!((barrier.sums.len(), barrier.basis.len()), (1, 0));
    assert_eq!(barrier.sums[0].places, marking("c l"));
}

/// Each side may enter while the other's flag is up, which the state equation cannot see.
pub fn flags() -> (Net, Marking) {
    (net("a b", "a b -> c b; c -> a; a b -> a d; d -> b"), marking("c d"))
}

#[test]
fn reading_a_flag_needs_a_trap() {
    let (net, target) = flags();
    let barrier = barrier(&net, &target);
    assert_eq!((barrier.traps.len(), barrier.basis.len()), (1, 0));
}

/// Two of three votes decide, so both decisions would need four.
pub fn votes() -> (Net, Marking) {
    (net("vvv", "v v -> y y; v v -> n n"), marking("y n"))
}

#[test]
fn half_a_vote_is_no_vote() {
    let (net, target) = votes();
    let barrier = barrier(&net, &target);
    assert_eq!((barrier.splits.len(), barrier.basis.len()), (1, 0));
}

#[test]
fn pumps_fire_as_often_as_the_run_needs() {
    let net = net("g", "g -> g a; a a -> b; b b b -> c; g -> z");
    let Answer::Run(run) = answer(&net, &marking("cc z")) else { panic!() };
    assert_eq!(run.len(), 12 + 6 + 2 + 1);
    assert!(assert_right(&net, &marking("cc z")));
}

#[test]
fn a_run_too_long_to_report_is_refused() {
    let doubling: String = (b'a'..=b'y').map(|at| format!("{0} {0} -> {1};", at as char, (at + 1) as char)).collect();
    assert_eq!(answer(&net("", &format!("-> a; {doubling}")), &marking("z")), Answer::TooLarge);
}

#[test]
fn a_long_ring_of_processes_is_decided() {
    let size = 1500;
    let mut ring = Net { initial: (0..2 * size).map(|at| u32::from(at == 0)).collect(), ..Net::default() };
    for at in 0..size {
        ring.add_transition([Place(at)], [Place(size + at)]);
        ring.add_transition([Place(size + at)], [Place((at + 1) % size)]);
    }
    let critical = |processes: &[u32]| processes.iter().map(|at| (Place(size + at), 1)).collect();
    assert!(matches!(answer(&ring, &critical(&[3, 700])), Answer::Never(..)));
    assert!(matches!(answer(&ring, &critical(&[700])), Answer::Run(run) if run.len() == 1401));
}

#[test]
fn a_spent_budget_gives_no_answer() {
    let (net, target) = flags();
    assert_eq!(unlimited(|budget| budget.within(100, |budget| decide(&net, &target, budget))), Err(Spent));
    let stop = Stop::default().child(None);
    stop.raise();
    let huge = Marking::from_iter([(Place(1), 1 << 30)]);
    assert_eq!(decide(&self::net("a", "a -> c; c -> a b"), &huge, &mut Budget::new(&Meter::new(&stop))), Err(Spent));
}
