//! The timing side of `bench/run`. Every subcommand prints JSON.

mod https;
mod interfaces;
mod peers;
mod race;
mod sections;

use std::time::Duration;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Measure one table
    Measure {
        section: sections::Section,
        /// The time for each row. With 0, each contender runs once, and must agree with ringless.
        milliseconds: u16,
    },
    /// Name the back end
    Backend,
    /// Load an HTTPS server
    Load(https::load::Args),
    /// Be one
    Serve(https::serve::Args),
}

fn main() -> anyhow::Result<()> {
    let result = match Command::parse() {
        Command::Measure { section, milliseconds } => {
            section.run(Duration::from_millis(milliseconds.into()))?.into()
        }
        Command::Backend => ringless::Backend::selected()?.name().into(),
        Command::Load(args) => https::load::run(&args)?,
        Command::Serve(args) => return https::serve::run(&args),
    };
    println!("{result}");
    Ok(())
}
