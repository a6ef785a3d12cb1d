//! What programs mean, and what is refused. Several cases are faults that other rule engines have had.

use itertools::Itertools;
use pidl::datalog::{Database, Located, Options, Program, RelationId};

/// The rows of all results, as `name(a,b)` with spaces between them.
fn results(text: &str) -> String {
    let program = Program::compile(&[text]).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"));
    let database = program.run(Database::new(&program), &Options::default()).unwrap();
    let relations = program.relations().iter().enumerate();
    let rows = relations.flat_map(|(at, relation)| database.rows(RelationId(at)).map(move |row| (&relation.name, row)));
    rows.map(|(name, row)| format!("{name}({})", row.iter().join(","))).join(" ")
}

/// The first error: the text that it points at, its message and its help.
fn error(text: &str) -> String {
    let Located { diagnostic, .. } = Program::compile(&[text]).expect_err(text).remove(0);
    format!("{} | {} | {}", &text[diagnostic.span.range()], diagnostic.message, diagnostic.help.unwrap_or_default())
}

const PAIRS: &str = r#".decl f(k: symbol, v: number) f("a",1). f("b",1). "#;
const NUMBERS: &str = ".decl a, b(x: number) .decl out(x: number) .output out ";

fn numbers(rules: &str) -> String {
    results(&format!("{NUMBERS}{rules}"))
}

#[test]
fn equal_values_from_different_rows_both_count() {
    assert_eq!(numbers(&format!("{PAIRS} out(n) :- n = sum x : f(_,x).")), "out(2)");
    assert_eq!(numbers(&format!("{PAIRS} a(1). out(n) :- n = count : {{ f(k,x), a(x) }}.")), "out(2)");
}

#[test]
fn an_aggregate_over_a_join_ignores_blanks_as_souffle_does() {
    assert_eq!(numbers(&format!("{PAIRS} a(1). out(n) :- n = count : {{ f(_,x), a(x) }}.")), "out(1)");
    assert_eq!(numbers(&format!("{PAIRS} a(1). out(n) :- n = sum x : {{ f(_,x), a(x) }}.")), "out(1)");
    assert_eq!(numbers(&format!("{PAIRS} a(1). out(n) :- n = sum x : {{ f(k,x), a(x) }}.")), "out(2)");
}

#[test]
fn an_empty_relation_has_a_count_and_a_sum_but_no_minimum() {
    let found = ["count", "sum x", "min x", "max x"].map(|kind| numbers(&format!("out(n) :- n = {kind} : a(x).")));
    assert_eq!(found, ["out(0)", "out(0)", "", ""]);
}

#[test]
fn a_minimum_has_all_its_witnesses() {
    let rules = r#".decl y(p: symbol, n: number) .output y f("c",2). y(p,n) :- n = min x : f(p,x)."#;
    assert_eq!(results(&format!("{PAIRS}{rules}")), "y(a,1) y(b,1)");
}

#[test]
fn a_witness_may_stand_in_the_target_or_in_an_inner_aggregate() {
    let rows = ".decl d(x: number, y: number) d(1,2). d(1,3). d(4,1). a(1). a(5). a(6).";
    assert_eq!(numbers(&format!("{rows} out(10 * x + y) :- _ = min x + y : d(x, y).")), "out(12)");
    assert_eq!(
        numbers(&format!("{rows} out(10 * n + w) :- n = count : {{ a(x), x > min y : d(y, w) }}.")),
        "out(22) out(23)"
    );
}

#[test]
fn a_recursion_that_counts_may_be_deep_and_may_negate() {
    let rules = "b(0). b(x + 1) :- a(x), x < 200000. a(x) :- b(x), c(y), c(y), !c(x). .decl c(x: number) c(150000).";
    assert_eq!(numbers(&format!("{rules} out(n) :- n = max x : b(x).")), "out(150000)");
}

#[test]
fn an_aggregate_may_hold_arithmetic_and_be_compared_with_a_bound_variable() {
    assert_eq!(numbers("a(8). a(9). b(1). b(5). out(d) :- a(d), d = min x+7 : { b(x) }."), "out(8)");
    assert_eq!(numbers("a(8). a(9). out(d) :- d = min x : a(x), d = max x : a(x)."), "");
}

