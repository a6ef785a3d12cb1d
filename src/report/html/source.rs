//! The source as markup. Its text content is the text that the user wrote: tags come from attributes.

use std::fmt::Write;
use std::ops::Range;

use super::Escaped;
use super::data::{kind_of, state_and_copies};
use super::shared::thing;
use crate::diagnostic::Span;
use crate::report::analysis::Report;
use crate::report::explain::Explainer;
use crate::system::{Action, AgentId, Form, VarId};

/// A browser lays out only the passages that are in view. One ends after this many bytes, within a line if it must.
const PASSAGE_BYTES: usize = 1_000;
/// About how much of a line fits in the pane, for the height of a passage that has not been laid out.
const BYTES_IN_A_ROW: usize = 70;

/// The element around some text.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Frame {
    #[default]
    None,
    Agent(AgentId),
    Verdict(u32),
}

/// How some text looks within its frame.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Ink {
    token: Token,
    is_dead: bool,
    has_finding: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Token {
    #[default]
    Plain,
    Comment,
    Keyword,
    Definition,
    /// The channel of an agent, which stands for that agent when it is clicked.
    Channel(VarId),
    Variable(VarId),
}

struct Listing<'e, 'a> {
    explainer: &'e Explainer<'a>,
    text: &'a str,
    /// One of each for every byte.
    frames: Vec<Frame>,
    inks: Vec<Ink>,
}

pub fn markup(explainer: &Explainer<'_>) -> String {
    let source = &explainer.report().system.source;
    let listing = Listing::new(explainer);
    let (mut all, mut passage, mut bytes, mut rows) = (String::new(), String::new(), 0, 0);
    let lines = (1..).map_while(|number| Some((number, source.line(number)?.range())));
    let mut lines = lines.filter(|(number, line)| *number == 1 || line.start < listing.text.len()).peekable();
    while let Some((number, mut line)) = lines.next() {
        let mut opening = format!("<div data-line={number}>");
        loop {
            passage += &std::mem::replace(&mut opening, "<div>".to_owned());
            let end = listing.write_some(line.clone(), &mut passage);
            passage += "</div>";
            bytes += end - line.start + BYTES_IN_A_ROW / 4;
            rows += 1 + (end - line.start) / BYTES_IN_A_ROW;
            line.start = end;
            if bytes >= PASSAGE_BYTES || (line.is_empty() && lines.peek().is_none()) {
                let _ = writeln!(all, "<div class=passage style=\"--rows:{rows}\">{passage}</div>");
                (passage, bytes, rows) = (String::new(), 0, 0);
            }
            if line.is_empty() {
                break;
            }
        }
    }
    all
}

impl<'e, 'a> Listing<'e, 'a> {
    fn new(explainer: &'e Explainer<'a>) -> Self {
        let text = explainer.report().system.source.text();
        let (frames, inks) = (vec![Frame::None; text.len()], vec![Ink::default(); text.len()]);
        let mut listing = Self { explainer, text, frames, inks };
        listing.paint_frames();
        listing.paint_tokens();
        listing.paint_results();
        listing
    }

    fn paint_frames(&mut self) {
        let Report { system, verdicts, .. } = self.explainer.report();
        // The hidden resource of a `*P` marks its star, which the letters of markers can then point to.
        for (agent, written) in system.written.agents.iter().rev() {
            if written.form != Form::Hidden || system.core.agents[agent].action == Action::Resource {
                self.frames[written.span.range()].fill(Frame::Agent(agent));
            }
        }
        for (verdict, index) in verdicts.iter().zip(0..) {
            verdict.span.into_iter().for_each(|span| self.frames[span.range()].fill(Frame::Verdict(index)));
        }
    }

    fn paint_tokens(&mut self) {
        let system = self.explainer.report().system;
        let written = &system.written;
        for (at, word) in self.text.match_indices(|character: char| character.is_alphanumeric()) {
            self.paint(Span::new(at, at + word.len()), |ink| ink.token = Token::Keyword);
        }
        written.assertions.iter().for_each(|&span| self.paint(span, |ink| ink.token = Token::Plain));
        for agent in system.agents().filter(|&agent| written.agents[agent].form == Form::Definition) {
            self.paint(written.binders[system.core.agents[agent].channel].span, |ink| ink.token = Token::Definition);
        }
        for variable in system.variables() {
            self.paint(written.binders[variable].span, |ink| ink.token = Token::Variable(variable));
        }
        let mut last_frame = Frame::None;
        for &(span, variable) in &written.occurrences {
            let frame = self.frames.get(span.start as usize).copied().unwrap_or_default();
            let is_first = std::mem::replace(&mut last_frame, frame) != frame;
            let token = match frame {
                _ if written.binders[variable].hidden => Token::Definition,
                Frame::Agent(_) if is_first => Token::Channel(variable),
                _ => Token::Variable(variable),
            };
            self.paint(span, |ink| ink.token = token);
        }
        written.comments.iter().for_each(|&span| self.paint(span, |ink| ink.token = Token::Comment));
    }

