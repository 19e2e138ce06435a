#![no_main]

libfuzzer_sys::fuzz_target!(|input: ringless_fuzz::certificates::Input| input.run());
