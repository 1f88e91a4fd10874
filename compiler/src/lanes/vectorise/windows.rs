//! Loads at one varying index, a few bytes apart. Each lane loads them all at once, which costs what one gather does.

use super::{memory::Place, *};
use BinaryOp::*;
use Scalar::*;

/// What neighbouring loads have in common: a memory, an index less its constant, a stride and the size of a scalar.
type Base = (Memory, Value, u64, u32);

impl Vectoriser<'_, '_> {
    /// The base of `place`, and how many bytes past that it lies.
    fn base_of(&self, place: Place, scalar: Scalar) -> (Base, i64) {
        let (index, ahead) = self.less_constant(place.index);
        (
            (place.memory, index, place.stride, scalar.bytes()),
            i64::from(ahead) * place.stride as i64 + place.offset as i64,
        )
    }

    /// The offsets from the base of `place` that are loaded before the next construct.
    fn neighbours(&self, base: Base) -> Vec<i64> {
        let straight = self.ahead.iter().map(|&inst| &self.source[inst]).take_while(|data| data.regions.is_empty());
        let loads = straight.take(LOOK_AHEAD).flat_map(|data| {
            let access = if let Op::Load(access) = data.op { Some(access) } else { None };
            let loads = access.map(|access| (access, self.source.ty(data.results[0])));
            loads.into_iter().flat_map(move |(access, ty)| {
                (0..ty.lanes)
                    .map(move |at| self.base_of(self.place(access, data.operands[0], ty.scalar, at), ty.scalar))
            })
        });
        loads.filter(|(other, _)| *other == base).map(|(_, offset)| offset).collect()
    }

    /// `place` as one field of a window that holds its neighbours too, if it has any.
    pub(super) fn load_with_neighbours(&mut self, place: Place, scalar: Scalar) -> Option<Registers> {
        if place.lane_bytes > 0 || !self.output.is_fixed(place.memory) || self.output.variant.huge {
            return None;
        }
        let ((base, offset), bytes) = (self.base_of(place, scalar), i64::from(scalar.bytes()));
        let known = self.windows.iter().rposition(|window| {
            let holds = (window.first..window.first + bytes * window.fields.len() as i64).contains(&offset);
            window.base == base
                && holds
                && window.mask == self.mask
                && self.output.builder.depth_of(window.fields[0][0]).is_some()
        });
        if known.is_none() {
            let (first, size) = self.choose_window(base, offset)?;
            let fields = self.load_windows(place, scalar.unsigned(), first - offset, size);
            self.windows.push(Window { base, first, fields, mask: self.mask.clone() });
        }
        let window = &self.windows[known.unwrap_or(self.windows.len() - 1)];
        let registers = window.fields[((offset - window.first) / bytes) as usize].clone();
        Some(self.map(&registers, |builder, register| builder.bitcast(register, scalar)))
    }

    /// The start and the size of the window with `offset` in it that saves the most gathers.
    fn choose_window(&self, base: Base, offset: i64) -> Option<(i64, u32)> {
        let (mut wanted, bytes) = (self.neighbours(base), i64::from(base.3));
        wanted.sort_unstable();
        wanted.dedup();
        let windows = [8, 16].into_iter().flat_map(|size| wanted.iter().map(move |&first| (first, size)));
        let count = |&(first, size): &(i64, i64)| wanted.iter().filter(|at| (first..first + size).contains(at)).count();
        let holding = windows.filter(|&(first, size)| first <= offset && offset + bytes <= first + size);
        let best = holding.max_by_key(|window| (count(window), -window.1));
        best.filter(|window| count(window) > 1).map(|(first, size)| (first, size as u32))
    }

    /// Puts the offset of each lane's `size` bytes at `to`, and gives whether all those bytes lie inside the memory.
    /// They start `ahead` of `place`, or at zero for a lane that is off.
    pub(super) fn find_windows(&mut self, place: Place, ahead: i64, size: u32, to: Pointer) -> Value {
        let indices = self.index_registers(place.index, U32, 4);
        let starts = self.map(&indices, |builder, indices| {
            let starts = builder.binary_int(Mul, indices, place.stride);
            builder.binary_int(Add, starts, place.offset as i64 + ahead)
        });
        let (limit, zero) = (self.output.size(place.memory), self.builder().int(U32, 0));
        let starts = self.or_where_off(&Part::Varying(starts), zero);
        let limit = self.builder().binary_int(SaturatingSub, limit, size - 1);
        let limit = Part::uniform(self.builder().cast(limit, U32));
        let are_inside = self.varying(&Op::Compare(CompareOp::Lt), &[&Part::Varying(starts.clone()), &limit], Bool);
        let mask = self.mask.take();
        let are_inside = self.holds_in_all(&Part::Varying(are_inside));
        self.mask = mask;
        self.store_row(to, &starts, &None);
        are_inside
    }

