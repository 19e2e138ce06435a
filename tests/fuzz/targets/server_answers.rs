#![no_main]

libfuzzer_sys::fuzz_target!(|input: ringless_fuzz::server_answers::Input| input.run());
