//! Looks through `env`, `timeout` and their like, and through scripts, to the program that will
//! run.
//!
//! This only lets `exec` choose the right library and refuse early. A program behind a wrapper that
//! is not listed here inherits the configuration like any other child.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, bail, ensure};

use super::environment::{GNUTLS_FILE, OPENSSL_CONF};
use super::program::Program;

/// A wrapper's name, its options that take a value, and how many words stand before the program.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("chrt", "-T -P -D --sched-runtime --sched-period --sched-deadline", 1),
    ("dumb-init", "-r --rewrite", 0),
    ("env", "-u -C -a --unset --chdir --argv0", 0),
    ("flock", "-w -E --timeout --wait --conflict-exit-code", 1),
    ("gosu", "", 1),
    ("ionice", "-c -n --class --classdata", 0),
    ("nice", "-n --adjustment", 0),
    ("nohup", "", 0),
    ("prlimit", "", 0),
    ("runuser", "-u -g -G --user --group --supp-group", 0),
    (
        "setpriv",
        "--reuid --regid --ruid --rgid --euid --egid --groups --inh-caps --ambient-caps \
         --bounding-set --pdeathsig",
        0,
    ),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e --input --output --error", 0),
    ("su-exec", "", 1),
    ("taskset", "", 1),
    ("time", "-f -o --format --output", 0),
    ("timeout", "-s -k --signal --kill-after", 1),
    ("tini", "-p -e", 0),
    ("xargs", "-a -d -E -I -L -n -P -s", 0),
];

/// Each program that runs on the way, from this one to the binary that does the work.
pub(super) fn chain(first: Program) -> Result<Vec<Program>> {
    const LONGEST: usize = 32;
    let mut chain = vec![first];
    while let Some(next) = successor(&chain[chain.len() - 1])? {
        ensure!(chain.len() < LONGEST, "it leads through more than {LONGEST} other programs");
        chain.push(next);
    }
    Ok(chain)
}

fn successor(program: &Program) -> Result<Option<Program>> {
    match WRAPPERS.iter().find(|wrapper| program.name() == wrapper.0) {
        Some(&(_, valued, operands)) => wrapped(program, valued, operands),
        None => interpreter(program),
    }
}

fn wrapped(wrapper: &Program, valued: &str, operands: usize) -> Result<Option<Program>> {
    let mut context = wrapper.clone();
    let name = wrapper.name();
    let mut words = wrapper.arguments.clone();
    while words.first().is_some_and(|word| word.as_bytes().starts_with(b"-")) {
        let word = words.remove(0);
        if word == "--" {
            break;
        }
        let (option, mut value) = split_option(&word);
        if value.is_none() && valued.split(' ').any(|it| option == it) && !words.is_empty() {
            value = Some(words.remove(0));
        }
        match (&*name, &*option.to_string_lossy(), value) {
            ("env", "-" | "-i" | "--ignore-environment", _)
            | ("runuser", "-" | "-l" | "--login", _)
            | ("setpriv", "--reset-env", _) => bail!(
                "`{name} {}` clears the environment, and the configuration with it; put it before \
                 `ringless exec`",
                option.display()
            ),
            ("env", "-u" | "--unset", Some(name)) => change(&mut context, name, None)?,
            ("env", "-C" | "--chdir", Some(folder)) => context.folder.push(folder),
            ("env", "-S" | "--split-string", value) => {
                let text = value.or_else(|| (!words.is_empty()).then(|| words.remove(0)));
                words.splice(..0, split_words(text.unwrap_or_default().as_bytes()));
            }
            _ => {}
        }
    }
    while let Some((name, value)) =
        words.first().filter(|_| name == "env").and_then(|it| assignment(it))
    {
        change(&mut context, name, Some(value))?;
        words.remove(0);
    }
    // If there is no such program, the wrapper will say so.
    let command = words.get(operands..).and_then(<[_]>::split_first);
    Ok(command.and_then(|(name, arguments)| context.starts(name, arguments).ok()))
}

fn change(program: &mut Program, name: OsString, value: Option<OsString>) -> Result<()> {
    ensure!(
        name != OPENSSL_CONF && name != GNUTLS_FILE,
        "`env` would undo the setting of {}; put it before `ringless exec`",
        name.display()
    );
    program.variables.push((name, value));
    Ok(())
}

/// An option, and the value that is joined to it.
fn split_option(word: &OsStr) -> (OsString, Option<OsString>) {
    let bytes = word.as_bytes();
    match assignment(word) {
        Some((name, value)) if bytes.starts_with(b"--") => (name, Some(value)),
        _ if bytes.starts_with(b"--") || bytes.len() <= 2 => (word.into(), None),
        _ => (owned(&bytes[..2]), Some(owned(&bytes[2..]))),
    }
}

fn assignment(word: &OsStr) -> Option<(OsString, OsString)> {
    let (bytes, at) = (word.as_bytes(), memchr::memchr(b'=', word.as_bytes())?);
    Some((owned(&bytes[..at]), owned(&bytes[at + 1..])))
}

/// What runs a script. Any other program has none.
fn interpreter(script: &Program) -> Result<Option<Program>> {
    let mut line = Vec::new();
    File::open(&script.path)
        .and_then(|file| BufReader::new(file.take(256)).read_until(b'\n', &mut line))
        .with_context(|| format!("cannot read {}", script.path.display()))?;
    let mut words = split_words(line.strip_prefix(b"#!").unwrap_or_default());
    if words.is_empty() {
        return Ok(None);
    }
    words.push(script.path.clone().into());
    words.extend_from_slice(&script.arguments);
    script.starts(&words[0], &words[1..]).map(Some)
}

fn split_words(text: &[u8]) -> Vec<OsString> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(owned).collect()
}

fn owned(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).into()
}
