#![no_main]

libfuzzer_sys::fuzz_target!(|input: ringless_fuzz::provider_calls::Input| input.run());
