//! Accesses with which each lane walks along a stretch of its own.
//!
//! They go to a *tile*, which holds a register's worth of each lane's stretch, with a row for each word. Every few rounds
//! it is filled from memory, or flushed to it, by transposing squares of registers.

use super::{memory::Place, *};
use crate::lanes::walks::{Walk, find_walks};
use BinaryOp::*;
use Scalar::*;

/// A larger memory is unlikely to be in a core's own caches.
const CACHED_BYTES: u64 = 4 << 20;
/// The next gang's bytes are asked for if they are this near, and otherwise those so far along each lane's stretch.
const PREFETCH_DISTANCES: [i64; 2] = [256 << 10, 512];

/// A walk that is under way.
pub struct Tile {
    walk: Walk,
    /// What its rows hold.
    word: Scalar,
    rows: Pointer,
    /// The offset in the memory of each lane's bytes.
    starts: Pointer,
    /// How many of those have been walked over.
    used: Variable,
    /// Whether it may still hold the bytes when its loop starts again, as for each centre that a point is compared with.
    is_kept: bool,
    /// Where this round's element is among them, once the round has got to it.
    at: Option<Value>,
}

impl Vectoriser<'_, '_> {
    /// Empties the tiles of a loop that is about to start. An outermost one makes them, for the loops in it too.
    pub(super) fn start_walks(&mut self, data: &InstData) {
        if self.gang.lanes == 1 || self.output.variant.huge {
            return;
        }
        if !self.tiled.contains(data.op.label().expect("a loop")) {
            self.make_tiles(data, false);
            let source = self.source;
            source.walk(&data.regions[0].insts, &mut |_, inner| self.make_tiles(inner, true));
        }
        let all = self.output.builder.int(U64, self.gang.register_bytes);
        for position in data.regions[0].insts.iter().filter_map(|inst| self.walkers.get(inst)) {
            self.output.builder.set(self.tiles[*position].used, all);
        }
    }

    fn make_tiles(&mut self, data: &InstData, is_inner: bool) {
        let Op::Loop(label) = data.op else { return };
        self.tiled.insert(label);
        let (size, lanes) = (self.gang.register_bytes, self.gang.lanes);
        for walk in find_walks(self.source, self.shapes, data) {
            let (place, word) = (self.element_of(&walk), self.accessed(walk.accesses[0]).scalar.bytes().max(4));
            let suits = |&inst: &Inst| {
                let (ty, offset) = (self.accessed(inst), self.source[inst].op.access().map_or(0, |it| it.offset));
                let is_inside = u64::from(offset) % place.stride + u64::from(ty.bytes()) <= place.stride;
                is_inside && ty.scalar != Bool && ty.scalar.bytes().max(4) == word
            };
            let is_possible = place.stride.is_power_of_two()
                && place.stride <= u64::from(size / 4)
                && place.lane_bytes == 0
                && walk.accesses.iter().all(suits)
                && lanes >= self.gang.per_register(word);
            if is_possible {
                let (rows, starts) = (self.output.reserve(size * lanes), self.output.reserve(4 * lanes));
                let (is_kept, builder) = (is_inner && self.output.is_fixed(place.memory), &mut self.output.builder);
                let (used, nowhere) = (builder.declare(builder.depth(), U64, None), builder.int(U32, 1u32 << 31));
                if is_kept {
                    let nowhere = self.registers(&Part::uniform(nowhere));
                    self.store_row(starts, &nowhere, &None);
                }
                self.walkers.extend(walk.accesses.iter().map(|&inst| (inst, self.tiles.len())));
                self.tiles.push(Tile { walk, word: Scalar::int(word, false), rows, starts, used, is_kept, at: None });
            }
        }
    }

    /// What a load or a store moves.
    fn accessed(&self, inst: Inst) -> Type {
        let data = &self.source[inst];
        self.source.ty(*data.results.first().unwrap_or_else(|| &data.operands[1]))
    }

    /// The start of the element that `walk` has got to.
    fn element_of(&self, walk: &Walk) -> Place {
        let data = &self.source[walk.accesses[0]];
        let access = data.op.access().expect("an access");
        self.place(Access { offset: access.offset - access.offset % access.stride, ..access }, data.operands[0], U8, 0)
    }