#[test]
fn aggregates_nest_and_may_serve_a_recursion() {
    assert_eq!(numbers("a(1). a(2). a(3). out(max n : { a(x), n = count : { a(y), y < x } })."), "out(2)");
    assert_eq!(
        numbers("a(1). a(2). out(0). out(n + 1) :- out(x), n = count : { a(y), y <= x }."),
        "out(0) out(1) out(2) out(3)"
    );
}

#[test]
fn a_repeated_variable_is_a_constraint() {
    assert_eq!(numbers(".decl c(x: number, y: number, z: number) a(5). c(2,8,5). out(e) :- a(e), c(e,_,e)."), "");
}

#[test]
fn an_equation_before_an_atom_constrains_it() {
    let rules = r#".decl m, s, r(x: symbol) .output r m("k"). m("z"). s(i) :- i = "k", m(i). r(i) :- s(i)."#;
    assert_eq!(results(rules), "r(k)");
}

#[test]
fn the_order_of_a_body_does_not_matter() {
    assert_eq!(numbers("a(1). out(y) :- y = x+1, a(x)."), "out(2)");
    assert_eq!(numbers("a(0). a(2). b(2). out(y) :- a(x), y = 4/x, b(x)."), "out(2)");
    assert_eq!(numbers("a(0). a(2). out(y) :- y = 4/x, x != 0, a(x)."), "out(2)");
}

#[test]
fn an_atom_that_shares_no_variable_only_needs_a_row() {
    assert_eq!(numbers(".decl m(x: number, y: number) m(1,2). m(3,4). out(x) :- m(x,y), m(c,d)."), "out(1) out(3)");
}

#[test]
fn negative_numbers_are_copied_and_sorted() {
    let facts = (-25..=25).map(|n| format!("a({n}).")).join(" ");
    assert_eq!(numbers(&format!("{facts} out(x) :- a(x).")), (-25..=25).map(|n| format!("out({n})")).join(" "));
}

