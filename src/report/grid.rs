//! Tables that fit the terminal.

use std::io::{self, Write};

use anstyle::Style as Ink;
use tabled::builder::Builder;
use tabled::settings::peaker::Priority;
use tabled::settings::width::Wrap;
use tabled::settings::{Style, Width};

use crate::extension::OutputRelation;

/// How tables are laid out.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The columns of text that a table may take.
    pub width: usize,
    /// The rows of a table that are shown. The rest are counted.
    pub rows: usize,
    /// Whether the text may hold terminal colours.
    pub colour: bool,
}

impl Default for Layout {
    fn default() -> Self {
        Self { width: 120, rows: 1_000, colour: false }
    }
}

impl Layout {
    /// `text` in `ink`, if there are colours.
    pub(crate) fn paint(self, ink: Ink, text: &str) -> String {
        if self.colour { format!("{ink}{text}{ink:#}") } else { text.to_owned() }
    }

    /// Writes `text`, broken between words to fit.
    pub(crate) fn write_prose(self, text: &str, out: &mut dyn Write) -> io::Result<()> {
        Wrap::wrap(text, self.width, true).lines().try_for_each(|line| writeln!(out, "{}", line.trim_end()))
    }

    /// Writes a blank line, `title`, and a table of the first rows of `total`. With none, it writes nothing.
    pub(crate) fn write_grid(
        self,
        title: &str,
        header: &[&str],
        (total, rows): (usize, impl Iterator<Item = Vec<String>>),
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if total == 0 {
            return Ok(());
        }
        let mut builder = Builder::default();
        builder.push_record(header.iter().copied());
        for row in rows.take(self.rows) {
            // Wrapping mishandles a cell of several lines, so each line gets a row.
            let mut cells: Vec<_> = row.iter().map(|cell| cell.split('\n')).collect();
            for _ in 0..row.iter().map(|cell| cell.split('\n').count()).max().unwrap_or(1) {
                builder.push_record(cells.iter_mut().map(|lines| lines.next().unwrap_or("")));
            }
        }
        let mut grid = builder.build();
        grid.with(Style::rounded()).with(Width::wrap(self.width).keep_words(true).priority(Priority::max(true)));
        writeln!(out, "\n{}\n{grid}", self.paint(Ink::new().bold(), title))?;
        match total.saturating_sub(self.rows) {
            0 => Ok(()),
            rest => writeln!(out, "… and {rest} more; --rows or --format json shows them"),
        }
    }

    /// Writes each output relation of rule files as a table.
    pub fn write_relations(self, relations: &[OutputRelation], out: &mut dyn Write) -> io::Result<()> {
        for relation in relations {
            let title = if relation.doc.is_empty() {
                relation.name.clone()
            } else {
                format!("{}: {}", relation.name, relation.doc)
            };
            let header: Vec<&str> = relation.columns.iter().map(String::as_str).collect();
            let rows = relation.rows.iter().map(|row| row.iter().map(|cell| printable(&cell.to_string())).collect());
            self.write_grid(&printable(&title), &header, (relation.rows.len(), rows), out)?;
            if relation.rows.is_empty() {
                writeln!(out, "\n{}: no rows", relation.name)?;
            }
        }
        Ok(())
    }
}

/// `text` with its control characters escaped, so that it cannot drive the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().flat_map(|at| if at.is_control() { at.escape_default().collect() } else { vec![at] }).collect()
}
