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
        let is_at_hand =
            |rows: &[Part]| matches!(&rows[0], Part::Varying(row) if self.output.builder.depth_of(row[0]).is_some());
        let known = self.windows.iter().rev().find(|window| {
            let holds = (window.first..window.first + bytes * window.rows.len() as i64).contains(&offset);
            window.base == base && holds && window.mask == self.mask && is_at_hand(&window.rows)
        });
        let window = match known {
            Some(window) => window.clone(),
            None => {
                let (first, size) = self.choose_window(place, base, offset)?;
                let rows = self.load_windows(place, scalar, first - offset, size);
                self.windows.push(Window { base, first, rows, mask: self.mask.clone() });
                self.windows[self.windows.len() - 1].clone()
            }
        };
        let field = self.field(&window.rows, ((offset - window.first) / bytes) as usize);
        let registers = self.registers(&field);
        Some(self.map(&registers, |builder, register| builder.bitcast(register, scalar)))
    }

    /// The start and the size of the window with `offset` in it that saves the most gathers.
    fn choose_window(&self, place: Place, base: Base, offset: i64) -> Option<(i64, u32)> {
        let (mut wanted, bytes) = (self.neighbours(base), i64::from(base.3));
        wanted.sort_unstable();
        wanted.dedup();
        let element = self.element_around(place);
        let windows = [8, 16]
            .into_iter()
            .filter(|&size| size > bytes)
            .flat_map(|size| (0..size / bytes).map(move |before| (offset - before * bytes, size)));
        // Outside the element, the first and the last scalar must both be ones that the iteration is about to load.
        let is_readable = |&(first, size): &(i64, i64)| {
            let is_loaded = [first, first + size - bytes].iter().all(|end| wanted.contains(end));
            (element.start <= first - offset && first - offset + size <= element.end)
                || (is_loaded && self.may_retreat())
        };
        let count = |&(first, size): &(i64, i64)| wanted.iter().filter(|at| (first..first + size).contains(at)).count();
        let best = windows.filter(is_readable).max_by_key(|window| (count(window), -window.1));
        best.filter(|window| count(window) > 1).map(|(first, size)| (first, size as u32))
    }

    /// The bytes from `place` on that are sure to lie in the same element.
    fn element_around(&self, place: Place) -> std::ops::Range<i64> {
        let element = u64::from(self.output.module.memories[place.memory].element_bytes);
        let piece = if place.stride.is_multiple_of(element) { element } else { place.stride };
        let before = if element.is_multiple_of(piece) { (place.offset % piece) as i64 } else { return 0..0 };
        -before..piece as i64 - before
    }

    /// The rows of each lane's `size` bytes, which start `ahead` of `place`.
    fn load_windows(&mut self, place: Place, scalar: Scalar, ahead: i64, size: u32) -> Vec<Part> {
        self.remark_on(Kind::Gather, place.memory);
        let indices = self.index_registers(place.index, U32, 4);
        let starts = Part::Varying(self.map(&indices, |builder, indices| {
            let starts = builder.binary_int(Mul, indices, place.stride);
            builder.binary_int(Add, starts, place.offset as i64 + ahead)
        }));
        let element = self.element_around(place);
        if ahead < element.start || ahead + i64::from(size) > element.end {
            let limit = self.output.size(place.memory);
            let limit = self.builder().binary_int(SaturatingSub, limit, size - 1);
            let limit = Part::uniform(self.builder().cast(limit, U32));
            let is_inside = self.varying(&Op::Compare(CompareOp::Lt), &[&starts, &limit], Bool);
            self.expect(&Part::Varying(is_inside));
        }
        let zero = self.builder().int(U32, 0);
        let starts = self.or_where_off(&starts, zero);
        let (slot, memory, ty) =
            (self.spill(&starts, 0), self.pointer_to_start(place), self.gang.register(scalar.unsigned()));
        let lanes = (self.gang.used(scalar.bytes()) * scalar.bytes() / size) as usize;
        let registers = (0..self.gang.lanes as usize / lanes).map(|register| {
            let pieces = (register * lanes..(register + 1) * lanes).map(|lane| {
                let builder = &mut self.output.builder;
                let start = slot.plus(4 * lane as i32).load(builder, U32);
                Pointer { index: builder.cast(start, U64), scale: 1, ..memory }.load_first(builder, ty, size)
            });
            let pieces: Values = pieces.collect();
            join(self.builder(), &pieces, size)
        });
        let registers: Vec<Value> = registers.collect();
        registers.chunks(self.gang.registers(scalar.bytes()) as usize).map(|row| Part::Varying(row.into())).collect()
    }
}

/// Some scalars in a row for each lane, from `first` bytes past `base` on.
#[derive(Clone)]
pub struct Window {
    base: Base,
    first: i64,
    rows: Vec<Part>,
    mask: Mask,
}

/// The first `bytes` of each of `pieces`, one after another.
fn join(builder: &mut Builder, pieces: &[Value], bytes: u32) -> Value {
    if let [only] = *pieces {
        return only;
    }
    let (first, second) = pieces.split_at(pieces.len() / 2);
    let halves = [first, second].map(|half| join(builder, half, bytes));
    builder.op(Op::Register(RegisterOp::Join((bytes as usize * first.len()) as u8)), &halves, builder.ty(halves[0]))
}
