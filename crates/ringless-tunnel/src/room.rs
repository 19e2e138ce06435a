//! The limit on a listener's connections, and who gives way at it.
//!
//! Spares give way first, and then the oldest unfinished handshake. Otherwise strangers could fill
//! every place with a ClientHello that they never finish.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use crate::lock::lock;

/// So many handshakes are never evicted, even beyond the limit. A newcomer may turn out to be only
/// a spare, and must not cost an application its connection.
const LOBBY: usize = 16;

/// Dropping a sender evicts its connection.
type Waiting = BTreeMap<u64, oneshot::Sender<Infallible>>;

#[derive(Default)]
pub(crate) struct Room(Mutex<Occupants>);

#[derive(Default)]
struct Occupants {
    limit: usize,
    open: usize,
    handshakes: Waiting,
    spares: Waiting,
    arrivals: u64,
}

/// One connection's place, until it is dropped.
pub(crate) struct Place {
    room: Arc<Room>,
    /// Its key among those that wait, until it is open.
    ticket: Option<u64>,
}

/// Ends when a connection that is not yet open should give up its place.
pub(crate) type Eviction = oneshot::Receiver<Infallible>;

impl Room {
    pub(crate) fn set_limit(&self, limit: usize) {
        lock(&self.0).limit = limit;
    }

    pub(crate) fn limit(&self) -> usize {
        lock(&self.0).limit
    }

    pub(crate) fn open(&self) -> usize {
        lock(&self.0).open
    }

    pub(crate) fn spares(&self) -> usize {
        lock(&self.0).spares.len()
    }

    /// A place for a handshake, unless open connections hold them all. It also says whether another
    /// connection was evicted for it.
    pub(crate) fn arrive(self: &Arc<Self>) -> Option<(Place, Eviction, bool)> {
        let room = &mut *lock(&self.0);
        if room.open >= room.limit {
            return None;
        }
        let is_full = room.open + room.spares.len() + room.handshakes.len() >= room.limit;
        let has_evicted = is_full
            && (room.spares.pop_first().is_some()
                || room.handshakes.len() >= LOBBY && room.handshakes.pop_first().is_some());
        let (evict, eviction) = oneshot::channel();
        room.arrivals += 1;
        room.handshakes.insert(room.arrivals, evict);
        Some((Place { room: self.clone(), ticket: Some(room.arrivals) }, eviction, has_evicted))
    }
}

impl Place {
    /// If there is no room for a spare, this evicts it.
    pub(crate) fn wait_as_spare(&self) {
        let room = &mut *lock(&self.room.0);
        let entry = self.ticket.and_then(|ticket| room.handshakes.remove_entry(&ticket));
        if room.open + room.spares.len() < room.limit {
            room.spares.extend(entry);
        }
    }

    /// Says whether there is room to carry data. From then on, nothing evicts the connection.
    pub(crate) fn open(&mut self) -> bool {
        let room = &mut *lock(&self.room.0);
        let has_room = room.open < room.limit;
        if let Some(ticket) = self.ticket.take_if(|_| has_room) {
            room.forget(ticket);
            room.open += 1;
        }
        has_room
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let room = &mut *lock(&self.room.0);
        match self.ticket {
            Some(ticket) => room.forget(ticket),
            None => room.open -= 1,
        }
    }
}

impl Occupants {
    fn forget(&mut self, ticket: u64) {
        self.handshakes.remove(&ticket);
        self.spares.remove(&ticket);
    }
}

#[cfg(test)]
mod tests {
    use oneshot::error::TryRecvError;

    use super::*;

    #[test]
    fn spares_give_way_before_handshakes_and_open_connections_never() {
        let is_evicted = |it: &mut Eviction| it.try_recv() == Err(TryRecvError::Closed);
        let room = Arc::new(Room::default());
        room.set_limit(2);
        let (mut first, mut firsts, _) = room.arrive().unwrap();
        let (spare, mut spares, _) = room.arrive().unwrap();
        spare.wait_as_spare();
        let mut crowd: Vec<_> = (1..LOBBY).map(|_| room.arrive().unwrap()).collect();
        assert!(is_evicted(&mut spares) && !is_evicted(&mut firsts));

        assert!(first.open());
        crowd.extend([room.arrive().unwrap(), room.arrive().unwrap()]);
        assert!(is_evicted(&mut crowd[0].1) && !is_evicted(&mut crowd[1].1));
        assert!(crowd[1].0.open() && !crowd[2].0.open() && room.arrive().is_none());
        drop(first);
        assert!(crowd[2].0.open());
    }
}
