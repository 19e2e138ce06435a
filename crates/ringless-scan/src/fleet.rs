//! The servers to try, each once.

use std::collections::{HashMap, HashSet};

use ringless_net::{Address, AddressError};

use crate::failure::{Cause, Failure, Hint};
use crate::hosts::{Line, LineError, MAX_COLUMNS, read_hosts};
use crate::protocol::StartTls;
use crate::target::Target;

/// Servers in the order given, with the further columns of the list that named them.
#[derive(Debug, Default)]
pub struct Fleet {
    servers: Vec<Server>,
    /// The further columns' names.
    columns: Vec<String>,
    /// Where each target stands in `servers`.
    places: HashMap<Target, usize>,
}

/// A server to try, or a line of a list that names none.
#[derive(Debug)]
pub struct Server {
    /// `HOST:PORT`, or else what stood in its place, such as `line 3`.
    pub name: String,
    /// What to connect to, or why there is nothing.
    pub target: Result<Target, Failure>,
    /// Each cell of a further column, with that column's place in the fleet's.
    cells: Vec<(usize, String)>,
}

impl Fleet {
    /// Adds a server, unless it is there already.
    pub fn add(&mut self, target: Target) {
        self.place_of(target);
    }

    /// Adds a server that cannot be tried.
    pub fn add_failed(&mut self, name: String, failure: Failure) {
        self.servers.push(Server { name, target: Err(failure), cells: Vec::new() });
    }

    /// Adds each line of a list of hosts, plain or CSV, and returns how many there were. A line
    /// that is not an address becomes a server that cannot be tried.
    pub fn add_list(&mut self, text: &str, starttls: Option<StartTls>) -> usize {
        let mut count = 0;
        for Line { number, address, columns } in read_hosts(text) {
            count += 1;
            let target = |address: Address| Ok(Target::new(address, starttls)?);
            let (target, mut cells) = match self.cells(columns) {
                Some(cells) => (address.and_then(target).map_err(bad_line), cells),
                None => (Err(bad_line(LineError::TooManyColumns)), Vec::new()),
            };
            cells.retain(|(_, cell)| !cell.is_empty());
            let place = target.map(|target| self.place_of(target)).unwrap_or_else(|failure| {
                self.add_failed(format!("line {number}"), failure);
                self.servers.len() - 1
            });
            self.servers[place].cells.extend(cells);
        }
        count
    }

    /// The servers.
    pub fn servers(&self) -> &[Server] {
        &self.servers
    }

    /// The names of the list's further columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// A server's cell in each of [`columns`](Self::columns). If several lines name the server, it
    /// has all their values, parted by semicolons.
    pub fn cells_of(&self, server: &Server) -> Vec<String> {
        let mut values = vec![Vec::new(); self.columns.len()];
        let mut seen = HashSet::new();
        for (column, cell) in server.cells.iter().filter(|cell| seen.insert(*cell)) {
            values[*column].push(cell.as_str());
        }
        values.iter().map(|cells| cells.join("; ")).collect()
    }

    fn place_of(&mut self, target: Target) -> usize {
        *self.places.entry(target).or_insert_with_key(|target| {
            let (name, target) = (target.to_string(), Ok(target.clone()));
            self.servers.push(Server { name, target, cells: Vec::new() });
            self.servers.len() - 1
        })
    }

    /// `None` if there would be too many columns.
    fn cells(&mut self, named: Vec<(String, String)>) -> Option<Vec<(usize, String)>> {
        let place = |(name, cell)| match self.columns.iter().position(|known| *known == name) {
            Some(column) => Some((column, cell)),
            None if self.columns.len() == MAX_COLUMNS => None,
            None => {
                self.columns.push(name);
                Some((self.columns.len() - 1, cell))
            }
        };
        named.into_iter().map(place).collect()
    }
}

impl Server {
    /// The protocol in which it is asked for TLS, if any.
    pub fn starttls(&self) -> Option<StartTls> {
        self.target.as_ref().ok()?.starttls
    }
}

fn bad_line(error: LineError) -> Failure {
    let failure = Failure::new(Cause::BadAddress, error.to_string());
    match error {
        LineError::Address(AddressError::Range) => failure.hint(Hint::Range),
        _ => failure,
    }
}
