//! Reading users' files, and writing to files and terminals.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use pidl::report::diagnostics;
use pidl::{Diagnostic, Source, Span};

/// The largest source text that is read.
const MAX_SOURCE_BYTES: u64 = 256 << 20;
const BUFFER_BYTES: usize = 1 << 16;

/// Errors in a user's text, already laid out with their source lines.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Rejected(String);

/// The error that reports `errors` in `source` and ends the command.
pub fn rejected(source: &Source, errors: &[Diagnostic]) -> anyhow::Error {
    Rejected(diagnostics::render(source, errors)).into()
}

/// Reads a source text. `-` is standard input.
pub fn read_source(path: &Path) -> Result<Source> {
    let from_stdin = path == Path::new("-");
    let name = if from_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
    let too_large = || format!("{name} is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
    let mut bytes = Vec::new();
    let reader: Box<dyn Read> = if from_stdin {
        Box::new(io::stdin())
    } else {
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        let size = file.metadata()?.len();
        if size > MAX_SOURCE_BYTES {
            bail!(too_large());
        }
        bytes.reserve(size as usize + 1);
        Box::new(file)
    };
    reader.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
    if bytes.len() as u64 > MAX_SOURCE_BYTES {
        bail!(too_large());
    }
    match String::from_utf8(bytes) {
        Ok(text) => Ok(Source::new(name, text)),
        Err(error) => {
            let source = Source::new(name, String::from_utf8_lossy(error.as_bytes()));
            let at = source.text().find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
            let problem = Diagnostic::error(Span::new(at, at), "this file is not UTF-8 text");
            Err(rejected(&source, &[problem.with_help("save it with the encoding UTF-8")]))
        }
    }
}

/// Writes to `path`, or to standard output.
///
/// A closed pipe ends the output quietly.
pub fn write_output(path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let Some(path) = path else {
        return ignore_closed_pipe(buffered(io::stdout().lock(), write)).context("cannot write the output");
    };
    replace_file(path, write).with_context(|| format!("cannot write {}", path.display()))
}

/// Fails if `output` is one of `inputs`, which a report would destroy.
pub fn refuse_overwriting(output: Option<&Path>, inputs: &[PathBuf]) -> Result<()> {
    if let Some(target) = output.and_then(|path| path.canonicalize().ok())
        && inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target))
    {
        bail!("the output would replace the input {}", target.display());
    }
    Ok(())
}

/// Whether text for `path`, or for standard output, may hold colours.
pub fn wants_colour(path: Option<&Path>) -> bool {
    path.is_none() && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Prints diagnostics to standard error.
pub fn print_diagnostics(source: &Source, found: &[Diagnostic]) {
    if !found.is_empty() {
        print_to_stderr(&diagnostics::render(source, found));
    }
}

/// Prints why a command could not do its job.
pub fn report_failure(error: &anyhow::Error) {
    match error.downcast_ref::<Rejected>() {
        Some(Rejected(text)) => print_to_stderr(text),
        None => print_to_stderr(&format!("error: {error:#}")),
    }
}

/// Prints a line to standard error, without its colours unless that is a terminal.
pub fn print_to_stderr(text: &str) {
    // There is nowhere left to report a failure of standard error.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Renames a finished file into place, so that a full disk or a kill leaves the old one whole.
fn replace_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must be written to, not replaced.
        return ignore_closed_pipe(buffered(File::create(path)?, write));
    }
    let target = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let folder = target.parent().unwrap_or(&target);
    let mut draft = tempfile::Builder::new().prefix(".pidl").make_in(folder, |draft| File::create_new(draft))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    buffered(draft.as_file_mut(), write)?;
    draft.persist(&target)?;
    Ok(())
}

fn buffered(sink: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(BUFFER_BYTES, sink);
    write(&mut sink)?;
    sink.flush()
}

fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
