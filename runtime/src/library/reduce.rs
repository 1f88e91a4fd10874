//! A reduction in a kernel: the levels of its tree as parallel loops, or in sequence inside another parallel loop.
//!
//! Throughout, `add(total, line, x)` gives `total` with one more item of a level combined into it.

use super::slice::{element, element_mut};
use crate::parallel_loop::{FAN_IN, Level, MAX_PARTIALS, ORDERED, level, parallel};
use lanecast_macros::library;

/// The results of all three levels. None is visited unless it is needed.
const CAPACITY: usize = MAX_PARTIALS + MAX_PARTIALS / FAN_IN + FAN_IN;

#[library]
pub(super) fn reduce<T>(
    lowest: Level,
    identity: impl Fn() -> T,
    add: impl Fn(T, usize, usize) -> T,
    operation: impl Fn(T, T) -> T,
) -> T {
    if primitive!(IsInParallel) {
        primitive!(AsIteration, || from_the_root(lowest, identity, add, operation))
    } else {
        level_by_level(lowest, identity, add, operation)
    }
}

#[library]
fn level_by_level<T>(
    lowest: Level,
    identity: impl Fn() -> T,
    add: impl Fn(T, usize, usize) -> T,
    operation: impl Fn(T, T) -> T,
) -> T {
    let results: &mut [T] = primitive!(NewSharedArray, CAPACITY);
    spread(lowest, results, 0, identity, add);
    let (mut first, mut count) = (0, lowest.results());
    while count > FAN_IN {
        let (above, below) = (level(1, count, lowest.row_len), first);
        // This is the work of no one iteration.
        let add_result =
            |total: T, _, x| -> T { primitive!(NameIteration, || operation(total, *element(results, below + x))) };
        spread(above, results, below + count, identity, add_result);
        (first, count) = (below + count, above.results());
    }
    (first..first + count).fold(identity(), |total, index| operation(total, *element(results, index)))
}

/// Puts the results of `level` in `results`, from `first` on.
#[library]
fn spread<T>(
    level: Level,
    results: &mut [T],
    first: usize,
    identity: impl Fn() -> T,
    add: impl Fn(T, usize, usize) -> T,
) {
    if level.row_len == ORDERED {
        for block in parallel(0..level.results()) {
            *element_mut(results, first + block) = fold_column(level, block, 0, identity(), add);
        }
    } else {
        for (block, column) in parallel((0..level.blocks, 0..level.columns)) {
            let result = fold_lane(level, block, column, identity(), add);
            *element_mut(results, first + block * level.columns + column) = result;
        }
    }
}

/// Each result is computed when the level above needs it, so no memory is. A level that is not needed changes nothing.
#[library]
fn from_the_root<T>(
    lowest: Level,
    identity: impl Fn() -> T,
    add: impl Fn(T, usize, usize) -> T,
    operation: impl Fn(T, T) -> T,
) -> T {
    if (lowest.lines == 1) & (lowest.width <= FAN_IN) {
        return (0..lowest.width).fold(identity(), |total, x| add(total, 0, x));
    }
    let (middle, highest) = (lowest.above(), lowest.above().above());
    let add_lowest = |total, _, index| operation(total, result(lowest, index, identity(), &add));
    let add_middle = |total, _, index| operation(total, result(middle, index, identity(), &add_lowest));
    (0..highest.results())
        .fold(identity(), |total, index| operation(total, result(highest, index, identity(), &add_middle)))
}

#[library]
fn result<T>(level: Level, index: usize, identity: T, add: impl Fn(T, usize, usize) -> T) -> T {
    let (block, column) = (lanewise!(Binary(Div), index, level.columns), lanewise!(Binary(Rem), index, level.columns));
    fold_column(level, block, column, identity, add)
}

/// The line that a block starts in, its first row there, and how many rows it has.
#[library]
fn rows_of(level: Level, block: usize) -> (usize, usize, usize) {
    let Level { lines, rows_in_line, rows_in_block, .. } = level;
    let first = block * rows_in_block;
    let count = rows_in_block.min(lines * rows_in_line - first);
    match lines {
        1 => (0, first, count),
        _ => (lanewise!(Binary(Div), first, rows_in_line), lanewise!(Binary(Rem), first, rows_in_line), count),
    }
}

#[library]
fn fold_column<T>(level: Level, block: usize, column: usize, mut total: T, add: impl Fn(T, usize, usize) -> T) -> T {
    let Level { lines, width, row_len, .. } = level;
    let (mut line, row, count) = rows_of(level, block);
    let mut start = row * row_len;
    for _ in 0..count {
        if row_len == ORDERED || start + column < width {
            total = add(total, line, start + column);
        }
        start += row_len;
        if lines != 1 && start >= width {
            (line, start) = (line + 1, 0);
        }
    }
    total
}

/// The same where the columns are lanes. The whole rows of a line get a loop of their own, which needs no mask.
#[library]
fn fold_lane<T>(level: Level, block: usize, column: usize, mut total: T, add: impl Fn(T, usize, usize) -> T) -> T {
    let Level { lines, width, row_len, rows_in_line, .. } = level;
    let (mut line, mut first, mut left) = rows_of(level, block);
    loop {
        let end = rows_in_line.min(first + left);
        let whole_end = end.min(width / row_len);
        let mut row = first;
        while row < whole_end {
            total = add(total, line, row * row_len + column);
            row += 1;
        }
        if row < end && row * row_len + column < width {
            total = add(total, line, row * row_len + column);
        }
        left -= end - first;
        if lines == 1 || left == 0 {
            return total;
        }
        (line, first) = (line + 1, 0);
    }
}
