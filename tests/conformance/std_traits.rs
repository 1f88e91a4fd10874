//! Comparisons, `Clone`, `Default` and indexing: derived, written by hand, and on std's types.

use crate::harness::below;
use lanecast::prelude::*;
use shapes::*;
use std::cmp::Ordering;

mod shapes {
    use lanecast::device;
    use std::cmp::Ordering;
    use std::ops::{Index, IndexMut};

    #[device]
    #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Pair<T>(pub T, pub T);

    #[device]
    #[derive(Clone, Default, PartialEq, PartialOrd)]
    pub enum Shape {
        Circle(f32),
        #[default]
        Point,
        Box {
            sides: [u32; 2],
        },
    }

    #[device]
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Level {
        High = 5,
        Low = -1,
    }

    /// None of its impls is what a derive would write.
    #[device]
    pub struct Odd(pub u32);

    #[device]
    impl Clone for Odd {
        fn clone(&self) -> Self {
            Self(self.0 + 100)
        }
    }

    #[device]
    impl Default for Odd {
        fn default() -> Self {
            Self(7)
        }
    }

    #[device]
    impl PartialEq for Odd {
        fn eq(&self, other: &Self) -> bool {
            self.0 % 2 == other.0 % 2
        }
    }

    impl Eq for Odd {}

    #[device]
    impl PartialOrd for Odd {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    #[device]
    impl Ord for Odd {
        fn cmp(&self, other: &Self) -> Ordering {
            (other.0 % 2).cmp(&(self.0 % 2))
        }
    }

    #[device]
    pub struct Ring<T, const N: usize> {
        pub items: [T; N],
        pub writes: u32,
    }

    #[device]
    impl<T, const N: usize> Index<u32> for Ring<T, N> {
        type Output = T;

        fn index(&self, at: u32) -> &Self::Output {
            &self.items[at as usize % N]
        }
    }

    #[device]
    impl<T, const N: usize> IndexMut<u32> for Ring<T, N> {
        fn index_mut(&mut self, at: u32) -> &mut Self::Output {
            self.writes += 1;
            &mut self.items[at as usize % N]
        }
    }

    #[device]
    pub trait Measure {
        type Unit: Default + PartialOrd;
        const SCALE: u32;

        fn measure(&self) -> Self::Unit;

        fn score(&self) -> u32 {
            if self.measure() > Self::Unit::default() { Self::SCALE } else { 0 }
        }
    }

    #[device]
    impl<const N: usize> Measure for Ring<u32, N> {
        type Unit = (u32, u32);
        const SCALE: u32 = N as u32;

        fn measure(&self) -> Self::Unit {
            (self[0], self[1])
        }
    }
}

#[device]
fn relations<T: PartialOrd + ?Sized>(a: &T, b: &T) -> u32 {
    [a == b, a != b, a < b, a <= b, a > b, a >= b].iter().fold(0, |bits, &holds| bits * 2 + holds as u32)
}

#[device]
fn shape(n: u32) -> Shape {
    match n {
        0 => Shape::Circle(f32::NAN),
        1 | 2 => Shape::Circle(n as f32),
        3 => Shape::default(),
        _ => Shape::Box { sides: [1, n] }.clone(),
    }
}

#[device]
fn bump<C: std::ops::IndexMut<u32, Output = [u32; 2]>>(container: &mut C, at: u32) {
    container[at][1] += container[at + 1][0];
}

lanewise! {
    fn comparisons_go_field_by_field(n: u32 = below(6), m: u32 = below(7)) -> [u32; 9] {
        let (row, level) = ([n % 2, m % 2, n / 3, m / 3], |n: u32| if n > 2 { Level::High } else { Level::Low });
        [
            relations(&shape(n), &shape(m)),
            relations(&Pair(n / 2, m), &Pair(m / 2, n)),
            relations(&(n / 3, Odd(n), 0.5), &(m / 3, Odd(m), 0.5)),
            relations(&level(n), &level(m)),
            relations(&n.checked_sub(2), &m.checked_sub(2)),
            relations(&[n / 2, 1], &[m / 2, n]),
            relations(&row[..n as usize / 2], &row[m as usize / 2..]),
            (row[..2] == [1, 0]) as u32 + 2 * (Some(&n) == Some(&m)) as u32,
            (Pair(Odd(n), Odd(0)).cmp(&Pair(Odd(m), Odd(n))) == Ordering::Less) as u32 + 2 * ([Odd(n)].cmp(&[Odd(m)]) as i32 + 1) as u32,
        ]
    }

    fn clone_and_default_reach_each_fields_own(n: u32 = below(6)) -> [u32; 4] {
        let (pair, maybe) = (Pair(Odd(n), Odd(1)).clone(), (n > 2).then_some([Odd(n), Odd(2)]).clone());
        let (fresh, row): (Pair<Odd>, [Odd; 2]) = Default::default();
        [pair.0.0 + pair.1.0, maybe.map_or(0, |both| both[0].0), fresh.1.0, row[n as usize % 2].0]
    }

    fn only_writes_go_through_index_mut(n: u32 = below(9)) -> [u32; 5] {
        let mut ring = Ring { items: [[1, 2], [3, 4], [5, 6]], writes: 0 };
        ring[n] = [n, ring[n + 1].len() as u32];
        ring[n + 1].swap(0, 1);
        let [ref mut first, _] = ring[2];
        *first += 10;
        bump(&mut ring, n);
        [ring[0][0], ring[1][1], ring[2][0], ring.writes, Ring { items: [n / 5, n % 2, 9], writes: 0 }.score()]
    }
}

lanewise! {
    fn an_operator_is_a_function_by_its_path(n: u32 = crate::harness::below(12)) -> [u32; 2] {
        [(0..n).fold(1, std::ops::Add::add), std::ops::BitXor::bitxor(n, 5)]
    }
}
