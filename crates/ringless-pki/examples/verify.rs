//! Judges a chain in a file, as `openssl verify` does, and prints its state and then the reason or the
//! peer's name. `tests/system/pki` compares the two.
//!
//! ```text
//! verify CHAIN [ca=FILE] [crl=FILE]... [at=SECONDS] [server[=HOST] | (name=RULE | under=RULE)...]
//! ```

use std::error::Error;
use std::{env, fs};

use ringless_pki::{Admission, Dates, Rule, Side, Time, Trust, read_certificates};
use rustls::pki_types::ServerName;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let chain = read_certificates(&fs::read(arguments.next().ok_or("name a chain's file")?)?)?;
    let chain: Vec<_> = chain.iter().map(|certificate| certificate.der().into()).collect();

    let (mut ca, mut crls, mut rules, mut server) = (None, Vec::new(), Vec::new(), None);
    let mut dates = Dates::now();
    for argument in arguments {
        match argument.split_once('=').unwrap_or((&argument, "")) {
            ("ca", file) => ca = Some(fs::read(file)?),
            ("crl", file) => crls.push(fs::read(file)?),
            ("at", seconds) => dates = Dates::At(Time(seconds.parse()?)),
            ("server", host) => server = Some(host.to_owned()),
            ("name", rule) => rules.push(Rule::exact(rule)?),
            ("under", rule) => rules.push(Rule::under(rule)?),
            _ => return Err(format!("unknown argument {argument}").into()),
        }
    }
    let mut trust = ca.map_or_else(Trust::system, |file| Trust::from_bytes(&file))?;
    crls.iter().try_for_each(|file| trust.add_crls(file))?;

    let verdict = match server.as_deref() {
        None => Admission::new(trust, rules, Vec::new()).admit(&chain, dates),
        Some("") => trust.verify(&chain, Side::Server, dates),
        Some(host) => trust.verify_server(&chain, &ServerName::try_from(host)?, dates),
    };
    match verdict {
        Ok(peer) => println!("verified {:?}", peer.name),
        Err(fault) => println!("{} {fault}", fault.name()),
    }
    Ok(())
}
