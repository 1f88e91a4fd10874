//! Reductions, searches for the best item, and histograms.

use super::*;
use lanecast::prelude::*;

/// A short line, one block, and several with a ragged end.
const LENGTHS: [usize; 5] = [0, 13, 64, 1000, 9000];

/// The instructions of the longest loop with no branch in the first dispatch, if this processor has the device.
fn busiest_loop(device: &str, explain: Explain) -> Option<String> {
    let explanation = on(device, explain)?;
    let number = |text: &str| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok();
    let lines = explanation.routines()[0].assembly.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let lines: Vec<_> = lines.filter_map(|words| Some((number(words.first()?)?, words))).collect();
    let loops = lines.split_inclusive(|(_, words)| words[1].starts_with('j')).filter_map(|block| {
        let target = number(block.last()?.1.last()?)?;
        Some(&block[block.iter().position(|&(address, _)| address == target)?..])
    });
    let longest = loops.max_by_key(|lines| lines.len()).expect("a loop");
    Some(longest.iter().map(|(_, words)| words[1..].join(" ") + "\n").collect())
}

/// Checks how many of some instructions that loop has.
#[track_caller]
fn assert_round(device: &str, explain: Explain, counts: &[(&str, usize)]) {
    let Some(round) = busiest_loop(device, explain) else { return };
    for &(text, count) in counts {
        assert_eq!(round.matches(text).count(), count, "`{text}` in\n{round}");
    }
}

/// With many that are equal, both zeros, and NaNs of both signs.
fn awkward_floats(len: usize) -> Unaligned<f32> {
    random(len, |bits| match bits % 211 {
        0 if len > 100 => f32::NAN,
        1 if len > 100 => -f32::NAN,
        2 => -0.0,
        other => (other % 41) as f32 - 20.0,
    })
}

#[test]
fn a_gang_spans_the_rows_of_a_reduction_and_its_totals_stay_in_registers() {
    #[kernel]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        parallel(a.iter().zip(b)).map(|(a, b)| a * b).sum()
    }
    assert_round("cpu:avx2", dot::explain, &[("vaddps", 8), ("rsp", 0)]);
    for device in cpus() {
        // The top of the tree is part of the host steps.
        let explanation = dot::explain(device).unwrap();
        assert!(!explanation.routines().last().unwrap().widths.is_empty(), "{explanation}");
    }
    for len in LENGTHS {
        agree!(dot(&floats(len)[..], &floats(len + 1)[..]));
    }
}

#[test]
fn a_search_among_floats_that_are_never_negative_compares_their_bits() {
    #[kernel]
    fn farthest(x: &[f32], centre: f32) -> Option<(usize, f32)> {
        let distances = parallel(x.iter().enumerate()).map(|(at, x)| (at, (x - centre).powi(2) + x.abs()));
        distances.max_by(|a, b| a.1.total_cmp(&b.1))
    }
    // For each of four registers, it chooses the distance and the round. Whether there is one yet is not asked.
    assert_round(
        "cpu:avx512",
        farthest::explain,
        &[("vpsrad", 0), ("vpcmp", 4), ("vpmaxsd", 4), ("vblendm", 4), ("kmov", 0)],
    );
    for len in LENGTHS {
        agree!(farthest(&floats(len)[..], 0.25));
    }
}

#[test]
fn the_key_of_the_best_item_is_not_loaded_or_computed_again() {
    #[kernel]
    fn lowest(x: &[f32]) -> Option<usize> {
        parallel(x.iter().enumerate()).min_by(|a, b| a.1.total_cmp(b.1)).map(|(at, _)| at)
    }
    assert_round("cpu:avx512", lowest::explain, &[("gather", 0), ("vpsrad", 4), ("vpminsd", 4), ("vblendm", 4)]);
    for len in LENGTHS {
        agree!(lowest(&awkward_floats(len)[..]));
        agree!(lowest(&vec![1.0; len]));
    }
}

