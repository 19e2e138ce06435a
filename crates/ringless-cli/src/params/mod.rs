//! `ringless params`.

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}

/// The exchange that a parameter file describes.
pub(crate) fn algorithm_from_file(_: &std::path::Path) -> anyhow::Result<ringless::Algorithm> {
    anyhow::bail!("not built yet")
}
