//! Four short amounts side by side, read at once with AVX2. Cells vary in length, and this never branches on one.

#[cfg(target_arch = "x86_64")]
pub use avx2::Four;

/// Other processors read a cell at a time.
#[cfg(not(target_arch = "x86_64"))]
pub enum Four {}

#[cfg(not(target_arch = "x86_64"))]
impl Four {
    pub fn new(_delimiter: u8, _point: u8) -> Option<Self> {
        None
    }

    pub fn read(&self, _text: &[u8]) -> Option<([i64; 4], usize)> {
        match *self {}
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::__m256i;

    use pulp::cast;
    use pulp::x86::V3;

    pub struct Four {
        simd: V3,
        delimiters: __m256i,
        points: __m256i,
    }

    impl Four {
        /// Nothing if this processor lacks the instructions.
        pub fn new(delimiter: u8, point: u8) -> Option<Self> {
            V3::try_new().map(|simd| Self { simd, delimiters: cast([delimiter; 32]), points: cast([point; 32]) })
        }

        /// The billionths in four cells of one to eight bytes, and the length of them all. Quick only `with_vectors`.
        #[inline(always)]
        pub fn read(&self, text: &[u8]) -> Option<([i64; 4], usize)> {
            let text = text.first_chunk::<40>()?;
            let [a, b, c, d] = self.ends(text);
            // A byte for each cell: 64, and how many bytes it has fewer than eight.
            let ends = (a | b << 8 | c << 16 | d << 24) as u32;
            let spare = (ends << 8).wrapping_add(0x4949_4948).wrapping_sub(ends);
            if spare & 0xf8f8_f8f8 != 0x4040_4040 {
                return None;
            }
            let word = |start: usize| text[start % 32..].first_chunk().copied().unwrap_or([0; 8]);
            let words = cast([word(0), word(a + 1), word(b + 1), word(c + 1)]);
            Some((self.amounts(words, spare & 0x0707_0707)?, d))
        }

        /// The last cell may end its line.
        #[inline(always)]
        fn ends(&self, text: &[u8; 40]) -> [usize; 4] {
            let V3 { avx2, .. } = self.simd;
            let from = |start: usize| -> __m256i { cast(text[start..].first_chunk().copied().unwrap_or([0u8; 32])) };
            let (head, tail) = (from(0), from(4));
            let (delimiter, space) = (self.delimiters, cast([b' '; 32]));
            let stops =
                avx2._mm256_or_si256(avx2._mm256_cmpeq_epi8(tail, delimiter), avx2._mm256_cmpgt_epi8(space, tail));
            let stops = u64::from(avx2._mm256_movemask_epi8(stops) as u32) << 4 | 1 << 56;
            let first =
                u64::from(avx2._mm256_movemask_epi8(avx2._mm256_cmpeq_epi8(head, delimiter)) as u32) | 0b111 << 48;
            let second = first & (first - 1);
            let third = second & (second - 1);
            let fourth = stops & !(third ^ (third - 1));
            let place = |marks: u64| marks.trailing_zeros() as usize;
            [place(first), place(second), place(third), place(fourth)]
        }

        /// Each word starts with a cell. `spare` has a byte for each, which counts the bytes after the cell.
        #[inline(always)]
        fn amounts(&self, words: __m256i, spare: u32) -> Option<[i64; 4]> {
            let V3 { sse2, avx, avx2, .. } = self.simd;
            let (bytes, lanes) =
                (|byte: u8| -> __m256i { cast([byte; 32]) }, |lane: u64| -> __m256i { cast([lane; 4]) });
            // Moving each cell to the end of its word drops what follows, and puts zeros before it.
            let shifts = avx2._mm256_cvtepu8_epi64(sse2._mm_cvtsi32_si128((spare * 8) as i32));
            let digits = avx2._mm256_sllv_epi64(avx2._mm256_xor_si256(words, bytes(b'0')), shifts);
            // A point that starts its cell, or is its second, is left in, and so refused below.
            let points = avx2._mm256_cmpeq_epi8(words, self.points);
            let points = avx2._mm256_sllv_epi64(avx2._mm256_and_si256(points, lanes(0x8080_8080_8080_8000)), shifts);
            let up_to_point = avx2._mm256_xor_si256(points, avx2._mm256_sub_epi64(points, lanes(1)));
            let moved = avx2._mm256_andnot_si256(avx2._mm256_cmpeq_epi64(points, lanes(0)), up_to_point);
            let digits = avx2._mm256_blendv_epi8(digits, avx2._mm256_slli_epi64::<8>(digits), moved);
            let excess = avx2._mm256_subs_epu8(digits, bytes(9));
            if avx._mm256_testz_si256(excess, excess) == 0 {
                return None;
            }
            let twos = avx2._mm256_maddubs_epi16(digits, cast([[10u8, 1]; 16]));
            let fours = avx2._mm256_madd_epi16(twos, cast([[100u16, 1]; 8]));
            let eights =
                avx2._mm256_add_epi64(avx2._mm256_mul_epu32(fours, lanes(10_000)), avx2._mm256_srli_epi64::<32>(fours));
            let places = avx2._mm256_sad_epu8(avx2._mm256_andnot_si256(up_to_point, bytes(1)), lanes(0));
            let values = cast([1_000_000_000u32, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1_000, 100]);
            Some(cast(avx2._mm256_mul_epu32(eights, avx2._mm256_permutevar8x32_epi32(values, places))))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::tape::text::scan;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

        #[test]
        fn four_at_once_are_four_in_turn(
            cells in prop::array::uniform4(prop_oneof![12 => "[0-9]{1,5}(\\.[0-9]{0,3})?", 2 => "[0-9]\\.?[0-9]{5,8}", 1 => "[0-9./:\n\u{ff}]{0,4}", 1 => "[0-9]{0,40}"]),
            ending in "[,\n\r]",
        ) {
            let (Some(four), row) = (Four::new(b',', b'.'), cells.join(",")) else { return Ok(()) };
            let alone = |cell: &String| {
                let (size, length) = scan::size(cell.as_bytes(), b'.')?;
                (length == cell.len() && (1..=8).contains(&length)).then_some(size.0 as i64)
            };
            let want = cells.iter().map(alone).collect::<Option<Vec<_>>>().map(|amounts| (amounts, row.len()));
            let found = four.read(format!("{row}{ending}{:1<40}", "").as_bytes());
            // The last cell may seem to end early, which its row then shows.
            let found = found.filter(|(_, length)| *length >= row.len());
            prop_assert_eq!(found.map(|(amounts, length)| (amounts.to_vec(), length)), want);
        }
    }
}
