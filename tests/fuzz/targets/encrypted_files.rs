#![no_main]

libfuzzer_sys::fuzz_target!(|input: ringless_fuzz::encrypted_files::Input| input.run());
