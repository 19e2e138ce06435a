//! The TLS-GROUP capability, which tells libssl of the groups.

use ringless_tls::Group;

use crate::abi::{Callback, Opaque};
use crate::error::{Reason, Result};
use crate::host::{Host, c_string};
use crate::params::{self, Param};

/// Lower numbers belong to the classical groups, which libssl would then use under our name.
const LOWEST_CODE_POINT: u16 = 512;

/// Each group's number on the wire: the table's, unless `code_point_GROUP` is configured.
pub(crate) fn code_points(host: &Host) -> Result<Vec<u16>> {
    let mut taken = Vec::new();
    for group in Group::ALL {
        let setting = format!("code_point_{group}");
        let code_point = match host.setting(&setting) {
            None => group.code_point(),
            Some(text) => parse(&text).ok_or_else(|| {
                Reason::Configuration.because(format!(
                    "{setting} is {text:?}, not a number from {LOWEST_CODE_POINT} to 65535"
                ))
            })?,
        };
        if let Some(other) = taken.iter().position(|&other| other == code_point) {
            let other = Group::ALL[other];
            let clash = format!("{other} and {group} both have the code point {code_point:#06x}");
            return Err(Reason::Configuration.because(clash));
        }
        taken.push(code_point);
    }
    Ok(taken)
}

fn parse(text: &str) -> Option<u16> {
    let number = match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => u16::from_str_radix(digits, 16),
        None => text.parse(),
    };
    number.ok().filter(|&number| number >= LOWEST_CODE_POINT)
}

pub(crate) fn announce(code_points: &[u16], callback: Callback, argument: Opaque) -> bool {
    const TLS_1_3: i32 = 0x0304;
    const UNBOUNDED: i32 = 0;
    const NEVER: i32 = -1;
    Group::ALL.iter().zip(code_points).all(|(group, &code_point)| {
        let name = c_string(group.name());
        let (code_point, bits) = (code_point.into(), group.security_bits().into());
        let description = [
            Param::text(c"tls-group-name", &name),
            Param::text(c"tls-group-name-internal", &name),
            Param::text(c"tls-group-alg", &name),
            Param::unsigned(c"tls-group-id", &code_point),
            Param::unsigned(c"tls-group-sec-bits", &bits),
            Param::unsigned(c"tls-group-is-kem", &1),
            Param::int(c"tls-min-tls", &TLS_1_3),
            Param::int(c"tls-max-tls", &UNBOUNDED),
            Param::int(c"tls-min-dtls", &NEVER),
            Param::int(c"tls-max-dtls", &NEVER),
        ];
        params::call(callback, argument, description)
    })
}
