//! One suite of lattice laws, run on every domain, and checks of the domains against concrete words.

use std::fmt::Debug;

use fastrand::Rng;
use itertools::Itertools;

use super::affine::{Affine, ONE, equality};
use super::automaton::Automaton;
use super::equalities::Partition;
use super::expression::expression;
use super::language::{Language, Symbol, each, only};
use super::pair::{Pair, Role, Translation, counted_by};
use super::store::Meet;

type Word = Vec<Symbol>;

fn assert_laws<T: PartialEq + Debug>(
    random: impl Fn(&mut Rng) -> T,
    join: impl Fn(&T, &T) -> T,
    meet: impl Fn(&T, &T) -> Option<T>,
) {
    for mut rng in (0..400).map(Rng::with_seed) {
        let [a, b, c] = [(); 3].map(|()| random(&mut rng));
        assert_eq!(join(&a, &a), a);
        assert_eq!(join(&a, &b), join(&b, &a));
        assert_eq!(join(&join(&a, &b), &c), join(&a, &join(&b, &c)));
        assert_eq!(meet(&a, &b), meet(&b, &a));
        assert_eq!(meet(&a, &join(&a, &b)).as_ref(), Some(&a));
        assert!(meet(&a, &b).is_none_or(|both| join(&a, &both) == a), "{a:?} {b:?}");
    }
}

fn random_word(rng: &mut Rng) -> Word {
    (0..rng.usize(..4)).map(|_| rng.u8(..4)).collect()
}

fn random_points(rng: &mut Rng) -> Vec<[Word; 2]> {
    (0..rng.usize(1..4)).map(|_| [random_word(rng), random_word(rng)]).collect()
}

/// The least value that holds `points`.
fn abstraction(points: &[[Word; 2]]) -> Pair {
    let empty = Pair::unrelated(Language::empty_word(), Language::empty_word());
    let spell = |start: Pair, word: &Word| word.iter().fold(start, |pair, &symbol| pair.append(symbol));
    let point = |[first, second]: &[Word; 2]| {
        let swapped = Pair::combine(&[(&spell(empty.clone(), second), [Role::Second, Role::First])]);
        spell(swapped.unwrap(), first)
    };
    points.iter().map(point).reduce(|all, point| all.join(&point)).unwrap()
}

fn accepts(language: &Language, word: &[Symbol]) -> bool {
    let (Some(&first), Some(&last)) = (word.first(), word.last()) else { return language.may_be_empty };
    let follows = word.windows(2).all(|pair| language.after(pair[0]) & only(pair[1]) != 0);
    follows && language.first & only(first) != 0 && language.last & only(last) != 0
}

fn holds(pair: &Pair, words: [&[Symbol]; 2]) -> bool {
    let value =
        |column| counted_by(column).map_or(1, |(word, symbol)| words[word].iter().filter(|&&at| at == symbol).count());
    let satisfies =
        |row: &[(u16, i64)]| row.iter().map(|&(column, weight)| weight * value(column) as i64).sum::<i64>() == 0;
    (0..2).all(|word| accepts(&pair.words[word], words[word]))
        && pair.counts.equalities().iter().all(|row| satisfies(row))
}

fn words_up_to(length: usize, symbols: std::ops::Range<Symbol>) -> impl Iterator<Item = Word> {
    (0..=length).flat_map(move |length| itertools::repeat_n(symbols.clone(), length).multi_cartesian_product())
}

#[test]
fn languages_obey_the_laws() {
    let random = |rng: &mut Rng| abstraction(&random_points(rng)).words[0].clone();
    assert_laws(random, Language::join, |a, b| Some(a.meet(b)).filter(|both| !both.is_bottom()));
}

