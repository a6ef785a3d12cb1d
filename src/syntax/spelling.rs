//! When two written names are the same, and when one is a slip for the other.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap};
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::Span;
use crate::ids::{Id, id_type};

const SHORT_BYTES: usize = 12;
/// Longer names are not compared for typos, since that takes quadratic time.
const MAX_TYPO_BYTES: usize = 64;

id_type! {
    /// A spelling. They are numbered in text order.
    pub Symbol
}

/// The spelling of each of `names`, and how many different ones there are.
///
/// This is a pass of its own because a tight loop lets the processor overlap its cache misses.
pub fn intern(text: &str, names: &[Span]) -> (Vec<Symbol>, usize) {
    let mut short = FxHashMap::with_capacity_and_hasher(names.len() / 3, FxBuildHasher);
    let mut long = FxHashMap::default();
    let symbols = names.iter().map(|&name| {
        let next = Symbol::at(short.len() + long.len());
        let key = Short::ascii(text, name).ok_or(()).or_else(|()| Short::any(&text[name.range()]));
        match key {
            Ok(key) => known_or(short.entry(key), next),
            Err(spelling) => known_or(long.entry(spelling), next),
        }
    });
    (symbols.collect(), short.len() + long.len())
}

/// Unlike `or_insert`, this does not read a new entry back, which would wait for its cache line.
#[inline]
fn known_or<K>(entry: Entry<K, Symbol>, next: Symbol) -> Symbol {
    match entry {
        Entry::Occupied(known) => *known.get(),
        Entry::Vacant(unknown) => {
            unknown.insert(next);
            next
        }
    }
}

/// A short spelling, padded with zeros, so that comparing two needs no look at the text.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Short([u32; SHORT_BYTES / 4]);

impl Short {
    /// Reads the usual kind of name with one load.
    #[inline]
    fn ascii(text: &str, name: Span) -> Option<Self> {
        let length = Some(name.range().len()).filter(|&length| length <= SHORT_BYTES)?;
        let window = u128::from_le_bytes(*text.as_bytes()[name.start as usize..].first_chunk()?);
        let bytes = window & ((1 << (8 * length)) - 1);
        (bytes & u128::from_le_bytes([0x80; 16]) == 0).then(|| Self::of(bytes))
    }

    /// The key of `name`, or its spelling if that is too long.
    #[inline(never)]
    fn any(name: &str) -> Result<Self, Cow<'_, str>> {
        match normalised(name) {
            long if long.len() > SHORT_BYTES => Err(long),
            short => Ok(Self::of(short.bytes().rev().fold(0, |bytes, byte| bytes << 8 | u128::from(byte)))),
        }
    }

    #[inline]
    fn of(bytes: u128) -> Self {
        Self([bytes as u32, (bytes >> 32) as u32, (bytes >> 64) as u32])
    }
}

impl Hash for Short {
    /// Hashed as bytes, the last letters of a name are mixed well. As numbers, they are not.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [low, middle, high] = self.0.map(u128::from);
        state.write(&(low | middle << 32 | high << 64).to_le_bytes());
    }
}

/// Editors differ in how they store accents, and two spellings that look alike must be one name.
pub fn normalised(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

/// How many slips turn `meant` into `written`, if they are few: one, or two in a longer name.
pub fn slips(written: &str, meant: &str) -> Option<usize> {
    let (shorter, longer) = (written.len().min(meant.len()), written.len().max(meant.len()));
    // Any two names of one letter are one slip apart.
    if !(2..=MAX_TYPO_BYTES).contains(&longer) || longer - shorter > 2 {
        return None;
    }
    // One slip changes at most two of these bits, which rules out most pairs cheaply.
    let letters = |name: &str| name.chars().fold(0u64, |set, c| set | 1 << (c as u32 % 64));
    let allowed = if longer >= 5 { 2 } else { 1 };
    if (letters(written) ^ letters(meant)).count_ones() as usize > 2 * allowed {
        return None;
    }
    Some(strsim::osa_distance(written, meant)).filter(|edits| (1..=allowed).contains(edits))
}
