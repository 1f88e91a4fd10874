//! Buffers and their parts, and what queued launches leave in them.

use crate::harness::{devices, noise};
use lanecast::{Error, prelude::*};
use std::fmt::Debug;
use std::time::{Duration, Instant};

#[kernel]
fn copy<T: DeviceType>(from: &[T], to: &mut [T]) {
    for i in parallel(0..to.len()) {
        to[i] = from[i];
    }
}

#[kernel]
fn add(amount: u32, x: &mut [u32]) {
    for i in parallel(0..x.len()) {
        x[i] += amount;
    }
}

/// Faults on the device, for a zero.
#[kernel]
fn divide(from: &[u32], to: &mut [u32]) {
    for i in parallel(0..from.len()) {
        to[i] = 60 / from[i];
    }
}

#[track_caller]
fn assert_divided_by_zero<T: Debug>(device: &Device, result: Result<T, Error>) {
    let is_right = matches!(&result, Err(Error::Fault(fault)) if fault.message == "attempt to divide by zero");
    assert!(is_right, "{device:?} gave {result:?}");
}

/// Whether a launch on buffers alone returns before it has run.
fn queues(device: &Device) -> bool {
    device.adapter().is_some()
}

/// Does the same things to parts of a buffer and of a `Vec`, at offsets on both sides of a word and of a binding.
fn parts_act_as_slices<T: DeviceType + Debug + PartialEq>(element: impl Fn(u64) -> T) {
    const LEN: usize = 700;
    for device in devices() {
        let mut model: Vec<T> = (0..LEN).map(noise).map(&element).collect();
        let mut buffer = device.upload(&model).unwrap();
        for round in 0..40 {
            let pick = |which: usize, below: usize| noise(8 * round + which) as usize % below;
            let (middle, len) = (300 + pick(0, 100), pick(1, if round % 3 == 0 { 6 } else { 290 }));
            // Every other time the parts touch, so that they may share a word.
            let (from, to) = (middle - len - round % 2 * pick(2, 10), round % 2 * pick(3, 10));
            let (front, mut back) = buffer.split_at_mut(middle).unwrap();
            let (source, mut target) = (front.slice(from..from + len).unwrap(), back.slice_mut(to..to + len).unwrap());
            let mut wanted = model[from..from + len].to_vec();
            match round / 2 % 4 {
                0 => copy::launch::<T>(device, &source, &mut target).unwrap(),
                1 => target.copy_from(&source).unwrap(),
                2 => {
                    wanted.fill(element(noise(round)));
                    target.fill(element(noise(round))).unwrap();
                }
                _ => {
                    wanted.reverse();
                    target.write(&wanted).unwrap();
                }
            }
            model[middle + to..][..len].copy_from_slice(&wanted);
            if round % 5 == 4 {
                let mut got = vec![element(0); len];
                target.read(&mut got).unwrap();
                assert_eq!(got, wanted, "{device:?}, round {round}");
                assert_eq!(buffer.to_vec().unwrap(), model, "{device:?}, round {round}");
            }
        }
    }
}

#[test]
fn parts_of_bytes_start_anywhere() {
    parts_act_as_slices(|bits| bits as u8);
}

#[test]
fn parts_of_vectors_start_anywhere() {
    parts_act_as_slices(|bits| short4::new(bits as i16, (bits >> 16) as i16, (bits >> 32) as i16, 7));
}

#[test]
fn parts_of_padded_structs_start_anywhere() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Padded {
        count: u16,
        tags: [u8; 2],
        on: bool,
    }
    parts_act_as_slices(|bits| Padded { count: bits as u16, tags: [(bits >> 16) as u8, 3], on: bits >> 63 == 1 });
}

