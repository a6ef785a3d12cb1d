//! The report as one HTML file that needs no network.
//!
//! The source is written as markup. Every answer is worked out here, by the [`Explainer`], and stored as
//! JSON; the scripts in `assets` only lay answers out. Their `model.js` declares the same types as `data`.

mod data;
mod flows;
mod runs;
mod shared;
mod source;

use std::fmt;
use std::io::{self, Write};

use super::analysis::Report;
use super::explain::Explainer;

/// Past either limit, a page would be too large for a browser.
const MAX_AGENTS: usize = 200_000;
const MAX_SOURCE_MEBIBYTES: usize = 16;

/// The modules of the page's one script, each after those that it imports.
const MODULES: [&str; 13] = [
    include_str!("assets/dom.js"),
    include_str!("assets/model.js"),
    include_str!("assets/choice.js"),
    include_str!("assets/sentences.js"),
    include_str!("assets/layout.js"),
    include_str!("assets/markers.js"),
    include_str!("assets/run.js"),
    include_str!("assets/overview.js"),
    include_str!("assets/answers.js"),
    include_str!("assets/source.js"),
    include_str!("assets/graph.js"),
    include_str!("assets/search.js"),
    include_str!("assets/main.js"),
];

/// Writes the page.
///
/// # Errors
/// The system is too large for a page, or `out` failed.
pub fn write_html(report: Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    if report.system.agents().len() > MAX_AGENTS || report.system.source.text().len() > MAX_SOURCE_MEBIBYTES << 20 {
        let limits = format!("a page shows at most {MAX_AGENTS} agents and {MAX_SOURCE_MEBIBYTES} MiB of source");
        return Err(io::Error::other(format!("{limits}; use --format json or pidl explain")));
    }
    let explainer = Explainer::new(report);
    // In JSON a `<` stands only inside a string, and without one nothing can end the element that holds it.
    let data = serde_json::to_string(&data::Page::new(&explainer))?.replace('<', r"\u003c");
    write!(
        out,
        include_str!("assets/page.html"),
        file = Escaped(report.system.source.name()),
        style = concat!(include_str!("assets/page.css"), include_str!("assets/pictures.css")),
        source = source::markup(&explainer),
        data = data,
        script = MODULES.map(without_imports).concat(),
    )
}

/// Modules that are joined share one scope, so their imports, which come first, are left out.
fn without_imports(module: &str) -> &str {
    module.rsplit_once(".js\";").map_or(module, |(_, rest)| rest)
}

/// Text that stays text, in an element or in a quoted attribute.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '&' => out.write_str("&amp;"),
            '"' => out.write_str("&quot;"),
            _ if character.is_control() && !character.is_whitespace() => out.write_str("\u{fffd}"),
            _ => fmt::Write::write_char(out, character),
        })
    }
}
