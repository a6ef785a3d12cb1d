#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = pidl::Source::new("fuzz.tinyscript", text);
    if let Err(error) = pidl::tinyscript::Program::parse(source.clone()) {
        pidl_fuzz::show(&source, &[*error]);
    }
});