    fn paint_results(&mut self) {
        let report @ Report { system, analysis, .. } = self.explainer.report();
        for block in system.core.blocks.ids().filter(|&block| !analysis.starts(block)) {
            if system.core.parent(block).is_none_or(|parent| analysis.starts(parent)) {
                self.paint(system.written.blocks[block], |ink| ink.is_dead = true);
            }
        }
        // Findings may be long and nested, so each byte is painted once.
        let mut painted = 0;
        for span in itertools::sorted(report.findings().map(|finding| finding.span)) {
            let rest = Span { start: span.start.max(painted), end: span.end.max(painted) };
            self.paint(rest, |ink| ink.has_finding = true);
            painted = rest.end;
        }
    }

    fn paint(&mut self, span: Span, change: impl Fn(&mut Ink)) {
        self.inks[span.range()].iter_mut().for_each(change);
    }

    /// Writes whole frames from the start of `line`, up to a passage's worth, and returns where it stopped.
    fn write_some(&self, line: Range<usize>, out: &mut String) -> usize {
        let mut at = line.start;
        let mut open = Frame::None;
        while at < line.end && (at - line.start < PASSAGE_BYTES || open != Frame::None) {
            let (frame, ink) = (self.frames[at], self.inks[at]);
            let is_alike = |&next: &usize| (self.frames[next], self.inks[next]) == (frame, ink);
            let end = at + (at..line.end).take_while(is_alike).count();
            if open != frame {
                self.open_frame(frame, at, line.end, out);
                open = frame;
            }
            self.write_token(ink, &self.text[at..end], out);
            at = end;
            if open != Frame::None && (at == line.end || self.frames[at] != open) {
                *out += "</span>";
                open = Frame::None;
            }
        }
        at
    }

    fn open_frame(&self, frame: Frame, start: usize, line_end: usize, out: &mut String) {
        let report @ Report { system, verdicts, .. } = self.explainer.report();
        // A frame that covers several lines is tagged on the last.
        let end = start + self.frames[start..line_end].iter().take_while(|&&next| next == frame).count();
        let tag = |text: String| match self.frames.get(end) == Some(&frame) {
            true => String::new(),
            false => format!(" data-tag=\"{}\"", Escaped(text.trim_end())),
        };
        let _ = match frame {
            Frame::None => Ok(()),
            Frame::Agent(agent) if system.written.agents[agent].form == Form::Hidden => {
                write!(out, "<span class=replication data-thing={}>", thing(agent))
            }
            Frame::Agent(agent) => {
                let (state, copies) = state_and_copies(self.explainer, agent);
                let times = if copies.starts_with(char::is_numeric) { "×" } else { "" };
                let each = report.instance_bound(agent);
                let each = each.map(|bound| format!(", ≤{} per {}", bound.max, system.spelling(bound.variable)));
                let tag = tag(format!("@{} {times}{copies}{}", agent.label(), each.unwrap_or_default()));
                write!(out, "<span class=\"agent {state}\" data-thing={}{tag}>", thing(agent))
            }
            Frame::Verdict(index) => {
                let status = verdicts[index as usize].status.as_str();
                write!(out, "<span class=\"assertion {status}\" data-verdict={index}{}>", tag(status.to_owned()))
            }
        };
    }

    fn write_token(&self, ink: Ink, text: &str, out: &mut String) {
        let binders = &self.explainer.report().system.core.binders;
        let (kind, role, variable) = match ink.token {
            Token::Plain => ("", "", None),
            Token::Comment => ("comment", "", None),
            Token::Keyword => ("keyword", "", None),
            Token::Definition => ("definition", "", None),
            Token::Channel(variable) => (kind_of(binders[variable]), "channel", Some(variable)),
            Token::Variable(variable) => (kind_of(binders[variable]), "", Some(variable)),
        };
        let is_struck = ink.is_dead && ink.token != Token::Comment && !text.trim().is_empty();
        let classes =
            [kind, role, if is_struck { "unreached" } else { "" }, if ink.has_finding { "found" } else { "" }];
        let classes = itertools::join(classes.iter().filter(|class| !class.is_empty()), " ");
        let _ = match variable {
            Some(variable) => {
                write!(out, "<span class=\"{classes}\" data-thing={}>{}</span>", thing(variable), Escaped(text))
            }
            None if classes.is_empty() => write!(out, "{}", Escaped(text)),
            None => write!(out, "<span class=\"{classes}\">{}</span>", Escaped(text)),
        };
    }
}
