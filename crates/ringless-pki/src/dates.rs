//! Times in certificates, and the time at which they are judged.

use std::fmt;

use rustls::pki_types::UnixTime;
use time::OffsetDateTime;

/// Seconds since 1970, or before it. It is displayed as `2027-03-01T00:00:00Z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

impl Time {
    /// The system's clock.
    pub fn now() -> Self {
        UnixTime::now().into()
    }
}

impl From<UnixTime> for Time {
    fn from(time: UnixTime) -> Self {
        Self(time.as_secs().try_into().unwrap_or(i64::MAX))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(time) = OffsetDateTime::from_unix_timestamp(self.0) else {
            return write!(f, "{} seconds from 1970", self.0);
        };
        let (hour, minute, second) = time.to_hms();
        write!(f, "{}T{hour:02}:{minute:02}:{second:02}Z", time.date())
    }
}

/// Whether certificates and CRLs must be in date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dates {
    /// They must be at this time.
    At(Time),
    /// For judging an open connection again, under new settings. What has merely expired passes,
    /// and no CRL is needed, but a CRL that lists a certificate still revokes it.
    Ignored,
}

impl Dates {
    /// They must be in date now.
    pub fn now() -> Self {
        Self::At(Time::now())
    }
}
