#![no_main]

libfuzzer_sys::fuzz_target!(|input: ringless_fuzz::c_calls::Input| input.run());
