//! The flags that add rule files, which `analyze`, `check` and `watch` share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use pidl::Source;
use pidl::extension::{Extension, RuleError, RuleSet, Rules};

use super::{datalog, files};

#[derive(clap::Args, Clone)]
#[group(skip)]
pub struct RuleFlags {
    /// Add a rule file, or the `.dl` files in a folder; may be repeated
    #[arg(long = "rules", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Also write the `.output` relations of the rule files into this folder
    #[arg(short = 'D', long, value_name = "DIR", requires = "paths")]
    output_dir: Option<PathBuf>,
}

impl RuleFlags {
    /// The rules for systems: the built-in lints, and the files.
    pub fn load(&self) -> Result<Rules> {
        Rules::compile(self.read()?).map_err(explain)
    }

    /// The texts of the files. One that is named twice, as by its folder too, is read once.
    pub fn read(&self) -> Result<Vec<Source>> {
        let paths: Vec<_> = self.paths.iter().map(|path| rule_files(path)).flatten_ok().try_collect()?;
        let distinct = paths.iter().unique_by(|path| path.canonicalize().unwrap_or_else(|_| path.to_path_buf()));
        distinct.map(|path| files::read_source(path)).collect()
    }

    /// The files under `-D` have no room for a second input's rows.
    pub fn refuse_shared_folder(&self, inputs: usize) -> Result<()> {
        ensure!(
            inputs == 1 || self.output_dir.is_none(),
            "-D holds the relations of one input; run pidl once for each"
        );
        Ok(())
    }

    /// Writes the outputs of `rules` under `-D`, if that is given.
    pub fn write(&self, rules: Option<&RuleSet>, extension: &Extension) -> Result<()> {
        let Some((rules, folder)) = rules.zip(self.output_dir.as_deref()) else { return Ok(()) };
        let (program, database, transfers) = rules.files(extension);
        datalog::write_relations(&program, &database, &transfers, folder)
    }
}

/// The error that shows what is wrong, with the lines of the rule files.
pub fn explain(error: RuleError) -> anyhow::Error {
    match error {
        RuleError::Located(source, errors) => files::rejected(&source, &errors),
        other => other.into(),
    }
}

fn rule_files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map_ok(|entry| entry.path()).collect());
    let entries: Vec<PathBuf> = entries.with_context(|| format!("cannot read {}", path.display()))?;
    // Editors and archivers leave hidden files of the same extension beside the real ones.
    let is_hidden = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_rule_file = |file: &PathBuf| {
        file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("dl")) && !is_hidden(file)
    };
    let found: Vec<_> = entries.into_iter().filter(is_rule_file).sorted().collect();
    ensure!(!found.is_empty(), "the folder {} holds no .dl file", path.display());
    Ok(found)
}
