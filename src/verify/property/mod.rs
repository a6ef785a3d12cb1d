//! Properties as users write them, and the goals that they mean in a system.

mod parse;
mod resolve;

use itertools::Itertools;

pub(crate) use self::resolve::Resolver;
use super::Goal;
use crate::diagnostic::{Diagnostic, Span};
use crate::system::System;

/// A property of one system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    /// What the user wrote, on one line.
    pub text: String,
    /// Where the system's file asserts it, if it does.
    pub span: Option<Span>,
    /// What it means.
    pub goal: Goal,
}

impl Property {
    /// Reads `text` as a property of `system`.
    ///
    /// # Errors
    /// Bad syntax, or a word that names nothing in the system. The span points into `text`.
    pub fn parse(system: &System, text: &str) -> Result<Self, Box<Diagnostic>> {
        let goal = resolve::goal(system, text, &parse::property(text)?)?;
        Ok(Self { text: text.split_whitespace().join(" "), span: None, goal })
    }

    /// The properties that the file of `system` asserts, in text order.
    ///
    /// # Errors
    /// One for each assertion that cannot be read. Their spans point into the file.
    pub fn asserted(system: &System) -> Result<Vec<Self>, Vec<Diagnostic>> {
        let read = system.written.assertions.iter().map(|&span| match Self::parse(system, system.source.slice(span)) {
            Ok(property) => Ok(Self { span: Some(span), ..property }),
            Err(mut error) => {
                for place in error.related.iter_mut().map(|(place, _)| place).chain([&mut error.span]) {
                    *place = Span { start: span.start + place.start, end: span.start + place.end };
                }
                Err(*error)
            }
        });
        let (properties, errors): (Vec<_>, Vec<_>) = read.partition_result();
        if errors.is_empty() { Ok(properties) } else { Err(errors) }
    }
}
