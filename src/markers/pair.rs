//! Sets of pairs of markers: a local language for each, and an affine space over their letter counts.
//!
//! A letter that is not in its word's language has the count 0, and no equality mentions it.
//! [`OTHER`] has no count. Bottom is `None`.

use super::affine::{Affine, Column, Equality, ONE, equality};
use super::language::{Language, OTHER, Symbol, Symbols, each, only};
use crate::sparse;

/// The columns of one word.
const WIDTH: Column = Symbols::BITS as Column;

/// A set of pairs that is not known to be empty. The first word is usually a thread's marker, and
/// the second a name's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pair {
    /// What each word may be.
    pub words: [Language; 2],
    /// How their letter counts relate. See [`column`].
    pub counts: Affine,
}

/// The part that a word plays in [`Pair::combine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// It is left out of the result.
    Hidden,
    /// It is the first word of the result.
    First,
    /// It is the second word of the result.
    Second,
}

/// A change of alphabet, from one window to another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Translation {
    /// The new symbol of each old one.
    pub image: Vec<Symbol>,
    /// The new symbols that the old [`OTHER`] may stand for.
    pub unveiled: Symbols,
}

/// The column that counts `symbol` in word 0 or 1.
pub fn column(word: usize, symbol: Symbol) -> Column {
    word as Column * WIDTH + Column::from(symbol)
}

/// The word and the symbol that `column` counts.
pub fn counted_by(column: Column) -> Option<(usize, Symbol)> {
    (column != ONE).then(|| (usize::from(column / WIDTH), (column % WIDTH) as Symbol))
}

impl Pair {
    /// Every pair of these words.
    pub fn unrelated(first: Language, second: Language) -> Self {
        Self { words: [first, second], counts: Affine::default() }
    }

    /// The least value that holds both.
    pub fn join(&self, other: &Self) -> Self {
        let words = [0, 1].map(|word| self.words[word].join(&other.words[word]));
        // Most joins add nothing, and that is far cheaper to test than a hull is to build.
        if words == self.words && self.counts.equalities().iter().all(|row| other.satisfies(row)) {
            return self.clone();
        }
        Self { counts: Affine::hull(self.equalities_over(&words), other.equalities_over(&words)), words }
    }

    fn satisfies(&self, row: &Equality) -> bool {
        let present = self.words.each_ref().map(Language::symbols);
        self.counts.implies(row.iter().copied().filter(|term| is_present(term.0, &present)).collect())
    }

    /// Takes the words with the same role for one word, and projects onto the first and the second.
    /// A role that no word plays is the empty word.
    pub fn combine(parts: &[(&Self, [Role; 2])]) -> Option<Self> {
        let mut words: [Option<Language>; 3] = [None, None, None];
        for (word, role) in parts.iter().flat_map(|(pair, roles)| pair.words.iter().zip(roles)) {
            let shared = &mut words[*role as usize];
            *shared = Some(shared.as_ref().map_or_else(|| word.clone(), |earlier| earlier.meet(word)));
        }
        let mut words = words.map(|word| word.unwrap_or_else(Language::empty_word));
        let moved = parts.iter().flat_map(|&(pair, roles)| {
            let place = move |at| counted_by(at).map_or(ONE, |(word, symbol)| column(roles[word] as usize, symbol));
            pair.counts.equalities().iter().filter_map(move |row| equality(row.iter().map(|&(at, w)| (place(at), w))))
        });
        let counts = reduce(&mut words, moved.collect())?.forget_lowest(WIDTH);
        let [_, first, second] = words;
        Some(Self { words: [first, second], counts })
    }

    /// The first word, twice. The second must be empty.
    pub fn diagonal(&self) -> Self {
        let word = &self.words[0];
        let same = counted(word).filter_map(same_count);
        let counts = Affine::new(self.counts.equalities().iter().cloned().chain(same)).unwrap_or_default();
        Self { words: [word.clone(), word.clone()], counts }
    }

    /// Whether the two words, which must have one alphabet, are always the same.
    pub fn is_diagonal(&self) -> bool {
        let either = self.words[0].join(&self.words[1]);
        let counts = Affine::new(self.equalities_over(&[either.clone(), either.clone()])).unwrap_or_default();
        either.is_told_by_counts() && counted(&either).filter_map(same_count).all(|same| counts.implies(same))
    }

