#![no_main]

libfuzzer_sys::fuzz_target!(|input: ringless_fuzz::back_ends::Input| input.run());
