//! Regular expressions as a person would write them: `(1,6)(1,3)+`.

use std::collections::BTreeMap;
use std::fmt::Display;

use itertools::Itertools;

use super::automaton::Automaton;

/// An exact expression can be exponential in its automaton. Past this many letters a simpler, larger one is used.
const MAX_LENGTH: usize = 2_000;

/// A sequence of items. With none, it is the empty word.
type Sequence<L> = Vec<Item<L>>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Item<L> {
    Letter(L),
    Choice(Vec<Sequence<L>>),
    Optional(Sequence<L>),
    Star(Sequence<L>),
    Plus(Sequence<L>),
}

/// An expression that holds every word of `automaton`, and no other unless that would be very long.
pub fn expression<L: Copy + Ord + Display>(automaton: &Automaton<L>) -> String {
    let sequence = eliminate_states(automaton).unwrap_or_else(|| outline(automaton));
    match &sequence[..] {
        [] => "ε".to_owned(),
        [Item::Choice(options)] => options.iter().map(|option| show(option)).join(" | "),
        _ => show(&sequence),
    }
}

/// Removes one state at a time, always that which adds the least text.
fn eliminate_states<L: Copy + Ord>(automaton: &Automaton<L>) -> Option<Sequence<L>> {
    let (source, sink) = (automaton.accepts.len(), automaton.accepts.len() + 1);
    let mut paths = BTreeMap::from([((source, 0), Sequence::new())]);
    paths.extend(automaton.accepts.iter().positions(|&accepts| accepts).map(|state| ((state, sink), Sequence::new())));
    automaton.edges.iter().for_each(|&(from, letter, to)| add(&mut paths, (from, to), vec![Item::Letter(letter)]));
    let mut states = (0..source).collect_vec();
    while !states.is_empty() {
        let state = states.remove(cheapest(&paths, &states, sink));
        let around = paths.remove(&(state, state)).map(Item::Star);
        let entering = paths.extract_if(.., |&(_, to), _| to == state).collect_vec();
        let leaving = paths.extract_if(.., |&(from, _), _| from == state).collect_vec();
        for (((from, _), before), ((_, to), after)) in entering.iter().cartesian_product(&leaving) {
            add(&mut paths, (*from, *to), concatenate(before.iter().chain(&around).chain(after).cloned()));
        }
        if paths.values().map(|path| length(path)).sum::<usize>() > MAX_LENGTH {
            return None;
        }
    }
    paths.remove(&(source, sink))
}

/// The place in `states` of the one whose removal copies the fewest letters (Delgado and Morais, 2004).
fn cheapest<L>(paths: &BTreeMap<(usize, usize), Sequence<L>>, states: &[usize], last: usize) -> usize {
    // For each state: the number and the length of the paths that enter it, leave it, and loop on it.
    let mut tallies = vec![[(0i64, 0i64); 3]; last + 1];
    for (&(from, to), path) in paths {
        let sides = if from == to { [Some((from, 2)), None] } else { [Some((to, 0)), Some((from, 1))] };
        for (state, side) in sides.into_iter().flatten() {
            let (count, total) = &mut tallies[state][side];
            (*count, *total) = (*count + 1, *total + length(path) as i64);
        }
    }
    let copies = |&state: &usize| {
        let [(ins, before), (outs, after), (_, around)] = tallies[state];
        before * (outs - 1) + after * (ins - 1) + around * (ins * outs - 1)
    };
    states.iter().map(copies).position_min().unwrap_or(0)
}

/// Any letters of the automaton, and then one of those that may come last.
fn outline<L: Copy + Ord>(automaton: &Automaton<L>) -> Sequence<L> {
    let letters = |last_only: bool| {
        let edges = automaton.edges.iter().filter(|edge| !last_only || automaton.accepts[edge.2]);
        edges.map(|edge| vec![Item::Letter(edge.1)]).sorted().dedup().collect_vec()
    };
    let any = Item::Star(vec![Item::Choice(letters(false))]);
    if automaton.accepts[0] { vec![any] } else { vec![any, Item::Choice(letters(true))] }
}

