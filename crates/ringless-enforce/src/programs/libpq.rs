//! libpq, PostgreSQL's client library. By default it tries again in plaintext when a handshake
//! fails, so a strict policy could turn a classical connection into an unencrypted one.
//!
//! A connection string overrides a service file, which overrides the variables that we set.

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

/// For one of PostgreSQL's own clients, any argument may be a connection string.
pub(super) fn check_client(client: &Program, policy: &Policy) -> Result<()> {
    if policy.allows_classical() {
        return Ok(());
    }
    let variable = |name| client.variable(name).unwrap_or_default();
    require!(!libpq_takes_plaintext(&variable(LIBPQ_MODE)), Setting::LibpqMode);
    require!(variable(LIBPQ_GSS_MODE) == "disable", Setting::LibpqGss);
    let database = variable("PGDATABASE");
    let words = client.words();
    let values = words.iter().map(|word| option_value(word)).chain(database.to_str());
    let strings = values.filter_map(|text| parse_uri(text).or_else(|| parse_keywords(text)));
    check(client, strings.collect(), |mode| libpq_takes_plaintext(mode.as_ref()))
}

/// Any program may use libpq. Its author may have chosen plaintext for a local server, so only the
/// mode in which our policy would be what removes TLS is refused.
pub(super) fn check_any_program(program: &Program, policy: &Policy) -> Result<()> {
    if policy.allows_classical() || CLIENTS.contains(&&*program.name()) {
        return Ok(());
    }
    let uris = program.words().iter().filter_map(|word| parse_uri(option_value(word))).collect();
    check(program, uris, |mode| mode == "prefer")
}

fn check(program: &Program, mut strings: Vec<Parameters>, is_weak: fn(&str) -> bool) -> Result<()> {
    if strings.is_empty() {
        // `PGSERVICE` may still name a service.
        strings.push(Parameters::new());
    }
    for string in strings {
        let mut sources = Vec::from_iter(service(program, &string)?);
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
    while !text.trim_ascii().is_empty() {
        let (name, rest) = text.split_once('=')?;
        let name = Some(name.trim_ascii()).filter(|it| !it.contains(char::is_whitespace))?;
        let rest = rest.trim_ascii_start();
        let is_quoted = rest.starts_with('\'');
        let (mut letters, mut value) = (rest[usize::from(is_quoted)..].chars(), String::new());
        while let Some(letter) = letters.next() {
            match letter {
                '\\' => value.extend(letters.next()),
                '\'' if is_quoted => break,
                _ if !is_quoted && letter.is_ascii_whitespace() => break,
                _ => value.push(letter),
            }
        }
        parameters.push(modernise(name.into(), value));
        text = letters.as_str();
    }
    Some(parameters).filter(|found| !found.is_empty())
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

/// The service that the connection names, and where it is defined.
fn service(program: &Program, string: &Parameters) -> Result<Option<(String, Parameters)>> {
    let named = |parameter, variable| {
        last(string, parameter).map(Into::into).or_else(|| program.variable(variable))
    };
    let Some(name) = named("service", "PGSERVICE") else { return Ok(None) };
    let name = name.to_string_lossy();
    let home = program.variable("HOME").map(PathBuf::from).or_else(std::env::home_dir);
    let own = named("servicefile", "PGSERVICEFILE").map(PathBuf::from);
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
        if let Some(parameters) = parse_service(&String::from_utf8_lossy(&text), &name) {
            return Ok(Some((format!("the service `{name}` in {}", file.display()), parameters)));
        }
    }
    Ok(None)
}

/// One section of a service file. There the first value for a name holds, so they are reversed.
fn parse_service(text: &str, name: &str) -> Option<Parameters> {
    let (mut lines, heading) = (text.lines().map(str::trim_ascii), format!("[{name}]"));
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
    }
}
