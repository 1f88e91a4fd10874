//! The tree in which a reduction combines its items, which [`Parallel`](super::Parallel) documents.

use lanecast_macros::library;

/// A row this long fills a CPU's widest gang and two of a GPU's warps, so each round of a fold loads side by side.
pub const UNORDERED: usize = 64;
/// A last whole row of results is folded in rows this long, so that most of that is done side by side too.
pub const LAST_ROW: usize = 16;
/// With one item in a row, a block is a stretch of neighbours.
pub const ORDERED: usize = 1;
/// The fewest rows in a whole block, and the most results that are folded at the end.
pub const FAN_IN: usize = 64;
/// The most results of a level. It gives a large GPU enough threads, and two more levels leave [`FAN_IN`].
pub const MAX_PARTIALS: usize = FAN_IN * FAN_IN * FAN_IN;

/// One level of the tree. Its results are those of each column of its first block, then of its second, and so on.
#[library]
#[derive(Clone, Copy)]
pub struct Level {
    pub lines: usize,
    /// The items in a line.
    pub width: usize,
    pub row_len: usize,
    pub rows_in_line: usize,
    pub rows_in_block: usize,
    pub blocks: usize,
    /// It is less than a row's length only if the lines are.
    pub columns: usize,
}

#[library(plain)]
pub fn level(lines: usize, width: usize, row_len: usize) -> Level {
    let rows_in_line = width.div_ceil(row_len);
    let rows = lines * rows_in_line;
    let rows_in_block = rows.div_ceil(MAX_PARTIALS / row_len).max(FAN_IN);
    let (blocks, columns) = (rows.div_ceil(rows_in_block), width.min(row_len));
    Level { lines, width, row_len, rows_in_line, rows_in_block, blocks, columns }
}

#[library(plain)]
impl Level {
    pub fn results(&self) -> usize {
        self.blocks * self.columns
    }

    /// The level whose items are this one's results.
    pub fn above(&self) -> Level {
        level(1, self.results(), self.row_len)
    }

    /// The level above the highest. Unless that has a whole row of results, it leaves them as they are.
    pub fn last(&self) -> Level {
        level(1, self.results(), if self.gives_whole_row() { LAST_ROW } else { FAN_IN })
    }

    pub fn gives_whole_row(&self) -> bool {
        (self.row_len == UNORDERED) & (self.results() == UNORDERED)
    }
}

/// `operation`, with `None` as an identity.
#[library(plain)]
pub fn merged<T>(a: Option<T>, b: Option<T>, operation: impl Fn(T, T) -> T) -> Option<T> {
    match (a, b) {
        (Some(a), Some(b)) => Some(operation(a, b)),
        (a, None) => a,
        (None, b) => b,
    }
}

/// The plain call's reduction, which takes the items in order.
pub fn reduce<T>(mut level: Level, items: impl Iterator<Item = Option<T>>, operation: impl Fn(T, T) -> T) -> Option<T> {
    let mut results = fold_level(level, items, &operation);
    while results.len() > FAN_IN {
        level = level.above();
        results = fold_level(level, results.into_iter(), &operation);
    }
    fold_level(level.last(), results.into_iter(), &operation).into_iter().flatten().reduce(operation)
}

fn fold_level<T>(
    level: Level,
    items: impl Iterator<Item = Option<T>>,
    operation: impl Fn(T, T) -> T,
) -> Vec<Option<T>> {
    let mut results: Vec<Option<T>> = (0..level.results()).map(|_| None).collect();
    for (position, item) in items.enumerate() {
        let (line, x) = (position / level.width, position % level.width);
        let block = (line * level.rows_in_line + x / level.row_len) / level.rows_in_block;
        let result = &mut results[block * level.columns + x % level.row_len];
        *result = merged(result.take(), item, &operation);
    }
    results
}
