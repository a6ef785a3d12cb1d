use pidl::{Source, System};

fn agents(text: &str) -> Vec<String> {
    let system = System::parse(Source::new("test.pi", text), None).unwrap();
    system.agents().map(|agent| system.agent_text(agent)).collect()
}

#[test]
fn labels_follow_the_text_and_skip_what_lowering_adds() {
    let text = "*(a![b;c] + tau.A[a]) def A[x] = if x=x then *x?[y] else tau![];";
    assert_eq!(agents(text), ["a![b,c]", "tau", "A[a]", "*A[x]", "*x?[y]", "tau![]"]);
}
