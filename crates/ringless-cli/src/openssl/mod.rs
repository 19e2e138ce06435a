//! The commands that put the provider to work in OpenSSL programs.

#[derive(clap::Args)]
pub(crate) struct ExecArgs {}
#[derive(clap::Args)]
pub(crate) struct ConfigArgs {}
#[derive(clap::Args)]
pub(crate) struct DoctorArgs {}

pub(crate) fn exec(_: ExecArgs) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
pub(crate) fn config(_: ConfigArgs) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
pub(crate) fn doctor(_: DoctorArgs) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
