#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| pidl_fuzz::notation(text, pidl::syntax::Dialect::Pisa));
