//! The maker, files, listed peers and real handshakes. `tests/system/pki` has the odd chains.

use std::sync::Arc;

use ringless_pki::make::{self, Authority, Made, Profile, Signature};
use ringless_pki::{
    Admission, Certificate, Dates, Fault, FileError, Name, Rule, Side, Time, Trust,
};
use ringless_pki::{check_own, read_certificates, read_identity};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{AlertDescription, ClientConfig, ClientConnection, Connection, Error, ServerConfig};
use rustls::{ServerConnection, SupportedProtocolVersion};

const DAY: i64 = 24 * 60 * 60;

fn profile(common_name: &str, side: Side) -> Profile<'_> {
    Profile { common_name, hosts: &[], side, days: 10, signature: Signature::Ecdsa }
}

fn authority() -> (Authority, Trust) {
    let ca = Authority::new("Test", 10, Signature::Ecdsa).unwrap();
    let trust = Trust::from_bytes(ca.certificate().as_bytes()).unwrap();
    (ca, trust)
}

fn parsed(pem: &str) -> Certificate {
    read_certificates(pem.as_bytes()).unwrap().remove(0)
}

fn sent(made: &Made) -> Vec<CertificateDer<'static>> {
    made.identity().unwrap().cert
}

/// A handshake in memory with `localhost`: the client's error, if any, and the server's verdict.
fn handshake(
    version: &'static SupportedProtocolVersion,
    (server, admission): (CertifiedKey, Admission),
    (client, trust): (CertifiedKey, Trust),
) -> (Option<Error>, Option<Result<String, Fault>>) {
    let verifier = Arc::new(admission).verifier();
    let server = ServerConfig::builder_with_provider(default_provider().into())
        .with_protocol_versions(&[version])
        .unwrap()
        .with_client_cert_verifier(verifier.clone())
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(server)));
    let client = ClientConfig::builder_with_provider(default_provider().into())
        .with_protocol_versions(&[version])
        .unwrap()
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(trust))
        .with_client_cert_resolver(Arc::new(SingleCertAndKey::from(client)));
    let host = ServerName::try_from("localhost").unwrap();
    let mut client: Connection = ClientConnection::new(client.into(), host).unwrap().into();
    let mut server: Connection = ServerConnection::new(server.into()).unwrap().into();

    let deliver = |from: &mut Connection, to: &mut Connection| {
        let mut bytes = Vec::new();
        while from.write_tls(&mut bytes).unwrap() > 0 {}
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            to.read_tls(&mut rest).unwrap();
            to.process_new_packets()?;
        }
        Ok::<_, Error>(())
    };
    let error = (0..3).find_map(|_| {
        _ = deliver(&mut client, &mut server);
        deliver(&mut server, &mut client).err()
    });
    assert!(error.is_some() || !client.is_handshaking() && !server.is_handshaking());
    (error, verifier.verdict().cloned().map(|verdict| verdict.map(|peer| peer.name)))
}

#[test]
fn what_is_made_connects() {
    for (signature, version, key) in [
        (Signature::Ecdsa, &TLS13, "EC, 256 bits"),
        (Signature::Ecdsa, &TLS12, "EC, 256 bits"),
        (Signature::MlDsa, &TLS13, "ML-DSA-87"),
    ] {
        let ca = Authority::new("Test", 10, signature).unwrap();
        let trust = Trust::from_bytes(ca.certificate().as_bytes()).unwrap();
        let with_key = |name, side| Profile { signature, ..profile(name, side) };
        let server = ca.issue(&with_key("localhost", Side::Server)).unwrap();
        let client = make::self_signed(&with_key("x", Side::Client)).unwrap();
        let listed = vec![("ann".into(), parsed(&client.certificate))];
        assert_eq!([parsed(ca.certificate()).key(), listed[0].1.key()], [key; 2]);
        let server = (server.identity().unwrap(), Admission::new(Trust::nobody(), vec![], listed));
        let outcome = handshake(version, server, (client.identity().unwrap(), trust));
        assert_eq!(outcome, (None, Some(Ok("ann".into()))));
    }
}

