//! A list of hosts, as an editor or a spreadsheet saves it.

use ringless_net::{Address, AddressError};

/// The headings of the column of addresses, in lower case and without spaces.
const HOST_HEADINGS: [&str; 11] = [
    "host",
    "hostname",
    "server",
    "servername",
    "address",
    "ip",
    "ipaddress",
    "fqdn",
    "domain",
    "url",
    "endpoint",
];
/// Every row of a report repeats the columns.
pub(crate) const MAX_COLUMNS: usize = 256;
const DELIMITERS: [char; 3] = ['\t', ';', ','];

/// A line of the list that is not empty, a comment or a heading.
pub(crate) struct Line {
    /// Counted from 1.
    pub(crate) number: usize,
    pub(crate) address: Result<Address, LineError>,
    /// Each further column's name, and its cell.
    pub(crate) columns: Vec<(String, String)>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LineError {
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error("expected one address, and at most a port; start a remark with #")]
    NotOneAddress,
    #[error("the address has one port, and its column another")]
    TwoPorts,
    #[error("column {0} looks like another address or port; give it a line, or else a heading")]
    AmbiguousColumn(usize),
    #[error("a quotation mark is not closed, so the lines after it were not read")]
    OpenQuote,
    #[error("the list has more than {MAX_COLUMNS} columns")]
    TooManyColumns,
}

/// Which columns hold what. The default is for a list with no heading.
#[derive(Default)]
struct Layout {
    headings: Vec<String>,
    host: Option<usize>,
    port: Option<usize>,
}

/// Reads each line's address, with its port if that has a column, and any further columns.
///
/// No host is passed over in silence: a line that may hold a second one is an error.
pub(crate) fn read_hosts(text: &str) -> impl Iterator<Item = Line> + use<> {
    // Joined files have byte order marks within, and pasted text has zero-width spaces.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace(['\u{feff}', '\u{200b}'], "");
    let (mut layout, mut has_begun) = (Layout::default(), false);
    rows(&text).into_iter().filter_map(move |(number, cells)| {
        let cells = match cells {
            Ok(cells) => cells,
            Err(error) => return Some(Line { number, address: Err(error), columns: Vec::new() }),
        };
        // Further down, `server` alone is a host's name, unless it repeats the heading.
        let may_head = |it: &Layout| !has_begun || it.port.is_some() || cells == layout.headings;
        if let Some(headed) = Layout::of_heading(&cells).filter(may_head) {
            (layout, has_begun) = (headed, true);
            return None;
        }
        let line = layout.read(number, &cells)?;
        has_begun |= cells.iter().any(|cell| is_address_or_port(cell));
        Some(line)
    })
}

/// Each row's first line number and its cells up to the last that is not empty.
fn rows(text: &str) -> Vec<(usize, Result<Vec<String>, LineError>)> {
    let is_remark = |line: &str| line.trim_start().starts_with('#') || line.starts_with("sep=");
    let text: String =
        text.split_inclusive('\n').map(|line| if is_remark(line) { "\n" } else { line }).collect();
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter(&text) as u8)
        .from_reader(text.as_bytes());
    let (mut rows, mut record) = (Vec::new(), csv::StringRecord::new());
    let (mut start, mut number) = (0, 1);
    while reader.read_record(&mut record).expect("it is UTF-8, in memory, and may be ragged") {
        let source = &text[start..reader.position().byte() as usize];
        let is_closed = |cell: &str| {
            !cell.contains('\n') || source.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
        };
        let mut cells: Vec<String> = record.iter().map(|cell| cell.trim().into()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let cells = match cells.len() {
            ..=MAX_COLUMNS if record.iter().all(is_closed) => Ok(cells),
            ..=MAX_COLUMNS => Err(LineError::OpenQuote),
            _ => Err(LineError::TooManyColumns),
        };
        let blank_lines = source.len() - source.trim_start_matches('\n').len();
        rows.push((number + blank_lines, cells));
        start += source.len();
        number += source.matches('\n').count();
    }
    rows
}