#[test]
fn constant_and_strided_indices_count_from_a_parts_start() {
    #[kernel]
    fn mark(from: View2<&[u8]>, left: &mut [u8], right: &mut [u8]) -> u8 {
        for i in parallel(0..2) {
            (left[4 * i], right[4 * i]) = (from[[i, 1]], from.elements[2]);
        }
        from.elements[1]
    }
    for device in devices() {
        let mut model: Vec<u8> = (0..18).collect();
        let mut buffer = device.upload(&model).unwrap();
        let (from, mut rest) = buffer.split_at_mut(5).unwrap();
        let (from, (mut left, mut right)) = (from.slice(1..).unwrap(), rest.split_at_mut(5).unwrap());
        assert_eq!(mark::launch(device, View2::new(&from, 2, 2), &mut left, &mut right).unwrap(), 2);
        (model[5], model[9], model[10], model[14]) = (2, 4, 3, 3);
        assert_eq!(buffer.to_vec().unwrap(), model, "{device:?}");
    }
}

#[test]
fn a_cast_sees_the_same_bytes() {
    for device in devices() {
        let mut bytes = device.upload(&[1_u8; 16]).unwrap();
        add::launch(device, 0x0302_0100, &mut bytes.slice_mut(4..8).unwrap().cast().unwrap()).unwrap();
        let vectors = bytes.cast::<uchar4>().unwrap();
        assert_eq!(vectors.slice(..=1).unwrap().to_vec().unwrap(), [uchar4::splat(1), uchar4::new(1, 2, 3, 4)]);
    }
}

#[test]
fn mistakes_are_errors() {
    let other = Device::open("check").unwrap();
    let foreign = other.zeros::<u8>(8).unwrap();
    for device in devices() {
        let mut buffer = device.upload(&[7_u8; 8]).unwrap();
        let (short, start) = (device.zeros(3).unwrap(), 5);
        let errors = [
            (buffer.slice(2..9).err(), "the range 2..9 is out of bounds for a buffer of 8 elements"),
            (buffer.slice_mut(start..4).err(), "the range 5..4 is out of bounds"),
            (buffer.slice(..=usize::MAX).err(), "out of bounds"),
            (buffer.split_at(9).err(), "the range 0..9 is out of bounds"),
            (buffer.write(&[1; 9]).err(), "cannot copy 9 elements over 8"),
            (buffer.read(&mut [1; 7]).err(), "cannot copy 8 elements over 7"),
            (buffer.copy_from(&short).err(), "cannot copy 3 elements over 8"),
            (buffer.slice(..6).unwrap().cast::<u32>().err(), "cannot cast 6 bytes to whole elements of 4 bytes"),
            (buffer.slice(..).unwrap().cast::<[u8; 0]>().err(), "whole elements of 0 bytes"),
            (buffer.slice(2..6).unwrap().cast::<u32>().err(), "from byte 2 of a buffer: it is not aligned to the 4"),
            (buffer.slice(1..5).unwrap().cast::<[u8; 4]>().err(), "not aligned to the 4 bytes"),
            (buffer.copy_from(&foreign).err(), "only on the `Device` that made it"),
            (copy::launch(device, &foreign.slice(..).unwrap(), &mut buffer).err(), "only on the `Device` that made it"),
            (device.zeros::<u8>(1 << 60).err(), "cannot allocate 1152921504606846976 bytes"),
            (device.zeros::<u64>(usize::MAX).err(), "cannot allocate"),
        ];
        for (error, text) in errors {
            assert!(error.as_ref().is_some_and(|error| error.to_string().contains(text)), "{device:?}: {error:?}");
        }
        assert_eq!(buffer.to_vec().unwrap(), [7; 8], "{device:?}");
    }
}

#[test]
fn empty_buffers_and_parts_work() {
    for device in devices() {
        let (mut none, mut full) = (device.zeros::<u32>(0).unwrap(), device.upload(&[3_u32; 64]).unwrap());
        none.fill(1).unwrap();
        none.write(&[]).unwrap();
        none.copy_from(&full.slice(64..).unwrap()).unwrap();
        assert_eq!(none.to_vec().unwrap(), []);
        let error = divide::launch(device, &[1], &mut full.slice_mut(64..).unwrap()).unwrap_err();
        assert!(error.to_string().ends_with("the len is 0 but the index is 0"), "{device:?}: {error}");
        assert_eq!(full.to_vec().unwrap(), [3; 64]);
    }
}

