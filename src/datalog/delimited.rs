//! Rows as text, in the formats of Soufflé's `.facts` and `.csv` files.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Component, Path};

use itertools::Itertools;

use super::{Database, Directive, Kind, Located, Parameter, Program, Relation, RelationId, Value};
use crate::diagnostic::{Diagnostic, Span};

const KEYS: [&str; 6] = ["IO", "filename", "delimiter", "headers", "rfc4180", "columns"];

/// Where and how an `.input` reads or an `.output` writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The relation.
    pub relation: RelationId,
    /// The name of the file, or `None` for standard input or output. That of an output stays within its folder.
    pub file: Option<String>,
    /// The names of the columns, if a first line lists them.
    headers: Option<String>,
    delimiter: String,
    /// Whether fields may be quoted, as in RFC 4180.
    quotes: bool,
    /// The field of a line that each column is read from.
    fields: Option<Vec<usize>>,
}

impl Program {
    /// What the `.input` directives ask for.
    ///
    /// # Errors
    /// A parameter is unknown, or has a wrong value.
    pub fn inputs(&self) -> Result<Vec<Transfer>, Box<Located>> {
        self.transfers(|relation| &relation.inputs, true)
    }

    /// What the `.output` directives ask for.
    ///
    /// # Errors
    /// A parameter is unknown or has a wrong value, or a file lies outside the output folder.
    pub fn outputs(&self) -> Result<Vec<Transfer>, Box<Located>> {
        self.transfers(|relation| &relation.outputs, false)
    }

    fn transfers(&self, of: fn(&Relation) -> &[Directive], is_input: bool) -> Result<Vec<Transfer>, Box<Located>> {
        let mut transfers = Vec::new();
        for (index, relation) in self.relations().iter().enumerate() {
            for directive in of(relation) {
                let file = format!("{}.{}", relation.name, if is_input { "facts" } else { "csv" });
                let mut transfer = Transfer::plain(RelationId(index), file);
                // A later parameter may depend on an earlier one, and `IO` has the last word on the file.
                let rank = |parameter: &&Parameter| ["rfc4180", "filename"].map(|key| parameter.key != key);
                for parameter in directive.parameters.iter().sorted_by_key(rank) {
                    let located = |diagnostic: Box<_>| Located { text: directive.text, diagnostic: *diagnostic };
                    transfer.set(parameter, relation, is_input).map_err(located)?;
                }
                transfers.push(transfer);
            }
        }
        transfers.dedup();
        Ok(transfers)
    }
}

impl Transfer {
    /// A file with a tab between columns, and nothing else.
    pub fn plain(relation: RelationId, file: String) -> Self {
        Self { relation, file: Some(file), headers: None, delimiter: "\t".into(), quotes: false, fields: None }
    }

    fn set(&mut self, parameter: &Parameter, relation: &Relation, is_input: bool) -> Result<(), Box<Diagnostic>> {
        let Parameter { key, value, span } = parameter;
        let refuse = |message: String| Err(Box::new(Diagnostic::error(*span, message)));
        let stays_inside =
            Path::new(value).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        match (key.as_str(), value.as_str(), is_input) {
            ("IO", "file", _) | ("headers" | "rfc4180", "false", _) => {}
            ("IO", "stdin", true) | ("IO", "stdout", false) => self.file = None,
            ("IO", ..) => return refuse(format!("pidl does not support Soufflé's `IO={value}` here")),
            ("filename" | "delimiter", "", _) => return refuse(format!("the {key} is empty")),
            ("filename", _, false) if !stays_inside => {
                return refuse("rules write only inside the output folder, and this name leaves it".into());
            }
            ("filename", ..) => self.file = Some(value.clone()),
            ("delimiter", ..) => self.delimiter = value.clone(),
            ("headers", "true", _) => self.headers = Some(String::new()),
            ("rfc4180", "true", _) => (self.quotes, self.delimiter) = (true, ",".into()),
            ("headers" | "rfc4180", ..) => return refuse(format!("`{key}` is `true` or `false`")),
            ("columns", _, true) => match value.split(':').map(str::parse).collect::<Result<Vec<usize>, _>>() {
                Ok(fields) if fields.len() == relation.columns.len() => self.fields = Some(fields),
                _ => {
                    return refuse(format!(
                        "`columns` needs a field for each column of `{}`, as in \"2:0\"",
                        relation.name
                    ));
                }
            },
            _ => {
                let error = Diagnostic::error(*span, format!("pidl does not support the parameter `{key}` here"));
                return Err(error.suggesting(key, KEYS.into_iter().filter(|known| known != key)).into());
            }
        }
        if let Some(headers) = &mut self.headers {
            *headers = relation.columns.iter().map(|column| &column.name).join(&self.delimiter);
        }
        Ok(())
    }

