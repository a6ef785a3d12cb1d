//! Lines and indentation for a list of pieces. It knows nothing of the text that they came from.
//!
//! A list stays on one line if it fits and its author did not break it. Otherwise its operators hang at
//! the margin of the line that opened it, and its parts stand one step further in.

use crate::syntax::tokens::is_line_break;

const WIDTH: usize = 100;
const STEP: usize = 2;
/// Deeper lists are not indented further, so the output stays linear in the input.
const MAX_MARGIN: usize = 60;

/// The space that an author left between two things.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Line,
    EmptyLine,
}

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Text(&'a str),
    /// Text that may have several lines.
    Verbatim(&'a str),
    /// The start of a definition, an assertion or the main process.
    Item(Gap),
    /// A place where the line ends if it is full, or if the author ended it.
    Break {
        spaced: bool,
        taken: bool,
    },
    /// A comment ends its line. With no gap, it stays behind the code before it.
    Comment {
        text: &'a str,
        gap: Gap,
        between_parts: bool,
    },
    /// Nothing more may follow on this line.
    EndOfLine,
    /// Opens a list in brackets. The gap is that before its first part.
    Open(Gap),
    /// Opens the list that a definition consists of.
    OpenBody(Gap),
    /// Opens the list that the main process consists of.
    OpenMain,
    /// The start of a part, with its operator unless it is the first.
    Part(Option<char>, Gap),
    Close {
        bracket: bool,
    },
}

pub fn lay_out(pieces: &[Piece]) -> String {
    let mut page = Page { pieces, extents: measure(pieces), ..Page::default() };
    (0..pieces.len()).for_each(|at| page.piece(at));
    page.end_line();
    page.text
}

/// Splits at any kind of line break. A final break is followed by an empty line.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split("\r\n").flat_map(|lines| lines.split(is_line_break))
}

/// What is known ahead about the list or the part that starts at a piece.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// Its width on one line, unless something in it needs a line break.
    width: Option<u32>,
    /// Whether the author broke this very list. Then parts that shared a line go on sharing it.
    arranged: bool,
}

fn measure(pieces: &[Piece]) -> Vec<Extent> {
    let mut extents = vec![Extent::default(); pieces.len()];
    // The lists and parts that have begun, each with the two totals at its start.
    let mut open: Vec<(usize, usize, usize)> = Vec::new();
    // A comment between two parts breaks their list, and neither of them.
    let (mut width, mut breaks, mut comments_between) = (0, 0, 0);
    for (at, &piece) in pieces.iter().enumerate() {
        let mut close = |open: &mut Vec<(usize, usize, usize)>, width: usize, breaks: usize| {
            if let Some((start, width_before, breaks_before)) = open.pop() {
                extents[start].width = (breaks == breaks_before).then_some((width - width_before) as u32);
            }
        };
        match piece {
            Piece::Text(text) => width += text.chars().count(),
            Piece::Break { spaced, taken } => (width, breaks) = (width + spaced as usize, breaks + taken as usize),
            Piece::Comment { between_parts: true, .. } => comments_between += 1,
            Piece::Comment { .. } | Piece::EndOfLine | Piece::Verbatim(_) => breaks += 1,
            Piece::Item(_) => comments_between = 0,
            Piece::OpenMain => open.push((at, width, breaks)),
            Piece::Open(gap) | Piece::OpenBody(gap) => {
                open.push((at, width, breaks));
                extents[at].arranged = gap != Gap::None;
                (width, breaks) = (width + 1, breaks + extents[at].arranged as usize);
            }
            Piece::Part(None, _) => {
                breaks += std::mem::take(&mut comments_between);
                open.push((at, width, breaks));
            }
            Piece::Part(Some(_), gap) => {
                close(&mut open, width, breaks);
                breaks += std::mem::take(&mut comments_between);
                if let Some(&(list, ..)) = open.last().filter(|_| gap != Gap::None) {
                    extents[list].arranged = true;
                    breaks += 1;
                }
                open.push((at, width, breaks));
                width += " | ".len();
            }
            Piece::Close { bracket } => {
                close(&mut open, width, breaks);
                (width, breaks) = (width + bracket as usize, breaks + std::mem::take(&mut comments_between));
                close(&mut open, width, breaks);
            }
        }
    }
    extents
}

#[derive(Default)]
struct Page<'a> {
    pieces: &'a [Piece<'a>],
    extents: Vec<Extent>,
    text: String,
    /// How many characters the last line has.
    column: usize,
    lines: usize,
    /// Where the content of the last line starts, after any operator.
    margin: usize,
    /// Whether a comment has ended the last line.
    is_full: bool,
    /// Whether the last line opened a list or the file, so that no empty line should follow.
    has_just_opened: bool,
    lists: Vec<List>,
}

