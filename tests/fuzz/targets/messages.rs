#![no_main]

libfuzzer_sys::fuzz_target!(|input: ringless_fuzz::messages::Input| input.run());
