//! Pairs of markers as users see them: two automata with their expressions, and constraints.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::affine::{Affine, Equality, ONE, equality};
use super::automaton::Automaton;
use super::expression::expression;
use super::grammar::Grammar;
use super::language::{Language, OTHER, Symbol, each, only};
use super::pair::{Pair, column, counted_by};
use super::windows::{Home, Letter, MAX_LETTERS};
use crate::system::AgentId;

/// Covers some pairs of a thread's marker and a name's marker.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Markers {
    pair: Arc<Pair>,
    windows: [Vec<Letter>; 2],
    homes: [Vec<Home>; 2],
}

/// What one marker may be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// It has edges for any letter only past the limit that was asked for.
    pub automaton: Automaton<Pattern>,
    /// A regular expression, in which `(_,_)` is any letter.
    pub text: String,
}

/// Says that some letter counts of the two markers, each times its weight, have a fixed sum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    /// The weights in the thread's marker.
    pub thread: Vec<(Letter, i64)>,
    /// The weights in the name's marker.
    pub name: Vec<(Letter, i64)>,
    /// The sum.
    pub equals: i64,
}

impl Markers {
    pub(super) fn new(pair: Arc<Pair>, windows: [Vec<Letter>; 2], homes: [Vec<Home>; 2]) -> Self {
        Self { pair, windows, homes }
    }

    /// Any markers that end in these homes.
    pub(crate) fn unrelated(thread: Vec<Home>, name: Home) -> Self {
        let homes = [thread, vec![name]];
        let [first, second] = homes.each_ref().map(|homes| {
            let mut word =
                Language::any_word(if homes.iter().all(|&home| home == Home::Top) { 0 } else { only(OTHER) });
            word.may_be_empty = homes.iter().any(|home| !matches!(home, Home::Resource(_)));
            word
        });
        Self::new(Arc::new(Pair::unrelated(first, second)), Default::default(), homes)
    }

    /// The same markers, with other ids for the agents.
    pub(crate) fn renumbered(mut self, new_id: impl Fn(AgentId) -> AgentId) -> Self {
        for letter in self.windows.iter_mut().flatten() {
            *letter = Letter { resource: letter.resource.map(&new_id), sender: letter.sender.map(&new_id) };
        }
        for home in self.homes.iter_mut().flatten() {
            if let Home::Resource(resource) = home {
                *resource = new_id(*resource);
            }
        }
        self
    }

    /// The thread's marker and the name's, spelled out if they have at most `limit` letters.
    pub(crate) fn words(&self, grammar: Grammar<'_>, limit: usize) -> [Word; 2] {
        [0, 1].map(|word| {
            let (language, window) = (&self.pair.words[word], &self.windows[word]);
            let is_whole = language.symbols() & only(OTHER) == 0;
            let spelled = if is_whole { None } else { grammar.spell_out(language, window, &self.homes[word], limit) };
            let spelled = spelled.map(|automaton| automaton.map(|letter| Pattern(Some(letter))));
            let small = spelled.as_ref().filter(|automaton| automaton.edges.len() <= 4 * MAX_LETTERS);
            let readable = small.map_or_else(|| outline(language, window).minimised(), Automaton::minimised);
            let text = expression(&readable);
            Word { automaton: if small.is_some() { readable } else { spelled.unwrap_or(readable) }, text }
        })
    }

    /// Every constraint on the letter counts.
    pub fn constraints(&self) -> Vec<Constraint> {
        self.pair.counts.equalities().iter().filter_map(|row| self.constraint(row)).collect()
    }

    /// How the markers relate, in words, without what their expressions already say.
    pub fn relations(&self) -> Vec<String> {
        let [thread, name] = &self.pair.words;
        if thread.symbols() != 0 && self.windows[0] == self.windows[1] && self.pair.is_diagonal() {
            return vec!["thread = name".to_owned()];
        }
        let implied = Affine::new(implied_by(thread, 0).chain(implied_by(name, 1))).unwrap_or_default();
        let rest = self.pair.counts.equalities().iter().filter_map(|row| implied.remainder(row.clone()));
        let rest = Affine::new(rest).unwrap_or_default();
        rest.equalities().iter().filter_map(|row| self.constraint(row)).map(|found| found.to_string()).collect()
    }

