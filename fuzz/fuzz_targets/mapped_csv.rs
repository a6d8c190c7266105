#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| fuzz::mapped_csv(data));
