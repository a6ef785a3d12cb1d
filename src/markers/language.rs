//! Local languages: the words that one table of first letters, last letters and adjacent pairs allows.
//!
//! These are the two grammars of Feret's "Dependency analysis of mobile systems" (ESOP 2002). A
//! language loses every link between letters that are not adjacent. Bottom allows nothing. The
//! lattice has finite height, since it is a set of pairs over a finite alphabet.

use smallvec::SmallVec;

/// A letter, by its place in a [window](super::windows::Window).
pub type Symbol = u8;

/// Stands for every letter outside the window.
pub const OTHER: Symbol = 0;

/// A set of symbols, one bit each.
pub type Symbols = u128;

/// The symbols of a set, in order.
pub fn each(mut symbols: Symbols) -> impl Iterator<Item = Symbol> + Clone {
    std::iter::from_fn(move || {
        let lowest = (symbols != 0).then(|| symbols.trailing_zeros() as Symbol);
        symbols &= symbols.wrapping_sub(1);
        lowest
    })
}

/// The set of one symbol.
pub fn only(symbol: Symbol) -> Symbols {
    1 << symbol
}

/// A local language. It is always trimmed: each symbol in it occurs in some word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Language {
    /// Whether the empty word is allowed.
    pub may_be_empty: bool,
    /// What may come first.
    pub first: Symbols,
    /// What may come last.
    pub last: Symbols,
    /// What may follow each symbol. It never ends in an empty set, so equal languages are equal values.
    follow: SmallVec<[Symbols; 2]>,
}

impl Language {
    /// The empty word alone.
    pub fn empty_word() -> Self {
        Self { may_be_empty: true, ..Self::default() }
    }

    /// Every word over `symbols`.
    pub fn any_word(symbols: Symbols) -> Self {
        let mut language = Self { may_be_empty: true, first: symbols, last: symbols, ..Self::default() };
        each(symbols).for_each(|symbol| language.allow(symbol, symbols));
        language
    }

    /// Whether there is no word at all.
    pub fn is_bottom(&self) -> bool {
        !self.may_be_empty && self.first == 0
    }

    /// What may follow `symbol`.
    pub fn after(&self, symbol: Symbol) -> Symbols {
        self.follow.get(usize::from(symbol)).copied().unwrap_or(0)
    }

    /// The symbols that occur in some word.
    pub fn symbols(&self) -> Symbols {
        self.follow.iter().fold(self.first, |all, next| all | next)
    }

    /// The least language that holds both.
    pub fn join(&self, other: &Self) -> Self {
        let length = self.follow.len().max(other.follow.len()) as Symbol;
        Self {
            may_be_empty: self.may_be_empty || other.may_be_empty,
            first: self.first | other.first,
            last: self.last | other.last,
            follow: (0..length).map(|symbol| self.after(symbol) | other.after(symbol)).collect(),
        }
    }

    /// The words of both.
    pub fn meet(&self, other: &Self) -> Self {
        if self == other {
            return self.clone();
        }
        let both = Self {
            may_be_empty: self.may_be_empty && other.may_be_empty,
            first: self.first & other.first,
            last: self.last & other.last,
            follow: self.follow.iter().zip(&other.follow).map(|(left, right)| left & right).collect(),
        };
        both.without(0)
    }

    /// The words that hold none of `banned`.
    pub fn without(mut self, banned: Symbols) -> Self {
        let reached = self.reached_from(self.first & !banned, !banned);
        let useful = self.leading_to(self.last & reached, reached);
        self.first &= useful;
        self.last &= useful;
        for (symbol, next) in self.follow.iter_mut().enumerate() {
            *next &= if useful & only(symbol as Symbol) == 0 { 0 } else { useful };
        }
        let length = self.follow.iter().rposition(|&next| next != 0).map_or(0, |at| at + 1);
        self.follow.truncate(length);
        self
    }

    /// Every word, followed by `symbol`.
    pub fn append(mut self, symbol: Symbol) -> Self {
        each(self.last).for_each(|last| self.allow(last, only(symbol)));
        if self.may_be_empty {
            self.first |= only(symbol);
        }
        self.last = if self.is_bottom() { 0 } else { only(symbol) };
        self.may_be_empty = false;
        self
    }

    /// Every word, with each symbol replaced by any one of its `image`, which must not be empty.
    pub fn substitute(&self, image: impl Fn(Symbol) -> Symbols) -> Self {
        let of = |symbols: Symbols| each(symbols).fold(0, |all, symbol| all | image(symbol));
        let mut language =
            Self { may_be_empty: self.may_be_empty, first: of(self.first), last: of(self.last), ..Self::default() };
        for (symbol, &next) in self.follow.iter().enumerate().filter(|(_, next)| **next != 0) {
            let next = of(next);
            each(image(symbol as Symbol)).for_each(|before| language.allow(before, next));
        }
        language
    }

    /// The symbols of `within` from which a path inside it leads to `goal`, and `goal` itself.
    pub fn leading_to(&self, goal: Symbols, within: Symbols) -> Symbols {
        let mut found = goal;
        loop {
            let before = found;
            for symbol in each(within & !found) {
                if self.after(symbol) & found != 0 {
                    found |= only(symbol);
                }
            }
            if found == before {
                return found;
            }
        }
    }

    /// Whether two words with the same letter counts are the same word.
    ///
    /// It holds when every strongly connected part is a simple cycle. The counts then tell which
    /// parts are visited, and all that is left to fix is where each one is entered and left.
    pub fn is_told_by_counts(&self) -> bool {
        let symbols = self.symbols();
        let is_told = |symbol| {
            let cycle = self.reached_from(only(symbol), symbols) & self.leading_to(only(symbol), symbols);
            let entries = each(symbols & !cycle).fold(self.first, |all, outside| all | self.after(outside));
            (self.after(symbol) & cycle).count_ones() <= 1 && (entries & cycle).count_ones() <= 1
        };
        symbols & only(OTHER) == 0 && each(symbols).all(is_told)
    }

    fn reached_from(&self, start: Symbols, within: Symbols) -> Symbols {
        let (mut found, mut fresh) = (start, start);
        while fresh != 0 {
            fresh = each(fresh).fold(0, |all, symbol| all | self.after(symbol)) & within & !found;
            found |= fresh;
        }
        found
    }

    fn allow(&mut self, symbol: Symbol, next: Symbols) {
        let at = usize::from(symbol);
        if self.follow.len() <= at {
            self.follow.resize(at + 1, 0);
        }
        self.follow[at] |= next;
    }
}
