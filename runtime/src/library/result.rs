//! `Result`.

use lanecast_macros::library;

#[library(std)]
enum Result<T, E> {
    Ok(T),
    Err(E),
}
