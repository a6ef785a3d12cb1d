//! When two written names are the same, and when one is a slip for the other.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::Span;

const INLINE_BYTES: usize = 16;
/// Longer names are not compared for typos, since that takes quadratic time.
const MAX_TYPO_BYTES: usize = 64;

/// A spelling as a key that needs no look at the text: its bytes if they are few, or else a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Spelling([u8; INLINE_BYTES]);

impl Hash for Spelling {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(&self.0);
    }
}

/// The spellings of one text.
pub struct Spellings<'a> {
    text: &'a str,
    long: IndexSet<Cow<'a, str>, FxBuildHasher>,
}

impl<'a> Spellings<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, long: IndexSet::default() }
    }

    #[inline]
    pub fn of(&mut self, name: Span) -> Spelling {
        const HIGH_BITS: u128 = u128::from_le_bytes([0x80; INLINE_BYTES]);
        let length = name.range().len();
        if let (1..=INLINE_BYTES, Some(window)) = (length, self.text.as_bytes()[name.start as usize..].first_chunk()) {
            let bytes = u128::from_le_bytes(*window) & (u128::MAX >> (8 * (INLINE_BYTES - length)));
            if bytes & HIGH_BITS == 0 {
                return Spelling(bytes.to_le_bytes());
            }
        }
        self.of_any(name)
    }

    #[inline(never)]
    fn of_any(&mut self, name: Span) -> Spelling {
        let name = normalised(&self.text[name.range()]);
        let mut bytes = [0; INLINE_BYTES];
        match bytes.get_mut(..name.len()) {
            Some(start) => start.copy_from_slice(name.as_bytes()),
            // No name starts with a zero byte.
            None => bytes = ((self.long.insert_full(name).0 as u128) << 8).to_le_bytes(),
        }
        Spelling(bytes)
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
