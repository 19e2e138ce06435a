//! The commands that put the provider to work in OpenSSL programs.

mod advice;
mod config;
mod doctor;
mod exec;

pub(crate) use config::{Args as ConfigArgs, run as config};
pub(crate) use doctor::{Args as DoctorArgs, run as doctor};
pub(crate) use exec::{Args as ExecArgs, run as exec};
