use super::*;
use Step::*;

const READ: Mode = Mode { writes: false, is_atomic: false };
const WRITE: Mode = Mode { writes: true, is_atomic: false };
const ATOMIC_READ: Mode = Mode { writes: false, is_atomic: true };
const ATOMIC_WRITE: Mode = Mode { writes: true, is_atomic: true };

#[derive(Clone, Copy, Debug)]
enum Step {
    NextBlock,
    Barrier(Scope),
    By(u32, Mode),
}

/// The positions of the first two of `steps` that race, all being accesses of one scalar.
fn race_in(steps: &[Step], is_per_block: bool) -> Option<[usize; 2]> {
    let data = MemoryData { name: "x", kind: MemoryKind::Scratch(4), element_bytes: 4 };
    let (memory, location, mut detector) = (Memory::from_u32(0), Location::default(), Detector::default());
    detector.watch(memory, &data, is_per_block);
    for (position, &step) in (0..).zip(steps) {
        match step {
            NextBlock => detector.begin_block(),
            Barrier(scope) => detector.barrier(scope),
            By(thread, mode) => {
                detector.run_thread(thread, &[position]);
                if let Err(race) = detector.touch(Touch { memory, at: 0, mode, location }) {
                    return Some(race.accesses.map(|access| access.iteration[0]));
                }
                assert!(detector.histories[&memory].visits[&0].len() <= 8);
            }
        }
    }
    None
}

#[test]
fn a_barrier_orders_only_the_threads_that_pass_it() {
    let across = |barrier, reader| race_in(&[By(1, WRITE), barrier, By(reader, READ)], false).is_some();
    assert!(!across(Barrier(Scope::Block), 40));
    assert!(!across(Barrier(Scope::Warp(0)), 31));
    assert!(across(Barrier(Scope::Warp(0)), 32));
    assert!(across(Barrier(Scope::Warp(1)), 31));
    assert!(across(NextBlock, 1));
}

#[test]
fn each_block_has_its_own_shared_memory() {
    assert_eq!(race_in(&[By(0, WRITE), NextBlock, By(1, WRITE), By(2, READ)], true), Some([2, 3]));
}

#[test]
fn a_reader_in_another_warp_is_not_forgotten() {
    let steps = [By(0, READ), By(1, READ), By(32, READ), By(2, READ), Barrier(Scope::Warp(0)), By(0, WRITE)];
    assert_eq!(race_in(&steps, false), Some([2, 5]));
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    assert_eq!(race_in(&[By(0, ATOMIC_WRITE), By(1, ATOMIC_WRITE), By(2, ATOMIC_READ)], false), None);
    assert_eq!(race_in(&[By(0, ATOMIC_READ), By(1, READ), By(1, ATOMIC_WRITE), By(1, WRITE)], false), Some([0, 3]));
    assert_eq!(race_in(&[By(0, ATOMIC_WRITE), By(1, READ)], false), Some([0, 1]));
}

/// The definition of a race, with nothing forgotten.
fn is_race(steps: &[Step], [first, second]: [usize; 2], is_per_block: bool) -> bool {
    let (By(a, earlier), By(b, later)) = (steps[first], steps[second]) else { return false };
    let between = &steps[first..second];
    let is_ordered = a == b
        || between.iter().any(|step| match *step {
            Barrier(Scope::Block) => true,
            Barrier(Scope::Warp(warp)) => [a / 32, b / 32] == [warp; 2],
            _ => false,
        });
    let is_one_block = !between.iter().any(|step| matches!(step, NextBlock));
    earlier.conflicts_with(later) && if is_one_block { !is_ordered } else { !is_per_block }
}

#[test]
fn it_agrees_with_comparing_every_pair() {
    let mut state = 1_u64;
    let mut below = |limit: u32| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as u32 % limit
    };
    let mut races = 0;
    for round in 0..20_000 {
        // A run of one harmless mode fills the history, which a write then puts to the test.
        let (usual, warps) = ([READ, ATOMIC_READ, ATOMIC_WRITE][round % 3], 1 + below(3));
        let steps = [(); 12].map(|()| match below(24) {
            0 => NextBlock,
            1 | 2 => Barrier(Scope::Block),
            3..=8 => Barrier(Scope::Warp(below(warps))),
            9 | 10 => By(32 * below(warps) + below(3), [READ, WRITE, WRITE, ATOMIC_WRITE][below(4) as usize]),
            _ => By(32 * below(warps) + below(3), usual),
        });
        let is_per_block = round % 2 == 0;
        let expected = (0..steps.len()).find(|&b| (0..b).any(|a| is_race(&steps, [a, b], is_per_block)));
        let found = race_in(&steps, is_per_block);
        assert_eq!(found.map(|[_, second]| second), expected, "{steps:?}");
        assert!(found.is_none_or(|pair| is_race(&steps, pair, is_per_block)), "{steps:?}");
        races += u32::from(found.is_some());
    }
    assert!((4_000..16_000).contains(&races), "{races} races test only one answer");
}
