//! Trait objects that a kernel makes, chooses between and calls.

use crate::harness::below;
use lanecast::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> u32;
    fn grow(&mut self, by: u32);
    fn max(&self, least: u32) -> u32 {
        self.area().max(least) + 1
    }
    fn boxed<T: Into<u32>>(self, _: T) -> u32
    where
        Self: Sized,
    {
        self.area()
    }
}

#[device]
struct Square(u32);

#[device]
struct Strip<const WIDTH: u32> {
    len: u32,
}

#[device]
impl Shape for Square {
    fn area(&self) -> u32 {
        self.0 * self.0
    }
    fn grow(&mut self, by: u32) {
        self.0 += by;
    }
}

#[device]
impl<const WIDTH: u32> Shape for Strip<WIDTH> {
    fn area(&self) -> u32 {
        self.len * WIDTH
    }
    fn grow(&mut self, by: u32) {
        self.len += 2 * by;
    }
    fn max(&self, _: u32) -> u32 {
        WIDTH
    }
}

#[device]
impl Shape for u32 {
    fn area(&self) -> u32 {
        *self
    }
    fn grow(&mut self, by: u32) {
        *self *= by;
    }
}

#[device]
fn larger<'a>(a: &'a dyn Shape, b: &'a dyn Shape) -> &'a dyn Shape {
    if a.area() > b.area() { a } else { b }
}

#[device]
struct Frame<'a> {
    inner: &'a dyn Shape,
}

#[device(dyn)]
trait Solid: Shape + Send {
    fn volume(&self, height: u32) -> u32 {
        self.area() * height
    }
}

#[device]
impl Solid for Square {}

#[device]
impl Solid for u32 {
    fn volume(&self, height: u32) -> u32 {
        self + height
    }
}

#[device]
trait Source<T> {
    type Item;
    fn at(&self, position: T) -> Option<Self::Item>;
}

#[device]
impl Source<u8> for Square {
    type Item = u32;
    fn at(&self, position: u8) -> Option<u32> {
        self.0.checked_sub(position.into())
    }
}

#[device]
impl Source<u8> for [u32; 3] {
    type Item = u32;
    fn at(&self, position: u8) -> Option<u32> {
        self.get(usize::from(position)).copied()
    }
}

lanewise! {
    fn an_object_is_chosen_by_a_branch(n: u32 = below(12)) -> [u32; 2] {
        let (square, thin, wide) = (Square(n), Strip::<3> { len: n }, Strip::<5> { len: n });
        let shape: &dyn Shape = match n % 4 {
            0 => &square,
            1 => &thin,
            2 => &wide,
            _ => &n,
        };
        [shape.area(), shape.max(9) + square.boxed(1u8)]
    }

    fn a_mutable_object_changes_its_own_value(n: u32 = below(12)) -> [u32; 3] {
        let (mut square, mut strip, mut number) = (Square(n), Strip::<2> { len: n }, n);
        let mut shape: &mut dyn Shape = &mut number;
        shape.grow(2);
        if n < 8 {
            shape = if n < 4 { &mut square } else { &mut strip };
        }
        for by in 0..n % 3 {
            shape.grow(by + 3);
        }
        [square.0, strip.len, number]
    }

    fn objects_pass_through_functions_that_name_none(n: u32 = below(12)) -> u32 {
        let square = &Square(n);
        Frame { inner: larger(square, &Strip::<4> { len: 5 }) }.inner.max(n)
    }

    fn an_array_holds_objects_of_different_types(n: u32 = below(12)) -> [u32; 2] {
        let (square, strip) = (Square(n), Strip::<7> { len: n });
        let shapes = [&square as &dyn Shape, &strip, &n];
        [shapes.iter().map(|shape| shape.area()).sum(), shapes[n as usize % 3].area()]
    }

    fn an_object_has_its_supertraits_methods(n: u32 = below(12)) -> [u32; 3] {
        let square = Square(n);
        let solid: &dyn Solid = if n.is_multiple_of(2) { &square } else { &n };
        [solid.volume(3), solid.area(), larger(solid, &20u32).area()]
    }

    fn an_object_may_be_generic_and_have_types(n: u32 = below(12)) -> u32 {
        let (square, table) = (Square(n), [n, 7, 9]);
        let source: &dyn Source<u8, Item = u32> = if n.is_multiple_of(2) { &square } else { &table };
        source.at(n as u8 % 5).unwrap_or(99)
    }
}

#[test]
fn an_object_whose_making_was_not_seen_is_refused() {
    #[kernel]
    fn unseen(n: u32) -> u32 {
        let squares = [&Square(n)];
        let shape: &dyn Shape = squares[0];
        shape.area()
    }
    refused!(unseen(3), "write `value as &dyn Trait`", "shape.area()");
}
