#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| skill_patch::fuzzing::record(bytes));
