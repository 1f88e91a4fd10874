//! Arguments that hold slices: structs, views and closures.

use crate::harness::{devices, noise};
use lanecast::prelude::*;

#[device]
struct Sparse<'a> {
    starts: &'a [u32],
    scale: u32,
    values: &'a [u32],
}

#[device]
struct Results<S> {
    sums: S,
    counts: S,
}

#[kernel]
fn sum_rows(matrix: &Sparse, results: Results<&mut [u32]>) {
    for row in parallel(0..results.sums.len()) {
        let values = &matrix.values[matrix.starts[row] as usize..matrix.starts[row + 1] as usize];
        results.sums[row] = values.iter().sum::<u32>() * matrix.scale;
        results.counts[row] = values.len() as u32;
    }
}

fn numbers(len: usize) -> Vec<u32> {
    (0..len).map(|position| noise(position) as u32 % 100).collect()
}

#[test]
fn structs_hold_slices_and_buffers() {
    let (starts, values): (Vec<u32>, _) = ((0..=40).map(|row| row * row / 9).collect(), numbers(200));
    let matrix = Sparse { starts: &starts, scale: 3, values: &values };
    let (mut sums, mut counts) = (vec![0; 40], vec![0; 40]);
    sum_rows(&matrix, Results { sums: &mut sums, counts: &mut counts });
    for device in devices() {
        let (mut a, mut b) = (vec![0; 40], vec![0; 40]);
        sum_rows::launch(device, &matrix, Results { sums: &mut a, counts: &mut b }).unwrap();
        assert_eq!((&a, &b), (&sums, &counts), "{device:?}");
        let (mut a, mut b) = (device.zeros(40).unwrap(), device.zeros(40).unwrap());
        sum_rows::launch(device, &matrix, Results { sums: &mut a, counts: &mut b }).unwrap();
        assert_eq!((&a.to_vec().unwrap(), &b.to_vec().unwrap()), (&sums, &counts), "{device:?}");
    }
}

#[kernel]
fn stack<T: DeviceType>(plane: View2<&[T]>, mut volume: View3<&mut [T]>) {
    for (z, y, x) in parallel((0..volume.depth, 0..volume.height, 0..volume.width)) {
        volume[[z, y, x]] = plane[[x, y + z]];
    }
}

#[test]
fn views_are_indexed_by_coordinates() {
    let (plane, mut plain) = (numbers(37 * 7), vec![0; 3 * 5 * 37]);
    stack(View2::new(&plane, 37, 7), View3::new(&mut plain, 3, 5, 37));
    assert_eq!(plain[(2 * 5 + 1) * 37 + 9], plane[9 * 7 + 3]);
    for device in devices() {
        let (plane, mut volume) = (device.upload(&plane).unwrap(), vec![0; plain.len()]);
        stack::launch(device, View2::new(&plane, 37, 7), View3::new(&mut volume, 3, 5, 37)).unwrap();
        assert_eq!(volume, plain, "{device:?}");
    }
}

#[test]
fn each_coordinate_of_a_view_is_checked() {
    #[kernel]
    fn read(view: View2<&[u32]>, y: usize, x: usize) -> u32 {
        view[[y, x]]
    }
    let elements = &numbers(6)[..];
    assert!(faults!(read(View2::new(elements, 2, 3), 0, 3)).contains("the width is 3 but x is 3"));
    faults!(read(View2::new(elements, 2, 3), 2, 0));
    faults!(read(View2::new(elements, 9, 3), 2, 0));
}

#[kernel]
fn tabulate<T: DeviceType, F: Fn(usize) -> T>(f: F, out: &mut [T]) {
    for i in parallel(0..out.len()) {
        out[i] = f(i);
    }
}

#[test]
fn a_closures_captures_are_arguments() {
    let table = numbers(9);
    for (device, scale) in devices().iter().flat_map(|device| [(device, 2), (device, 5)]) {
        let (mut plain, mut launched) = (vec![0; 70], vec![0; 70]);
        let borrowing = closure!(|i: usize| table[i % table.len()] * scale);
        tabulate(*borrowing, &mut plain);
        for _ in 0..2 {
            tabulate::launch(device, borrowing, &mut launched).unwrap();
        }
        assert_eq!(launched, plain, "{device:?}");
        tabulate::launch(device, closure!(move |i: usize| i as u32 + scale), &mut launched).unwrap();
        assert_eq!(launched[69], 69 + scale, "{device:?}");
    }
}
