//! Digests of what each scheme's authors published, so that every clone checks official answers.
//! The whole files, which also say where a difference begins, are for `conformance`.

mod frodokem;
