//! Short vectors are shuffled as seldom as they can be.

use super::*;
use lanecast::prelude::*;

fn points<const N: usize, T: Clone + std::fmt::Debug>(len: usize, from_array: fn([f32; N]) -> T) -> Unaligned<T> {
    random(len, |bits| from_array(std::array::from_fn(|at| f32::from((bits >> (8 * at)) as i8))))
}

#[test]
fn a_sum_of_vectors_goes_round_a_loop_as_it_lies_in_memory() {
    #[kernel]
    fn blur(pixels: &[float4], weights: &[f32], out: &mut [float4]) {
        for i in parallel(0..out.len()) {
            let mut sum = float4::splat(0.0);
            for (k, &weight) in weights.iter().enumerate() {
                sum += pixels[i + k] * weight;
            }
            out[i] = sum;
        }
    }
    assert_loop_lacks(blur::explain, "f32x16 = mul", &["shuffle"]);
    for len in SOME_LENGTHS {
        let mut out = Unaligned::filled(len, float4::splat(0.0));
        agree!(blur(&*points(len + 4, float4::from_array), &*floats(5)) => out);
    }
}

#[test]
fn a_vector_whose_components_a_loop_wants_is_taken_apart_before_it() {
    #[kernel]
    fn nearest(centres: &[float3], points: &[float3], out: &mut [f32]) {
        for i in parallel(0..out.len()) {
            out[i] = centres.iter().fold(f32::MAX, |least, &centre| least.min((points[i] - centre).dot(centre)));
        }
    }
    assert_loop_lacks(nearest::explain, "f32x16 = mul", &["shuffle"]);
    for len in SOME_LENGTHS {
        let mut out = Unaligned::filled(len, 0.0);
        agree!(nearest(&*points(7, float3::from_array), &*points(len, float3::from_array)) => out);
    }
}

#[test]
fn scalar_code_keeps_a_vector_of_floats_in_one_register() {
    #[kernel]
    fn gather(starts: &[u32], links: &[u32], points: &[float3], out: &mut [float3]) {
        for i in parallel(0..out.len()) {
            let mut sum = float3::new(i as f32, 1.0, 2.0);
            for &link in &links[starts[i] as usize..starts[i + 1] as usize] {
                sum = (sum - points[link as usize]).abs();
            }
            out[i] = if sum.y > 100.0 { sum } else { sum * sum.z };
        }
    }
    assert_loop_lacks(gather::explain, "f32x16 = sub", &["f32 = sub", "shuffle"]);
    let (starts, links) = (Unaligned::from_fn(101, |at| (at * at / 25) as u32), random(400, |bits| bits as u32 % 50));
    let mut out = Unaligned::filled(100, float3::splat(0.0));
    agree!(gather(&*starts, &*links, &*points(50, float3::from_array)) => out);
}