    fn constraint(&self, row: &Equality) -> Option<Constraint> {
        let (mut weights, mut equals) = ([Vec::new(), Vec::new()], 0);
        for &(at, weight) in row {
            match counted_by(at) {
                Some((word, symbol)) => weights[word].push((self.windows[word][usize::from(symbol) - 1], weight)),
                None => equals = weight.checked_neg()?,
            }
        }
        let [thread, name] = weights.map(|weights| weights.into_iter().sorted().collect());
        Some(Constraint { thread, name, equals })
    }
}

/// The automaton of `language`, in which all that may come before a forgotten letter is any letter.
fn outline(language: &Language, window: &[Letter]) -> Automaton<Pattern> {
    let vague = language.leading_to(language.symbols() & only(OTHER), language.symbols());
    let next = |state: Option<Symbol>| {
        let symbols = match state {
            None => language.first,
            Some(OTHER) => each(vague).fold(0, |all, symbol| all | language.after(symbol)),
            Some(symbol) => language.after(symbol),
        };
        let any = (symbols & vague != 0).then_some((Pattern(None), Some(OTHER)));
        each(symbols & !vague).map(|symbol| (Pattern(Some(window[usize::from(symbol) - 1])), Some(symbol))).chain(any)
    };
    let accepts = |state| match state {
        None => language.may_be_empty,
        Some(symbol) => language.last & if symbol == OTHER { vague } else { only(symbol) } != 0,
    };
    Automaton::explore(None, accepts, next)
}

/// The equalities that hold of the letter counts of every word of `language`.
fn implied_by(language: &Language, word: usize) -> impl Iterator<Item = Equality> {
    // Each symbol gets the counts of one way to reach it. Other ways differ by what the edges add.
    let step = |before: &[(u16, i64)], symbol| before.iter().copied().chain([(column(word, symbol), 1)]).collect_vec();
    let mut ways = vec![(None::<Symbol>, Vec::<(u16, i64)>::new())];
    let (mut spanning, mut done) = (Vec::new(), 0);
    while let Some((at, way)) = ways.get(done).cloned() {
        if at.map_or(language.may_be_empty, |symbol| language.last & only(symbol) != 0) {
            spanning.extend(equality(way.iter().copied().chain([(ONE, 1)])));
        }
        for symbol in each(at.map_or(language.first, |symbol| language.after(symbol))) {
            match ways.iter().find(|(reached, _)| *reached == Some(symbol)) {
                Some((_, known)) => {
                    spanning
                        .extend(equality(step(&way, symbol).into_iter().chain(known.iter().map(|&(at, _)| (at, -1)))));
                }
                None => ways.push((Some(symbol), step(&way, symbol))),
            }
        }
        done += 1;
    }
    let columns = each(language.symbols()).map(|symbol| column(word, symbol)).chain([ONE]).collect_vec();
    Affine::satisfied_by(spanning, &columns).into_iter()
}

/// A letter, or with `None` any letter, which is written `(_,_)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern(pub Option<Letter>);

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(letter) => letter.fmt(out),
            None => out.write_str("(_,_)"),
        }
    }
}

impl fmt::Display for Constraint {
    /// Writes `thread = name + 1, counting (1,3)`, or names each letter if there are several.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms =
            || self.thread.iter().map(|term| ("thread", term)).chain(self.name.iter().map(|term| ("name", term)));
        let only_letter = terms().map(|(_, term)| term.0).all_equal_value().ok();
        let side = |sign: i64| {
            let counts = terms().filter(|(_, term)| term.1.signum() == sign).map(|(word, &(letter, weight))| {
                let factor =
                    if weight.unsigned_abs() == 1 { String::new() } else { format!("{}·", weight.unsigned_abs()) };
                if only_letter.is_some() { format!("{factor}{word}") } else { format!("{factor}{word}{letter}") }
            });
            let constant = (self.equals.signum() == -sign).then(|| self.equals.unsigned_abs().to_string());
            Some(counts.chain(constant).join(" + ")).filter(|text| !text.is_empty()).unwrap_or_else(|| "0".to_owned())
        };
        write!(out, "{} = {}", side(1), side(-1))?;
        only_letter.map_or(Ok(()), |letter| write!(out, ", counting {letter}"))
    }
}