    /// Splits the row at the start of `text` into `fields`, and returns the text after it.
    fn split<'t>(&self, mut text: &'t str, fields: &mut Vec<Field<'t>>) -> Result<&'t str, &'t str> {
        let mut line_len = line_len(text);
        loop {
            let written;
            if self.quotes && text.starts_with('"') {
                written = &text[..quoted_len(text).ok_or(&text[..1])?];
                fields.push(Field { written, value: written[1..written.len() - 1].replace("\"\"", "\"").into() });
                line_len = written.len() + self::line_len(&text[written.len()..]);
            } else {
                let line = &text[..line_len];
                let end = match self.delimiter.as_bytes() {
                    &[delimiter] => line.bytes().position(|byte| byte == delimiter),
                    _ => line.find(&self.delimiter),
                };
                written = &line[..end.unwrap_or(line_len)];
                fields.push(Field { written, value: written.into() });
            }
            if written.len() == line_len {
                return Ok(after_line(&text[line_len..]));
            }
            text = text[written.len()..line_len]
                .starts_with(&self.delimiter)
                .then(|| &text[written.len() + self.delimiter.len()..])
                .ok_or(written)?;
            line_len -= written.len() + self.delimiter.len();
        }
    }
}

struct Field<'t> {
    written: &'t str,
    value: Cow<'t, str>,
}

impl Database {
    /// Adds the rows in `text`, and returns a warning about the first that may not mean what its author thinks.
    ///
    /// # Errors
    /// The first row that does not fit the relation.
    pub fn read(&mut self, transfer: &Transfer, text: &str) -> Result<Option<Diagnostic>, Box<Diagnostic>> {
        let kinds = self.kinds[transfer.relation.0].clone();
        let places = transfer.fields.clone().unwrap_or_else(|| (0..kinds.len()).collect());
        let needed = places.iter().max().map_or(0, |last| last.saturating_add(1));
        let span = |part: &str| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            Span::new(start, start + part.len())
        };
        let mut rest = if transfer.headers.is_some() { after_line(&text[line_len(text)..]) } else { text };
        let (mut fields, mut row, mut warning) = (Vec::new(), Vec::new(), None);
        while !rest.is_empty() {
            fields.clear();
            let unclosed = |field| Diagnostic::error(span(field), "a quoted field must end with its closing quote");
            rest = transfer.split(rest, &mut fields).map_err(unclosed)?;
            let line = span(fields[0].written).to(span(fields[fields.len() - 1].written));
            if fields.len() == 1 && fields[0].written.trim().is_empty() && needed > 0 {
                if needed > 1 || kinds[0] == Kind::Number {
                    continue;
                }
                warning.get_or_insert_with(|| {
                    Diagnostic::warning("blank-row", line, "this blank line is read as a symbol")
                });
            }
            if fields.len() < needed {
                let error = Diagnostic::error(line, format!("this row has {} of {needed} columns", fields.len()));
                return Err(error.with_help(format!("columns are separated by {:?}", transfer.delimiter)).into());
            }
            if transfer.fields.is_none() && fields.iter().skip(needed.max(1)).any(|extra| !extra.value.is_empty()) {
                let message = || format!("this row has more than {needed} columns, and the others are ignored");
                warning.get_or_insert_with(|| Diagnostic::warning("extra-column", line, message()));
            }
            for (kind, Field { written, value }) in kinds.iter().zip(places.iter().map(|&place| &fields[place])) {
                row.push(match kind {
                    Kind::Symbol => self.symbols.intern(value),
                    Kind::Number => value.trim().parse::<i32>().map_err(|_| not_a_number(span(written)))? as u32,
                });
            }
            self.tables[transfer.relation.0].push(row.drain(..));
        }
        Ok(warning)
    }

    /// Writes the rows of a relation in the order of [`Database::rows`].
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write(&self, transfer: &Transfer, out: &mut dyn Write) -> io::Result<()> {
        const CHUNK_BYTES: usize = 1 << 16;
        let mut text = transfer.headers.as_ref().map_or_else(String::new, |headers| format!("{headers}\n"));
        let (sorted, mut digits) = (self.sorted(transfer.relation), itoa::Buffer::new());
        for row in 0..sorted.len() {
            for (column, value) in sorted.values(row).enumerate() {
                if column > 0 {
                    text += &transfer.delimiter;
                }
                match value {
                    Value::Number(number) => text += digits.format(number),
                    Value::Symbol(symbol) if transfer.quotes => text.extend(["\"", &symbol.replace('"', "\"\""), "\""]),
                    Value::Symbol(symbol) => text += symbol,
                }
            }
            text += if self.kinds[transfer.relation.0].is_empty() { "()\n" } else { "\n" };
            if text.len() >= CHUNK_BYTES {
                out.write_all(text.as_bytes())?;
                text.clear();
            }
        }
        out.write_all(text.as_bytes())
    }
}

fn not_a_number(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this column holds a number from {} to {}", i32::MIN, i32::MAX))
}

fn line_len(text: &str) -> usize {
    text.bytes().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(text.len())
}

/// The text after the line break at its start.
fn after_line(text: &str) -> &str {
    let text = text.strip_prefix('\r').unwrap_or(text);
    text.strip_prefix('\n').unwrap_or(text)
}

/// The length of the quoted field at the start of `text`. Two quotes in a row stand for one.
fn quoted_len(text: &str) -> Option<usize> {
    let mut len = 0;
    while text[len..].starts_with('"') {
        len += text[len + 1..].find('"')? + 2;
    }
    Some(len)
}
