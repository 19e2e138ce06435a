//! libpq, PostgreSQL's client library. By default it tries again in plaintext when a handshake
//! fails, so a strict policy could turn a classical connection into an unencrypted one.
//!
//! A connection string overrides a service file, which overrides the variables that we set.

use std::ffi::OsString;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use ringless_tls::Policy;

use crate::environment::{LIBPQ_GSS_MODE, LIBPQ_MODE, libpq_takes_plaintext};
use crate::error::{Result, Setting, require};
use crate::files;
use crate::program::Program;

#[rustfmt::skip]
pub(super) const CLIENTS: &[&str] = &[
    "psql", "pgbench", "pg_dump", "pg_dumpall", "pg_restore", "pg_basebackup", "pg_receivewal",
    "pg_recvlogical", "pg_rewind", "pg_amcheck", "pg_isready", "pg_createsubscriber", "createdb",
    "dropdb", "createuser", "dropuser", "clusterdb", "reindexdb", "vacuumdb", "vacuumlo", "oid2name",
];
const SCHEMES: [&str; 2] = ["postgresql://", "postgres://"];
/// Where Debian's, Red Hat's and other builds keep the system's service file.
const SYSTEM_FOLDERS: [&str; 4] =
    ["/etc/postgresql-common", "/etc/sysconfig/pgsql", "/etc/postgresql", "/etc"];

/// A connection's parameters in order. Of two for one name, the later holds.
type Parameters = Vec<(String, String)>;

/// One of PostgreSQL's own clients must need TLS, whichever of its settings decides.
pub(super) fn check_client(client: &Program, policy: &Policy) -> Result<()> {
    if policy.allows_classical() {
        return Ok(());
    }
    let variable = |name| client.variable(name).unwrap_or_default();
    require!(!libpq_takes_plaintext(&variable(LIBPQ_MODE)), Setting::LibpqMode);
    require!(variable(LIBPQ_GSS_MODE) == "disable", Setting::LibpqGss);
    check(client, true)
}

/// Any program may use libpq. Its author may have chosen plaintext for a local server, so only the
/// mode in which our policy would be what removes TLS is refused.
pub(super) fn check_any_program(program: &Program, policy: &Policy) -> Result<()> {
    if policy.allows_classical() || CLIENTS.contains(&&*program.name()) {
        return Ok(());
    }
    // A wrapper such as `env` may undo what we set.
    let changed = |name| {
        let (_, value) = program.variables.iter().rfind(|(changed, _)| changed == name)?;
        Some(value.clone().unwrap_or_default())
    };
    let falls_back = changed(LIBPQ_MODE).is_some_and(|mode| mode.is_empty() || mode == "prefer");
    require!(!falls_back, Setting::LibpqMode);
    require!(changed(LIBPQ_GSS_MODE).is_none_or(|mode| mode == "disable"), Setting::LibpqGss);
    check(program, false)
}

fn check(program: &Program, is_client: bool) -> Result<()> {
    let is_weak = |mode: &str| {
        if is_client { libpq_takes_plaintext(mode.as_ref()) } else { mode == "prefer" }
    };
    // An argument may only look like a connection string, so none excuses the service of
    // `PGSERVICE`, which the empty string stands for.
    for string in connection_strings(program).into_iter().chain([Parameters::new()]) {
        let name = parameter(program, &string, "service", "PGSERVICE");
        let mut sources = Vec::new();
        if let Some(name) = name.map(|name| name.to_string_lossy().into_owned()) {
            sources.extend(service(program, &string, &name)?);
            // libpq may find what we cannot: in a pipe, or in the home of a user that it changes to.
            require!(!is_client || !sources.is_empty(), Setting::UnknownService(name));
        }
        sources.insert(0, ("the connection string".into(), string));
        let setting = |name| {
            sources
                .iter()
                .find_map(|(place, set)| Some((place.clone(), last(set, name)?.to_owned())))
        };
        if let Some((place, mode)) = setting("sslmode") {
            require!(!is_weak(&mode), Setting::ConnectionMode { place, mode });
        }
        if let Some((place, mode)) = setting("gssencmode") {
            require!(mode == "disable", Setting::ConnectionGss { place, mode });
        }
    }
    Ok(())
}

