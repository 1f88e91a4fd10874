//! A reduction in a kernel: the levels of its tree as parallel loops, or in sequence inside another parallel loop.
//!
//! Throughout, `add(total, line, x)` gives `total` with one more item of a level combined into it.

use super::slice::{element, element_mut};
use crate::parallel_loop::{FAN_IN, LAST_ROW, Level, MAX_PARTIALS, ORDERED, UNORDERED, level, parallel};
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
        primitive!(AsIteration, || in_sequence(lowest, identity, add, operation))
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
    // The levels above are the work of no one iteration.
    let merge =
        |total: T, index: usize| -> T { primitive!(NameIteration, || operation(total, *element(results, index))) };
    let is_on_cpu: bool = primitive!(IsOnCpu);
    let has_lanes = is_on_cpu & (lowest.row_len == UNORDERED);
    let (mut first, mut count) = (0, lowest.results());
    while count > if has_lanes { FAN_IN * UNORDERED } else { FAN_IN } {
        let (above, below) = (level(1, count, lowest.row_len), first);
        spread(above, results, below + count, identity, |total, _, x| merge(total, below + x));
        (first, count) = (below + count, above.results());
    }
    if has_lanes & (count > UNORDERED) {
        let rows = count.div_ceil(UNORDERED);
        for index in count..rows * UNORDERED {
            *element_mut(results, first + index) = identity();
        }
        fold_into_first_row(results, first, rows, UNORDERED, merge);
        count = UNORDERED;
    }
    if (lowest.row_len == UNORDERED) & (count == UNORDERED) {
        if !has_lanes {
            let column = |column| fold_rows(results, first + column, UNORDERED / LAST_ROW, LAST_ROW, merge);
            return (0..LAST_ROW).map(column).fold(identity(), operation);
        }
        fold_into_first_row(results, first, count / LAST_ROW, LAST_ROW, merge);
        count = LAST_ROW;
    }
    (first..first + count).fold(identity(), merge)
}

/// A level of one block of whole rows, for which a CPU needs no dispatch.
#[library]
fn fold_into_first_row<T>(results: &mut [T], first: usize, rows: usize, row_len: usize, merge: impl Fn(T, usize) -> T) {
    for column in parallel(0..row_len) {
        let () = primitive!(Brief);
        *element_mut(results, first + column) = fold_rows(results, first + column, rows, row_len, merge);
    }
}

/// Folds the column of `results` that starts at `first`.
#[library]
fn fold_rows<T>(results: &[T], first: usize, rows: usize, row_len: usize, merge: impl Fn(T, usize) -> T) -> T {
    (1..rows).fold(*element(results, first), |total, row| merge(total, first + row * row_len))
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
            *element_mut(results, first + block) = match is_always_one_line(level) {
                true => fold_stretch(level, block, identity(), add),
                false => fold_column(level, block, 0, identity(), add),
            };
        }
    } else {
        for (block, column) in parallel((0..level.blocks, 0..level.columns)) {
            let result = fold_lane(level, block, column, identity(), add);
            *element_mut(results, first + block * level.columns + column) = result;
        }
    }
}

#[library]
fn in_sequence<T>(
    lowest: Level,
    identity: impl Fn() -> T,
    add: impl Fn(T, usize, usize) -> T,
    operation: impl Fn(T, T) -> T,
) -> T {
    let is_on_cpu: bool = primitive!(IsOnCpu);
    if (lowest.lines == 1) & (lowest.width < UNORDERED) {
        (0..lowest.width).fold(identity(), |total, x| add(total, 0, x))
    } else if is_on_cpu & is_always_one_line(lowest) & (lowest.row_len == UNORDERED) {
        along_the_line(lowest, identity, add, operation)
    } else {
        from_the_root(lowest, identity, add, operation)
    }
}

/// Takes at least a row of items in order, as a CPU loads them best, and keeps a row of totals for each level.
#[library]
fn along_the_line<T>(
    lowest: Level,
    identity: impl Fn() -> T,
    add: impl Fn(T, usize, usize) -> T,
    operation: impl Fn(T, T) -> T,
) -> T {
    let totals: &mut [T] = primitive!(NewArray, 3 * UNORDERED);
    let (highest, block_len) = (if lowest.blocks > 1 { 2 * UNORDERED } else { 0 }, lowest.rows_in_block * UNORDERED);
    for index in 0..highest + UNORDERED {
        *element_mut(totals, index) = identity();
    }
    for block in 0..lowest.blocks {
        let start = block * block_len;
        for x in 0..block_len.min(lowest.width - start) {
            *element_mut(totals, x % UNORDERED) = add(*element(totals, x % UNORDERED), 0, start + x);
        }
        let ends_middle_block = (block % FAN_IN == FAN_IN - 1) | (block + 1 == lowest.blocks);
        for index in 0..if ends_middle_block { highest } else { UNORDERED } {
            let above = index + UNORDERED;
            *element_mut(totals, above) = operation(*element(totals, above), *element(totals, index));
            *element_mut(totals, index) = identity();
        }
    }
    let merge = |total: T, index: usize| operation(total, *element(totals, index));
    // A bound that is no constant keeps the loop from being written out.
    let columns = 0..lowest.columns.min(LAST_ROW);
    columns
        .map(|column| fold_rows(totals, highest + column, UNORDERED / LAST_ROW, LAST_ROW, merge))
        .fold(identity(), operation)
}

/// Each result is computed when the level above needs it, so no memory is. A level that is not needed changes nothing.
#[library]
fn from_the_root<T>(
    lowest: Level,
    identity: impl Fn() -> T,
    add: impl Fn(T, usize, usize) -> T,
    operation: impl Fn(T, T) -> T,
) -> T {
    let (middle, highest) = (lowest.above(), lowest.above().above());
    let add_lowest = |total, _, index| operation(total, result(lowest, index, identity(), &add));
    let add_middle = |total, _, index| operation(total, result(middle, index, identity(), &add_lowest));
    let add_highest = |total, _, index| operation(total, result(highest, index, identity(), &add_middle));
    let last = highest.last();
    (0..last.results()).fold(identity(), |total, index| operation(total, result(last, index, identity(), &add_highest)))
}

#[library]
fn result<T>(level: Level, index: usize, identity: T, add: impl Fn(T, usize, usize) -> T) -> T {
    let (block, column) = (lanewise!(Binary(Div), index, level.columns), lanewise!(Binary(Rem), index, level.columns));
    fold_column(level, block, column, identity, add)
}

/// Whether it is known before the launch to have one line, so that code for several lines can be left out.
#[library]
fn is_always_one_line(level: Level) -> bool {
    let is_constant: bool = primitive!(Maths(IsConstant), level.lines);
    is_constant & (level.lines == 1)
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

/// The same for a block of neighbours in one line. All blocks go as far as the last does, and then the others go on, so
/// that no loop has a different length for each lane.
#[library]
fn fold_stretch<T>(level: Level, block: usize, mut total: T, add: impl Fn(T, usize, usize) -> T) -> T {
    let Level { width, rows_in_block: whole, blocks, .. } = level;
    let (mut start, mut end) = (0, width - (blocks - 1) * whole);
    loop {
        for x in start..end {
            total = add(total, 0, block * whole + x);
        }
        if end == whole || block + 1 == blocks {
            return total;
        }
        (start, end) = (end, whole);
    }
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
        if row < end {
            // Most blocks have no such row, and then need no mask.
            let start = row * row_len;
            total = if column < width - start { add(total, line, start + column) } else { total };
        }
        left -= end - first;
        if lines == 1 || left == 0 {
            return total;
        }
        (line, first) = (line + 1, 0);
    }
}
