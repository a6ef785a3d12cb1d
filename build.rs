//! Generates the Ascent programs from the rule files.

fn main() {}
