#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| fuzz::slurm_conf(data));
