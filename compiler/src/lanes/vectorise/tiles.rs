//! Loads with which each lane walks along a stretch of its own. Every few rounds, each lane loads a whole register of
//! what lies ahead, and that square is transposed.

use super::{memory::Place, *};
use crate::lanes::walks::find_walks;
use BinaryOp::*;
use Scalar::*;

impl Vectoriser<'_, '_> {
    /// Gives each walk of a loop that is about to start a count of the bytes that it has used of its tile.
    pub(super) fn start_walks(&mut self, data: &InstData) {
        if self.gang.lanes == 1 || self.output.variant.huge {
            return;
        }
        for load in find_walks(self.source, self.shapes, data) {
            let builder = &mut self.output.builder;
            let (used, all) = (builder.declare(builder.depth(), U64, None), builder.int(U64, self.gang.register_bytes));
            builder.set(used, all);
            self.walks.insert(load, used);
        }
    }

    /// The components of `result`, if it is a walk's. Narrow ones that will only be cast to `wanted` may come widened.
    pub(super) fn load_walking(&mut self, place: Place, result: Value, wanted: Option<Scalar>) -> Option<Lanes> {
        let (ty, size) = (self.source.ty(result), self.gang.register_bytes);
        let word = if ty.scalar.bytes() == 8 { U64 } else { U32 };
        let fits = place.stride.is_power_of_two()
            && place.stride <= u64::from(size / 4)
            && u64::from(ty.bytes()) <= place.stride;
        let is_possible = fits
            && place.lane_bytes == 0
            && ty.scalar != Bool
            && self.gang.lanes >= self.gang.per_register(word.bytes());
        let counted = self.walks.get(&result).copied().filter(|_| is_possible)?;
        let tile = self.output.reserve(size * self.gang.lanes);

        let builder = self.builder();
        let (used, zero) = (builder.get(counted), builder.int(U64, 0));
        let is_spent = builder.compare_int(CompareOp::Eq, used, size);
        let label = builder.open_if(is_spent);
        self.fill_tile(place, word, ty.scalar, tile);
        let builder = self.builder();
        builder.close_one_armed(label);
        let used = builder.select(is_spent, zero, used);
        let next = builder.binary_int(Add, used, place.stride);
        builder.set(counted, next);

        let components = (0..u32::from(ty.lanes)).map(|component| {
            let (lanes, builder) = (self.gang.lanes, self.builder());
            let at = builder.binary_int(Add, used, component * ty.scalar.bytes());
            let row = builder.binary_int(And, at, -i64::from(word.bytes()));
            let index = builder.binary_int(Mul, row, lanes);
            if ty.scalar.bytes() >= 4 {
                return Part::Varying(self.load_row(Pointer { index, ..tile }, ty.scalar, &None, None));
            }
            let below = builder.binary_int(And, at, 3);
            let below = builder.binary_int(Shl, below, 3);
            let below = Part::uniform(builder.cast(below, U32));
            let words = Part::Varying(self.load_row(Pointer { index, ..tile }, U32, &None, None));
            let lowered = self.varying(&Op::Binary(Shr), &[&words, &below], U32);
            Part::Varying(self.lowest_bits(lowered, ty.scalar, wanted.is_some_and(|wanted| wanted.bytes() >= 4)))
        });
        Some(Lanes::split(components.collect::<Vec<_>>()))
    }

    /// Puts a register's worth of each lane's bytes from `place` on in `tile`, with a row for each `word`.
    fn fill_tile(&mut self, place: Place, word: Scalar, scalar: Scalar, tile: Pointer) {
        let (gang, side) = (self.gang, self.gang.per_register(word.bytes()));
        let (starts, are_inside) = self.starts_of_windows(place, 0, gang.register_bytes);
        let memory = self.pointer_to_start(place);
        let label = self.builder().open_if(are_inside);
        let [first, end] = [0, gang.lanes / side].map(|limit| self.builder().int(U64, limit));
        let (squares, square) = self.builder().open_count(first, end);
        self.gang = Gang { lanes: side, ..gang };
        let builder = self.builder();
        let first_lane = builder.binary_int(Mul, square, side);
        let rows = (0..side).map(|lane| {
            let start = starts.element(first_lane, U32).plus(4 * lane as i32).load(builder, U32);
            let at = Pointer { index: builder.cast(start, U64), scale: 1, ..memory };
            Part::Varying([at.load(builder, gang.register(word))].into_iter().collect())
        });
        let rows: Vec<Part> = rows.collect();
        for row in 0..side {
            let column = self.field(&rows, row as usize);
            let (column, at) = (self.registers(&column), tile.plus((row * gang.lanes * word.bytes()) as i32));
            at.element(first_lane, word).store(self.builder(), column[0]);
        }
        self.gang = gang;
        self.builder().close_count(squares, square);
        self.builder().break_to(label, &[]);
        self.builder().open_else();
        self.copy_windows_by_lanes(place, starts, scalar, gang.register_bytes, tile);
        self.builder().break_to(label, &[]);
        self.builder().close();
    }
}
