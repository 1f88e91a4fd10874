//! `Ordering`, and the comparisons that give one.

use lanecast_macros::library;
use std::cmp::Ordering;

#[library(std)]
enum Ordering {
    Less,
    Equal,
    Greater,
}
