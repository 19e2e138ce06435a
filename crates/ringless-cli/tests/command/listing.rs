use crate::Shell;

#[test]
fn list_shows_every_algorithm_and_group() {
    let shell = Shell::new();
    let (json, text) = (shell.json("list"), shell.ok("list"));
    for (table, count) in [("algorithms", 19), ("groups", 50)] {
        let rows = json[table].as_array().unwrap();
        assert_eq!(rows.len(), count);
        assert!(
            rows.iter().all(|row| text.contains(&format!("\n{} ", row["name"].as_str().unwrap())))
        );
    }
    let recommended = json["hybrids"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"] == "FrodoKEM-976-AES+P-384");
    assert_eq!(recommended.unwrap()["seed_bytes"], 136);
    assert!(
        text.lines().any(|line| line.starts_with("BCNS")
            && line.contains("86 / 78")
            && line.contains("weak"))
    );
}

#[test]
fn speed_runs_on_the_back_end_asked_for_or_not_at_all() {
    let shell = Shell::new();
    for backend in ringless::Backend::available() {
        let output = shell
            .command("speed newhope --json")
            .env("RINGLESS_BACKEND", backend.name())
            .output()
            .unwrap();
        let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (&json["backend"], &json["algorithms"][0]["public_key_bytes"]),
            (&backend.name().into(), &1824.into())
        );
    }
    for line in ["speed", "handshake", "keygen --out key"] {
        let output = shell.command(line).env("RINGLESS_BACKEND", "sse9").output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("RINGLESS_BACKEND is \"sse9\""));
    }
    assert!(shell.ok("speed x25519_bcns").contains("BCNS+X25519"));
    shell.fails("speed Frodo-Challenge", 2, &["--insecure"]);
    shell.fails("speed frodo976ae", 2, &["did you mean frodo976aes?"]);
}

#[test]
fn the_manual_and_completions_cover_the_subcommands() {
    let shell = Shell::new();
    assert!(shell.ok("man").contains(".SH \"RINGLESS HANDSHAKE\""));
    assert!(shell.ok("completions bash").contains("--allow-classical"));
}
