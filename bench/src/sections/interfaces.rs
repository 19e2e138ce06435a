//! What each interface adds.

use std::time::{Duration, Instant};

use anyhow::Result;
use ringless::Algorithm;
use ringless_tls::rustls::kx_group;
use ringless_tls::{Group, Kem};
use serde_json::{Value, json};

use crate::interfaces::{C, Evp, Hybrid, Python, Ringless, Rustls};
use crate::peers::Ecdh;
use crate::race::{Runner, check_agreement, median, race, timed};

/// rustls and EVP are set against the group in Rust. C and Python are set against the same pairing
/// outside TLS, where a hybrid also hashes its messages.
pub fn all(each: Duration) -> Result<Vec<Value>> {
    let row = |(&group, kem): (&Group, Kem)| {
        let (in_tls, rustls, evp) =
            (Hybrid(group.kem()), Rustls(kx_group(group)), Evp::new(group)?);
        let (outside, c, python) = (Hybrid(kem), C::new(kem)?, Python::new(kem)?);
        check_agreement(&in_tls, &rustls)?;
        check_agreement(&in_tls, &evp)?;
        check_agreement(&outside, &c)?;

        let (lattice, curve) = (Ringless(group.algorithm()), group.curve().map(Ecdh));
        let mut runners: Vec<&dyn Runner> =
            vec![&in_tls, &rustls, &evp, &outside, &c, &python, &lattice];
        runners.extend(curve.iter().map(|curve| curve as &dyn Runner));
        let times: Vec<f64> = race(&runners, each)?.iter().map(|times| times.exchange).collect();
        Ok(json!({
            "group": group.name(),
            "exchange_us": times[0],
            "over_parts": times[0] / times[6..].iter().sum::<f64>(),
            "rustls": times[1] / times[0],
            "evp": times[2] / times[0],
            "outside_tls": times[3] / times[0],
            "c": times[4] / times[3],
            "python": times[5] / times[3],
        }))
    };
    Group::ALL.iter().zip(Kem::all()).map(row).collect()
}

/// The throughput of two threads, over that of one.
pub fn threads(each: Duration) -> Result<Vec<Value>> {
    let row = |(algorithm, count): (Algorithm, usize)| {
        let in_rust = |threads: usize| {
            let work = || (0..count).try_for_each(|_| Ringless(algorithm).exchange().map(drop));
            let (result, time) = timed(|| {
                std::thread::scope(|scope| {
                    let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
                    threads.into_iter().try_for_each(|thread| thread.join().expect("no panic"))
                })
            });
            result.map(|()| time)
        };
        let python = Python::new(algorithm.into())?;
        let (start, mut gains) = (Instant::now(), Vec::new());
        while gains.is_empty() || start.elapsed() < 4 * each {
            gains.push([
                2.0 * in_rust(1)? / in_rust(2)?,
                2.0 * python.on_threads(1, count)? / python.on_threads(2, count)?,
            ]);
        }
        let [rust, python] = [0, 1].map(|i| median(gains.iter().map(|gains| gains[i])));
        Ok(json!({ "algorithm": algorithm.name(), "rust": rust, "python": python }))
    };
    let work = [
        (Algorithm::FRODOKEM_640_AES, 100),
        (Algorithm::FRODOKEM_976_AES, 50),
        (Algorithm::NEWHOPE, 1500),
    ];
    work.into_iter().map(row).collect()
}
