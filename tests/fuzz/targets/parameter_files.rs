#![no_main]

libfuzzer_sys::fuzz_target!(|input: ringless_fuzz::parameter_files::Input| input.run());
