//! What the manual of π-s.a. claims of its five systems.

use super::Analysed;

#[test]
fn each_process_of_the_ring_is_linked_to_the_one_before() {
    let ring = Analysed::example("ring");
    assert_eq!(ring.holds("left"), ["left0", "right"]);
    let link = "mon![left,right]";
    assert_eq!(
        ring.describe(link, "left", "right"),
        ["(1,6)(1,3)+", "(1,6)(1,3)*", "thread = name + 1, counting (1,3)"]
    );
    assert_eq!(ring.describe(link, "right", "right"), ["(1,6)(1,3)*", "(1,6)(1,3)*", "thread = name"]);
    assert_eq!(ring.describe(link, "left", "left0"), ["(1,6)", "ε"]);
}

#[test]
fn the_token_ring_has_one_critical_section_and_leaks_nothing() {
    let ring = Analysed::example("token-ring");
    assert_eq!(ring.max("crit![]"), Some(1));
    assert_eq!(ring.names(ring.analysis.escaped()), ["(intruder)"]);
    let reason = pidl::report::reasons::bound(&ring.system, &ring.analysis, ring.agent("crit![]"));
    assert_eq!(reason, "crit![] + next![] + left0![] ≤ 1");
}

#[test]
fn the_open_token_ring_leaks_its_links() {
    let ring = Analysed::example("token-ring-wrong");
    assert_eq!(ring.names(ring.analysis.escaped()), ["(intruder)", "left0", "make", "right"]);
    assert!(ring.holds("left").contains(&"(intruder)".to_owned()));
    assert_eq!(ring.max("crit![]"), None);
}

#[test]
fn the_ftp_server_answers_its_caller_on_three_ports() {
    let ftp = Analysed::example("ftp");
    assert_eq!([ftp.holds("email"), ftp.holds("rep")], [["address"], ["request"]]);
    let answer = ["(1,16)(1,5)*(2,4)(6,3)((2,12)(6,3))*", "(1,16)(1,5)*", "thread = name, counting (1,5)"];
    assert_eq!(ftp.describe("email![rep]", "email", "address"), answer);
    assert_eq!(ftp.describe("email![rep]", "rep", "request"), answer);
    assert!(ftp.same_marker("email![rep]", "email", "rep"));
    assert_eq!(ftp.max("deal![data]"), Some(3));
}

#[test]
fn the_faulty_ftp_server_may_mix_up_its_clients() {
    let ftp = Analysed::example("ftp-wrong");
    assert!(!ftp.same_marker("email![rep]", "email", "rep"));
    assert_eq!(ftp.max("deal![data]"), None);
}