#[test]
fn a_float_is_not_carried_beside_its_rank() {
    #[kernel]
    fn highest(x: &[f32]) -> Option<f32> {
        parallel(x.iter()).map(|x| x - 10.0).max_by(|a, b| a.total_cmp(b))
    }
    assert_round("cpu:avx512", highest::explain, &[("vpmaxsd", 4), ("vblendm", 4)]);
    for len in [1, 1000] {
        agree!(highest(&floats(len)[..]));
    }
}

#[test]
fn a_search_after_a_filter_has_no_branch() {
    #[kernel]
    fn highest_below(x: &[f32], width: usize, limit: f32) -> Option<(usize, usize, f32)> {
        let points =
            parallel((0..x.len() / width, 0..width)).map(|(row, column)| (row, column, x[row * width + column]));
        points.filter(|point| point.2 < limit).max_by(|a, b| a.2.total_cmp(&b.2))
    }
    let round = busiest_loop("cpu:avx512", highest_below::explain);
    assert!(round.as_ref().is_none_or(|round| round.contains("vpsrad")), "{round:?}");
    for (len, width, limit) in [(0, 1, 0.0), (300, 7, 0.0), (9000, 300, -3.0), (9000, 300, -30.0)] {
        agree!(highest_below(&awkward_floats(len)[..], width, limit));
    }
}

#[test]
fn a_search_that_the_user_wrote_is_right_with_no_rounds_and_with_late_ones() {
    #[kernel]
    fn nearest(x: &[f32], first: usize, end: usize, out: &mut [usize]) {
        for (at, out) in parallel(out.iter_mut().enumerate()) {
            let mut best = (at, 7 * at, 0.4f32);
            for round in first..end + at % 3 {
                let item = x[(round * 5 + at) % 64] - 0.5;
                if (item * item + item).abs() < (best.2 * best.2 + best.2).abs() {
                    best = (round * 5 + at, 3 * round, item);
                }
            }
            *out = best.0 + 1000 * best.1;
        }
    }
    for (first, end) in [(5, 2), (0, 0), (3, 20), ((1 << 32) - 9, (1 << 32) + 9)] {
        let mut out = Unaligned::filled(100, 0);
        agree!(nearest(&floats(64)[..], first, end) => out);
    }
}

#[test]
fn a_reduction_of_each_row_loads_whole_registers() {
    #[kernel]
    fn row_sums(x: &[f32], width: usize, out: &mut [f32]) {
        for (row, out) in parallel(out.iter_mut().enumerate()) {
            *out = parallel(0..width).map(|column| x[row * width + column]).sum();
        }
    }
    assert_never(row_sums::explain, &[Kind::Gather, Kind::Scatter]);
    for width in [5, 64, 200] {
        let mut out = Unaligned::filled(70, 0.0);
        agree!(row_sums(&floats(70 * width)[..], width) => out);
    }
}

#[test]
fn a_histogram_reads_each_index_from_where_it_lies() {
    #[kernel]
    fn count_bytes(bytes: &[u8], bins: &[AtomicU32]) {
        for &byte in parallel(bytes.iter()) {
            bins[byte as usize].fetch_add(1, Relaxed);
        }
    }
    if let Some(explanation) = on("cpu:avx2", count_bytes::explain) {
        let assembly = &explanation.routines()[0].assembly;
        let is_vector_store = |line: &&str| line.contains("], ymm") && !line.contains("rsp");
        assert_eq!(assembly.lines().find(is_vector_store), None, "{assembly}");
    }
    for (len, device) in LENGTHS.into_iter().flat_map(|len| cpus().map(move |device| (len, device))) {
        let (bytes, mut expected, mut bins) = (random(len, |bits| bits as u8), [0; 256], [0; 256]);
        bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
        count_bytes::launch(device, &bytes[..], &mut bins).unwrap();
        assert_eq!(bins, expected);
        assert_eq!(count_bytes::launch(device, &bytes[..], &mut bins[..100]).is_err(), len > 0);
    }
}