    /// Adds the load or the store `inst`, if it is a walk's.
    pub(super) fn walk(&mut self, inst: Inst) -> Option<()> {
        let (data, position) = (&self.source[inst], *self.walkers.get(&inst)?);
        let (access, mut tiles) = (data.op.access()?, std::mem::take(&mut self.tiles));
        let tile = &mut tiles[position];
        if inst == tile.walk.accesses[0] {
            tile.at = Some(self.step(tile));
        }
        let at = self.builder().binary_int(Add, tile.at.expect("the first access"), access.offset % access.stride);
        if let [result] = data.results[..] {
            let (ty, wanted) = (self.source.ty(result), self.only_casts.get(&result).map(|casts| casts[1]));
            let components = (0..u32::from(ty.lanes)).map(|component| {
                let at = self.builder().binary_int(Add, at, component * ty.scalar.bytes());
                Part::Varying(self.load_from_tile(tile, at, ty.scalar, wanted))
            });
            self.values[result] = Lanes::split(components.collect::<Vec<_>>());
        } else {
            let (scalar, lanes) = (self.accessed(inst).scalar, self.values[data.operands[1]].clone());
            for (component, part) in (0..).zip(self.arrange(&lanes, false).parts) {
                let at = self.builder().binary_int(Add, at, component * scalar.bytes());
                self.store_to_tile(tile, at, scalar, &part);
            }
        }
        if let Some(last_round) = tile.walk.last_round.filter(|_| tile.walk.accesses.last() == Some(&inst)) {
            self.flush_if_due(tile, last_round);
        }
        self.tiles = tiles;
        Some(())
    }

    /// Moves on to the next element, and to the next bytes if the tile's are used up. Gives where that element is.
    fn step(&mut self, tile: &Tile) -> Value {
        let (place, size) = (self.element_of(&tile.walk), self.gang.register_bytes);
        let last = i64::from(size) - place.stride as i64;
        let builder = self.builder();
        let (used, zero) = (builder.get(tile.used), builder.int(U64, 0));
        let is_spent = builder.compare_int(CompareOp::Eq, used, size);
        let label = builder.open_if(is_spent);
        builder.set(tile.used, zero);
        let old = tile.is_kept.then(|| Part::Varying(self.load_row(tile.starts, U32, &None, None)));
        let are_inside = self.find_windows(place, if tile.walk.is_backwards { -last } else { 0 }, size, tile.starts);
        if let Some(old) = old {
            let new = Part::Varying(self.load_row(tile.starts, U32, &None, None));
            let are_same = Part::Varying(self.varying(&Op::Compare(CompareOp::Eq), &[&old, &new], Bool));
            let mask = self.mask.take();
            let are_same = self.holds_in_all(&are_same);
            self.mask = mask;
            self.builder().exit_if(are_same, Target::Break(label), &[]);
        }
        self.prefetch(tile, place);
        let loads = tile.walk.accesses.iter().filter(|&&inst| matches!(self.source[inst].op, Op::Load(_)));
        if let Some(narrowest) = loads.map(|&inst| self.accessed(inst).scalar).min_by_key(|scalar| scalar.bytes()) {
            let label = self.builder().open_if(are_inside);
            self.fill(tile, place);
            self.builder().break_to(label, &[]);
            self.builder().open_else();
            // A lane that is off now may be on while the tile is kept.
            let mask = self.mask.take();
            self.copy_windows_by_lanes(place, tile.starts, narrowest, size, tile.rows);
            self.mask = mask;
            self.builder().break_to(label, &[]);
            self.builder().close();
        }
        let builder = self.builder();
        builder.close_one_armed(label);
        let (used, last) = (builder.get(tile.used), builder.int(U64, last));
        let next = builder.binary_int(Add, used, place.stride);
        builder.set(tile.used, next);
        if tile.walk.is_backwards { builder.binary(Sub, last, used) } else { used }
    }

    /// A processor does not follow so many streams by itself.
    fn prefetch(&mut self, tile: &Tile, place: Place) {
        if !self.output.can_prefetch() {
            return;
        }
        let (memory, size, lanes) = (self.pointer_to_start(place), self.output.size(place.memory), self.gang.lanes);
        let builder = self.builder();
        let is_cached = builder.compare_int(CompareOp::Le, size, CACHED_BYTES);
        let label = builder.open_block();
        builder.exit_if(is_cached, Target::Break(label), &[]);
        let [first, second] = [0, 1].map(|lane| lanes_start(builder, memory, tile.starts, lane).index);
        let pitch = builder.binary(Sub, second, first);
        let [farthest, along] = PREFETCH_DISTANCES;
        let (next, along) = (
            builder.binary_int(Mul, pitch, lanes),
            builder.int(U64, if tile.walk.is_backwards { -along } else { along }),
        );
        let is_near = builder.compare_int(CompareOp::Le, next, farthest);
        let distance = builder.select(is_near, next, along);
        let ahead = Pointer { base: builder.binary(Add, memory.base, distance), ..memory };
        self.each_lane(|this, lane| {
            lanes_start(this.builder(), ahead, tile.starts.element(lane, U32), 0).prefetch(this.builder())
        });
        self.builder().break_to(label, &[]);
        self.builder().close();
    }

