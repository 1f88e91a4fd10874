//! Races that show in the code are refused, and loops that only look like them run.

use crate::harness::Unaligned;
use lanecast::prelude::*;

/// A kernel over `x` and `out`, each of 100 numbers below 10.
macro_rules! kernel_of {
    ($(#[$attribute:meta])* |$x:ident, $out:ident| $body:block) => {
        $(#[$attribute])*
        fn under_test($x: &[u32], $out: &mut [u32]) $body
        let ($x, mut $out) = (Unaligned::from_fn(100, crate::harness::below(10)), Unaligned::filled(100, 1));
    };
}

#[test]
fn reading_the_previous_iteration_is_refused() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for i in parallel(1..out.len()) {
                out[i] = out[i - 1] + x[i];
            }
        }
    );
    refused!(under_test(&*x, &mut *out), "another iteration of the parallel loop reads", "out[i] = out[i - 1]");
}

#[test]
fn blurring_in_place_is_refused_despite_its_borders() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for (row, column) in parallel((0..10, 0..out.len() / 10)) {
                if column > 0 {
                    out[10 * row + column] = x[row] + out[10 * row + (column + 1).min(out.len() / 10 - 1)];
                }
            }
        }
    );
    refused!(under_test(&*x, &mut *out), "write the results to a second slice", "out[10 * row + column] =");
}

#[test]
fn overlapping_stores_are_refused() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for i in parallel(0..out.len() - 1) {
                out[i] = x[i];
                out[i + 1] = 0;
            }
        }
    );
    refused!(under_test(&*x, &mut *out), "another iteration of the parallel loop writes", "out[i + 1] = 0");
}

#[test]
fn a_histogram_is_refused() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for i in parallel(0..x.len()) {
                out[x[i] as usize] += 1;
            }
        }
    );
    refused!(under_test(&*x, &mut *out), "#[kernel(scatter)]", "out[x[i] as usize] += 1");
}

#[test]
fn an_index_chosen_by_a_branch_on_data_is_refused() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for i in parallel(0..x.len()) {
                let mut bin = 0;
                while bin < out.len() - 1 && x[i] > bin as u32 {
                    bin += 1;
                }
                out[bin] = 0;
            }
        }
    );
    refused!(under_test(&*x, &mut *out), "computed from loaded data", "out[bin] = 0");
}

#[test]
fn counting_in_one_element_is_refused() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for i in parallel(0..x.len()) {
                if x[i] > 4 {
                    out[0] += 1;
                }
            }
        }
    );
    refused!(under_test(&*x, &mut *out), "write the same element of `out`", "out[0] += 1");
}

#[test]
fn summing_along_a_parallel_dimension_is_refused() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for (row, column) in parallel((0..10, 0..10)) {
                out[row] += x[10 * row + column];
            }
        }
    );
    refused!(under_test(&*x, &mut *out), "write the same element of `out`", "out[row] +=");
}

#[test]
fn scatter_is_taken_at_its_word() {
    kernel_of!(
        #[kernel(scatter)]
        |x, out| {
            for i in parallel(0..10) {
                out[10 * x[i] as usize + i] += x[i];
            }
        }
    );
    agree!(under_test(&*x) => out);
}

#[test]
fn alternate_elements_do_not_race() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for i in parallel(0..out.len() / 2) {
                out[2 * i] = out[2 * i + 1] + x[i];
            }
            for i in parallel(1..out.len()) {
                if i % 2 == 1 {
                    out[i] += out[i - 1];
                }
            }
        }
    );
    agree!(under_test(&*x) => out);
}

#[test]
fn separate_ranges_of_one_slice_do_not_race() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for i in parallel(0..4) {
                out[i + 4] = out[i] + x[i];
            }
            let half = out.len() / 2;
            for i in parallel(0..half) {
                out[i] += out[half + i];
            }
        }
    );
    agree!(under_test(&*x) => out);
}

#[test]
fn one_iteration_may_own_an_element() {
    kernel_of!(
        #[kernel]
        |x, out| {
            for (row, column) in parallel((0..10, 0..10)) {
                if column == 3 {
                    out[row] += x[10 * row + column];
                }
            }
        }
    );
    agree!(under_test(&*x) => out);
}

#[test]
fn a_loaded_index_into_an_iterations_own_element_does_not_race() {
    #[kernel]
    fn mark(which: &[u32], out: &mut [[u16; 10]]) {
        for i in parallel(0..out.len()) {
            out[i][which[i] as usize] += 1;
        }
    }
    let (which, mut out) = (Unaligned::from_fn(100, crate::harness::below(10)), Unaligned::filled(100, [0; 10]));
    agree!(mark(&*which) => out);
}
