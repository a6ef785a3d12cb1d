//! The checker accepts no certificate for a target that can be covered, however it was come by.

use fastrand::Rng;
use pidl::net::cover::{Answer, Argument, Barrier, Case, Certificate, Marking, Move, Reduction, Sum};
use pidl::net::{Net, Place};

use super::nets::{answer, barrier, flags, marking, net, random_problem, unlimited, votes};

fn accepts(net: &Net, target: &Marking, certificate: &Certificate) -> bool {
    unlimited(|budget| certificate.check(net, target, budget)).is_some()
}

fn backward(barrier: Barrier) -> Certificate {
    Certificate { reduction: Reduction::default(), argument: Argument::Backward(barrier) }
}

fn certified() -> impl Iterator<Item = (Net, Marking, Certificate)> {
    (0..1000).map(random_problem).chain([flags(), votes()]).filter_map(|(net, target)| match answer(&net, &target) {
        Answer::Never(certificate, _) => Some((net, target, certificate)),
        _ => None,
    })
}

fn corrupt(certificate: &mut Certificate, rng: &mut Rng) {
    // Some of these places and moves do not exist.
    let (place, number) = (Place(rng.u32(..9)), rng.u32(..3));
    let tokens = Marking::from_iter([(place, number)]);
    let add = |marking: &mut Marking| *marking = marking.iter().chain(tokens.iter()).copied().collect();
    let Certificate { reduction, argument } = certificate;
    match (rng.u32(..10), argument) {
        (0, _) => reduction.empty.push(place),
        (1, _) => reduction.forgotten.push(place),
        (2..6, Argument::Forward(markings)) => _ = markings.pop(),
        (_, Argument::Forward(markings)) => markings.iter_mut().take(1).for_each(add),
        (2, Argument::Backward(barrier)) => barrier.basis.push(tokens),
        (3, Argument::Backward(barrier)) => barrier.traps.insert(0, vec![place]),
        (4, Argument::Backward(barrier)) => barrier.sums.iter_mut().for_each(|sum| sum.traps.push((0, number))),
        (5, Argument::Backward(barrier)) => barrier.sums.push(Sum { places: tokens, ..Sum::default() }),
        (6, Argument::Backward(barrier)) => barrier.sums.iter_mut().for_each(|sum| add(&mut sum.places)),
        (7, Argument::Backward(barrier)) => barrier.splits.push((tokens, vec![Case::Split(Move(place.0), number)])),
        (8, Argument::Backward(barrier)) => barrier.splits.iter_mut().for_each(|split| split.0 = tokens.clone()),
        (_, Argument::Backward(barrier)) => barrier.splits.iter_mut().for_each(|split| _ = split.1.pop()),
    }
}

#[test]
fn no_corrupted_certificate_proves_something_false() {
    let (mut rng, mut tried) = (Rng::with_seed(0), 0);
    for (mut net, mut target, certificate) in certified() {
        assert!(accepts(&net, &target, &certificate));
        // The smallest changes that make the claim false leave most of the certificate right.
        while !matches!(answer(&net, &target), Answer::Run(_)) {
            let place = Place(rng.u32(..net.initial.len() as u32));
            match rng.u32(..3) {
                0 => net.initial[place] += 1,
                1 => _ = net.add_transition([place], [Place(rng.u32(..net.initial.len() as u32))]),
                _ => target = target.iter().map(|&(at, count)| (at, count - u32::from(at == place))).collect(),
            }
        }
        for _ in 0..8 {
            let mut forged = certificate.clone();
            for _ in 0..4 {
                assert!(!accepts(&net, &target, &forged), "{net:?} {target:?} {forged:?}");
                corrupt(&mut forged, &mut rng);
                tried += 1;
            }
        }
    }
    assert!(tried > 10_000, "{tried}");
}

#[test]
fn each_least_marking_of_a_backward_search_is_needed() {
    let mut tried = 0;
    for (net, target, certificate) in certified() {
        let Argument::Backward(barrier) = &certificate.argument else { continue };
        for missing in 0..barrier.basis.len() {
            let mut barrier = barrier.clone();
            barrier.basis.remove(missing);
            let forged = Certificate { argument: Argument::Backward(barrier), ..certificate.clone() };
            tried += usize::from(!accepts(&net, &target, &forged));
        }
        let bare = Argument::Backward(Barrier { basis: Vec::new(), ..barrier.clone() });
        assert_eq!(
            accepts(&net, &target, &Certificate { argument: bare, ..certificate.clone() }),
            barrier.basis.is_empty()
        );
    }
    assert!(tried > 10, "{tried}");
}

#[test]
fn a_trap_must_be_marked_and_never_drained() {
    let (net, target) = flags();
    let right = barrier(&net, &target);
    assert!(accepts(&net, &target, &backward(right.clone())));
    for trap in [vec![Place(0)], vec![Place(25)], vec![Place(99)], Vec::new()] {
        assert!(!accepts(&net, &target, &backward(Barrier { traps: vec![trap], ..right.clone() })));
    }
}

#[test]
fn a_case_analysis_must_close_every_case() {
    let (net, target) = votes();
    let right = barrier(&net, &target);
    assert!(accepts(&net, &target, &backward(right.clone())));
    for at in 0..right.splits[0].1.len() {
        let (mut shorter, mut changed) = (right.clone(), right.clone());
        shorter.splits[0].1.remove(at);
        match &mut changed.splits[0].1[at] {
            Case::Split(_, times) => *times += 1,
            Case::Closed(sum) => sum.conditions.clear(),
        }
        assert!(!accepts(&net, &target, &backward(shorter)) && !accepts(&net, &target, &backward(changed)));
    }
}

#[test]
fn a_list_of_markings_must_hold_the_start_and_every_successor() {
    let (net, target) = flags();
    let list = |texts: &[&str]| Certificate {
        reduction: Reduction::default(),
        argument: Argument::Forward(texts.iter().copied().map(marking).collect()),
    };
    assert!(accepts(&net, &target, &list(&["ab", "bc", "ad"])));
    for wrong in [&[][..], &["bc", "ad"], &["ab", "bc"], &["ab", "bc", "ad", "cd"]] {
        assert!(!accepts(&net, &target, &list(wrong)));
    }
}

#[test]
fn a_place_is_empty_only_if_nothing_fills_it() {
    let claim = |empty: &[u32]| Certificate {
        reduction: Reduction { empty: empty.iter().copied().map(Place).collect(), forgotten: Vec::new() },
        argument: Argument::Backward(Barrier { basis: vec![marking("c")], ..Barrier::default() }),
    };
    assert!(accepts(&net("a", "b -> c"), &marking("c"), &claim(&[1])));
    assert!(!accepts(&net("a", "a -> b; b -> c"), &marking("c"), &claim(&[1])));
    assert!(!accepts(&net("b", "b -> c"), &marking("c"), &claim(&[1])));
}
