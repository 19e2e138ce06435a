//! The commands that put the provider to work in OpenSSL programs.
//!
//! None of them links OpenSSL. They load the library that the program in question would, and ask it.

mod config;
mod diagnosis;
mod doctor;
mod exec;
mod library;
mod module;
mod overlay;
mod policy;
mod probe;
mod program;
mod quote;
mod servers;
mod settings;
mod site;
mod store;

pub(crate) use config::{Args as ConfigArgs, run as config};
pub(crate) use doctor::{Args as DoctorArgs, run as doctor};
pub(crate) use exec::{Args as ExecArgs, run as exec};
