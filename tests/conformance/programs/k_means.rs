//! Lloyd's algorithm, generic over the number of dimensions.

use crate::harness::{Unaligned, noise};
use lanecast::prelude::*;

#[device]
fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[kernel]
fn cluster<const D: usize>(points: &[[f32; D]], centres: &mut [[f32; D]], labels: &mut [u8]) -> usize {
    for _ in 0..4 {
        for (label, point) in parallel(labels.iter_mut().zip(points)) {
            let distances = centres.iter().map(|centre| squared_distance(centre, point)).enumerate();
            let (nearest, _) = distances.min_by(|(_, a), (_, b)| a.partial_cmp(b).unwrap()).expect("a centre");
            *label = u8::try_from(nearest).unwrap();
        }
        for (k, centre) in parallel(centres.iter_mut().enumerate()) {
            let members = || points.iter().zip(labels.iter()).filter(|&(_, &label)| usize::from(label) == k);
            let count = members().count();
            for (axis, coordinate) in centre.iter_mut().enumerate().filter(|_| count > 0) {
                *coordinate = members().map(|(point, _)| point[axis]).sum::<f32>() / count as f32;
            }
        }
    }
    parallel(labels.iter()).filter(|&&label| label == 0).count()
}

#[test]
fn clusters() {
    let points =
        Unaligned::from_fn(90, |at| [(at % 3 * 100) as f32 + (noise(at) % 9) as f32, (noise(at + 99) % 9) as f32]);
    let (mut centres, mut labels) = (Unaligned::from_fn(3, |at| points[at]), Unaligned::filled(90, 0));
    assert_eq!(agree!(cluster::<2>(&*points) => centres, labels), 30);
}
