//! Markers, interned as a tree of prefixes, so that one of any length is a number.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::ids::id_type;

id_type! {
    /// A word of letters in a table of [`Markers`].
    pub Marker
}

impl Marker {
    /// The word of no letters, in every table.
    pub const EMPTY: Marker = Marker(0);
}

/// The labels of a resource and of the output that started it. The intruder has the label 0.
pub type Letter = (u32, u32);

/// The markers of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Markers {
    /// The prefix and the last letter of each marker but the empty one.
    words: IndexSet<(Marker, Letter), FxBuildHasher>,
    lengths: Vec<u32>,
}

impl Markers {
    /// `prefix` followed by `letter`.
    pub fn extend(&mut self, prefix: Marker, letter: Letter) -> Marker {
        let (at, is_new) = self.words.insert_full((prefix, letter));
        if is_new {
            self.lengths.push(self.length(prefix) + 1);
        }
        Marker(at as u32 + 1)
    }

    /// How many letters `marker` has.
    pub fn length(&self, marker: Marker) -> u32 {
        marker.0.checked_sub(1).map_or(0, |at| self.lengths[at as usize])
    }

    /// The letters of `marker`, from the first.
    pub fn letters(&self, marker: Marker) -> Vec<Letter> {
        let split = |marker: Marker| marker.0.checked_sub(1).map(|at| self.words[at as usize]);
        let mut letters: Vec<Letter> =
            std::iter::successors(split(marker), |&(prefix, _)| split(prefix)).map(|(_, letter)| letter).collect();
        letters.reverse();
        letters
    }

    /// `marker` as reports write it: `(1,6)(1,3)`.
    pub fn text(&self, marker: Marker) -> String {
        let (mut text, mut digits) = (String::new(), itoa::Buffer::new());
        for (resource, sender) in self.letters(marker) {
            text.extend(["(", digits.format(resource), ","]);
            text.extend([digits.format(sender), ")"]);
        }
        text
    }
}