#[derive(Clone, Copy)]
struct List {
    is_flat: bool,
    arranged: bool,
    /// The column of its operators and its closing bracket.
    margin: usize,
    /// The line on which its latest part began.
    part_line: usize,
}

impl Page<'_> {
    fn piece(&mut self, at: usize) {
        let list = self.lists.last().copied();
        let is_flat = list.is_some_and(|list| list.is_flat);
        let part_margin = list.map_or(0, |list| list.margin + STEP);
        match self.pieces[at] {
            Piece::Text(text) => self.go_on(text, part_margin),
            Piece::Verbatim(text) => self.verbatim(text),
            Piece::Item(gap) => self.start_line(0, gap),
            Piece::EndOfLine => self.is_full = true,
            Piece::Break { spaced, taken } => {
                if !is_flat && (taken || self.is_full || self.overflows(spaced as usize + self.word_width(at + 1))) {
                    self.start_line(part_margin + STEP, Gap::Line);
                } else if spaced {
                    self.write(" ");
                }
            }
            Piece::Comment { text, gap, between_parts } => {
                if gap == Gap::None && !self.is_full && self.column > 0 {
                    self.text.truncate(self.text.trim_end().len());
                    self.write("  ");
                } else {
                    self.start_line(if between_parts { part_margin } else { part_margin + STEP }, gap);
                }
                self.verbatim(text);
                self.is_full = true;
            }
            opening @ (Piece::Open(_) | Piece::OpenBody(_) | Piece::OpenMain) => {
                let Extent { width, arranged } = self.extents[at];
                let is_flat = is_flat || width.is_some_and(|width| !self.overflows(width as usize));
                match opening {
                    Piece::Open(_) => self.go_on("(", part_margin),
                    Piece::OpenBody(_) if is_flat => self.write(" "),
                    _ => {}
                }
                let margin = if matches!(opening, Piece::OpenBody(_)) { STEP } else { self.margin.min(MAX_MARGIN) };
                self.lists.push(List { is_flat, arranged, margin, part_line: self.lines });
                self.has_just_opened = !is_flat && !matches!(opening, Piece::OpenMain);
            }
            Piece::Part(operator, gap) => {
                if let Some(list) = list {
                    self.part(list, operator, gap, self.extents[at]);
                }
            }
            Piece::Close { bracket } => {
                if let Some(list) = self.lists.pop().filter(|_| bracket) {
                    if !list.is_flat {
                        self.start_line(list.margin, Gap::Line);
                    }
                    self.write(")");
                }
            }
        }
    }

    fn part(&mut self, list: List, operator: Option<char>, gap: Gap, extent: Extent) {
        let shared_a_line = list.arranged && operator.is_some() && gap == Gap::None && list.part_line == self.lines;
        let fits = !self.is_full && extent.width.is_some_and(|width| !self.overflows(width as usize));
        if list.is_flat || (shared_a_line && fits) {
            operator.into_iter().for_each(|operator| self.write(&format!(" {operator} ")));
            return;
        }
        self.start_line(list.margin, gap);
        self.write(&format!("{} ", operator.unwrap_or(' ')));
        self.margin = self.column;
        if let Some(list) = self.lists.last_mut() {
            list.part_line = self.lines;
        }
    }

    /// The width of the text from `at` to the next place where a line could end.
    fn word_width(&self, at: usize) -> usize {
        let widths = self.pieces[at..].iter().map_while(|piece| match piece {
            Piece::Text(text) => Some(text.chars().count()),
            _ => None,
        });
        widths.sum()
    }

    /// One column is kept for a closing bracket or a `;`.
    fn overflows(&self, width: usize) -> bool {
        self.column + width >= WIDTH
    }

    /// Writes `text` in the current run, on a new line if a comment has ended this one.
    fn go_on(&mut self, text: &str, part_margin: usize) {
        if self.is_full {
            self.start_line(part_margin + STEP, Gap::Line);
        }
        self.write(text);
    }

    fn verbatim(&mut self, text: &str) {
        for (number, line) in lines(text).enumerate() {
            if number > 0 {
                self.text.push('\n');
                (self.column, self.lines) = (0, self.lines + 1);
            }
            self.write(line.trim_end());
        }
    }

    fn write(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }

    fn start_line(&mut self, margin: usize, gap: Gap) {
        self.end_line();
        if gap == Gap::EmptyLine && !self.has_just_opened && !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
        self.text.extend(std::iter::repeat_n(' ', margin));
        (self.column, self.margin, self.is_full, self.has_just_opened) = (margin, margin, false, false);
    }

    fn end_line(&mut self) {
        if self.column > 0 {
            self.text.truncate(self.text.trim_end_matches(' ').len());
            self.text.push('\n');
            (self.column, self.lines) = (0, self.lines + 1);
        }
    }
}
