//! The page that lists each relation as a sentence, made from the declarations themselves.

use itertools::Itertools;

use super::{GIVEN, Given};
use crate::datalog::Program;
use crate::tinyscript;

const OPENING: &str = "# Relations

What a file given to `--rules` may read and add to. [Rule files](rules.md) shows how.
This page is made from the declarations under `rules/`: after changing one, run `make docs`.
";

/// The text of `docs/relations.md`.
pub fn reference_page() -> String {
    let systems = ["Systems: structure", "Systems: text", "Systems: results", "Systems: what rules add to"];
    let programs = ["Tinyscript: programs", "Tinyscript: paths", "Tinyscript: unset variables", "Tinyscript: taint"];
    [OPENING.to_owned(), sections(&GIVEN, systems), sections(&tinyscript::GIVEN, programs)].concat()
}

fn sections<const N: usize>(given: &[Given; N], titles: [&str; N]) -> String {
    let program = Program::compile(&given.map(|(_, text)| text)).expect("the build script compiled these texts");
    let section = |(index, title): (usize, &&str)| {
        let rows = program.relations().iter().filter(|relation| relation.text == index).map(|relation| {
            let columns = relation.columns.iter().map(|column| format!("{}: {}", column.name, column.type_name));
            let sentence = relation.doc.split_whitespace().join(" ");
            format!("| `{}({})` | {sentence} |\n", relation.name, columns.format(", "))
        });
        format!(
            "\n## {title}\n\nFrom `{}`.\n\n| relation | a row means |\n|---|---|\n{}",
            given[index].0,
            rows.format("")
        )
    };
    titles.iter().enumerate().map(section).collect()
}
