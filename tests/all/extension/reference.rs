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