#[test]
fn a_certificate_without_its_key_is_refused() {
    let (ca, trust) = authority();
    let issue = |side| ca.issue(&profile("localhost", side)).unwrap().identity().unwrap();
    let keyless = |side| CertifiedKey::new(issue(side).cert, issue(side).key);
    for version in [&TLS12, &TLS13] {
        for (server, client) in [
            (keyless(Side::Server), issue(Side::Client)),
            (issue(Side::Server), keyless(Side::Client)),
        ] {
            let admission = Admission::new(trust.clone(), vec![], vec![]);
            let (error, _) = handshake(version, (server, admission), (client, trust.clone()));
            let text = format!("{:?}", error.unwrap());
            assert!(text.contains("BadSignature") || text.contains("DecryptError"), "{text}");
        }
    }
}

#[test]
fn a_client_can_tell_a_name_rule_from_an_unknown_ca() {
    use AlertDescription::{AccessDenied, UnknownCA, UnsupportedCertificate};
    let (ca, trust) = authority();
    let client = |ca: &Authority, name, side| ca.issue(&profile(name, side)).unwrap();
    for (client, alert, state) in [
        (client(&ca, "bob", Side::Client), AccessDenied, "not_allowed"),
        (client(&authority().0, "ann", Side::Client), UnknownCA, "untrusted"),
        (client(&ca, "ann", Side::Server), UnsupportedCertificate, "wrong_purpose"),
    ] {
        let server = ca.issue(&profile("localhost", Side::Server)).unwrap().identity().unwrap();
        let admission = Admission::new(trust.clone(), vec![Rule::exact("ann").unwrap()], vec![]);
        let (error, verdict) =
            handshake(&TLS13, (server, admission), (client.identity().unwrap(), trust.clone()));
        assert_eq!(error, Some(Error::AlertReceived(alert)));
        assert_eq!(verdict.unwrap().unwrap_err().name(), state);
    }
}

#[test]
fn a_listed_peer_is_no_ca_and_is_not_subject_to_rules() {
    let (ca, _) = authority();
    let ann = make::self_signed(&profile("root", Side::Client)).unwrap();
    let listed = [("ca", ca.certificate()), ("ann", &ann.certificate)];
    let listed = listed.map(|(name, pem)| (name.into(), parsed(pem))).into();
    let admission = Admission::new(Trust::nobody(), vec![Rule::exact("bob").unwrap()], listed);
    let admit = |made: &Made| admission.admit(&sent(made), Dates::now());

    assert_eq!(admit(&ann).unwrap().name, "ann");
    let namesake = make::self_signed(&profile("root", Side::Client)).unwrap();
    for stranger in [ca.issue(&profile("bob", Side::Client)).unwrap(), namesake] {
        assert_eq!(admit(&stranger).unwrap_err().name(), "untrusted");
    }
    let late = Dates::At(Time(Time::now().0 + 11 * DAY));
    assert_eq!(admission.admit(&sent(&ann), late).unwrap_err().name(), "expired");
    assert_eq!(admission.admit(&[], late).unwrap_err().name(), "malformed");
}

