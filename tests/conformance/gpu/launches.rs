//! Launches that meet an adapter's limits, or that take many dispatches.

use super::{gpu, gpus};
use lanecast::{Error, prelude::*};

#[kernel]
fn label(planes: usize, rows: usize, columns: usize, out: &mut [u8]) {
    for (z, y, x) in parallel((0..planes, 0..rows, 1..columns + 1)) {
        out[(z * rows + y) * columns + x - 1] = ((z * 7 + y * 3 + x) % 251) as u8;
    }
}

#[test]
fn any_dimension_may_need_more_than_65535_groups() {
    let Some(gpu) = gpu() else { return };
    let long = 65_535 * 256 + 3;
    for (planes, rows, columns) in [(1, 1, long), (1, long, 1), (long, 1, 1), (3, 2000, 1500)] {
        let len = planes * rows * columns;
        let (mut got, mut wanted) = (vec![255; len], vec![255; len]);
        label::launch(&gpu, planes, rows, columns, &mut got).unwrap();
        label(planes, rows, columns, &mut wanted);
        assert!(got == wanted, "{planes} by {rows} by {columns}");
    }
}

#[test]
fn a_fault_past_the_first_row_of_groups_names_its_iteration() {
    let Some(gpu) = gpu() else { return };
    let Err(Error::Fault(fault)) = label::launch(&gpu, 3, 4000, 1500, &mut vec![0; 17_999_999]) else {
        panic!("no fault")
    };
    assert_eq!(fault.iteration, [2, 3999, 1500]);
    assert_eq!(fault.message, "index out of bounds: the len is 17999999 but the index is 17999999");
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Odd {
    tag: u8,
    count: i16,
    on: bool,
    more: [u8; 1],
}

#[kernel]
fn update_every_other(items: &mut [Odd], flags: &mut [bool]) {
    for i in parallel(0..items.len() / 2) {
        let item = &mut items[2 * i + 1];
        item.count = -(item.tag as i16) * 100;
        item.on = !item.on;
        flags[2 * i] = item.on;
    }
}

#[test]
fn a_store_leaves_the_rest_of_its_word_alone() {
    for gpu in gpus() {
        let items: Vec<_> = (0..=254).map(|tag| Odd { tag, count: 7, on: tag % 3 == 0, more: [!tag] }).collect();
        let (mut got, mut wanted) = ((items.clone(), [true; 255]), (items, [true; 255]));
        update_every_other::launch(gpu, &mut got.0, &mut got.1).unwrap();
        update_every_other(&mut wanted.0, &mut wanted.1);
        assert_eq!(got, wanted);
    }
}

#[kernel]
fn count_down(steps: u32, divisor: u32, x: &mut [u32]) -> u32 {
    for _ in 0..steps {
        for i in parallel(0..x.len()) {
            assert!(x[i] > 0);
            x[i] -= 1;
        }
    }
    steps / divisor
}

#[test]
fn a_time_step_loop_works_on_a_buffer_in_place() {
    for gpu in gpus() {
        let mut x = gpu.upload(&[2000, 1200, 1500]).unwrap();
        assert_eq!(count_down::launch(gpu, 1000, 10, &mut x).unwrap(), 100);
        assert_eq!(count_down::launch(gpu, 100, 10, &mut x).unwrap(), 10);
        assert_eq!(x.to_vec().unwrap(), [900, 100, 400]);
    }
}

#[test]
fn a_queued_dispatchs_fault_comes_before_a_later_one_on_the_host() {
    for gpu in gpus() {
        for (x, iteration) in [([9, 2, 9], vec![1]), ([9, 9, 9], vec![])] {
            let Err(Error::Fault(fault)) = count_down::launch(gpu, 5, 0, &mut x.to_vec()) else { panic!("no fault") };
            assert_eq!(fault.iteration, iteration);
        }
    }
}

#[test]
fn threads_share_a_device() {
    let Some(gpu) = gpu() else { return };
    let work = |first: u32| {
        let mut x = [first; 5];
        (0..20).for_each(|_| _ = count_down::launch(&gpu, 2, 1, &mut x).unwrap());
        assert_eq!(x, [first - 40; 5]);
    };
    std::thread::scope(|scope| (100..108).for_each(|first| _ = scope.spawn(move || work(first))));
}

#[test]
fn what_the_adapter_cannot_hold_is_an_error() {
    let Some(gpu) = gpu() else { return };
    assert!(matches!(gpu.zeros::<u64>(usize::MAX), Err(Error::OutOfMemory { .. })));
}

#[test]
fn auto_never_picks_a_software_adapter() {
    if std::env::var_os("LANECAST_DEVICE").is_none() {
        let device = Device::auto().unwrap();
        assert!(device.adapter().is_none_or(|adapter| !adapter.contains("software")), "{device:?}");
    }
}

#[test]
fn a_buffer_larger_than_a_binding_is_filled_and_launched_on() {
    let Some(gpu) = gpu() else { return };
    let (piece, len) = (64 << 20, (128 << 20) + 7);
    let mut bytes = gpu.zeros::<u8>(len).unwrap();
    bytes.slice_mut(1..len - 1).unwrap().fill(9).unwrap();
    label::launch(&gpu, 1, 1, 2, &mut bytes.slice_mut(len - 4..).unwrap()).unwrap();
    let around = |start: usize| bytes.slice(start..start + 7).unwrap().to_vec().unwrap();
    assert_eq!([0, piece, len - 7].map(around), [[0, 9, 9, 9, 9, 9, 9], [9; 7], [9, 9, 9, 1, 2, 9, 0]]);

    #[kernel]
    fn add_ends(x: &mut [u8]) {
        for i in parallel(0..3) {
            x[x.len() - 1 - i] += x[1 + i] + i as u8;
        }
    }
    add_ends::launch(&gpu, &mut bytes).unwrap();
    assert_eq!(bytes.slice(len - 4..).unwrap().to_vec().unwrap(), [1, 13, 19, 9]);
}

#[test]
fn queued_launches_may_have_many_arguments() {
    #[kernel]
    fn add_all(terms: [u32; 100], x: &mut [u32]) {
        for i in parallel(0..x.len()) {
            x[i] += terms[i];
        }
    }
    let Some(_) = gpu() else { return };
    // No other test's wait must empty the queue, since these are to overflow its room for arguments.
    let gpu = Device::gpu().unwrap();
    let mut x = gpu.zeros(100).unwrap();
    (0..1000).for_each(|round| add_all::launch(&gpu, [round; 100], &mut x).unwrap());
    assert_eq!(x.to_vec().unwrap(), [999 * 500; 100]);
}
