//! The `check` device reports the races that the compiler cannot see, and no others.

use crate::harness::Unaligned;
use lanecast::prelude::*;
use lanecast::{Error, Race};

fn check() -> Device {
    Device::open("check").unwrap()
}

#[track_caller]
fn race_of<T: std::fmt::Debug>(launched: Result<T, Error>) -> Race {
    match launched {
        Err(Error::Race(race)) => *race,
        other => panic!("no race, but {other:?}"),
    }
}

/// The element, and the iteration of each access with whether it writes.
fn summary(race: Race) -> (usize, [(Vec<usize>, bool); 2]) {
    (race.element, race.accesses.map(|access| (access.iteration, access.writes)))
}

const GATHER_LINE: u32 = line!() + 4;
#[kernel(scatter)]
fn shuffle(from: &[u32], to: &[u32], out: &mut [u32]) {
    for i in parallel(0..to.len()) {
        let seen = out[from[i] as usize];
        out[to[i] as usize] = seen + 1;
    }
}

#[test]
fn a_report_has_the_element_and_both_lines_and_iterations() {
    let error = shuffle::launch(&check(), &[0, 5, 2], &[0, 1, 5], &mut [0; 6]).unwrap_err();
    let (read, write) = (format!("{}:{GATHER_LINE}:", file!()), format!("{}:{}:", file!(), GATHER_LINE + 1));
    let text = error.to_string();
    assert!(text.starts_with(&format!("data race on element 5 of `out`: iteration 1 reads it at {read}")), "{text}");
    assert!(text.contains(&format!(", and iteration 2 writes it at {write}")), "{text}");
}

#[test]
fn each_order_of_reading_and_writing_is_found() {
    let device = check();
    let launch = |from: [u32; 3], to: [u32; 3]| shuffle::launch(&device, &from, &to, &mut [0; 6]);
    assert_eq!(summary(race_of(launch([0, 1, 4], [4, 1, 2]))), (4, [(vec![0], true), (vec![2], false)]));
    assert_eq!(summary(race_of(launch([0, 1, 2], [3, 4, 4]))), (4, [(vec![1], true), (vec![2], true)]));
    // The writer's own read does not hide the earlier one.
    assert_eq!(summary(race_of(launch([5, 1, 5], [0, 1, 5]))), (5, [(vec![0], false), (vec![2], true)]));
    launch([5, 5, 2], [0, 1, 2]).unwrap();
}

#[test]
fn a_load_that_could_be_shared_or_dropped_still_races() {
    #[kernel]
    fn scale(pivot: usize, unused: usize, out: &mut [u32]) {
        out[0] = out[pivot];
        for (y, x) in parallel((1..3, 0..4)) {
            let _never_used = out[unused];
            out[4 * y + x] *= out[pivot];
        }
    }
    let launch = |pivot, unused| scale::launch(&check(), pivot, unused, &mut [1; 12]);
    assert_eq!(summary(race_of(launch(9, 0))), (9, [(vec![1, 0], false), (vec![2, 1], true)]));
    assert_eq!(summary(race_of(launch(0, 4))), (4, [(vec![1, 0], true), (vec![1, 1], false)]));
    launch(1, 2).unwrap();
}

#[test]
fn the_iterations_of_a_reduction_are_told_apart() {
    #[kernel(scatter)]
    fn count(to: &[u32], out: &mut [u32]) -> u32 {
        let visit = |i: usize| {
            out[to[i] as usize] += 1;
            to[i]
        };
        parallel(0..to.len()).map(visit).sum()
    }
    let (device, distinct) = (check(), Vec::from_iter(0..600));
    assert_eq!(count::launch(&device, &distinct, &mut [0; 600]).unwrap(), 599 * 300);
    // At some of these distances, one thread runs both iterations.
    for second in (0..10).map(|power| 3 + (1 << power)) {
        let mut to = distinct.clone();
        to[second] = 3;
        let (element, mut accesses) = summary(race_of(count::launch(&device, &to, &mut [0; 600])));
        accesses.sort();
        assert_eq!((element, accesses.map(|(iteration, _)| iteration)), (3, [vec![3], vec![second]]));
    }
}

#[test]
fn a_vector_races_through_any_lane() {
    #[kernel]
    fn fill(step: usize, out: &mut [i16]) {
        for i in parallel(0..2) {
            short4::splat(1).store::<2>(out, step * i);
        }
    }
    assert_eq!(race_of(fill::launch(&check(), 3, &mut [0; 8])).element, 3);
    fill::launch(&check(), 4, &mut [0; 8]).unwrap();
}

#[test]
fn other_fields_and_bytes_and_later_loops_do_not_race() {
    #[device]
    #[derive(Clone, Copy, Debug)]
    struct Cell {
        old: u8,
        new: u8,
    }
    #[kernel]
    fn step(cells: &mut [Cell]) {
        for _ in 0..2 {
            for i in parallel(0..cells.len()) {
                let mut near = [0; 20];
                let mirrored = cells[cells.len() - 1 - i];
                near[i % 20] = mirrored.old;
                cells[i].new = near[i % 20] + cells[0].old;
            }
            for i in parallel(0..cells.len()) {
                cells[i].old = cells[i].new;
            }
        }
    }
    let mut cells = Unaligned::from_fn(41, |i| Cell { old: i as u8, new: 0 });
    agree!(step() => cells);
}
