#![no_main]

libfuzzer_sys::fuzz_target!(|input: ringless_fuzz::key_files::Input| input.run());