    /// The row that holds byte `at` of each lane, and how many bits of its words lie below that.
    fn row_of(&mut self, tile: &Tile, at: Value, scalar: Scalar) -> (Pointer, Part) {
        let (lanes, builder) = (self.gang.lanes, self.builder());
        let row = if scalar.bytes() < 4 { builder.binary_int(And, at, -4) } else { at };
        let (index, below) = (builder.binary_int(Mul, row, lanes), builder.binary_int(And, at, 3));
        let below = builder.binary_int(Shl, below, 3);
        (Pointer { index, ..tile.rows }, Part::uniform(builder.cast(below, U32)))
    }

    /// Narrow scalars that will only be cast to `wanted` may come widened.
    fn load_from_tile(&mut self, tile: &Tile, at: Value, scalar: Scalar, wanted: Option<Scalar>) -> Registers {
        let (row, below) = self.row_of(tile, at, scalar);
        if scalar.bytes() >= 4 {
            return self.load_row(row, scalar, &None, None);
        }
        let words = Part::Varying(self.load_row(row, U32, &None, None));
        let lowered = self.varying(&Op::Binary(Shr), &[&words, &below], U32);
        self.lowest_bits(lowered, scalar, wanted.is_some_and(|wanted| wanted.bytes() >= 4))
    }

    fn store_to_tile(&mut self, tile: &Tile, at: Value, scalar: Scalar, part: &Part) {
        let ((row, below), mut registers) = (self.row_of(tile, at, scalar), self.registers(part));
        if scalar.bytes() < 4 {
            let bits = self.cast(registers, scalar.unsigned());
            let words = Part::Varying(self.cast(bits, U32));
            let raised = self.varying(&Op::Binary(Shl), &[&words, &below], U32);
            let builder = self.builder();
            let ones = builder.int(U32, scalar.ones());
            let replaced = builder.binary(Shl, ones, below.as_uniform().expect("a scalar"));
            let (others, old) = (builder.unary(UnaryOp::Not, replaced), self.load_row(row, U32, &None, None));
            let kept = self.varying(&Op::Binary(And), &[&Part::Varying(old), &Part::uniform(others)], U32);
            registers = self.zip(Or, &kept, &raised);
        }
        self.store_row(row, &registers, &None);
    }

    /// Calls `copy` with each square's address in `starts` and in the first row, and with each group of its rows that
    /// is transposed by itself. Half a register of each lane is moved at once if it can be, which takes fewer registers
    /// and shuffles.
    fn each_square(&mut self, tile: &Tile, starts: Pointer, copy: impl Fn(&mut Self, Pointer, Vec<Pointer>, i32)) {
        let (word, side, lanes) = (tile.word, self.gang.per_register(tile.word.bytes()), self.gang.lanes);
        let group = if self.gang.register_bytes > 16 { side / 2 } else { side };
        let [first, end] = [0, lanes / side].map(|limit| self.builder().int(U64, limit));
        let repeated = (lanes > side).then(|| self.builder().open_count(first, end));
        let first_lane = self.builder().binary_int(Mul, repeated.map_or(first, |(_, square)| square), side);
        for first_row in (0..side).step_by(group as usize) {
            let row = |row: u32| tile.rows.plus((row * lanes * word.bytes()) as i32).element(first_lane, word);
            let rows = (first_row..first_row + group).map(row).collect();
            copy(self, starts.element(first_lane, U32), rows, (first_row * word.bytes()) as i32);
        }
        repeated.into_iter().for_each(|(label, square)| self.builder().close_count(label, square));
    }

    fn fill(&mut self, tile: &Tile, place: Place) {
        let (memory, ty) = (self.pointer_to_start(place), self.gang.register(tile.word));
        self.each_square(tile, tile.starts, |this, starts, rows, skipped| {
            let (bytes, builder) = (rows.len() as u32 * tile.word.bytes(), this.builder());
            let registers = (0..rows.len()).map(|first| {
                let pieces = (first..ty.lanes.into()).step_by(rows.len()).map(|lane| {
                    lanes_start(builder, memory, starts, lane).plus(skipped).load_first(builder, ty, bytes)
                });
                let pieces: Values = pieces.collect();
                windows::join(builder, &pieces, bytes)
            });
            let registers: Values = registers.collect();
            let transposed = this.transpose_blocks(&registers);
            rows.iter().zip(transposed).for_each(|(row, register)| row.store(this.builder(), register));
        });
    }

