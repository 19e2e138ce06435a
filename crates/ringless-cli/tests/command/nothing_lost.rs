//! A command that fails leaves every file as it was, and one that cannot deliver a secret fails.

use std::process::{Command, Output};

use crate::Shell;

/// A key pair and a ciphertext, to run shell scripts on.
struct Files(Shell);

impl Files {
    fn new() -> Self {
        let shell = Shell::new();
        shell.ok("keygen --out key --pub pub");
        shell.ok("encaps pub --out ct --secret secret");
        Self(shell)
    }

    fn run(&self, script: &str) -> Output {
        let script = format!("ringless() {{ \"$0\" \"$@\"; }}; {script}");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_ringless")]);
        command.current_dir(self.0.path("")).output().unwrap()
    }

    fn all(&self) -> Vec<(std::ffi::OsString, Vec<u8>)> {
        let files = self.0.path("").read_dir().unwrap().map(Result::unwrap);
        let mut files =
            Vec::from_iter(files.map(|it| (it.file_name(), std::fs::read(it.path()).unwrap())));
        files.sort();
        files
    }

    fn fails_and_changes_nothing(&self, script: &str, status: i32, cause: &str) {
        let (before, output) = (self.all(), self.run(script));
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{script}: {message}");
        assert!(message.contains(cause), "{script}: {message}");
        assert!(self.all() == before, "{script} changed a file");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_replaces_nothing() {
    let files = Files::new();
    for script in [
        "ringless keygen --out key --pub /dev/full --force",
        "ringless keygen --out /dev/full --pub pub --force",
        "ringless keygen --out new --pub /dev/full",
        "ringless encaps pub --out ct --secret /dev/full --force",
        "ringless encaps pub --out ct --force >/dev/full",
    ] {
        files.fails_and_changes_nothing(script, 1, "No space left");
    }
    let limited = "trap '' XFSZ; ulimit -f 8; ringless encaps pub --out ct --secret secret --force";
    files.fails_and_changes_nothing(limited, 1, "cannot write ct");
    files.fails_and_changes_nothing("ringless decaps missing ct 2>/dev/full", 1, "");
    files.fails_and_changes_nothing("ringless decaps --wrong 2>/dev/full", 2, "");
}

/// The command waits for its passphrase with both outputs staged, and one name is then taken.
#[test]
fn an_output_that_cannot_take_its_name_undoes_the_other() {
    let files = Files::new();
    let racing = |options: &str, obstacle: &str| {
        format!(
            "mkfifo pipe; {{ {obstacle}; echo word; }} >pipe & \
             ringless keygen {options} --pub late --passphrase-file pipe; \
             status=$?; rm -r pipe late; exit $status"
        )
    };
    files.fails_and_changes_nothing(&racing("--out key --force", "mkdir late"), 1, "late");
    files.fails_and_changes_nothing(&racing("--out new", "touch late"), 1, "late");
}

#[test]
fn no_output_replaces_an_input_however_it_is_given() {
    let files = Files::new();
    files.0.write("word", "word\n");
    files.0.ok("encrypt -r pub --out word.cms word");
    for script in [
        "ringless pubkey key --out key --force",
        "ringless pubkey - --out key --force <key",
        "ringless pubkey /dev/stdin --out ./key --force <key",
        "cat key | ringless pubkey - --out key --force",
        "ringless convert key --out key --force",
        "ringless decaps - ct --secret key --force <key",
        "ringless decaps key - --secret ct --force <ct",
        "ringless encaps - --out pub --force <pub",
        "ringless keygen --out word --passphrase-file word --force",
        "cat key | ringless decrypt -k - --out key --force word.cms",
        "cat pub | ringless encrypt -r - --out pub --force word",
    ] {
        files.fails_and_changes_nothing(script, 2, "overwrite the input");
    }
}

#[test]
fn a_directorys_name_is_not_taken_for_a_files() {
    let files = Files::new();
    for out in ["new/", "new/.", "secret/ --force"] {
        let script = format!("ringless pubkey key --out {out}");
        files.fails_and_changes_nothing(&script, 1, "names a directory");
    }
}

#[test]
fn a_key_that_was_meant_to_get_a_passphrase_is_not_written_without_one() {
    let files = Files::new();
    files.0.write("word", "word\n");
    let script = "ringless convert key --passphrase-file word --out locked";
    files.fails_and_changes_nothing(script, 2, "--new-passphrase-file");
    assert!(files.run(&format!("{script} --no-passphrase")).status.success());
}

#[test]
fn an_empty_input_is_called_so() {
    let files = Files::new();
    files.0.write("nothing", "");
    for line in ["pubkey nothing", "decaps key nothing", "encrypt -r nothing --out new ct"] {
        files.fails_and_changes_nothing(&format!("ringless {line}"), 1, "nothing is empty");
    }
}

#[test]
fn a_descriptor_is_written_to_and_never_replaced() {
    let files = Files::new();
    for ending in [
        "--secret /dev/stdout --force >>log",
        "--secret /dev/stdout >>log",
        "--secret /dev/stderr --force 2>>log",
        "--secret /dev/fd/5 --force 5>>log",
    ] {
        files.0.write("log", "earlier\n");
        assert!(
            files.run(&format!("ringless decaps key ct {ending}")).status.success(),
            "{ending}"
        );
        assert_eq!(files.0.read("log"), [&b"earlier\n"[..], &files.0.read("secret")].concat());
    }
}

#[test]
fn a_closed_stream_is_an_error() {
    let files = Files::new();
    for (script, cause) in [
        ("ringless encaps pub --out new >&-", "cannot write standard output"),
        ("ringless encaps pub --out new --secret /dev/stdout >&-", "cannot write /dev/stdout"),
        ("ringless keygen --out - --pub new <&- >&-", "cannot write standard output"),
        ("ringless list >&-", "standard output"),
        ("ringless pubkey - <&-", "cannot read standard input"),
    ] {
        files.fails_and_changes_nothing(script, 1, cause);
    }
    assert!(files.run("ringless encaps pub --out new >/dev/null").status.success());
}

#[test]
fn an_error_repeats_little_of_its_input_and_no_control_character() {
    let (shell, noise) = (Shell::new(), "\x1b]0;x\x07\u{9b}".repeat(10_000));
    shell.write("label", format!("-----BEGIN {}-----", noise.repeat(10)));
    shell.write("set.toml", format!("n = {}", noise.repeat(10)));
    for line in [
        format!("keygen --out key -a {noise}"),
        format!("keygen --out key --format {noise}"),
        format!("encaps pub --out ct -a {noise}"),
        format!("pubkey {noise}"),
        format!("{noise} --help"),
        "pubkey label".into(),
        "speed set.toml".into(),
    ] {
        let output = shell.piped(&line, &[]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)) && message.starts_with("error"));
        assert!(message.len() < 30_000, "{} bytes", message.len());
        assert!(!message.contains(|it: char| it.is_control() && it != '\n'), "{message:?}");
    }
}
