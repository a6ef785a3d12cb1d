#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = pidl::Source::new("fuzz.dl", text);
    if let Err(errors) = pidl::datalog::Program::compile(&[source.text()]) {
        pidl_fuzz::show(&source, &Vec::from_iter(errors.into_iter().map(|error| error.diagnostic)));
    }
});