    /// Copies to memory what has been walked over, if the tile is used up or the loop is about to end.
    fn flush_if_due(&mut self, tile: &Tile, (counter, last, margin): (Value, Value, i64)) {
        let (size, lanes, place) = (self.gang.register_bytes, self.gang.lanes, self.element_of(&tile.walk));
        let [counter, last] = [counter, last].map(|value| self.uniform(value));
        let (on, all) = (self.bits(&self.mask.clone()), self.bits(&None));
        let builder = self.builder();
        let (used, last) = (builder.get(tile.used), builder.binary_int(Add, last, margin));
        let (is_spent, due) = (builder.compare_int(CompareOp::Eq, used, size), builder.open_block());
        let spent = builder.open_block();
        builder.exit_if(is_spent, Target::Break(spent), &[]);
        let goes_on = builder.compare(CompareOp::Ne, counter, last);
        builder.exit_if(goes_on, Target::Break(due), &[]);
        builder.break_to(spent, &[]);
        builder.close();

        // Unless all of it is wanted, it goes to the frame first.
        let are_on = builder.compare(CompareOp::Eq, on, all);
        let is_whole = builder.binary(And, is_spent, are_on);
        let (memory, staged, staged_starts) =
            (self.pointer_to_start(place), self.output.reserve(size * lanes), self.output.reserve(4 * lanes));
        let offsets = self.constants(U32, |lane| (lane * size).into());
        self.store_row(staged_starts, &offsets, &None);
        let [to, starts] = [(memory, staged), (tile.starts, staged_starts)].map(|(direct, staged)| {
            let base = self.builder().binary_int(Add, direct.base, direct.displacement);
            Pointer { base: self.builder().select(is_whole, base, staged.base), displacement: 0, ..direct }
        });
        self.flush(tile, to, starts);
        self.builder().exit_if(is_whole, Target::Break(due), &[]);
        self.each_lane(|this, lane| {
            let builder = this.builder();
            let from = Pointer { index: builder.binary_int(Mul, lane, size), ..staged };
            let to = lanes_start(builder, memory, tile.starts.element(lane, U32), 0);
            let (zero, all) = (builder.int(U64, 0), builder.int(U64, size));
            let range = if tile.walk.is_backwards { [builder.binary(Sub, all, used), all] } else { [zero, used] };
            this.copy_part(from, to, range, Scalar::int((place.stride as u32).min(4), true));
        });
        self.builder().break_to(due, &[]);
        self.builder().close();
    }

    fn flush(&mut self, tile: &Tile, memory: Pointer, starts: Pointer) {
        let ty = self.gang.register(tile.word);
        self.each_square(tile, starts, |this, starts, rows, skipped| {
            let registers: Values = rows.iter().map(|row| row.load(this.builder(), ty)).collect();
            for (first, register) in this.transpose_blocks(&registers).into_iter().enumerate() {
                for lane in (first..ty.lanes.into()).step_by(rows.len()) {
                    let (builder, below) = (this.builder(), (lane - first) as u8);
                    let lower = Op::Register(RegisterOp::Shuffle((below..below + ty.lanes).collect()));
                    let piece = if below == 0 { register } else { builder.op(lower, &[register; 2], ty) };
                    let at = lanes_start(builder, memory, starts, lane).plus(skipped);
                    at.store_first(builder, piece, rows.len() as u32 * tile.word.bytes());
                }
            }
        });
    }

    /// Copies a range of a register's bytes, which starts and ends at a multiple of `unit`.
    fn copy_part(&mut self, from: Pointer, to: Pointer, range: [Value; 2], unit: Scalar) {
        let (ty, [first, end]) =
            (self.gang.register(unit), range.map(|at| self.builder().binary_int(Div, at, unit.bytes())));
        if self.has_masked(RegisterOp::MaskedStore, to, ty) {
            let (positions, builder) = (self.constants(unit, i64::from)[0], self.builder());
            let [is_before, is_inside] = [first, end].map(|limit| {
                let limit = builder.cast(limit, unit);
                let limit = builder.splat(limit, ty.lanes);
                builder.compare(CompareOp::Lt, positions, limit)
            });
            let (mask, register) = (builder.binary(Xor, is_before, is_inside), from.load(builder, ty));
            let store = Op::Register(RegisterOp::MaskedStore(to.address(ty.bytes())));
            return builder.effect(store, &[to.base, to.index, mask, register]);
        }
        let builder = self.builder();
        let [from, to] = [from, to].map(|at| Pointer { base: builder.binary(Add, at.base, at.index), ..at });
        let (label, position) = builder.open_count(first, end);
        let scalar = from.element(position, unit).load(builder, unit);
        to.element(position, unit).store(builder, scalar);
        builder.close_count(label, position);
    }
}

/// Where the bytes of this lane start in `memory`. Going backwards, that may be before it.
fn lanes_start(builder: &mut Builder, memory: Pointer, starts: Pointer, lane: usize) -> Pointer {
    let start = starts.plus(4 * lane as i32).load(builder, I32);
    Pointer { index: builder.cast(start, U64), scale: 1, ..memory }
}
