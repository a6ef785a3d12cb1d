//! The commands on Tinyscript programs.

mod run;
mod z3;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use pidl::extension::{Extension, RuleSet};
use pidl::report::verdicts::Checked;
use pidl::tinyscript::{self, Checker, Facts, Policy, Program, Settings};
use pidl::{Source, Stop};

pub use self::run::{RunFlags, run};
use self::z3::Z3;
use super::{Outcome, check, datalog, files, rules};

/// `--emit smt` is for reading, so it unrolls less than a check does.
const EMITTED_DEPTH: u32 = 3;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Tinyscript")]
pub struct CheckFlags {
    /// runtime, defuse, taint, invariant:FORMULA or post:FORMULA; may be repeated [default: the first three]
    #[arg(long = "policy", value_name = "POLICY")]
    policies: Vec<String>,
    /// The most steps that `runtime` allows
    #[arg(long, value_name = "N", default_value_t = Settings::default().steps)]
    steps: u64,
    /// How the variables that start tainted are spelled
    #[arg(long, value_name = "PREFIX", default_value_t = Settings::default().secret_prefix)]
    secret_prefix: String,
    /// The most passes of each loop to unroll [default: 1024, or 3 with --emit]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Print a stage of the method instead of verdicts
    #[arg(long, value_enum, value_name = "STAGE")]
    emit: Option<Stage>,
    /// The Z3 program
    #[arg(long, value_name = "PATH", env = "PIDL_Z3", default_value = "z3")]
    z3: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    /// The program with its violation marker
    Instrumented,
    /// The formula, as a script that Z3 can run
    Smt,
}

/// A program, and the policies to decide on it.
struct Job {
    program: Program,
    policies: Vec<Policy>,
}

impl CheckFlags {
    /// Whether the check is of Tinyscript, going by its files or by flags that only Tinyscript could mean.
    pub fn apply_to(&self, files: &[PathBuf]) -> bool {
        files.iter().any(|file| is_program(file)) || !self.policies.is_empty() || self.emit.is_some()
    }

    fn job(&self, path: &Path, settings: &Settings) -> Result<Job> {
        ensure!(
            is_program(path) || path == Path::new("-"),
            "{} is not a .tinyscript file: check systems on their own, and without --policy or --emit",
            path.display()
        );
        let program = load(path)?;
        let defaults = Policy::DEFAULTS.into_iter().filter(|_| self.policies.is_empty());
        let parse = |text: &str| {
            let source = Source::new(format!("--policy, on {}", program.source.name()), text);
            Policy::parse(source.text(), &program, settings).map_err(|error| files::rejected(&source, &[*error]))
        };
        let policies = self.policies.iter().map(String::as_str).chain(defaults).map(parse).collect::<Result<_>>()?;
        Ok(Job { program, policies })
    }
}

pub fn check(arguments: &check::Arguments, flags: &CheckFlags) -> Result<Outcome> {
    ensure!(arguments.assertions.is_empty(), "--assert is for systems: a Tinyscript program takes --policy");
    files::refuse_overwriting(arguments.output.as_deref(), &arguments.files)?;
    let settings = Settings { steps: flags.steps, secret_prefix: flags.secret_prefix.clone() };
    let jobs: Vec<Job> = arguments.files.iter().map(|path| flags.job(path, &settings)).collect::<Result<_>>()?;
    let time_limit = || Stop::default().child(Some(Instant::now() + arguments.timeout));
    if let Some(stage) = flags.emit {
        let texts = jobs.iter().flat_map(|Job { program, policies }| policies.iter().map(move |one| (program, one)));
        let texts = texts.map(|(program, policy)| match stage {
            Stage::Instrumented => tinyscript::instrumented_text(program, policy),
            Stage::Smt => tinyscript::smt_text(program, policy, flags.depth.unwrap_or(EMITTED_DEPTH), &time_limit()),
        });
        let text = texts
            .collect::<Option<Vec<_>>>()
            .context("this stage is too large to print; a lower --depth gives a smaller formula")?
            .join("\n");
        files::write_output(arguments.output.as_deref(), |out| out.write_all(text.as_bytes()))?;
        return Ok(Outcome::Success);
    }

    let rules = load_rules(&arguments.rules, jobs.len())?;
    let (mut z3, depth) = (Z3::new(flags.z3.clone()), flags.depth.unwrap_or(Checker::DEFAULT_DEPTH));
    let mut checked = Vec::new();
    for Job { program, policies } in &jobs {
        let facts = Facts { program, settings: &settings, policies };
        let mut extension = Extension::default();
        if let Some(rules) = &rules {
            extension = facts.evaluate(rules, &time_limit()).map_err(rules::explain)?;
            arguments.rules.write(Some(rules), &extension)?;
        }
        let Extension { mut findings, relations } = extension;
        findings.extend(facts.lints());
        let checker = Checker::new(program, &settings);
        let verdicts = policies.iter().map(|policy| checker.check(policy, depth, &mut z3, &time_limit())).collect();
        checked.push(Checked { source: program.source.clone(), verdicts, notes: Vec::new(), findings, relations });
    }
    arguments.report(&checked)
}

pub fn facts(arguments: &datalog::FactsArguments) -> Result<Outcome> {
    let program = load(&arguments.file)?;
    let facts = Facts { program: &program, settings: &Settings::default(), policies: &[] };
    let (declarations, database) = facts.base_relations();
    datalog::write_facts(&declarations, &database, &arguments.output_dir)?;
    Ok(Outcome::Success)
}

pub fn is_program(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tinyscript"))
}

fn load(path: &Path) -> Result<Program> {
    let source = files::read_source(path)?;
    Program::parse(source.clone()).map_err(|error| files::rejected(&source, &[*error]))
}

fn load_rules(flags: &rules::RuleFlags, programs: usize) -> Result<Option<RuleSet>> {
    flags.refuse_shared_folder(programs)?;
    let files = flags.read()?;
    (!files.is_empty()).then(|| tinyscript::compile_rules(files).map_err(rules::explain)).transpose()
}