    /// Changes the alphabet of the first word.
    pub fn translate(&self, translation: &Translation) -> Self {
        let image = |symbol: Symbol| translation.image[usize::from(symbol)];
        let unveiled = |symbol| if symbol == OTHER { translation.unveiled } else { 0 };
        let first = self.words[0].substitute(|symbol| only(image(symbol)) | unveiled(symbol));
        // A letter that leaves the window goes to a column of the hidden word, to be projected away.
        let place = |at| match counted_by(at) {
            None => ONE,
            Some((0, symbol)) if image(symbol) == OTHER => column(Role::Hidden as usize, symbol),
            Some((0, symbol)) => column(Role::First as usize, image(symbol)),
            Some((_, symbol)) => column(Role::Second as usize, symbol),
        };
        let rows =
            self.counts.equalities().iter().filter_map(|row| equality(row.iter().map(|&(at, w)| (place(at), w))));
        let counts = Affine::new(rows).unwrap_or_default().forget_lowest(WIDTH);
        Self { words: [first, self.words[1].clone()], counts }
    }

    /// Puts `symbol` at the end of the first word.
    pub fn append(&self, symbol: Symbol) -> Self {
        let words = [self.words[0].clone().append(symbol), self.words[1].clone()];
        let shifted = self.equalities_over(&words).filter_map(|row| {
            let weight = sparse::entry(&row, column(0, symbol)).unwrap_or(0);
            equality(row.into_iter().chain([(ONE, weight.checked_neg()?)]))
        });
        Self { counts: Affine::new(shifted).unwrap_or_default(), words }
    }

    /// Whether a word may hold a letter outside its window.
    pub fn has_other_letters(&self) -> bool {
        self.words.iter().any(|word| word.symbols() & only(OTHER) != 0)
    }

    /// The equalities, with a count of 0 for each letter that only the larger `words` have.
    fn equalities_over(&self, words: &[Language; 2]) -> impl Iterator<Item = Equality> + use<'_> {
        let absent = [0, 1].map(|word| words[word].symbols() & !self.words[word].symbols() & !only(OTHER));
        let zeros = (0..2).flat_map(move |word| each(absent[word]).map(move |symbol| column(word, symbol)));
        self.counts.equalities().iter().cloned().chain(zeros.map(|at| Equality::from_slice(&[(at, 1)])))
    }
}

fn counted(word: &Language) -> impl Iterator<Item = Symbol> + use<> {
    each(word.symbols() & !only(OTHER))
}

/// Whether the value of `column` can differ from 0, if each word has just the symbols in `present`.
fn is_present(column: Column, present: &[Symbols]) -> bool {
    counted_by(column).is_none_or(|(word, symbol)| present[word] & only(symbol) != 0)
}

fn same_count(symbol: Symbol) -> Option<Equality> {
    equality([(column(0, symbol), 1), (column(1, symbol), -1)])
}

/// Lets the languages and the equalities narrow each other. Each round removes a letter or is the last.
fn reduce(words: &mut [Language; 3], mut rows: Vec<Equality>) -> Option<Affine> {
    loop {
        if words.iter().any(Language::is_bottom) {
            return None;
        }
        let present = words.each_ref().map(Language::symbols);
        for row in &mut rows {
            row.retain(|(at, _)| is_present(*at, &present));
        }
        let counts = Affine::new(rows)?;
        let mut banned: [Symbols; 3] = [0; 3];
        for row in counts.equalities() {
            let constant = sparse::entry(row, ONE).unwrap_or(0);
            let terms = &row[..row.len() - usize::from(constant != 0)];
            let all_positive = terms.iter().all(|&(_, weight)| weight > 0);
            // Counts are whole and not negative. The weights of a row, with its constant, are coprime.
            if (all_positive && constant > 0) || sparse::common_divisor(terms.iter().map(|term| term.1)) > Some(1) {
                return None;
            }
            if all_positive && constant == 0 {
                terms.iter().filter_map(|term| counted_by(term.0)).for_each(|(word, at)| banned[word] |= only(at));
            }
        }
        if banned == [0; 3] {
            return Some(counts);
        }
        for (word, banned) in words.iter_mut().zip(banned) {
            *word = std::mem::take(word).without(banned);
        }
        rows = counts.equalities().to_vec();
    }
}
