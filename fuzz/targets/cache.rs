#![no_main]

// Numba's pickle, and CuPy's hash with a list of names.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cubinscope_fuzz::open_if(
    bytes,
    bytes.starts_with(b"\x80") || bytes.get(40..).is_some_and(|rest| rest.starts_with(b"\x93"))
));
