//! Copies a rectangle of elements so that its rows become columns, a square of registers at a time.

use super::*;
use BinaryOp::*;
use Scalar::U64;

/// A memory of up to this size is likely to be in a cache already.
const CACHED_BYTES: u32 = 12 << 20;
/// How far ahead the rows of a larger one are asked for.
const ROWS_AHEAD: u32 = 32;

/// Rows of elements in memory.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub memory: Option<Memory>,
    /// The address of the first row.
    pub start: Value,
    /// How many bytes on from each row the next is.
    pub pitch: Value,
}

impl Matrix {
    /// The part from this row, and this element of `bytes` bytes, on.
    pub fn from(self, builder: &mut Builder, [row, column]: [Value; 2], bytes: u32) -> Self {
        let (down, along) = (builder.binary(Mul, row, self.pitch), builder.binary_int(Mul, column, bytes));
        let start = builder.binary(Add, self.start, down);
        Self { start: builder.binary(Add, start, along), ..self }
    }

    /// The addresses of `count` rows, from row `first` on and `apart` rows apart.
    fn rows(self, builder: &mut Builder, first: Value, apart: u32, count: u32) -> Vec<Pointer> {
        let (skipped, step) = (builder.binary(Mul, first, self.pitch), builder.binary_int(Mul, self.pitch, apart));
        let first = builder.binary(Add, self.start, skipped);
        let first = Pointer { memory: self.memory, ..Pointer::new(builder, first, 0) };
        let next = |at: &Pointer| match builder.known(step).and_then(|step| i32::try_from(step as i64).ok()) {
            Some(step) => Some(at.plus(step)),
            None => Some(Pointer { base: builder.binary(Add, at.base, step), ..*at }),
        };
        std::iter::successors(Some(first), next).take(count as usize).collect()
    }
}

/// A copy between two matrices, each of whose rows is a column of the other.
#[derive(Clone, Copy)]
pub struct Transposition {
    /// The one that may be far from the caches, and is gone through row by row.
    pub far: Matrix,
    pub near: Matrix,
    /// Whether the copy is to `far`.
    pub is_outward: bool,
    /// How many rows and columns `far` has, which is not zero.
    pub extents: [Value; 2],
    /// The size of an element: 1, 2, 4 or 8.
    pub bytes: u32,
}

impl Transposition {
    /// Runs `copy` from the one matrix to the other, for squares that cover them. The last overlap their neighbours.
    fn each_square(self, output: &mut Output, side: u32, copy: impl FnOnce(&mut Output, Matrix, Matrix)) {
        let builder = &mut output.builder;
        let zero = builder.int(U64, 0);
        let loops = self.extents.map(|extent| {
            let (last, (label, params)) = (builder.binary_int(Sub, extent, side), builder.open_loop(&[zero]));
            (label, params[0], last)
        });
        let [row, column] = loops.map(|(_, at, _)| at);
        let far = self.far.from(builder, [row, column], self.bytes);
        let near = self.near.from(builder, [column, row], self.bytes);
        if self.is_outward {
            copy(output, near, far)
        } else {
            copy(output, far, near)
        }
        let builder = &mut output.builder;
        for (label, at, last) in loops.into_iter().rev() {
            let is_done = builder.compare(CompareOp::Eq, at, last);
            builder.exit_if(is_done, Target::Break(label), &[]);
            let next = builder.binary_int(Add, at, side);
            let next = if side > 1 { builder.binary(Min, next, last) } else { next };
            builder.continue_to(label, &[next]);
            builder.close();
        }
    }
}

