//! A reqwest client on quantum-secure groups: `reqwest_client URL CA.pem`

use std::error::Error;

use ringless_tls::Policy;
use ringless_tls::rustls::{provider_for, send_one_share};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [url, authority] = &args[..] else {
        return Err("usage: reqwest_client URL CA.pem".into());
    };
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(authority)? {
        roots.add(certificate?)?;
    }
    let mut tls = ClientConfig::builder_with_provider(provider_for(&Policy::default()).into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    send_one_share(&mut tls);

    // Without `https_only`, a redirect could lead to plain HTTP.
    let client =
        reqwest::Client::builder().tls_backend_preconfigured(tls).https_only(true).build()?;
    print!("{}", client.get(url).send().await?.error_for_status()?.text().await?);
    Ok(())
}