#[test]
fn arithmetic_wraps_and_rounds_towards_zero() {
    let cases = [
        ("-7/2", -3),
        ("-7%2", -1),
        ("2147483647+1", i32::MIN),
        ("-2147483648/-1", i32::MIN),
        ("1+2*3-4", 3),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("0x10 bor 0b11 band 1", 17),
        ("max(1, 7, 3) - min(4, 2)", 5),
        (r#"strlen(cat("ab", "c", to_string(-1))) + to_number("0x10")"#, 21),
    ];
    for (term, value) in cases {
        assert_eq!(numbers(&format!("out({term}).")), format!("out({value})"), "{term}");
    }
}

#[test]
fn symbols_are_compared_and_cut_by_their_text() {
    let rules = r#".decl w, out(x: symbol) .output out w("pear"). w("apple"). w("a\"p").
        out(substr(x, 1, 2)) :- w(x), x < "b", contains("p", x), !contains("z", x).  out(substr("x", 9, 1))."#;
    assert_eq!(results(rules), "out() out(\"p) out(pp)");
}

#[test]
fn alternatives_negations_and_heads_multiply_out() {
    assert_eq!(numbers("a(1). a(2). a(3). b(2). out(x), out(-x) :- a(x), !(b(x) ; (x + 1) > 3)."), "out(-1) out(1)");
}

#[test]
fn hints_change_nothing() {
    let rules = r#".pragma "magic-transform" "*" .type Id <: number .type Key = Id .decl c(x: Key) brie inline
        a(1). c(x) :- a(x). out(x) :- c(x), a(x). .plan 0:(2,1)"#;
    assert_eq!(numbers(rules), "out(1)");
}

#[test]
fn a_chain_of_seventy_thousand_edges_is_followed_to_its_end() {
    let edges = (0..70_000).map(|n| format!("e({n},{}).", n + 1)).join("");
    let rules = ".decl e(x: number, y: number) a(0). a(y) :- a(x), e(x,y). out(n) :- n = count : a(_).";
    assert_eq!(numbers(&format!("{edges}{rules}")), "out(70001)");
}

#[test]
fn four_thousand_rules_run() {
    let rules = (0..4000).map(|n| format!(".decl r{}(x: number) r{0}(x + 1) :- r{n}(x).", n + 1)).join("\n");
    assert_eq!(numbers(&format!(".decl r0(x: number) r0(0). {rules} out(x) :- r4000(x).")), "out(4000)");
}

#[test]
fn mistakes_are_located_and_explained() {
    let cases = [
        ("out(x) :- a(y).", "x | the variable `x` is not bound"),
        ("out(1) :- !a(x).", "x | the variable `x` is not bound"),
        ("out(x) :- a(x + 1).", "x | the variable `x` is not bound"),
        ("out(_) :- a(1).", "_ | `_` can stand only"),
        ("out(x) :- a(x, x).", "a(x, x) | `a` has 1 column, and is given 2 here | it is declared as `a(x: number)`"),
        (r#"out("one")."#, r#""one" | this is a symbol, but the column `x` of `out` holds a number"#),
        (r#"out(x) :- a(x), x < "b"."#, r#""b" | this is a symbol, but it is compared with a number"#),
        ("out(x) :- outt(x).", "outt | the relation `outt` is not declared | did you mean `out`?"),
        (".decl c(x: numbr)", "numbr | the type `numbr` is not declared | did you mean `number`?"),
        (".type A = B .type B = A", "B | the type `B` is defined by itself"),
        (".decl a(y: number)", "a | there is already a relation `a`"),
        ("out(x) :- n = count : a(x).", "count : a(x) | `x` is used outside this aggregate"),
        ("out(2147483648).", "2147483648 | `2147483648` is not a number from"),
        ("out(1) out(2).", "out | expected `:-` or `.`, found `out`"),
        ("out(x) :- (a(x), b(x).", ". | expected `)`"),
        ("out(1). /* ", "/* | this comment is never closed"),
        (
            "a(1) :- b(1). b(1) :- out(1). out(1) :- !a(1).",
            "a(1) | `a` is negated or aggregated within its own recursion",
        ),
    ];
    for (rules, expected) in cases {
        let found = error(&format!("{NUMBERS}{rules}"));
        assert!(found.starts_with(expected), "{rules}: {found}");
    }
    let cycle = error(&format!("{NUMBERS}a(1) :- b(1). b(1) :- out(1). out(n) :- n = count : a(_)."));
    assert!(cycle.ends_with("out -> a -> b -> out"), "{cycle}");
}

#[test]
fn the_rest_of_souffle_is_refused_by_name() {
    let cases = [
        (".comp C {}", "components"),
        (".type R = [x: number]", "records"),
        (".type T = A {} | B {}", "algebraic data types"),
        (".decl c(x: float)", "type `float`"),
        ("out(1.5).", "floats"),
        ("out(1u).", "unsigned"),
        (".decl c(x: number, y: number) eqrel", "equivalence relations"),
        (".decl c(x: number) choice-domain x", "choice domains"),
        ("a(x) <= a(y) :- x < y.", "subsumption"),
        ("out(x) :- x = range(1, 3).", "`range`"),
        ("#include \"other.dl\"", "preprocessor"),
    ];
    for (rules, feature) in cases {
        let found = error(&format!("{NUMBERS}{rules}"));
        assert!(found.contains("does not support") && found.contains(feature), "{rules}: {found}");
    }
}

#[test]
fn huge_rules_are_refused_quickly() {
    let nested = format!("out(x) :- {}a(x){}.", "(".repeat(100_000), ")".repeat(100_000));
    let sum = format!("out({}1).", "1+".repeat(100_000));
    let alternatives = format!("out(x) :- {}a(x).", "(a(x); b(x)), ".repeat(60));
    for rules in [nested, sum, alternatives] {
        assert!(error(&format!("{NUMBERS}{rules}")).contains("the limit of"));
    }
}

#[test]
fn damaged_programs_are_refused_or_planned_without_a_panic() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..600 {
        let (text, mut rng) = (super::random::RandomProgram::new(seed).text(), fastrand::Rng::with_seed(seed));
        let mut words: Vec<&str> = text.split_inclusive([' ', '(', ')', ',']).collect();
        let (from, to) = (rng.usize(..words.len()), rng.usize(..words.len()));
        words[to] = words[from];
        *if Program::compile(&[&words.concat()]).is_ok() { &mut accepted } else { &mut refused } += 1;
    }
    assert!(accepted > 20 && refused > 50, "{accepted} accepted, {refused} refused");
}
