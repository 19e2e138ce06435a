//! Transposes matrices of 16-bit words, in squares of 8×8.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use crate::arch::Simd;

/// `input` has `rows` and `columns`, both multiples of 8. `output` is aligned for vectors, and has
/// `stride` words for each of its rows: `rows`, rounded up to whole vectors, or more.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(
    cpu: S,
    input: &[u16],
    [rows, columns]: [usize; 2],
    output: &mut [u16],
    stride: usize,
) {
    let (input, output) = (cast_slice::<_, [u16; 8]>(input), cast_slice_mut::<_, S::Words>(output));
    let (width, stride) = (columns / 8, stride / S::WORDS);
    for v in 0..rows.div_ceil(S::WORDS) {
        for column in 0..width {
            let mut tile = [S::Words::zeroed(); 8];
            for block in 0..S::WORDS / 8 {
                // Past the last row, there are zeros.
                let Some(square) = input
                    .get((v * S::WORDS + 8 * block) * width + column..)
                    .and_then(|rest| rest.get(..=7 * width))
                else {
                    break;
                };
                for i in 0..8 {
                    cast_slice_mut(&mut tile)[i * S::WORDS / 8 + block] = square[i * width];
                }
            }
            // Three perfect shuffles transpose the square that each block is a row of.
            for _ in 0..3 {
                let before = tile;
                for i in 0..4 {
                    [tile[2 * i], tile[2 * i + 1]] = cpu.zip(before[i], before[i + 4]);
                }
            }
            let out = &mut output[8 * column * stride + v..][..=7 * stride];
            for i in 0..8 {
                out[i * stride] = tile[i];
            }
        }
    }
}
