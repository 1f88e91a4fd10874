//! What `explain` says of kernels.

use crate::harness::{cpus, devices};
use lanecast::explain::{Explanation, Kind, Zone};
use lanecast::prelude::*;

fn device(name: &str) -> Option<&'static Device> {
    devices().iter().find(|device| device.name() == name)
}

/// The kind of each remark on the hot code, with the line of source that it points at.
fn hot_lines(explanation: &Explanation) -> Vec<(Kind, &'static str)> {
    let line = |number: u32| include_str!("explain.rs").lines().nth(number as usize - 1).unwrap().trim();
    explanation.hot().map(|remark| (remark.kind, line(remark.location.line))).collect()
}

#[kernel]
fn scale<T: Float>(factor: T, x: &[T], out: &mut [T]) {
    for i in parallel(0..out.len()) {
        out[i] = factor * x[i];
    }
}

#[test]
fn checks_that_leave_the_hot_code_are_in_other_zones() {
    for device in cpus() {
        let [single, double] = [scale::explain::<f32>(device), scale::explain::<f64>(device)].map(Result::unwrap);
        assert_eq!(hot_lines(&single), [], "{single}");
        assert!(single.remarks().any(|remark| remark.kind == Kind::Check && remark.zone != Zone::Hot), "{single:#}");
        assert!(single.assembly().contains("mulps") && double.assembly().contains("mulpd"), "{}", single.assembly());
        assert!(!single.assembly().contains("(bad)"), "{}", single.assembly());
        let [lanes] = single.widths()[..] else { panic!("{single}") };
        assert!(single.to_string().contains(&format!("in gangs of {lanes}: no gather")) && lanes >= 4, "{single}");
        assert!(single.plan().contains("dispatch") && single.register_ir().contains("f32x"));
    }
}

#[test]
fn each_remark_is_at_its_line() {
    #[kernel(scatter)]
    fn shuffle(from: &[u32], to: &[u32], table: &[f32], out: &mut [f32]) {
        for i in parallel(0..from.len()) {
            let value = table[from[i] as usize];
            out[to[i] as usize] = value;
        }
    }
    let (load, store) = ("let value = table[from[i] as usize];", "out[to[i] as usize] = value;");
    for device in cpus() {
        let explanation = shuffle::explain(device).unwrap();
        let lines = hot_lines(&explanation);
        let has = |kinds: &[Kind], line| kinds.iter().any(|&kind| lines.contains(&(kind, line)));
        assert!(has(&[Kind::Check], load) && has(&[Kind::Check], store), "{explanation}");
        if explanation.widths() == [1] {
            assert!(has(&[Kind::ScalarLoop], load) && lines.len() == 3, "{explanation}");
            continue;
        }
        assert!(has(&[Kind::Gather, Kind::ScalarLoad], load), "{explanation}");
        assert!(has(&[Kind::Scatter, Kind::ScalarStore], store), "{explanation}");
        assert_eq!(lines.len(), 4, "{explanation}");
        assert_eq!(has(&[Kind::Gather], load), explanation.assembly().contains("gather"));
        let text = explanation.to_string();
        assert!(text.contains("`table`") && text.contains("checks for \"index out of bounds"), "{text}");
        assert!(text.contains(concat!("the loop at ", file!())), "{text}");
    }
}

#[test]
fn arithmetic_and_atomics_that_go_lane_by_lane() {
    #[kernel]
    fn tally(a: &[u64], b: &[u64], bins: &[AtomicU32]) {
        for i in parallel(0..a.len()) {
            let bin = a[i] / b[i];
            bins[bin as usize].fetch_add(1, Relaxed);
        }
    }
    let Some(device) = device("cpu:avx2") else { return };
    let explanation = tally::explain(device).unwrap();
    let lines = hot_lines(&explanation);
    assert!(lines.contains(&(Kind::ScalarOperation, "let bin = a[i] / b[i];")), "{explanation}");
    assert!(lines.contains(&(Kind::ScalarAtomic, "bins[bin as usize].fetch_add(1, Relaxed);")), "{explanation}");
}

#[test]
fn a_closure_is_given_for_its_type() {
    #[kernel]
    fn apply<F: Fn(u32) -> u32>(f: F, x: &mut [u32]) {
        for i in parallel(0..x.len()) {
            x[i] = f(x[i]);
        }
    }
    for device in devices() {
        let explanation = apply::explain(device, &closure!(|x: u32| x ^ 12345)).unwrap();
        assert!(explanation.plan().contains("12345"), "{}", explanation.plan());
        assert_eq!(explanation.wgsl().contains("12345"), device.adapter().is_some());
        assert_eq!(explanation.assembly().is_empty(), !device.name().starts_with("cpu"));
    }
}

/// Checks that a grid kernel moves whole registers, and neither gathers nor scatters.
#[track_caller]
fn assert_contiguous(explain: impl FnOnce(&Device) -> Result<Explanation, lanecast::Error>) {
    let Some(device) = device("cpu:avx512") else { return };
    let explanation = explain(device).unwrap();
    let slow = [Kind::Gather, Kind::Scatter, Kind::ScalarLoad, Kind::ScalarStore];
    assert!(!explanation.remarks().any(|remark| slow.contains(&remark.kind)), "{explanation:#}");
    assert!(explanation.widths().iter().any(|&lanes| lanes >= 16), "{explanation}");
}

#[test]
fn grid_stride_loops_load_whole_registers() {
    #[kernel(grid)]
    fn stepped(input: &[f32], out: &mut [f32]) {
        for i in (global_idx().x..out.len()).step_by(global_dim().x) {
            out[i] = 2.0 * input[i];
        }
    }
    #[kernel(grid)]
    fn by_hand(input: &[f32], out: &mut [f32]) {
        let mut i = block_idx().x * block_dim().x + thread_idx().x;
        while i < out.len() {
            out[i] = 2.0 * input[i];
            i += grid_dim().x * block_dim().x;
        }
    }
    assert_contiguous(|device| stepped::explain(device, Grid::new(4, 256)));
    assert_contiguous(|device| by_hand::explain(device, Grid::new(4, 256)));
}

#[test]
fn indices_keep_their_shapes_across_a_barrier() {
    #[kernel(grid)]
    fn shift(starts: &[usize], input: &[f32], out: &mut [f32]) {
        let mut tile = shared([[0.0; 32]; 8]);
        let Dim3 { x, y, .. } = thread_idx();
        let at = starts[block_idx().x] + 32 * y + x;
        let own = input[at];
        tile[y][x] = own;
        sync_threads();
        out[at] = tile[7 - y][x] + own;
    }
    assert_contiguous(|device| shift::explain(device, Grid::new(4, (32, 8))));
}

#[test]
fn after_compile_a_gpu_makes_no_more_shaders() {
    if device("gpu").is_none() {
        return;
    }
    let shaders = [false, true].map(|is_compiled_ahead| {
        let (gpu, mut out) = (Device::gpu().unwrap(), vec![0.0; 5000]);
        if is_compiled_ahead {
            scale::compile::<f32>(&gpu).unwrap();
        }
        scale::launch(&gpu, 2.0_f32, &[3.0; 5000], &mut out).unwrap();
        assert_eq!(out, [6.0; 5000]);
        scale::explain::<f32>(&gpu).unwrap().routines().len()
    });
    let may_specialise = std::env::var_os("LANECAST_SPECIALISE").is_none_or(|policy| policy != "never");
    assert_eq!(shaders, [1 + usize::from(may_specialise), 1]);
}
