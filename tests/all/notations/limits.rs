use pidl::syntax::{MAX_NESTING, format};

use super::{diagnostics, parse};

/// Texts that nest `depth` levels deep, in every way that the notations can.
fn nested(depth: usize) -> [String; 6] {
    let around = |before: &str, inside: &str, after: &str| before.repeat(depth) + inside + &after.repeat(depth);
    [
        around("(", "a![]", ")"),
        around("a?[x](b![] + ", "0", ")"),
        around("if a=b then ", "0", " else 0"),
        around("*(a?x.", "x!", ")"),
        around("(a'<b>.0 | ", "0", ")"),
        around("[a=b] a'<b>.0 | ", "0", ""),
    ]
}

#[test]
fn nesting_up_to_the_limit_fits_a_small_stack() {
    let work = || {
        for text in nested(MAX_NESTING) {
            let formatted = format(&text, None).unwrap();
            assert_eq!(*parse(&formatted, None).unwrap().core, *parse(&text, None).unwrap().core);
            assert!(!diagnostics(&text.replace('a', "§")).is_empty());
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn nesting_past_the_limit_gives_one_error() {
    for text in nested(MAX_NESTING + 1) {
        let found = diagnostics(&text);
        assert!(found.len() == 1 && found[0].message.contains("2000 levels"), "{found:?}");
    }
}

#[test]
fn lists_and_runs_have_no_limit() {
    for part in ["(# a) a![] ", "a![] | ", "a![] + ", "*", "νa.a!.", "a! + b! | ", "$a.a'<a>.", "[a=b]"] {
        let text = part.repeat(20_000) + "0";
        let formatted = format(&text, None).unwrap();
        assert_eq!(*parse(&formatted, None).unwrap().core, *parse(&text, None).unwrap().core);
    }
}

#[test]
fn reading_stops_after_a_thousand_errors() {
    let found = diagnostics(&"a!! | ".repeat(5000));
    assert_eq!(found.len(), 1001);
    assert!(found[1000].message.contains("stopped"));
}
