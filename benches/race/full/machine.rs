//! What the cores of the current pool can do at best.

use crate::common::best_times;
use anyhow::Result;
use rayon::prelude::*;
use std::{hint::black_box, time::Duration};

#[derive(Clone, Copy)]
pub struct Limits {
    /// In bytes for each nanosecond: the best copy or triad, with ordinary or non-temporal stores.
    pub bandwidth: f64,
    /// In `f32` operations for each nanosecond, of which a fused multiply-add is two. Only x86-64's is measured.
    pub arithmetic: Option<f64>,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([f32; 16]);

/// Reads and writes nearly all of the lines once, and gives the number that it did.
type Stream = fn(&mut [Line]) -> usize;

/// Gives the number of operations that it did.
type Burn = fn() -> usize;

impl Limits {
    pub fn measure(bytes: usize) -> Result<Self> {
        let (cores, duration) = (rayon::current_num_threads(), Duration::from_secs(1));
        let mut lines = vec![Line([1.0; 16]); bytes / size_of::<Line>()];
        let share = lines.len().div_ceil(cores);
        let mut spread = |stream: &Stream| lines.par_chunks_mut(share).map(stream).sum::<usize>() * size_of::<Line>();
        let (mut streams, burn) = widest_vectors();
        streams.extend([copy as Stream, triad]);
        let bandwidth = best_rate(&streams, duration, &mut spread)?;
        let burn_all = |burn: &Burn| (0..cores).into_par_iter().map(|_| burn()).sum();
        let arithmetic = burn.map(|burn| best_rate(&[burn], duration / 4, burn_all)).transpose()?;
        Ok(Self { bandwidth, arithmetic })
    }

    pub fn or_better(self, other: Self) -> Self {
        let arithmetic = self.arithmetic.zip(other.arithmetic).map(|(a, b)| a.max(b));
        Self { bandwidth: self.bandwidth.max(other.bandwidth), arithmetic }
    }
}

/// The most work that any of `ways` does in a nanosecond. `run` gives the amount that it did.
fn best_rate<W>(ways: &[W], duration: Duration, mut run: impl FnMut(&W) -> usize) -> Result<f64> {
    let amounts: Vec<_> = ways.iter().map(&mut run).collect();
    let times = best_times(ways, duration, |way| {
        black_box(run(way));
        Ok(())
    })?;
    Ok(amounts.iter().zip(times).map(|(&amount, time)| amount as f64 / time.as_nanos() as f64).fold(0.0, f64::max))
}

fn parts<const N: usize>(lines: &mut [Line]) -> [&mut [Line]; N] {
    let mut parts = lines.chunks_exact_mut(lines.len() / N);
    std::array::from_fn(|_| parts.next().expect("there are N or more"))
}

fn copy(lines: &mut [Line]) -> usize {
    let [to, from] = parts(lines);
    to.copy_from_slice(from);
    2 * to.len()
}

fn triad(lines: &mut [Line]) -> usize {
    let [a, b, c] = parts(lines);
    for ((a, b), c) in a.iter_mut().zip(&*b).zip(&*c) {
        a.0 = std::array::from_fn(|lane| b.0[lane] + 3.0 * c.0[lane]);
    }
    3 * a.len()
}

#[cfg(not(target_arch = "x86_64"))]
fn widest_vectors() -> (Vec<Stream>, Option<Burn>) {
    (Vec::new(), None)
}

#[cfg(target_arch = "x86_64")]
fn widest_vectors() -> (Vec<Stream>, Option<Burn>) {
    use std::arch::x86_64::*;

    macro_rules! if_present {
        ($feature:tt, $lanes:literal, $splat:ident, $load:ident, $store:ident, $bypass:ident, $mul_add:ident) => {{
            /// A copy if `N` is 2, and a triad if it is 3.
            #[target_feature(enable = $feature)]
            fn stream<const N: usize, const BYPASSES_CACHE: bool>(lines: &mut [Line]) -> usize {
                let parts = parts::<N>(lines);
                let len = parts[0].len();
                let parts = parts.map(|part| part.as_mut_ptr().cast::<f32>());
                for at in (0..len * 16).step_by($lanes) {
                    // SAFETY: each part is `len` aligned lines.
                    unsafe {
                        let (to, last) = (parts[0].add(at), $load(parts[N - 1].add(at)));
                        let value = if N == 2 { last } else { $mul_add(last, $splat(3.0), $load(parts[1].add(at))) };
                        if BYPASSES_CACHE { $bypass(to, value) } else { $store(to, value) }
                    }
                }
                _mm_sfence();
                N * len
            }

            #[target_feature(enable = $feature)]
            fn burn() -> usize {
                const ROUNDS: usize = 200_000;
                // Enough chains to hide the latency, and few enough to stay in registers.
                let (mut chains, half) = black_box(([$splat(1.0); 12], $splat(0.5)));
                for _ in 0..ROUNDS {
                    for chain in &mut chains {
                        *chain = $mul_add(*chain, half, half);
                    }
                }
                2 * $lanes * black_box(chains).len() * ROUNDS
            }

            if is_x86_feature_detected!($feature) {
                // SAFETY: this processor has the feature.
                return unsafe {
                    let streams: [Stream; 4] = [
                        |lines| stream::<2, false>(lines),
                        |lines| stream::<2, true>(lines),
                        |lines| stream::<3, false>(lines),
                        |lines| stream::<3, true>(lines),
                    ];
                    (streams.into(), Some(|| burn()))
                };
            }
        }};
    }

    if_present!("avx512f", 16, _mm512_set1_ps, _mm512_load_ps, _mm512_store_ps, _mm512_stream_ps, _mm512_fmadd_ps);
    if_present!("fma", 8, _mm256_set1_ps, _mm256_load_ps, _mm256_store_ps, _mm256_stream_ps, _mm256_fmadd_ps);
    (Vec::new(), None)
}
