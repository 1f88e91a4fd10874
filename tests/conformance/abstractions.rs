//! Traits, closures, enums and references, merged across run-time branches and loops.

use crate::harness::{Unaligned, below};
use lanecast::prelude::*;
use std::ops::{Add, AddAssign, Mul, Neg};

#[device]
pub trait Number: Copy + Add<Output = Self> + Mul<Output = Self> {
    const ONE: Self;

    fn abs(self) -> Self;

    fn squared(self) -> Self {
        self * self
    }
}

#[device]
impl Number for f32 {
    const ONE: f32 = 1.0;

    fn abs(self) -> f32 {
        Self::abs(self) + 100.0
    }
}

#[device]
#[derive(Clone, Copy, Debug, Default)]
struct Pair<T> {
    x: T,
    y: T,
}

#[device]
impl<T: Number> Pair<T> {
    fn new(x: T, y: T) -> Self {
        Self { x, y }
    }

    /// It hides the trait's, except from generic code.
    fn squared(self) -> T {
        self.x * self.x + self.y * self.y
    }

    fn pick(&mut self, is_first: impl Fn(T, T) -> bool) -> &mut T {
        if is_first(self.x, self.y) { &mut self.x } else { &mut self.y }
    }
}

#[device]
impl<T: Number> Number for Pair<T> {
    const ONE: Self = Pair { x: T::ONE, y: T::ONE };

    fn abs(self) -> Self {
        Pair::new(self.x.abs(), Number::abs(self.y))
    }
}

#[device]
impl<T: Add<Output = T>> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Pair { x: self.x + other.x, y: self.y + other.y }
    }
}

#[device]
impl<T: Number> Mul for Pair<T> {
    type Output = Self;

    fn mul(self, Pair { x, y }: Self) -> Self {
        Self::new(self.x * x, self.y * y)
    }
}

#[device]
impl Mul<Pair<f32>> for f32 {
    type Output = Pair<f32>;

    fn mul(self, pair: Pair<f32>) -> Pair<f32> {
        Pair::from(self) * pair
    }
}

#[device]
impl<T: Number> AddAssign for Pair<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[device]
impl Neg for Pair<f32> {
    type Output = Self;

    fn neg(self) -> Self {
        -1.0 * self
    }
}

#[device]
impl PartialEq for Pair<f32> {
    fn eq(&self, other: &Self) -> bool {
        self.x == other.y
    }
}

#[device]
impl From<f32> for Pair<f32> {
    fn from(x: f32) -> Self {
        Self::new(x, x)
    }
}

#[device]
impl From<&Pair<f32>> for f32 {
    fn from(pair: &Pair<f32>) -> f32 {
        let &Pair { x, y } = pair;
        x - y
    }
}

#[device]
fn polynomial<T: Number + Default>(x: T) -> T {
    x.abs().squared() + T::ONE + T::default()
}

#[device]
#[derive(Clone, Copy, Debug)]
enum Shape {
    Empty,
    Circle(f32),
    Rectangle { width: f32, height: f32 },
    Counted(u8, bool),
}

#[device]
#[derive(Clone, Copy, PartialEq)]
enum Axis {
    X = -3,
    Y,
    Depth = 2,
}

#[device]
fn shape(n: u32) -> Shape {
    match n {
        0 | 9.. => Shape::Empty,
        1..=3 => Shape::Circle(n as f32 * 0.5),
        LIMIT => Shape::Counted(7, true),
        other => Shape::Rectangle { width: other as f32, height: 2.0 },
    }
}

#[device]
fn area(shape: &Shape) -> Option<f32> {
    use Shape::*;
    match shape {
        Empty | Counted(_, false) => None,
        Circle(radius) if *radius > 1.0 => Some(std::f32::consts::PI * radius * radius),
        Rectangle { width: side, .. } | Circle(side) => Some(*side),
        &Counted(count, true) => Some(count.into()),
    }
}

const LIMIT: u32 = 5;

#[device]
fn tabulate<const N: usize>(mut f: impl FnMut(usize) -> u32) -> [u32; N] {
    let mut table = [0; N];
    for (position, slot) in table.iter_mut().enumerate() {
        *slot = f(position);
    }
    table
}

#[device]
fn counter(mut count: u32) -> impl FnMut() -> u32 {
    move || {
        count += 1;
        count
    }
}

#[device]
fn double(x: usize) -> u32 {
    2 * x as u32
}

#[device]
fn copy_then_change(reference: &mut u32) -> u32 {
    let old = *reference;
    *reference += 1;
    old
}

fn signed(position: usize) -> f32 {
    below(9)(position) as f32 - 4.5
}

