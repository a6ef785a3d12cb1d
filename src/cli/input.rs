//! The flags that say how to read a system, which every command on systems shares.

use std::path::Path;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pidl::syntax::Dialect;
use pidl::{FreeNames, System};

use super::files;

#[derive(clap::Args, Clone)]
pub struct DialectFlag {
    /// The notation of the file [default: the one that parses]
    #[arg(long, value_parser = dialect_parser())]
    pub dialect: Option<Dialect>,
}

#[derive(clap::Args, Clone)]
pub struct SystemFlags {
    #[command(flatten)]
    pub notation: DialectFlag,
    /// What free names are
    #[arg(long, value_enum, default_value = "open")]
    free: Free,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Free {
    /// Shared with an intruder, and any two may be one channel
    Open,
    /// Shared with an intruder, and all different
    Distinct,
    /// All different, with no intruder
    Closed,
}

impl SystemFlags {
    pub fn free(&self) -> FreeNames {
        match self.free {
            Free::Open => FreeNames::Open,
            Free::Distinct => FreeNames::Distinct,
            Free::Closed => FreeNames::Closed,
        }
    }

    /// Reads and parses a system. Its warnings are the caller's to show.
    pub fn load(&self, path: &Path) -> Result<System> {
        let source = files::read_source(path)?;
        System::parse(source.clone(), self.notation.dialect).map_err(|errors| files::rejected(&source, &errors))
    }
}

fn dialect_parser() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(Dialect::ALL.map(Dialect::name))
        .try_map(|name| Dialect::ALL.into_iter().find(|dialect| dialect.name() == name).ok_or("no such notation"))
}
