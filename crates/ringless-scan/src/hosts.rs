//! A list of hosts, as an editor or a spreadsheet saves it.

use crate::target::Address;

/// A line that holds no address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadLine {
    /// Counted from 1.
    pub number: usize,
    /// What is wrong with it.
    pub reason: String,
}

/// The address on each line, which may have its port in a second column.
///
/// Empty lines, `#` comments and a heading such as `host,port` are passed over. Any other line
/// with more on it is bad, so that the words of a remark are never taken for hosts.
pub fn read_hosts(text: &str) -> Vec<Result<Address, BadLine>> {
    let text = text.replace("\r\n", "\n");
    let read = |(line, number)| {
        let address = match fields(line)[..] {
            [] => return None,
            [_, heading] if heading.eq_ignore_ascii_case("port") => return None,
            [address] => address.parse(),
            [address, port] if port.starts_with(|first: char| first.is_ascii_digit()) => {
                with_port(address, port)
            }
            _ => Err("expected one address, and at most a port; start a remark with #".into()),
        };
        Some(address.map_err(|reason| BadLine { number, reason }))
    };
    text.split(['\n', '\r']).zip(1..).filter_map(read).collect()
}

fn fields(line: &str) -> Vec<&str> {
    // Joined files have byte order marks within, and pasted text has zero-width spaces.
    let separates = |letter: char| letter.is_whitespace() || ",;\u{feff}\u{200b}".contains(letter);
    let fields = line.split(separates).map(|field| field.trim_matches(['"', '\'']));
    fields.filter(|field| !field.is_empty()).take_while(|field| !field.starts_with('#')).collect()
}

fn with_port(address: &str, port: &str) -> Result<Address, String> {
    let mut address: Address = address.parse()?;
    let port = port.parse().ok().filter(|&port| port != 0 && address.port.is_none());
    address.port = Some(port.ok_or("expected one address, and one port from 1 to 65535")?);
    Ok(address)
}

#[cfg(test)]
mod tests {
    use super::read_hosts;

    fn read(text: &str) -> Vec<Result<String, usize>> {
        let shown = |line: Result<super::Address, super::BadLine>| {
            line.map(|address| address.target(None).to_string()).map_err(|bad| bad.number)
        };
        read_hosts(text).into_iter().map(shown).collect()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_hosts() {
        for text in [
            "a.test:8443\nb.test\n",
            "# fleet\r\n\r\n  a.test:8443  # web\r\n\u{feff}https://b.test/#top",
            "a.test:8443\rb.test\u{a0}\r",
            "Host;Port\n\"a.test\";\"8443\"\nb.test;\n;\n",
            "a.test\t8443\n'b.test',443,\n",
        ] {
            assert_eq!(read(text), [Ok("a.test:8443".into()), Ok("b.test:443".into())], "{text}");
        }
    }

    #[test]
    fn a_line_that_is_not_one_address_is_named_and_stops_no_other() {
        let text = "Our servers\r\na.test b.test\r\na.test:1,2\r\na.test,0\r\nb.test";
        assert_eq!(read(text), [Err(1), Err(2), Err(3), Err(4), Ok("b.test:443".into())]);
    }
}
