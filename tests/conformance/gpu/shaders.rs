//! The WGSL itself. Each snapshot is of a shader that has just given the right answer.

use lanecast::prelude::*;

/// A GPU that has compiled nothing yet.
fn gpu() -> Option<Device> {
    super::gpu().map(|_| Device::gpu().unwrap())
}

/// The text depends on what the adapter has.
fn is_lavapipe(gpu: &Device) -> bool {
    gpu.adapter().is_some_and(|adapter| adapter.contains("llvmpipe"))
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in parallel(0..y.len()) {
        y[i] += a * x[i];
    }
}

#[test]
fn arithmetic() {
    let Some(gpu) = gpu() else { return };
    let mut y = [1.0, 2.0];
    saxpy::launch(&gpu, 3.0, &[10.0, 20.0], &mut y).unwrap();
    assert_eq!(y, [31.0, 62.0]);
    if is_lavapipe(&gpu) {
        insta::assert_snapshot!(saxpy::explain(&gpu).unwrap().wgsl());
    }
}

#[kernel]
fn least_factors(numbers: &[u32], factors: &mut [u8]) {
    for i in parallel(0..numbers.len()) {
        let (number, mut found) = (numbers[i], 0);
        'search: for small in 2..number {
            for large in small..number {
                if small * large == number {
                    found = small;
                    break 'search;
                }
            }
        }
        factors[i] = found as u8;
    }
}

#[test]
fn loops_and_bytes() {
    let Some(gpu) = gpu() else { return };
    let mut factors = [9; 3];
    least_factors::launch(&gpu, &[35, 13, 121], &mut factors).unwrap();
    assert_eq!(factors, [5, 0, 11]);
    if is_lavapipe(&gpu) {
        insta::assert_snapshot!(least_factors::explain(&gpu).unwrap().wgsl());
    }
}

#[kernel]
fn double(samples: &mut [short4]) {
    for i in parallel(0..samples.len()) {
        samples[i] = samples[i] + samples[i];
    }
}

#[test]
fn short4_is_a_native_vector_where_there_is_one() {
    let Some(gpu) = gpu() else { return };
    let mut samples = [short4::new(1, -2, 20_000, 4)];
    double::launch(&gpu, &mut samples).unwrap();
    assert_eq!(samples, [short4::new(2, -4, -25_536, 8)]);
    if is_lavapipe(&gpu) {
        let shader = double::explain(&gpu).unwrap().wgsl();
        assert!(shader.contains("samples_1: array<vec4<i16>>"), "{shader}");
    }
}

#[kernel]
fn var(launch: &[u32], r#loop: u32, größe: u32, __x: u32, select: &mut [u32]) {
    for thread in parallel(0..select.len()) {
        let (jump, v1, 数) = (launch[thread] + r#loop, launch[thread] * größe, launch[thread] ^ __x);
        let (min, min_1) = (jump.min(v1), jump.max(数));
        select[thread] = min + min_1;
    }
}

#[test]
fn names_that_mean_something_to_wgsl_are_harmless() {
    let Some(gpu) = gpu() else { return };
    let (mut got, mut wanted) = ([0; 2], [0; 2]);
    var::launch(&gpu, &[5, 6], 7, 2, 64, &mut got).unwrap();
    var(&[5, 6], 7, 2, 64, &mut wanted);
    assert_eq!(got, wanted);
}

#[test]
fn lane_wise_methods_stay_whole_vectors() {
    #[kernel(fast_math)]
    fn shade(a: &[float4], b: &[int4], out: &mut [int4]) {
        for i in parallel(0..out.len()) {
            let (a, b) = (a[i].abs().sqrt().round(), b[i]);
            out[i] = a.lanes_gt(b.cast()).select(a.cast::<int4>().min(b << 2), -b.saturating_add(b));
        }
    }
    let Some(gpu) = gpu() else { return };
    let mut out = [int4::default()];
    shade::launch(&gpu, &[float4::new(-9.0, 99.0, 1.0, 0.0)], &[int4::splat(2)], &mut out).unwrap();
    assert_eq!(out, [int4::new(3, 8, -4, -4)]);
    let shader = shade::explain(&gpu).unwrap().wgsl();
    // The launch's own words are in vectors too.
    assert_eq!(
        shader.lines().find(|line| line.contains(".w") && !line.contains("launch") && !line.contains("report")),
        None
    );
}
