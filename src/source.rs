//! A named text, and the lines and columns of offsets in it.

use std::sync::{Arc, OnceLock};

use crate::diagnostic::Span;

/// Characters are counted ahead at this interval, so a column costs the same on a line of any length.
const CHECKPOINT_BYTES: usize = 64;

/// The text of one input, without its byte-order mark. Clones share it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: Arc<String>,
    index: Arc<OnceLock<Index>>,
}

/// A place in a source. Both numbers count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

#[derive(Clone, Debug)]
struct Index {
    line_starts: Vec<u32>,
    characters_before_checkpoint: Vec<u32>,
}

impl Source {
    /// Wraps `text`. Messages call it `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Self { name: name.into(), text: Arc::new(text), index: Arc::default() }
    }

    /// What messages call this source.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text that `span` covers.
    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: u32) -> Position {
        let index = self.index();
        let line = index.line_starts.partition_point(|&start| start <= offset);
        let characters_before = |offset: u32| {
            let checkpoint = offset as usize / CHECKPOINT_BYTES;
            index.characters_before_checkpoint[checkpoint]
                + characters(&self.text.as_bytes()[checkpoint * CHECKPOINT_BYTES..offset as usize])
        };
        let column = characters_before(offset) - characters_before(index.line_starts[line - 1]) + 1;
        Position { line: line as u32, column }
    }

    /// The span of a line, counted from 1, without its line break. `None` past the last line.
    pub fn line(&self, line: u32) -> Option<Span> {
        let starts = &self.index().line_starts;
        let start = *starts.get((line as usize).checked_sub(1)?)? as usize;
        let end = starts.get(line as usize).map_or(self.text.len(), |&next| next as usize);
        Some(Span::new(start, start + self.text[start..end].trim_end_matches(['\r', '\n']).len()))
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |at: usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
            let later_starts = (0..bytes.len()).filter(|&at| ends_line(at)).map(|at| at as u32 + 1);
            let totals = bytes.chunks(CHECKPOINT_BYTES).scan(0, |total, chunk| {
                *total += characters(chunk);
                Some(*total)
            });
            Index {
                line_starts: std::iter::once(0).chain(later_starts).collect(),
                characters_before_checkpoint: std::iter::once(0).chain(totals).collect(),
            }
        })
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// Counts the bytes that start a character, so the slice may begin or end inside one.
fn characters(utf8: &[u8]) -> u32 {
    utf8.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_on_long_lines() {
        let source = Source::new("t", format!("\u{feff}a\r\n{}x\ry", "é".repeat(100)));
        let at = |c| source.position(source.text().find(c).unwrap() as u32).to_string();
        assert_eq!([at('a'), at('x'), at('y')], ["1:1", "2:101", "3:1"]);
        assert_eq!(source.slice(source.line(1).unwrap()), "a");
    }
}