fn add<L: Copy + Ord>(paths: &mut BTreeMap<(usize, usize), Sequence<L>>, ends: (usize, usize), path: Sequence<L>) {
    let path = match paths.remove(&ends) {
        Some(earlier) => either(earlier, path),
        None => path,
    };
    paths.insert(ends, path);
}

/// A choice, with what both sides begin and end in written once.
fn either<L: Copy + Ord>(mut left: Sequence<L>, mut right: Sequence<L>) -> Sequence<L> {
    let front = left.iter().zip(&right).take_while(|(left, right)| left == right).count();
    let prefix = left.drain(..front).collect_vec();
    right.drain(..front);
    let back = left.iter().rev().zip(right.iter().rev()).take_while(|(left, right)| left == right).count();
    let suffix = left.split_off(left.len() - back);
    right.truncate(right.len() - back);

    let (mut options, mut is_optional) = (Vec::new(), false);
    let mut pending = vec![left, right];
    while let Some(option) = pending.pop() {
        match &option[..] {
            [] => is_optional = true,
            [Item::Optional(inner)] => pending.extend([Vec::new(), inner.clone()]),
            [Item::Choice(inner)] => pending.extend(inner.iter().cloned()),
            _ => options.push(option),
        }
    }
    let options = merged(options);
    let middle = if options.len() > 1 { vec![Item::Choice(options)] } else { options.concat() };
    let middle = match &middle[..] {
        [Item::Plus(inner) | Item::Star(inner)] if is_optional => vec![Item::Star(inner.clone())],
        [_, ..] if is_optional => vec![Item::Optional(middle)],
        _ => middle,
    };
    concatenate(prefix.into_iter().chain(middle).chain(suffix))
}

/// Makes one option of those that end alike, or begin alike.
fn merged<L: Copy + Ord>(options: Vec<Sequence<L>>) -> Vec<Sequence<L>> {
    let mut kept: Vec<Sequence<L>> = Vec::new();
    for option in options {
        match kept.iter().position(|other| other.last() == option.last() || other.first() == option.first()) {
            Some(at) => kept[at] = either(std::mem::take(&mut kept[at]), option),
            None => kept.push(option),
        }
    }
    kept.sort();
    kept
}

/// Writes `xx*` and `x*x` as `x+`.
fn concatenate<L: Copy + Ord>(items: impl Iterator<Item = Item<L>>) -> Sequence<L> {
    let mut sequence = Sequence::new();
    for item in items {
        sequence.push(item);
        let is_plus = |&at: &usize| match &sequence[at] {
            Item::Star(inner) => {
                sequence[at + 1..] == inner[..] || (at + 1 == sequence.len() && sequence[..at].ends_with(inner))
            }
            _ => false,
        };
        if let Some(at) = (0..sequence.len()).rev().find(is_plus)
            && let Item::Star(inner) = sequence[at].clone()
        {
            sequence.truncate(sequence.len() - 1 - inner.len());
            sequence.push(Item::Plus(inner));
        }
    }
    sequence
}

fn length<L>(sequence: &[Item<L>]) -> usize {
    let of_item = |item: &Item<L>| match item {
        Item::Letter(_) => 1,
        Item::Choice(options) => options.iter().map(|option| length(option)).sum(),
        Item::Optional(inner) | Item::Star(inner) | Item::Plus(inner) => length(inner),
    };
    sequence.iter().map(of_item).sum()
}

fn show<L: Display>(sequence: &[Item<L>]) -> String {
    let repeated = |inner: &[Item<L>], sign: char| match inner {
        [Item::Letter(_) | Item::Choice(_)] => format!("{}{sign}", show(inner)),
        _ => format!("({}){sign}", show(inner)),
    };
    let of_item = |item: &Item<L>| match item {
        Item::Letter(letter) => letter.to_string(),
        Item::Choice(options) => format!("({})", options.iter().map(|option| show(option)).join("|")),
        Item::Optional(inner) => repeated(inner, '?'),
        Item::Star(inner) => repeated(inner, '*'),
        Item::Plus(inner) => repeated(inner, '+'),
    };
    sequence.iter().map(of_item).collect()
}
