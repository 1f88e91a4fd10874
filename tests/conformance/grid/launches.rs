//! Coordinates, sizes and faults.

use super::numbers;
use crate::harness::devices;
use lanecast::{Error, prelude::*};

#[kernel(grid)]
fn coordinates(out: &mut [[usize; 6]]) {
    let (at, size, thread, block) = (global_idx(), global_dim(), thread_idx(), block_idx());
    out[(at.z * size.y + at.y) * size.x + at.x] = [thread.x, thread.y, thread.z, block.x, block.y, block.z];
}

fn check_coordinates(blocks: (usize, usize, usize), threads: (usize, usize, usize)) {
    let (width, height, depth) = (blocks.0 * threads.0, blocks.1 * threads.1, blocks.2 * threads.2);
    let points = (0..width * height * depth).map(|at| (at % width, at / width % height, at / width / height));
    let each = |(x, y, z)| [x % threads.0, y % threads.1, z % threads.2, x / threads.0, y / threads.1, z / threads.2];
    let wanted: Vec<_> = points.map(each).collect();
    gives!(coordinates(Grid::new(blocks, threads)) => vec![[9; 6]; wanted.len()], &wanted);
}

#[test]
fn each_thread_has_its_own_coordinates_in_any_number_of_shapes() {
    check_coordinates((3, 2, 2), (5, 3, 2));
    check_coordinates((2, 1, 1), (1024, 1, 1));
    check_coordinates((1, 3, 1), (1, 70, 1));
    check_coordinates((0, 3, 1), (1, 1, 1));
    // The later ones share one variant.
    (2..17).for_each(|width| check_coordinates((2, 2, 1), (width, 1, 1)));
    check_coordinates((2, 1, 2), (33, 4, 3));
}

#[test]
fn the_plain_call_is_one_thread() {
    let mut out = [[9; 6]; 2];
    coordinates(&mut out);
    assert_eq!(out, [[0; 6], [9; 6]]);
}

#[test]
fn a_grid_stride_loop_covers_any_length() {
    #[kernel(grid)]
    fn double(input: &[u32], out: &mut [u32]) {
        for i in (global_idx().x..out.len()).step_by(global_dim().x) {
            out[i] = 2 * input[i];
        }
    }
    for len in [0, 5, 300, 1001] {
        let input = numbers(len);
        gives!(double(Grid::new(3, 70), &input) => vec![1; len], input.iter().map(|x| 2 * x).collect::<Vec<_>>());
    }
}

#[test]
fn more_blocks_than_one_dispatch_takes_all_run() {
    #[kernel(grid)]
    fn number(out: &mut [u32]) {
        out[global_idx().x] = block_idx().x as u32;
    }
    gives!(number(Grid::new(66_000, 1)) => vec![0; 66_000], Vec::from_iter(0..66_000));
}

#[test]
fn a_grid_that_no_device_can_run_is_an_error() {
    let grids = [
        (Grid::new(1, 0), "from 1 to 1,024 threads, and this has 0 × 1 × 1"),
        (Grid::new(1, (33, 32)), "this has 33 × 32 × 1"),
        (Grid::new(-1, 8), "from 0 to 2^48 blocks, and this has -1 × 1 × 1"),
        (Grid::new((usize::MAX, usize::MAX, usize::MAX), 8), "2^48 blocks"),
    ];
    for (grid, cause) in grids {
        let error = coordinates::launch(&devices()[0], grid, &mut [[0; 6]]).unwrap_err();
        assert!(matches!(error, Error::InvalidGrid(_)) && error.to_string().contains(cause), "{error}");
    }
    assert_eq!(Grid::covering((100, 64), (16, 16)), Grid::new((7, 4), (16, 16)));
}

#[test]
fn a_fault_names_its_thread_and_strands_no_barrier() {
    #[kernel(grid)]
    fn count_down(divisors: &[u32]) {
        let mut left = shared(3);
        while left > 0 {
            sync_threads();
            if thread_idx().x == 37 {
                left -= 1 / divisors[block_idx().x];
            }
            sync_threads();
        }
    }
    for device in devices() {
        let error = count_down::launch(device, Grid::new(4, 64), &[1, 1, 0, 1]).unwrap_err();
        assert!(error.to_string().contains("in block 2, thread 37: attempt to divide by zero"), "{device:?}: {error}");
        count_down::launch(device, Grid::new(4, 64), &[1; 4]).unwrap();
    }
}

#[test]
fn only_a_grid_kernel_has_threads() {
    #[kernel]
    fn lost() -> usize {
        thread_idx().x
    }
    refused!(lost(), "only a `#[kernel(grid)]`", "thread_idx().x");
}