/// Any argument may be one, and so may `PGDATABASE`.
fn connection_strings(program: &Program) -> Vec<Parameters> {
    let (words, database) = (program.words(), program.variable("PGDATABASE").unwrap_or_default());
    let is_psql_variable = |at: usize| {
        let option = words[at].split_once('=').filter(|(name, _)| name.starts_with("--"));
        let option = option.map(|it| it.0).or_else(|| Some(&words[at.checked_sub(1)?]));
        program.name() == "psql" && matches!(option, Some("-v" | "--set" | "--variable"))
    };
    let values = (0..words.len()).filter(|&at| !is_psql_variable(at));
    let values = values.map(|at| option_value(&words[at])).chain(database.to_str());
    values.filter_map(|text| parse_uri(text).or_else(|| parse_keywords(text))).collect()
}

/// A parameter of the string, or else the variable that stands in for it.
fn parameter(program: &Program, set: &Parameters, name: &str, variable: &str) -> Option<OsString> {
    last(set, name).map(Into::into).or_else(|| program.variable(variable))
}

fn last<'a>(parameters: &'a Parameters, name: &str) -> Option<&'a str> {
    parameters.iter().rfind(|(key, _)| key == name).map(|(_, value)| &**value)
}

/// The value in `--option=VALUE` or in `-dVALUE`, which may follow other flags. Else the word.
fn option_value(word: &str) -> &str {
    match word.strip_prefix('-') {
        Some(long) if long.starts_with('-') => long.split_once('=').unwrap_or_default().1,
        Some(letters) => letters.split_once('d').unwrap_or_default().1,
        None => word,
    }
}

/// `postgresql://[USER[:PASSWORD]@]HOST[/DATABASE][?NAME=VALUE&...]`.
fn parse_uri(text: &str) -> Option<Parameters> {
    let rest = SCHEMES.iter().find_map(|scheme| text.strip_prefix(scheme))?;
    // A password may hold a `?`.
    let rest = rest.split_once('@').filter(|(user, _)| !user.contains('/')).map_or(rest, |it| it.1);
    let query = rest.split_once('?').unwrap_or_default().1;
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().trim().to_owned();
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    Some(pairs.map(|(name, value)| modernise(decode(name), decode(value))).collect())
}

/// `NAME = VALUE ...`, where a value may be in single quotes and have backslash escapes.
fn parse_keywords(mut text: &str) -> Option<Parameters> {
    let mut parameters = Parameters::new();
    while !text.trim_matches(is_space).is_empty() {
        let (name, rest) = text.split_once('=')?;
        let name = Some(name.trim_matches(is_space)).filter(|it| !it.contains(is_space))?;
        let rest = rest.trim_start_matches(is_space);
        let is_quoted = rest.starts_with('\'');
        let (mut letters, mut value) = (rest[usize::from(is_quoted)..].chars(), String::new());
        while let Some(letter) = letters.next() {
            match letter {
                '\\' => value.extend(letters.next()),
                '\'' if is_quoted => break,
                _ if !is_quoted && is_space(letter) => break,
                _ => value.push(letter),
            }
        }
        parameters.push(modernise(name.into(), value));
        text = letters.as_str();
    }
    Some(parameters).filter(|found| !found.is_empty())
}

/// C's `isspace`, which also takes the vertical tab.
fn is_space(letter: char) -> bool {
    letter.is_ascii_whitespace() || letter == '\x0b'
}

/// libpq still takes two older spellings of `sslmode`.
fn modernise(name: String, value: String) -> (String, String) {
    let mode = match (&*name, &*value) {
        ("ssl", "true") => "require",
        ("requiressl", _) if value.starts_with('1') => "require",
        ("requiressl", _) => "prefer",
        _ => return (name, value),
    };
    ("sslmode".into(), mode.into())
}

