//! Lets macOS's linker leave the interpreter's symbols undefined, as Linux's does unasked.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
