//! The commands that put the provider to work in OpenSSL programs.
//!
//! None of them links OpenSSL. They load the library that the program in question would, and ask
//! it.

// The commands.
mod config;
mod doctor;
mod exec;

// Which program is meant, and what it needs.
mod linkage;
mod program;
mod programs;
mod scripts;
mod site;
mod wrappers;

// The configuration, and where it is kept.
mod access;
mod configuration;
mod environment;
mod lists;
mod module;
mod overlay;
mod public;
mod quote;
mod settings;
mod store;

// The proof.
mod diagnosis;
mod library;
mod probe;
mod proof;

pub(crate) use config::{Args as ConfigArgs, run as config};
pub(crate) use doctor::{Args as DoctorArgs, run as doctor};
pub(crate) use exec::{Args as ExecArgs, run as exec};