/// Where a service is defined, and its parameters.
fn service(
    program: &Program,
    string: &Parameters,
    name: &str,
) -> Result<Option<(String, Parameters)>> {
    let home = program.variable("HOME").map(PathBuf::from).or_else(std::env::home_dir);
    let own = parameter(program, string, "servicefile", "PGSERVICEFILE").map(PathBuf::from);
    let own = own.or_else(|| Some(home?.join(".pg_service.conf")));
    let folders = match program.variable("PGSYSCONFDIR") {
        Some(folder) => vec![folder.into()],
        None => {
            // A build that is installed in a prefix of its own has its folder there.
            let binary = program.path.canonicalize().unwrap_or_default();
            let beside = binary.ancestors().nth(2).map(|prefix| prefix.join("etc"));
            beside.into_iter().chain(SYSTEM_FOLDERS.map(PathBuf::from)).collect::<Vec<_>>()
        }
    };
    let system = folders.into_iter().map(|folder| folder.join("pg_service.conf"));
    for file in own.into_iter().chain(system).map(|file| program.folder.join(file)) {
        // Like libpq, this takes the bytes as they are: a byte order mark hides the first section.
        let text = if file.is_file() { files::read(&file)? } else { continue };
        if let Some(parameters) = parse_service(&String::from_utf8_lossy(&text), name) {
            return Ok(Some((format!("the service `{name}` in {}", file.display()), parameters)));
        }
    }
    Ok(None)
}

/// One section of a service file. There the first value for a name holds, so they are reversed.
fn parse_service(text: &str, name: &str) -> Option<Parameters> {
    let (mut lines, heading) =
        (text.lines().map(|it| it.trim_matches(is_space)), format!("[{name}]"));
    lines.find(|line| line.starts_with(&heading))?;
    let pairs = lines.take_while(|line| !line.starts_with('[')).filter_map(|it| it.split_once('='));
    let mut parameters: Parameters = pairs.map(|(key, value)| (key.into(), value.into())).collect();
    parameters.reverse();
    Some(parameters)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    fn psql(arguments: &[&str]) -> Program {
        let psql = Program::of(&[&["psql"], arguments].concat());
        psql.with(LIBPQ_MODE, "require").with(LIBPQ_GSS_MODE, "disable")
    }

    fn weak_mode(client: &Program) -> Option<String> {
        match check_client(client, &Policy::default()) {
            Ok(()) => None,
            Err(Error::Setting(Setting::ConnectionMode { mode, .. })) => Some(mode),
            Err(other) => panic!("{other}"),
        }
    }

    #[test]
    fn every_spelling_of_a_weak_mode_is_found() {
        for word in [
            "postgres://h/db?sslmode=prefer",
            "postgresql://me:a?b@h/db?port=1&ssl%6dode=pre%66er",
            "postgresql://h?ssl=true&requiressl=0",
            "host=h sslmode = 'pre\\fer' user=me",
            "password='a b'sslmode=prefer",
            "sslmode=require sslmode=prefer",
            "--dbname=sslmode=prefer",
            "-Xdsslmode=prefer",
            "host=h\x0bsslmode=prefer",
        ] {
            assert_eq!(weak_mode(&psql(&[word])).as_deref(), Some("prefer"), "{word}");
        }
    }

    #[test]
    fn what_only_looks_weak_is_passed() {
        for word in [
            "postgres://me:sslmode=prefer@h/db",
            "postgres://h?sslmode=prefer&ssl=true",
            "password='x sslmode=prefer'",
            "sslmode=disable sslmode=verify-full",
            "update settings set sslmode=prefer",
            "é='",
        ] {
            assert_eq!(weak_mode(&psql(&[word])), None, "{word}");
        }
    }

    #[test]
    fn a_service_yields_to_the_string_and_to_its_own_first_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "[a]\r\nsslmode=allow\r\nsslmode=require\r\n[ab]\nhost=h\n[c]\nsslmode=prefer";
        std::fs::write(&file, text).unwrap();
        let mode = |word| weak_mode(&psql(&[word]).with("PGSERVICEFILE", file.path()));
        assert_eq!(mode("service=a").as_deref(), Some("allow"));
        assert_eq!(mode("postgres://?service=c").as_deref(), Some("prefer"));
        assert_eq!(mode("service=ab"), None);
        assert_eq!(mode("service=a sslmode=require"), None);
    }

    #[test]
    fn another_program_may_choose_plaintext_but_not_the_fallback() {
        let check = |uri| check_any_program(&Program::of(&["app", uri]), &Policy::default());
        assert!(check("--db=postgres://localhost?sslmode=disable").is_ok());
        assert!(check("--db=postgres://h?sslmode=prefer").is_err());
        assert!(check("host=h sslmode=prefer").is_err());
        assert!(check("service=not-for-libpq").is_ok());
    }
}