#[test]
fn reused_memory_keeps_nothing_of_its_last_owner() {
    for device in devices() {
        let mut failed = device.upload(&[9; 333]).unwrap();
        assert_divided_by_zero(device, divide::launch(device, &[0], &mut failed));
        drop(failed);
        assert_eq!(device.zeros::<u32>(333).unwrap().to_vec().unwrap(), [0; 333], "{device:?}");
    }
}

/// Each device anew, for a test that must not see another test's failures or time.
fn own_devices() -> impl Iterator<Item = Device> {
    devices().iter().map(|device| Device::open(device.name()).unwrap())
}

#[test]
fn a_fault_poisons_what_is_computed_from_it_and_nothing_else() {
    for device in &own_devices().collect::<Vec<_>>() {
        let [zero, two, mut bad, mut derived, mut copied, mut good, mut later] =
            [0, 2, 1, 1, 1, 1, 1].map(|value| device.upload(&[value; 4]).unwrap());
        add::launch(device, 10, &mut good).unwrap();
        let launched = divide::launch(device, &zero, &mut bad);
        assert_eq!(launched.is_ok(), queues(device), "{device:?}");
        add::launch(device, 100, &mut good).unwrap();
        // What was read before the fault stays good, though it is poisoned afterwards.
        later.copy_from(&derived).unwrap();
        _ = divide::launch(device, &bad, &mut derived);
        _ = copied.slice_mut(1..3).unwrap().copy_from(&derived.slice(..2).unwrap());
        assert_eq!(good.to_vec().unwrap(), [111; 4], "{device:?}");
        assert_eq!(later.to_vec().unwrap(), [1; 4], "{device:?}");
        assert_eq!(copied.slice(3..).unwrap().to_vec().unwrap(), [1], "{device:?}");

        assert_divided_by_zero(device, launched.and(device.sync()));
        device.sync().unwrap();
        let mut host = [5; 4];
        for poisoned in [&bad, &derived, &copied] {
            assert_divided_by_zero(device, poisoned.read(&mut host));
            assert_divided_by_zero(device, divide::launch(device, poisoned, &mut host));
        }
        assert_eq!(host, [5; 4]);

        assert_divided_by_zero(device, add::launch(device, 1, &mut bad));
        bad.slice_mut(..3).unwrap().write(&[1, 2, 3]).unwrap();
        assert_divided_by_zero(device, bad.to_vec());
        bad.slice_mut(3..).unwrap().fill(4).unwrap();
        copied.copy_from(&bad).unwrap();
        divide::launch(device, &two, &mut derived).unwrap();
        assert_eq!([copied.to_vec().unwrap(), derived.to_vec().unwrap()], [[1, 2, 3, 4], [30; 4]], "{device:?}");
    }
}

#[test]
fn queued_work_between_faults_happens_once_and_in_order() {
    for device in &own_devices().collect::<Vec<_>>() {
        let [zero, mut out, mut count, mut seen] = [0; 4].map(|value| device.upload(&[value; 3]).unwrap());
        for round in 1..=70 {
            add::launch(device, 1, &mut count).unwrap();
            if round % 30 == 0 {
                _ = divide::launch(device, &zero, &mut out);
                out.fill(round).unwrap();
                seen.copy_from(&count).unwrap();
            }
        }
        // The replayed copy must not see this.
        count.slice_mut(..1).unwrap().write(&[0]).unwrap();
        assert_eq!([count, seen, out].map(|it| it.to_vec().unwrap()), [[0, 70, 70], [60; 3], [60; 3]], "{device:?}");
    }
}

#[test]
fn a_launch_does_not_hide_a_fault_that_nobody_has_seen() {
    for device in own_devices().filter(queues) {
        let [zero, one, mut out] = [0, 1, 7].map(|value| device.upload(&[value; 2]).unwrap());
        divide::launch(&device, &zero, &mut out).unwrap();
        divide::launch(&device, &one.slice(..1).unwrap(), &mut out).unwrap();
        assert_divided_by_zero(&device, out.to_vec());
    }
}

