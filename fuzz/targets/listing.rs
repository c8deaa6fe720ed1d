#![no_main]

// What cuobjdump and nvdisasm print starts with white space.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cubinscope_fuzz::open_if(
    bytes,
    bytes.first().is_some_and(u8::is_ascii_whitespace)
));
