use super::{assert_marked, diagnostics};

#[test]
fn a_restriction_that_binds_nothing() {
    assert_marked("(# a, «b», c)(# d) a![c] [d=a] 0", &["unused-restriction"]);
    assert_marked("(# «a») b?[a] a![]", &["unused-restriction"]);
    assert_marked("a?[ignored] 0", &[]);
}

#[test]
fn a_free_name_that_is_a_slip_for_an_unused_restriction() {
    assert_marked("(# server)(«sevrer»![] | sevrer?[] | client![])", &["did you mean `server`"]);
    assert_marked("new lck1,lck2.(«lock2»! | «lock1»! | other!)", &["`lck2`?", "`lck1`?"]);
    assert_marked("(# «server») a![] | sever![]", &["unused-restriction"]);
    assert_marked("(# «ab») xy![]", &["unused-restriction"]);
}

#[test]
fn a_free_name_that_stands_once_beside_a_bound_one_like_it() {
    assert_marked("(# server)(server?[reply] «repyl»![] | «sever»![])", &["`reply`?", "`server`?"]);
    assert_marked("(# chanA, port1, send) chanA![chanB, port1, port2, send, sand]", &[]);
    assert_marked("(# server) server![] | sever![]", &[]);
}

#[test]
fn a_name_just_outside_the_scope_of_its_namesake() {
    assert_marked("(# x) x![] | «x»?[] | x?[]", &["outside-scope"]);
    assert_marked("(# x) a![] | «x»?[]", &["outside-scope"]);
    assert_marked("«x»?[] | (# x) x![]", &["outside-scope"]);
    assert_marked("a?[x] b![] | «x»![]", &["outside the input"]);
    assert_marked("a?[x] x![] | x![]", &[]);
    assert_marked("A[x] def A[y] = (# x) y![x];", &[]);
}

#[test]
fn a_name_that_a_caller_restricts_but_does_not_pass() {
    assert_marked("(# x) A[] def A[] = B[]; def B[] = A[] | «x»![];", &["free in `B`"]);
    assert_marked("(# x) x![] | A[] def A[] = x![];", &[]);
    assert_marked("#global x;\nνx.A[x]\nA[y] := x!y", &[]);
}

#[test]
fn definitions_that_are_missing_or_never_reached() {
    assert_marked("«Sever»[] | Sever[a] def «Server»[] = 0;", &["did you mean `Server`", "unused-definition"]);
    assert_marked("A[] def A[] = B[]; def B[] = 0; def «C»[] = D[]; def «D»[] = C[];", &["`C`", "`D`"]);
}

#[test]
fn a_binder_that_stands_twice() {
    assert_marked("(# a, «a») a?[x, «x»] x![]", &["repeated-binder", "repeated-binder"]);
}

#[test]
fn thousands_of_warnings_are_counted() {
    let names = |stem| (0..5000).map(|k| format!("{stem}{k}")).collect::<Vec<_>>().join(",");
    let found = diagnostics(&format!("(# {}) a![{}]", names("idle"), names("other")));
    assert_eq!(found.len(), 11);
    assert_eq!(found[10].message, "4990 more of this kind, starting here");
}