#[test]
fn affine_spaces_obey_the_laws() {
    let rows = |space: &Affine| space.equalities().to_vec().into_iter();
    let join = |a: &Affine, b: &Affine| Affine::hull(rows(a), rows(b));
    let point =
        |rng: &mut Rng| Affine::new((0..4).filter_map(|at| equality([(at, 1), (ONE, rng.i64(-2..3))]))).unwrap();
    let random = |rng: &mut Rng| (0..rng.usize(..3)).fold(point(rng), |all, _| join(&all, &point(rng)));
    assert_laws(random, join, |a, b| Affine::new(rows(a).chain(rows(b))));
}

#[test]
fn pairs_obey_the_laws() {
    assert_laws(|rng| abstraction(&random_points(rng)), Pair::join, |a, b| Meet::Both.apply(a, b));
}

#[test]
fn partitions_obey_the_laws() {
    assert_laws(|rng| Partition::from_labels((0..6).map(|_| rng.u8(..4))), Partition::join, |a, b| Some(a.meet(b)));
}

#[test]
fn operations_on_pairs_keep_every_concrete_result() {
    for mut rng in (0..2000).map(Rng::with_seed) {
        let [a, b, c] = [(); 3].map(|()| random_word(&mut rng));
        let mut around =
            |point: [&Word; 2]| abstraction(&[random_points(&mut rng), vec![point.map(Word::clone)]].concat());
        let left = around([&a, &b]);
        for (meet, right, kept) in [
            (Meet::Both, [&a, &b], [&a, &b]),
            (Meet::SameFirst, [&a, &c], [&a, &b]),
            (Meet::SameSecond, [&c, &b], [&a, &b]),
            (Meet::Seconds, [&a, &c], [&b, &c]),
            (Meet::Firsts, [&c, &b], [&a, &c]),
            (Meet::Chain, [&b, &c], [&a, &c]),
        ] {
            assert!(meet.apply(&left, &around(right)).is_some_and(|pair| holds(&pair, kept.map(Vec::as_slice))));
        }
        // The new window forgets letter 1, renames 2 and 3, and shows a letter that was hidden.
        let translation = Translation { image: vec![0, 0, 3, 1], unveiled: only(2) };
        let image =
            |&symbol: &Symbol| if symbol == 0 && rng.bool() { 2 } else { translation.image[usize::from(symbol)] };
        assert!(holds(&left.translate(&translation), [&a.iter().map(image).collect_vec(), &b]));
    }
}

#[test]
fn counts_tell_words_apart_only_where_they_do() {
    for mut rng in (0..600).map(Rng::with_seed) {
        let language = abstraction(&random_points(&mut rng)).words[0].clone().without(only(0));
        let words = words_up_to(5, 1..4).filter(|word| accepts(&language, word));
        assert!(
            !language.is_told_by_counts() || words.map(|word| word.into_iter().sorted().collect_vec()).all_unique()
        );
    }
}

#[test]
fn an_expression_takes_the_words_of_its_automaton() {
    for mut rng in (0..300).map(Rng::with_seed) {
        let language = abstraction(&[random_points(&mut rng), random_points(&mut rng)].concat()).words[0].clone();
        let next = |state: Option<Symbol>| {
            each(state.map_or(language.first, |at| language.after(at))).map(|at| (at, Some(at)))
        };
        let is_final = |state: Option<Symbol>| state.map_or(language.may_be_empty, |at| language.last & only(at) != 0);
        let text = expression(&Automaton::explore(None, is_final, next).minimised());
        let pattern = regex::Regex::new(&format!("^({})$", text.replace([' ', 'ε'], ""))).unwrap();
        for word in words_up_to(4, 0..4) {
            assert_eq!(pattern.is_match(&word.iter().join("")), accepts(&language, &word), "{text} on {word:?}");
        }
    }
}

#[test]
fn overflow_drops_an_equality() {
    let rows = [[(0, i64::MAX), (1, 3)], [(0, i64::MAX - 1), (2, 5)]].map(|row| equality(row).unwrap());
    assert!(Affine::new(rows).unwrap().equalities().len() < 2);
}