/// The delimiter that comes first on the most lines.
fn delimiter(text: &str) -> char {
    let first = |line: &str| line.trim().chars().find(|letter| DELIMITERS.contains(letter));
    let lines_of = |it: &char| text.lines().filter(|line| first(line) == Some(*it)).count();
    DELIMITERS.into_iter().max_by_key(lines_of).unwrap_or(',')
}

impl Layout {
    fn of_heading(cells: &[String]) -> Option<Self> {
        if cells.iter().any(|cell| is_address_or_port(cell)) {
            return None;
        }
        // A plain list may part its heading, like its lines, with spaces.
        let headings = match cells {
            [only] if words(only).0.get(1).is_some_and(|it| it.eq_ignore_ascii_case("port")) => {
                words(only).0.into_iter().map(String::from).collect()
            }
            _ => cells.to_vec(),
        };
        let find = |names: &[&str]| headings.iter().position(|it| is_one_of(it, names));
        let port = find(&["port", "portnumber", "tcpport"]);
        let host = find(&HOST_HEADINGS).or((port == Some(1)).then_some(0))?;
        Some(Self { headings, host: Some(host), port })
    }

    /// `None` if the row is empty.
    fn read(&self, number: usize, cells: &[String]) -> Option<Line> {
        let first = cells.iter().position(|cell| !cell.is_empty())?;
        if cells[first].starts_with('#') && self.host.is_none_or(|host| host == first) {
            return None;
        }
        let host = self.host.unwrap_or(first);
        let (mut parts, mut in_remark) = words(cells.get(host).map_or("", String::as_str));
        let (mut columns, mut ambiguous) = (Vec::new(), None);
        for index in (0..cells.len().max(self.headings.len())).filter(|&index| index != host) {
            let cell = cells.get(index).map_or("", String::as_str);
            let heading = self.headings.get(index).filter(|heading| !heading.is_empty());
            let may_be_port = self.port.is_none() && parts.len() == 1 && columns.is_empty();
            let starts_as_number = cell.starts_with(|first: char| first.is_ascii_digit());
            match heading {
                Some(name) if self.port != Some(index) => columns.push((name.clone(), cell.into())),
                _ if in_remark || cell.is_empty() => {}
                None if cell.starts_with('#') => in_remark = true,
                None if !(may_be_port && starts_as_number) => {
                    ambiguous = ambiguous.or(is_address_or_port(cell).then_some(index + 1));
                    columns.push((format!("column_{}", index + 1), cell.into()));
                }
                _ => {
                    let (port, has_remark) = words(cell);
                    parts.extend(port);
                    in_remark = has_remark;
                }
            }
        }
        let address = match (ambiguous, cells.get(host)) {
            (Some(column), _) => Err(LineError::AmbiguousColumn(column)),
            (None, Some(cell)) if !cell.is_empty() => address(&parts),
            (None, _) => Err(LineError::NotOneAddress),
        };
        Some(Line { number, address, columns })
    }
}

fn address(parts: &[&str]) -> Result<Address, LineError> {
    match *parts {
        [address] => Ok(address.parse()?),
        [address, port] if port.starts_with(|first: char| first.is_ascii_digit()) => {
            let address: Address = address.parse()?;
            // pandas writes whole numbers so, once their column has an empty cell.
            let port = ringless_net::port(port.strip_suffix(".0").unwrap_or(port))?;
            match address.port {
                Some(own) if own != port => Err(LineError::TwoPorts),
                _ => Ok(Address { port: Some(port), ..address }),
            }
        }
        _ => Err(LineError::NotOneAddress),
    }
}

/// A cell's words up to any remark, and whether there is one.
fn words(cell: &str) -> (Vec<&str>, bool) {
    let all = cell.split(|letter: char| letter.is_whitespace() || DELIMITERS.contains(&letter));
    let all = all.map(|word| word.trim_matches(['"', '\''])).filter(|word| !word.is_empty());
    let is_remark = |word: &&str| word.starts_with('#');
    (
        all.clone().take_while(|word| !is_remark(word)).collect(),
        all.clone().any(|it| is_remark(&it)),
    )
}

