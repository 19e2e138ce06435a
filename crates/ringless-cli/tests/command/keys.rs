use ringless::{Algorithm, EphemeralSecret};

use crate::Shell;

#[test]
fn an_exchange_in_each_format() {
    for (making, naming, hex_len) in [
        ("", "", 48),
        ("-a efrodokem640shake --format der", "", 32),
        ("-a frodo1344aes --format raw", "-a FrodoKEM-1344-AES", 64),
        ("-a FrodoKEM-976-AES+P-384 --format raw", "-a p384_frodo976aes", 64),
    ] {
        let shell = Shell::new();
        shell.ok(&format!("keygen {making} --out key --pub pub"));
        let secret = shell.ok(&format!("encaps pub {naming} --out ct"));
        assert_eq!(
            (secret.len(), &shell.ok(&format!("decaps key ct {naming}"))),
            (hex_len + 1, &secret)
        );
    }
}

#[test]
fn streams_seeds_and_the_public_key_of_a_private_one() {
    let shell = Shell::new();
    shell.write("seed", [9; 88]);
    shell.ok("keygen --seed seed --out key --pub pub");
    assert_eq!(shell.ok("keygen --seed seed --out -").as_bytes(), shell.read("key"));
    assert_eq!(shell.piped("pubkey -", &shell.read("key")).stdout, shell.read("pub"));
    let ciphertext = shell.piped("encaps - --out - --secret secret", &shell.read("pub")).stdout;
    assert_eq!(shell.piped("decaps key -", &ciphertext).stdout, shell.read("secret"));
    shell.fails("encaps pub --out -", 2, &["--secret"]);
    shell.fails("encaps pub --out /dev/stdout", 2, &["--secret"]);
    shell.fails("keygen --seed seed --out new --pub seed --force", 2, &["overwrite the input"]);
    shell.write("ct", ciphertext);
    shell.fails("decaps key ct --secret ct --force", 2, &["overwrite the input"]);
    shell.fails("decaps - -", 2, &["standard input"]);
}

#[test]
fn one_time_schemes_are_answered_but_never_stored() {
    let shell = Shell::new();
    shell.fails("keygen -a NewHope --out key", 1, &["one-time", "reusing one reveals it"]);
    for algorithm in [Algorithm::NEWHOPE, Algorithm::BCNS, Algorithm::INSECURE_FRODO_CHALLENGE] {
        let alice = EphemeralSecret::generate(algorithm).unwrap();
        shell.write("first", alice.public_key().as_bytes());
        let printed =
            shell.ok(&format!("encaps first -a {algorithm} --out reply --force --insecure"));
        assert_eq!(
            base16ct::lower::decode(printed.trim(), &mut [0; 128]).unwrap(),
            alice.decapsulate(&shell.read("reply")).unwrap().as_bytes()
        );
    }
    shell.fails("encaps first -a Frodo-Challenge --out other", 2, &["--insecure"]);
    shell.fails("decaps first reply -a BCNS", 1, &["one-time"]);
}

#[test]
fn nothing_is_overwritten_or_left_half_done() {
    let shell = Shell::new();
    shell.ok("keygen --out key --pub pub");
    let before = ["key", "pub"].map(|name| shell.read(name));
    shell.fails("keygen --out key", 1, &["key", "--force"]);
    shell.fails("keygen --out new --pub pub", 1, &["pub", "--force"]);
    shell.fails("keygen --out key --pub missing/pub --force", 1, &["no directory"]);
    shell.fails("keygen --out key --pub ./key --force", 2, &["both"]);
    shell.fails("encaps pub --out key", 1, &["--force"]);
    shell.fails("pubkey key --out key --force", 2, &["overwrite the input"]);
    assert!(["key", "pub"].map(|name| shell.read(name)) == before);
    assert_eq!(shell.path("").read_dir().unwrap().count(), 2);
    shell.ok("keygen --out pub --force");
    assert!(shell.read("pub").starts_with(b"-----BEGIN PRIVATE KEY-----\n"));
    for name in ["key", "pub"] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(shell.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn bad_input_names_the_file_and_the_cause() {
    let shell = Shell::new();
    shell.ok("keygen -a frodo640aes --out key --pub pub");
    shell.ok("keygen -a frodo640aes --out raw --format raw");
    shell.write("ct", [0; 9720]);
    std::fs::File::create(shell.path("huge")).unwrap().set_len(1 << 36).unwrap();
    shell.fails("decaps key ct", 1, &["ct:", "9720", "9752", "eFrodoKEM-640-AES"]);
    shell.fails("decaps pub ct", 1, &["pub:", "this is a public key"]);
    shell.fails("decaps raw ct", 1, &["raw:", "algorithm"]);
    shell.fails("decaps raw ct -a frodo640shake", 1, &["AES and SHAKE"]);
    shell.fails("decaps raw ct -a frodo976aes", 1, &["19888", "31296", "FrodoKEM-640-AES"]);
    shell.fails("decaps key ct -a frodo976aes", 1, &["FrodoKEM-640-AES, not of FrodoKEM-976-AES"]);
    shell.fails("decaps key huge", 1, &["huge", "1 MiB"]);
    shell.fails("decaps missing ct", 1, &["cannot read missing"]);
    shell.fails("keygen -a frodo967aes --out new", 2, &["did you mean frodo976aes?"]);
}
