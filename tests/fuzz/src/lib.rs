//! What each fuzzer does with an input, and what it requires beyond no panic and no bad access.

pub mod back_ends;
#[allow(unsafe_code, reason = "it calls a foreign interface")]
pub mod c_calls;
pub mod certificates;
mod edit;
pub mod encrypted_files;
pub mod key_files;
pub mod messages;
pub mod parameter_files;
#[allow(unsafe_code, reason = "it calls a foreign interface")]
pub mod provider_calls;
pub mod server_answers;