lanewise! {
    fn traits_and_operators_pick_what_rustc_picks(x: f32 = signed) -> [Pair<f32>; 4] {
        let mut pair = 2.0 * Pair::new(x, 3.0);
        pair += -polynomial(pair);
        let squares = Pair::new(pair.squared(), <f32 as Number>::squared(x));
        let compared = if pair != squares && Pair::new(x, 0.0) == Pair::new(9.0, 0.5) { x.into() } else { Default::default() };
        [pair, squares, Pair::new(x.abs(), Number::abs(x)), compared]
    }

    fn a_reference_is_chosen_by_a_branch(x: f32 = signed) -> Pair<f32> {
        let mut pair = Pair::new(x, 1.0);
        let difference: f32 = (&pair).into();
        *pair.pick(|a, b| a > b) *= difference;
        pair
    }

    fn closures_capture_and_mutate(n: u32 = below(9)) -> [[u32; 3]; 3] {
        let (mut calls, mut offset) = (0, n);
        let frozen = move |i: usize| i as u32 + offset;
        offset += 100;
        let counted = tabulate(|i| {
            if i as u32 == n { return offset }
            calls += 1;
            frozen(i)
        });
        let mut next = counter(n);
        [counted, tabulate(double), [next(), next(), calls]]
    }

    fn enums_are_matched(n: u32 = below(11)) -> [f32; 2] {
        let Some(own) = area(&shape(n)) else { return [-1.0, 0.0] };
        match shape(n + 2) {
            Shape::Rectangle { height, .. } if let Some(other) = Some(own) => [other, height],
            _ => [own, 0.0],
        }
    }

    fn conditions_chain_and_bind(n: u32 = below(11)) -> f32 {
        let mut left = Some(n);
        while let Some(count @ 4..) = left {
            left = if count == LIMIT { None } else { Some(count - 4) };
        }
        if let Some(count) = left && count > 0 && let Shape::Circle(radius) = shape(count) { radius } else { -1.0 }
    }

    fn enums_are_cast_and_changed_in_place(n: u32 = below(11)) -> [f32; 2] {
        let axis = [Axis::X, Axis::Y, Axis::Depth][n as usize % 3];
        let mut shapes = [shape(n), Shape::Empty];
        if let Shape::Circle(radius) | Shape::Rectangle { width: radius, .. } = &mut shapes[n as usize % 2] {
            *radius += if let Axis::X = axis { 0.25 } else { 0.125 };
        }
        [axis as i8 as f32, area(&shapes[0]).map(|area| area + 1.0).unwrap_or(0.0)]
    }

    fn a_loop_reads_a_variant_before_it_writes_it(n: u32 = below(6)) -> u32 {
        let (values, mut best, mut previous, mut changes) = ([3, n, 1, 4], None::<&u32>, None, 0);
        for value in &values {
            if let Some(Some(&older)) = previous { changes += older }
            previous = Some(best);
            match best {
                Some(old) if old >= value => {}
                _ => best = Some(value),
            }
        }
        best.unwrap() * 100 + changes
    }

    fn references_rotate_in_a_loop(n: u32 = below(6)) -> [u32; 3] {
        let (mut a, mut b, mut c) = (1, 2, 3);
        let (mut first, mut second, mut third) = (&mut a, &mut b, &mut c);
        for _ in 0..n {
            *first += *second * 2;
            (first, second, third) = (second, third, first);
        }
        [a, b, c]
    }

    #[allow(clippy::needless_borrow)]
    fn coerced_references_lose_their_extra_levels(n: u32 = below(6)) -> [u32; 4] {
        let (mut x, y) = (n, 50);
        let old = copy_then_change(&mut &mut x);
        let mut inner = &x;
        let coerced: &u32 = &&inner;
        inner = &y;
        let &copied = coerced;
        let kept = *coerced;
        x += *inner;
        [old, copied, kept, x]
    }

    fn slice_patterns(n: u32 = below(5)) -> u32 {
        match &[n, 1, 2, 3][..n as usize] {
            [] => 100,
            [only] => *only,
            [3, .., last] => last + 30,
            [.., before, _] => before + 40,
        }
    }
}

#[test]
fn enums_are_passed_and_returned() {
    #[kernel]
    fn grow(shape: Shape, by: Option<f32>) -> (Shape, Option<f32>) {
        let grown = match (shape, by) {
            (Shape::Circle(radius), Some(by)) => Shape::Rectangle { width: radius * by, height: -radius },
            _ => shape,
        };
        (grown, area(&grown))
    }
    for n in 0..7 {
        agree!(grow(shape(n), (n != 2).then_some(1.5)));
    }
}

#[test]
fn a_slice_is_chosen_at_run_time() {
    #[kernel]
    fn pick(a: &[u32], b: &[u32], out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            let source = if a[i] > 4 { a } else { &b[1..] };
            out[i] = source[i] + source.len() as u32;
        }
    }
    let (a, b, mut out) =
        (Unaligned::from_fn(37, below(9)), Unaligned::from_fn(50, below(99)), Unaligned::filled(37, 0));
    agree!(pick(&*a, &*b) => out);
}

#[test]
fn a_generic_method_can_take_two_references_and_give_one() {
    #[device]
    struct Table<T>([T; 3]);

    #[device]
    impl<T: PartialOrd> Table<T> {
        fn above(&self, limit: &T) -> Option<&T> {
            self.0.iter().find(|entry| **entry > *limit)
        }
    }

    #[kernel]
    fn look_up(table: Table<u32>, limit: u32) -> Option<u32> {
        table.above(&limit).copied()
    }
    assert_eq!(agree!(look_up(Table([1, 5, 9]), 4)), Some(5));
}
