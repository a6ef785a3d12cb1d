//! The pages that quote rule files stay current.

use std::fs::{read_to_string, write};

use crate::support::project_path;

#[test]
fn the_page_of_relations_is_current() {
    let (path, page) = (project_path("docs/relations.md"), pidl::extension::reference_page());
    assert!(!page.contains("|  |"), "each relation needs a sentence above its declaration");
    if std::env::var_os("PIDL_UPDATE_DOCS").is_some() {
        write(&path, &page).unwrap();
    }
    assert!(read_to_string(path).unwrap() == page, "docs/relations.md is stale: run `make docs`");
}

#[test]
fn the_rules_in_the_manual_are_those_of_the_files() {
    let files = ["rules/checks/unreceived-message.dl", "examples/rules/busy.dl", "examples/rules/leaked-log.dl"];
    let page = read_to_string(project_path("docs/rules.md")).unwrap();
    for (quoted, file) in itertools::zip_eq(page.split("```prolog\n").skip(1), files) {
        assert!(read_to_string(project_path(file)).unwrap().contains(quoted.split("```").next().unwrap()), "{file}");
    }
}