/// Whether a heading is one of `names`, or its plural, whatever the case and spacing.
fn is_one_of(heading: &str, names: &[&str]) -> bool {
    let letters = heading.replace([' ', '_', '-', '\'', ':'], "").to_ascii_lowercase();
    names.iter().any(|name| matches!(letters.strip_prefix(name), Some("" | "s" | "es")))
}

/// Stricter than the parser of addresses, which would also take `ann` and `ann@example.com`.
fn is_address_or_port(cell: &str) -> bool {
    let is_qualified = cell.trim_end_matches('.').contains(['.', ':']) && !cell.contains('@');
    ringless_net::port(cell).is_ok() || is_qualified && cell.parse::<Address>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::{Line, read_hosts};
    use crate::Target;

    fn read(text: &str) -> Vec<Result<String, usize>> {
        let shown = |Line { number, address, columns }| {
            let target = Target::new(address.map_err(|_| number)?, None).unwrap().to_string();
            Ok(columns.iter().fold(target, |text, (name, cell)| format!("{text} {name}={cell}")))
        };
        read_hosts(text).map(shown).collect()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_hosts() {
        for text in [
            "a.test:8443\nb.test\n",
            "# \"fleet\r\n\r\n  a.test:8443  # web, 2\r\n\u{feff}https://b.test/#top",
            "a.test:8443\rb.test\u{a0}\r",
            "sep=;\nHost;Port\n\"a.test\";\"8443\"\nb.test;\n;\n",
            "a.test\t\t8443\t# web\n'b.test',443,\n",
            "host\na.test 8443\nhost\nb.test\n",
            "\"IP addresses\"\na.test,8443\n\"# c.test\"\nb.test\n",
            "host,port\na.test,8443.0\nb.test,\n",
            "Name Port\na.test 8443\nb.test\n",
            "port,host\n8443,a.test:8443\n,b.test\n",
        ] {
            assert_eq!(read(text), [Ok("a.test:8443".into()), Ok("b.test:443".into())], "{text}");
        }
    }

    #[test]
    fn further_columns_pass_through() {
        for (text, expected) in [
            ("a.test,8443,Ann Lee", "a.test:8443 column_3=Ann Lee"),
            ("a.test;Lee, Ann;ann@a.test", "a.test:443 column_2=Lee, Ann column_3=ann@a.test"),
            (
                "Owner,Host,Rack\n\"Lee,\n\"\"A\"\"\",a.test,7",
                "a.test:443 Owner=Lee,\n\"A\" Rack=7",
            ),
            ("host\tchat\tpeer\na.test\t#ops\tb.test", "a.test:443 chat=#ops peer=b.test"),
            ("host,port,owner\na.test", "a.test:443 owner="),
        ] {
            assert_eq!(read(text), [Ok(expected.into())], "{text}");
        }
    }

    #[test]
    fn a_line_that_is_not_one_address_is_named_and_stops_no_other() {
        let text = "Our servers\r\na.test b.test\r\na.test:1,2\r\na.test,0\r\n\r\n# remark\r\n\
                    a.test,b.test\r\na.test,1,2\r\nserver";
        let bad = [1, 2, 3, 4, 7, 8].map(Err);
        assert_eq!(read(text), [&bad[..], &[Ok("server:443".into())]].concat());
        assert_eq!(read("host,port\n,443"), [Err(2)]);
        let wide = |cell: &str| read(&format!("a.test{}", cell.repeat(300)));
        assert_eq!([wide(",x"), wide(",")], [[Err(1)], [Ok("a.test:443".into())]]);
    }

    #[test]
    fn a_stray_quote_hides_no_host_in_silence() {
        assert_eq!(read("a.test,\"Ann\nb.test,Bob\n"), [Err(1)]);
        assert_eq!(read("a.test,\"Ann\nb.test,\"Bob\nc.test"), [Err(1), Ok("c.test:443".into())]);
    }
}