#[test]
fn no_launch_runs_on_what_a_fault_left() {
    /// Never ends for an odd number, and leaves a mark if the driver ends it.
    #[kernel]
    fn count_down(x: &[u32], out: &mut [u32]) {
        for i in parallel(0..x.len()) {
            let mut rest = x[i];
            while rest != 0 {
                rest = rest.wrapping_sub(2);
                out[i] += 1;
            }
        }
    }
    for device in devices() {
        let [zero, mut odd, mut out] = [0, 1, 0].map(|value| device.upload(&[value; 4]).unwrap());
        _ = divide::launch(device, &zero, &mut odd);
        _ = count_down::launch(device, &odd, &mut out);
        assert_divided_by_zero(device, out.to_vec());
    }
}

#[kernel]
fn total(x: &[u32], out: &mut [u32]) {
    out[0] = parallel(0..x.len()).map(|i| x[i]).sum();
}

#[test]
fn queued_reductions_keep_their_own_results() {
    for device in devices() {
        let (x, mut totals) = (device.upload(&[1; 3000]).unwrap(), device.zeros(6).unwrap());
        for at in 0..6 {
            total::launch(device, &x.slice(500 * at..).unwrap(), &mut totals.slice_mut(at..).unwrap()).unwrap();
        }
        assert_eq!(totals.to_vec().unwrap(), [3000, 2500, 2000, 1500, 1000, 500], "{device:?}");
    }
}

#[test]
fn eight_threads_get_their_own_results_and_faults() {
    for device in devices() {
        let (shared, mut joined) = (device.upload(&[1, 2, 3]).unwrap(), device.zeros::<u8>(8 * 3).unwrap());
        let work = |thread: u32, mut part: lanecast::BufferSliceMut<u8>| {
            let [zero, mut bad, mut x] = [0; 3].map(|value| device.upload(&[value; 3]).unwrap());
            for round in 0..6 {
                divide::launch(device, &shared, &mut x).unwrap();
                (0..15).for_each(|_| add::launch(device, thread, &mut x).unwrap());
                if (thread + round).is_multiple_of(4) {
                    _ = divide::launch(device, &zero, &mut bad);
                    assert_divided_by_zero(device, bad.to_vec());
                }
                let mut sum = [0];
                total::launch(device, &x, &mut sum).unwrap();
                assert_eq!(sum, [110 + 45 * thread], "{device:?}");
                part.write(&[(thread + round) as u8; 3]).unwrap();
            }
            part.slice_mut(1..).unwrap().fill(thread as u8).unwrap();
        };
        fn spawn(threads: std::ops::Range<u32>, mut part: lanecast::BufferSliceMut<u8>, work: &Work) {
            if threads.len() == 1 {
                return work(threads.start, part);
            }
            let (first, rest) = part.split_at_mut(3).unwrap();
            std::thread::scope(|scope| {
                scope.spawn(|| work(threads.start, first));
                spawn(threads.start + 1..threads.end, rest, work);
            });
        }
        type Work<'a> = dyn Fn(u32, lanecast::BufferSliceMut<u8>) + Sync + 'a;
        spawn(0..8, joined.slice_mut(..).unwrap(), &work);
        let wanted: Vec<u8> = (0..8).flat_map(|thread| [thread + 5, thread, thread]).collect();
        assert_eq!(joined.to_vec().unwrap(), wanted, "{device:?}");
    }
}

#[test]
fn a_timer_counts_only_the_launches_in_its_stretch() {
    for device in own_devices() {
        let mut x = device.zeros(1000).unwrap();
        add::launch(&device, 1, &mut x).unwrap();
        let (start, timer) = (Instant::now(), device.timer().unwrap());
        assert_eq!(timer.elapsed().unwrap(), Duration::ZERO, "{device:?}");
        add::launch(&device, 1, &mut x).unwrap();
        let first = timer.elapsed().unwrap();
        assert!(Duration::ZERO < first && first < start.elapsed(), "{device:?}: {first:?}");
        assert_eq!(timer.elapsed().unwrap(), first, "{device:?}");
        add::launch(&device, 1, &mut x).unwrap();
        device.flush().unwrap();
        assert!(timer.elapsed().unwrap() > first, "{device:?}");
        assert_eq!(x.to_vec().unwrap(), [3; 1000], "{device:?}");
    }
}
