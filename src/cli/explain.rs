//! `pidl explain`

use std::path::PathBuf;

use anyhow::Result;
use pidl::analysis::{Analysis, Options};
use pidl::flow::Derivations;
use pidl::report::Layout;
use pidl::report::analysis::Report;
use pidl::report::explain::{Explainer, MAX_SUBJECTS, write_answer, write_derivation};
use pidl::{Source, Stop};

use super::analyze::PassFlags;
use super::input::SystemFlags;
use super::rules::{self, RuleFlags};
use super::{Outcome, files};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:\n  pidl explain examples/ftp.pi 'request -> rep'\n  \
    pidl explain examples/token-ring-wrong.pi right\n  pidl explain examples/token-ring.pi 'crit![]'")]
pub struct Arguments {
    /// A system; `-` is standard input
    file: PathBuf,
    /// A flow (`x -> y`, `x -> intruder`, `intruder -> y`), a name, a variable, or an agent (`c![x]`, `@9`)
    subject: String,
    /// Also list each use of a flow rule that derives it
    #[arg(long)]
    derivation: bool,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    system: SystemFlags,
    #[command(flatten)]
    rules: RuleFlags,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let system = &arguments.system.load(&arguments.file)?;
    let (rules, stop) = (arguments.rules.load()?, Stop::default());
    let known = rules.known(system, arguments.system.free(), &stop).map_err(rules::explain)?;
    let options = Options { free: arguments.system.free(), passes: arguments.passes.passes(), known };
    let analysis = &Analysis::new(&system.core, &options);
    let extension = &rules.evaluate(system, analysis, &stop).map_err(rules::explain)?;
    arguments.rules.write(rules.users(), extension)?;
    let explainer = &Explainer::new(Report { system, analysis, extension, verdicts: &[] });
    let question = Source::new("<subject>", &arguments.subject);
    let subjects = explainer.subjects(question.text()).map_err(|error| files::rejected(&question, &[*error]))?;

    let derivations = arguments.derivation.then(|| Derivations::new(&system.core, options.free, &options.known));
    let layout = Layout { colour: files::wants_colour(None), ..Layout::default() };
    files::write_output(None, |out| {
        for (at, &subject) in subjects.iter().enumerate().take(MAX_SUBJECTS) {
            out.write_all(if at > 0 { b"\n" } else { b"" })?;
            write_answer(explainer, &explainer.answer(subject), layout, out)?;
            derivations.iter().try_for_each(|found| write_derivation(explainer, found, subject, layout, out))?;
        }
        if subjects.len() > MAX_SUBJECTS {
            writeln!(out, "\n… and more that are written so. Ask about one as `@9`, `x@9` or `x~2`.")?;
        }
        Ok(())
    })?;
    Ok(Outcome::Success)
}
