#![no_main]

use std::sync::LazyLock;

use pidl::verify::Property;
use pidl::{Source, System};

/// One system in each notation, since a property may name an agent as its notation does.
static SYSTEMS: LazyLock<[System; 3]> = LazyLock::new(|| {
    let texts = [
        include_str!("../seeds/pisa/all.pi"),
        include_str!("../seeds/stargazer/all.pi"),
        include_str!("../seeds/pifra/all.pi"),
    ];
    texts.map(|text| System::parse(Source::new("seed.pi", text), None).expect("the seeds are well formed"))
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("property", text);
    for system in SYSTEMS.iter() {
        if let Err(error) = Property::parse(system, source.text()) {
            pidl_fuzz::show(&source, &[*error]);
        }
    }
});
