//! The definitions, written plainly on other people's AES and SHAKE. Slow, and not constant time.

use std::{vec, vec::Vec};

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use shake::{ExtendableOutput, Shake128, Update, XofReader};

use crate::{Expansion, NoiseTable};

pub(super) type Rows = Vec<Vec<u16>>;

pub(super) fn words(bytes: &[u8]) -> Vec<u16> {
    bytes.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect()
}

pub(super) fn generate(expansion: Expansion, seed: &[u8; 16], n: usize) -> Rows {
    let cipher = Aes128::new(seed.into());
    let row = |i: u16| {
        let mut bytes = vec![0; 2 * n];
        match expansion {
            Expansion::Shake => Shake128::default()
                .chain(i.to_le_bytes())
                .chain(seed)
                .finalize_xof()
                .read(&mut bytes),
            Expansion::Aes => {
                for (j, block) in (0u16..).step_by(8).zip(bytes.as_chunks_mut::<16>().0) {
                    block[..2].copy_from_slice(&i.to_le_bytes());
                    block[2..4].copy_from_slice(&j.to_le_bytes());
                    cipher.encrypt_block(block.into());
                }
            }
        }
        words(&bytes)
    };
    (0..n as u16).map(row).collect()
}

pub(super) fn transpose(a: &Rows) -> Rows {
    (0..a[0].len()).map(|j| a.iter().map(|row| row[j]).collect()).collect()
}

pub(super) fn multiply(a: &Rows, b: &Rows) -> Rows {
    let dot = |x: &[u16], y: &[u16]| {
        x.iter().zip(y).fold(0u16, |sum, (x, y)| sum.wrapping_add(x.wrapping_mul(*y)))
    };
    let columns = transpose(b);
    a.iter().map(|row| columns.iter().map(|column| dot(row, column)).collect()).collect()
}

pub(super) fn pack(entries: &[u16], bits: u32) -> Vec<u8> {
    let stream: Vec<u8> =
        entries.iter().flat_map(|x| (0..bits).rev().map(move |i| (x >> i & 1) as u8)).collect();
    stream.chunks(8).map(|byte| byte.iter().fold(0, |all, bit| all << 1 | bit)).collect()
}

/// The sample for each of the 2¹⁶ inputs, laid out from the counts.
pub(super) fn all_samples(table: &NoiseTable) -> Vec<i16> {
    let mut samples = Vec::new();
    for (magnitude, count) in (0i16..).zip(table.counts()) {
        let pairs = (count << (16 - table.bits())) / if magnitude == 0 { 2 } else { 1 };
        samples.extend([magnitude, -magnitude].repeat(pairs as usize));
    }
    samples
}

/// f·g in Z_q\[X\]/(Xⁿ + 1).
pub(super) fn negacyclic(f: &[i64], g: &[i64], q: i64) -> Vec<i64> {
    let n = f.len();
    let term = |k: usize, j: usize| if j <= k { f[j] * g[k - j] } else { -f[j] * g[n + k - j] };
    (0..n).map(|k| (0..n).map(|j| term(k, j)).sum::<i64>().rem_euclid(q)).collect()
}

const Q: i32 = 12289;

pub(super) fn help_rec(x: [i32; 4], coin: i32) -> [i32; 4] {
    let y = x.map(|x| 8 * x + 4 * coin);
    let u = y.map(|y| (y + Q) / (2 * Q));
    let k = (0..4).map(|j| (y[j] - 2 * Q * u[j]).abs()).sum::<i32>() >= 2 * Q;
    let z = if k { y.map(|y| y / (2 * Q)) } else { u };
    [z[0] - z[3], z[1] - z[3], z[2] - z[3], i32::from(k) + 2 * z[3]].map(|r| r.rem_euclid(4))
}

pub(super) fn rec(x: [i32; 4], r: [i32; 4]) -> bool {
    let t =
        |j: usize| (8 * x[j] - Q * if j == 3 { r[3] } else { 2 * r[j] + r[3] }).rem_euclid(8 * Q);
    (0..4).map(|j| t(j).min(8 * Q - t(j))).sum::<i32>() < 8 * Q
}