impl Output<'_> {
    /// Adds the copy.
    pub fn transpose(&mut self, copy: Transposition) {
        let (side, builder) = (self.emitter.register_bytes() / copy.bytes, &mut self.builder);
        let shorter = builder.binary(Min, copy.extents[0], copy.extents[1]);
        let is_thin = builder.compare_int(CompareOp::Lt, shorter, side);
        let label = builder.open_if(is_thin);
        self.transpose_one_by_one(copy);
        self.builder.break_to(label, &[]);
        self.builder.open_else();
        copy.each_square(self, side, |this, from, to| {
            if this.can_prefetch() {
                this.prefetch_square(if copy.is_outward { to } else { from }, side);
            }
            this.transpose_square(from, to, copy.bytes);
        });
        self.builder.break_to(label, &[]);
        self.builder.close();
    }

    /// The same in scalar code.
    pub fn transpose_one_by_one(&mut self, copy: Transposition) {
        copy.each_square(self, 1, |Output { builder, .. }, from, to| {
            let [from, to] = [from, to].map(|it| Pointer { memory: it.memory, ..Pointer::new(builder, it.start, 0) });
            let element = from.load(builder, Scalar::int(copy.bytes, false));
            to.store(builder, element);
        });
    }

    /// Asks for a square some rows on, if the memory is large. No processor follows so many rows by itself.
    fn prefetch_square(&mut self, square: Matrix, side: u32) {
        let size = self.size(square.memory.expect("a memory"));
        let builder = &mut self.builder;
        let [cached, first, end] =
            [CACHED_BYTES, ROWS_AHEAD.max(side), ROWS_AHEAD.max(side) + side].map(|count| builder.int(U64, count));
        let is_large = builder.compare(CompareOp::Lt, cached, size);
        let label = builder.open_if(is_large);
        let (rows, row) = builder.open_count(first, end);
        let at = square.rows(builder, row, 1, 1)[0];
        at.plus(self.emitter.register_bytes() as i32 - 1).prefetch(builder);
        builder.close_count(rows, row);
        builder.close_one_armed(label);
    }

    /// If the square does not fit in half of the registers, it takes two passes.
    fn transpose_square(&mut self, from: Matrix, to: Matrix, bytes: u32) {
        let size = self.emitter.register_bytes();
        let side = size / bytes;
        if side <= self.emitter.registers() / 2 {
            return self.interleave_rows(from, to, side, bytes);
        }
        let between =
            Matrix { memory: None, start: self.reserve(side * size).base, pitch: self.builder.int(U64, size) };
        let ways = 1 << (side.ilog2() / 2);
        self.interleave_rows(from, between, side / ways, bytes);
        self.interleave_rows(between, to, ways, bytes);
    }

    /// Cuts a square into `ways` parts, and takes an element from each in turn. Passes whose `ways` multiply to its
    /// side transpose it.
    fn interleave_rows(&mut self, from: Matrix, to: Matrix, ways: u32, bytes: u32) {
        let register_bytes = self.emitter.register_bytes();
        let gang = Gang { lanes: register_bytes / bytes, register_bytes, mask_bytes: bytes, is_columns: false };
        let [zero, groups] = [0, gang.lanes / ways].map(|count| self.builder.int(U64, count));
        let repeated = (gang.lanes > ways).then(|| self.builder.open_count(zero, groups));
        let (group, builder) = (repeated.map_or(zero, |(_, group)| group), &mut self.builder);
        let rows = from.rows(builder, group, gang.lanes / ways, ways).into_iter();
        let rows: Values = rows.map(|at| at.load(builder, gang.register(Scalar::int(bytes, false)))).collect();

        let (nothing, shapes, indices) = (Builder::new("").function().clone(), Shapes::default(), [zero; 3]);
        let mut vectoriser = Vectoriser::new(self, &nothing, &shapes, gang, Zone::Hot, &indices);
        let rows: Values = if ways == gang.lanes {
            vectoriser.transpose_blocks(&rows)
        } else {
            let rows: Vec<Part> = rows.chunks(1).map(|row| Part::Varying(row.into())).collect();
            vectoriser.interleave(&rows).iter().flat_map(|row| vectoriser.registers(row)).collect()
        };

        let builder = &mut self.builder;
        let first = builder.binary_int(Mul, group, ways);
        to.rows(builder, first, 1, ways).into_iter().zip(rows).for_each(|(at, row)| at.store(builder, row));
        repeated.into_iter().for_each(|(label, group)| builder.close_count(label, group));
    }
}