    /// Copies windows that may stick out of the memory to `rows`, which have a row for each word of them.
    pub(super) fn copy_windows_by_lanes(
        &mut self,
        place: Place,
        starts: Pointer,
        scalar: Scalar,
        size: u32,
        rows: Pointer,
    ) {
        self.builder().effect(Op::Cold, &[]);
        let (memory, limit) = (self.pointer_to_start(place), self.output.size(place.memory));
        let (word, lanes) = (scalar.bytes().max(4), self.gang.lanes);
        self.each_lane(|this, lane| {
            let builder = this.builder();
            let (last, start) =
                (builder.binary_int(Sub, limit, scalar.bytes()), starts.element(lane, U32).load(builder, U32));
            let [first, end] = [0, size / scalar.bytes()].map(|limit| builder.int(U64, limit));
            let (label, position) = builder.open_count(first, end);
            let offset = builder.binary_int(Mul, position, scalar.bytes());
            let narrow = builder.cast(offset, U32);
            let from = builder.binary(Add, start, narrow);
            let from = builder.cast(from, U64);
            // What lies outside is never used.
            let value =
                Pointer { index: builder.binary(Min, from, last), scale: 1, ..memory }.load(builder, scalar.unsigned());
            let (row, within) =
                (builder.binary_int(And, offset, -i64::from(word)), builder.binary_int(And, offset, word - 1));
            let (row, column) = (builder.binary_int(Mul, row, lanes), builder.binary_int(Mul, lane, word));
            let to = builder.binary(Add, row, column);
            Pointer { index: builder.binary(Add, to, within), ..rows }.store(builder, value);
            builder.close_count(label, position);
        });
    }

    /// Each field of each lane's `size` bytes, which start `ahead` of `place`.
    fn load_windows(&mut self, place: Place, scalar: Scalar, ahead: i64, size: u32) -> Vec<Registers> {
        self.remark_on(Kind::Gather, place.memory);
        let (starts, count) = (self.slot(0), size / scalar.bytes());
        let are_inside = self.find_windows(place, ahead, size, starts);
        let (memory, ty, per_row) =
            (self.pointer_to_start(place), self.gang.register(scalar), self.gang.registers(scalar.bytes()) as usize);
        let quickly = |this: &mut Self| {
            let (lanes, all) = ((this.gang.used(scalar.bytes()) / count) as usize, this.gang.lanes as usize);
            let builder = this.builder();
            let registers = (0..all).step_by(lanes).map(|first| {
                let pieces = (first..first + lanes).map(|lane| {
                    let start = starts.plus(4 * lane as i32).load(builder, U32);
                    Pointer { index: builder.cast(start, U64), scale: 1, ..memory }.load_first(builder, ty, size)
                });
                let pieces: Values = pieces.collect();
                join(builder, &pieces, size)
            });
            let rows: Vec<Part> =
                registers.collect::<Vec<_>>().chunks(per_row).map(|row| Part::Varying(row.into())).collect();
            let fields = (0..count as usize).flat_map(|field| {
                let field = this.field(&rows, field);
                this.registers(&field)
            });
            fields.collect()
        };
        let carefully = |this: &mut Self| {
            let (rows, row_bytes) = (this.slot(1), this.gang.lanes * scalar.bytes());
            this.copy_windows_by_lanes(place, starts, scalar, size, rows);
            (0..count)
                .flat_map(|field| this.load_row(rows.plus((field * row_bytes) as i32), scalar, &None, None))
                .collect()
        };
        self.either(are_inside, quickly, carefully).chunks(per_row).map(Registers::from).collect()
    }
}

/// Some scalars in a row for each lane, from `first` bytes past `base` on.
pub struct Window {
    base: Base,
    first: i64,
    fields: Vec<Registers>,
    mask: Mask,
}

/// The first `bytes` of each of `pieces`, one after another.
pub fn join(builder: &mut Builder, pieces: &[Value], bytes: u32) -> Value {
    if let [only] = *pieces {
        return only;
    }
    let (first, second) = pieces.split_at(pieces.len() / 2);
    let halves = [first, second].map(|half| join(builder, half, bytes));
    builder.op(Op::Register(RegisterOp::Join((bytes as usize * first.len()) as u8)), &halves, builder.ty(halves[0]))
}