/// The leaf and the CRLs all ended in 2001.
#[test]
fn ignoring_dates_forgives_expiry_and_nothing_else() {
    use rcgen::{CertificateParams, CertificateRevocationListParams, KeyPair, date_time_ymd};
    let mut fields = CertificateParams::default();
    fields.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let ca = rcgen::CertifiedIssuer::self_signed(fields, KeyPair::generate().unwrap()).unwrap();
    let mut fields = CertificateParams::new(["ann".into()]).unwrap();
    fields.distinguished_name = rcgen::DistinguishedName::new();
    (fields.serial_number, fields.not_after) = (Some(7.into()), date_time_ymd(2001, 1, 1));
    let chain = [fields.signed_by(&KeyPair::generate().unwrap(), &ca).unwrap().der().clone()];

    let revoking = |serial: u64| {
        let entry = rcgen::RevokedCertParams {
            serial_number: serial.into(),
            revocation_time: date_time_ymd(2000, 1, 1),
            reason_code: None,
            invalidity_date: None,
        };
        let crl = CertificateRevocationListParams {
            this_update: date_time_ymd(2000, 1, 1),
            next_update: date_time_ymd(2001, 1, 1),
            crl_number: 1.into(),
            issuing_distribution_point: None,
            revoked_certs: vec![entry],
            key_identifier_method: rcgen::KeyIdMethod::Sha256,
        };
        let mut trust = Trust::from_bytes(ca.der()).unwrap();
        trust.add_crls(crl.signed_by(&ca).unwrap().der()).unwrap();
        assert_eq!(trust.crls().next().unwrap().1.unwrap().to_string(), "2001-01-01T00:00:00Z");
        trust
    };
    let judge = |trust, rule, dates| {
        let admission = Admission::new(trust, vec![Rule::exact(rule).unwrap()], vec![]);
        admission.admit(&chain, dates).map_or_else(|fault| fault.name(), |_| "verified")
    };
    assert_eq!(judge(revoking(8), "ann", Dates::now()), "expired");
    assert_eq!(judge(revoking(8), "ann", Dates::Ignored), "verified");
    assert_eq!(judge(revoking(7), "ann", Dates::Ignored), "revoked");
    assert_eq!(judge(revoking(8), "bob", Dates::Ignored), "not_allowed");
    assert_eq!(judge(Trust::nobody(), "ann", Dates::Ignored), "untrusted");
}

#[test]
fn a_certificate_is_described() {
    let made = make::localhost().unwrap();
    let certificate = parsed(&made.certificate);
    let names = certificate.names().into_iter().map(|it| format!("{} {it}", it.kind()));
    assert_eq!(names.collect::<Vec<_>>(), ["DNS localhost", "IP 127.0.0.1", "IP ::1"]);
    assert_eq!([certificate.subject(), certificate.issuer()], ["CN=localhost"; 2]);
    assert_eq!(certificate.not_after().0 - certificate.not_before().0, 2 * DAY);
    assert!(!certificate.is_ca() && parsed(authority().0.certificate()).is_ca());
    assert_eq!(Time(-1).to_string(), "1969-12-31T23:59:59Z");

    let identity = made.identity().unwrap();
    assert_eq!(check_own(&identity, Side::Server), Ok(()));
    assert_eq!(check_own(&identity, Side::Client), Err(Fault::WrongPurpose(Side::Client)));
}

#[test]
fn a_cn_that_is_written_like_another_kind_is_not_the_peers_name() {
    let (ca, trust) = authority();
    for (cn, name) in [("Ann\n", "Ann\n"), ("spiffe://acme/a", "CN=spiffe://acme/a")] {
        let chain = sent(&ca.issue(&profile(cn, Side::Client)).unwrap());
        assert_eq!(trust.verify(&chain, Side::Client, Dates::now()).unwrap().name, name);
    }
    let fault = Fault::NotAllowed(vec![Name::Cn("Ann\n".into())]);
    assert_eq!(fault.to_string(), r#"it is for CN "Ann\n", which no name rule admits"#);
}

#[test]
fn the_wrong_file_is_named_as_what_it_is() {
    let (made, other) = (make::localhost().unwrap(), make::localhost().unwrap());
    let (certificate, key) = (made.certificate.as_bytes(), made.key.as_bytes());
    let message = |error: FileError| (error.to_string(), error.is_about_key());
    let read = |chain: &[u8], key: &[u8]| message(read_identity(chain, key, None).unwrap_err());
    let both = [key, other.key.as_bytes()].concat();
    for ((message, is_about_key), expected) in [
        (read(key, key), ("no usable certificate: it is a private key", false)),
        (read(b"", key), ("no usable certificate, as PEM or DER", false)),
        (read(&certificate[..200], key), ("certificate 1 in it is damaged", false)),
        (read(certificate, certificate), ("no private key: it is a certificate", true)),
        (read(certificate, &both), ("more than one", true)),
        (read(certificate, other.key.as_bytes()), ("does not match", true)),
        (message(Trust::nobody().add_crls(certificate).unwrap_err()), ("no usable CRL", false)),
    ] {
        assert!(message.contains(expected.0) && is_about_key == expected.1, "{message}");
    }
}
