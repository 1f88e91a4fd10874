//! What only the first launch can refuse. It points at the user's line, and says what to write instead.

use lanecast::prelude::*;

#[device]
fn add_to(total: &mut f32, value: f32) {
    *total += value;
}

#[test]
fn writing_an_outer_variable_in_a_parallel_loop() {
    #[kernel]
    fn directly(x: &[f32]) -> f32 {
        let mut sum = 0.0;
        for i in parallel(0..x.len()) {
            sum += x[i];
        }
        sum
    }
    #[kernel]
    fn through_a_reference(x: &[f32]) -> f32 {
        let mut sums = [0.0; 4];
        for i in parallel(0..x.len()) {
            add_to(&mut sums[i % 4], x[i]);
        }
        sums[0]
    }
    refused!(directly(&[1.0]), "`sum` is declared outside this parallel loop", "sum += x[i]");
    refused!(through_a_reference(&[1.0]), "`sums` is declared outside this parallel loop", "*total += value");
}

#[test]
fn leaving_a_parallel_loop_early() {
    #[kernel]
    fn by_break(out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            if out[i] == 0 {
                break;
            }
        }
    }
    #[kernel]
    fn by_return(x: &[u32]) -> usize {
        for i in parallel(0..x.len()) {
            if x[i] == 0 {
                return i;
            }
        }
        0
    }
    #[kernel]
    fn by_continue(x: &[u32]) {
        'steps: for step in 0..3 {
            for i in parallel(0..x.len()) {
                if x[i] == step {
                    continue 'steps;
                }
            }
        }
    }
    refused!(by_break(&mut [1]), "cannot be left early", "break;");
    refused!(by_return(&[1]), "cannot be left early", "return i;");
    refused!(by_continue(&[1]), "cannot be left early", "continue 'steps;");
}

#[test]
fn choosing_a_function_at_run_time() {
    #[kernel]
    fn choose(is_floor: bool, x: f32) -> f32 {
        let round = if is_floor { f32::floor } else { f32::ceil };
        round(x)
    }
    refused!(choose(true, 0.5), "branch around the call", "if is_floor");
}

#[test]
fn indexing_a_users_type() {
    #[device]
    struct Reversed([u32; 2]);

    impl std::ops::Index<usize> for Reversed {
        type Output = u32;

        fn index(&self, index: usize) -> &u32 {
            &self.0[1 - index]
        }
    }

    #[kernel]
    fn first(pair: Reversed) -> u32 {
        pair[0]
    }
    refused!(first(Reversed([1, 2])), "only arrays and slices", "pair[0]");
}

#[test]
fn a_huge_local() {
    #[kernel]
    fn huge(at: usize) -> u8 {
        let mut bytes = [0; 1 << 30];
        bytes[at] = 1;
        bytes[0]
    }
    refused!(huge(0), "pass it to the kernel as a slice", "let mut bytes");
}
