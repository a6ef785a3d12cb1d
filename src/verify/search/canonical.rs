//! Writes a state down so that its serial numbers do not show.
//!
//! States with one text are the same up to a renaming. The converse usually holds too: threads are
//! ordered by colour refinement, and a tie that it leaves only costs a second visit.

use std::hash::{BuildHasher, Hash};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::state::{Mover, SETTLED, State};
use crate::system::VarId;
use crate::verify::machine::{Marker, Name};

const REFINEMENTS: usize = 2;

/// Something that may be renamed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Atom {
    Name(Name),
    Marker(Marker),
    Choice(u32),
}

/// A word of a row: a fixed number, and an atom unless the number says it all.
type Cell = (u32, Option<u32>);

/// A thread, or a name that the intruder knows.
struct Row {
    cells: std::ops::Range<usize>,
    colour: u64,
}

/// Buffers that are reused from state to state.
#[derive(Default)]
pub struct Canonical {
    /// The text of the last state.
    pub text: Vec<u8>,
    /// A hash of each row of the last state with its atoms left out.
    pub shapes: Vec<u64>,
    atoms: IndexSet<Atom, FxBuildHasher>,
    cells: Vec<Cell>,
    rows: Vec<Row>,
    atom_colours: Vec<u64>,
    atom_numbers: Vec<u32>,
}

pub fn mix(value: impl Hash) -> u64 {
    let hash = FxBuildHasher.hash_one(value);
    // Colours are added up, which would cancel the structure that this hasher leaves.
    (hash ^ hash >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(31)
}

impl Canonical {
    pub fn write(&mut self, mover: &Mover, state: &State) {
        self.read(mover, state);
        mover.meter.spend(20 + self.cells.len() as u64 * if self.atoms.is_empty() { 2 } else { 5 });
        self.atom_colours.clear();
        self.atom_colours.resize(self.atoms.len(), 0);
        self.colour_rows();
        self.shapes.clear();
        self.shapes.extend(self.rows.iter().map(|row| row.colour));
        for _ in 0..if self.atoms.is_empty() { 0 } else { REFINEMENTS } {
            for row in &self.rows {
                for (position, &(_, atom)) in self.cells[row.cells.clone()].iter().enumerate() {
                    if let Some(colour) = atom.map(|atom| &mut self.atom_colours[atom as usize]) {
                        *colour = colour.wrapping_add(mix((row.colour, position)));
                    }
                }
            }
            self.colour_rows();
        }
        self.rows.sort_by_key(|row| row.colour);
        self.spell(state);
    }

    /// The colour of each row of the last state, which also tells how it is linked to the others.
    pub fn colours(&self) -> impl Iterator<Item = u64> {
        self.rows.iter().map(|row| row.colour)
    }

    fn read(&mut self, mover: &Mover, state: &State) {
        self.atoms.clear();
        self.cells.clear();
        self.rows.clear();
        let by_marker = mover.plan.by_marker;
        for actor in &state.actors {
            let (class, _, choice, marker) = mover.likeness(actor);
            let start = self.cells.len();
            self.push(class.label(), (choice != SETTLED).then_some(Atom::Choice(choice)));
            if mover.plan.shows_marker[class] {
                self.push_name(Name { origin: VarId::INTRUDER, marker }, by_marker);
            }
            mover.list(actor.values).iter().for_each(|&name| self.push_name(name, by_marker));
            self.rows.push(Row { cells: start..self.cells.len(), colour: 0 });
        }
        for &name in &state.known {
            let start = self.cells.len();
            self.push(0, None);
            self.push_name(name, by_marker);
            self.rows.push(Row { cells: start..self.cells.len(), colour: 0 });
        }
    }

    fn push_name(&mut self, name: Name, by_marker: bool) {
        let atom = if by_marker { Atom::Marker(name.marker) } else { Atom::Name(name) };
        self.push(name.origin.0, (name.marker != Marker::EMPTY).then_some(atom));
    }

    fn push(&mut self, fixed: u32, atom: Option<Atom>) {
        self.cells.push((fixed, atom.map(|atom| self.atoms.insert_full(atom).0 as u32)));
    }

    fn colour_rows(&mut self) {
        for row in &mut self.rows {
            row.colour = self.cells[row.cells.clone()].iter().fold(0, |colour, &(fixed, atom)| {
                mix((colour, fixed, atom.map(|atom| self.atom_colours[atom as usize])))
            });
        }
    }

    /// The first number of a row fixes its length, so the text can be read in only one way.
    fn spell(&mut self, state: &State) {
        self.text.clear();
        self.atom_numbers.clear();
        self.atom_numbers.resize(self.atoms.len(), 0);
        let mut numbered = 0;
        push_number(&mut self.text, state.aliases.0.into());
        for &(fixed, atom) in self.rows.iter().flat_map(|row| &self.cells[row.cells.clone()]) {
            push_number(&mut self.text, u64::from(fixed) << 1 | u64::from(atom.is_some()));
            if let Some(number) = atom.map(|atom| &mut self.atom_numbers[atom as usize]) {
                if *number == 0 {
                    numbered += 1;
                    *number = numbered;
                }
                push_number(&mut self.text, (*number).into());
            }
        }
    }
}

/// Seven bits to a byte, with the high bit set on all but the last.
fn push_number(text: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        text.push(number as u8 | 0x80);
        number >>= 7;
    }
    text.push(number as u8);
}
