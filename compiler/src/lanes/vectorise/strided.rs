//! Loads and stores whose lanes lie a few scalars apart, as the fields of an array of structs do.
//!
//! They move whole registers, and rearrange them. A store waits for those of the neighbouring fields.

use super::{convert::extend_field, memory::Place, *};
use crate::Location;
use std::collections::BTreeMap;

/// Loading everything between the lanes beats a gather up to a register's lanes apart, within these limits.
const SPACINGS: (u32, u32) = (8, 16);

/// A processor's own prefetching falls behind a gang that loads this many cache lines in a burst, and then none.
const LEAST_PREFETCHED_LINES: i32 = 3;
/// About how far ahead those are asked for, in bytes.
const PREFETCH_DISTANCE: i32 = 8 << 10;
const LINE_BYTES: i32 = 64;

/// Where records lie: the first lane's is at `place` for the index `first`, and the next `spacing` scalars on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Records {
    memory: Memory,
    first: Value,
    stride: u64,
    spacing: i64,
    scalar: Scalar,
}

/// Stores that have not been made yet, by their positions in scalars. All lie within one record.
pub struct Fields {
    records: Records,
    stores: BTreeMap<i64, (Place, Registers, Location)>,
}

impl Fields {
    pub fn memory(&self) -> Memory {
        self.records.memory
    }

    /// Whether that position, and those that it has, can be fields of one record.
    fn admits(&self, records: Records, position: i64) -> bool {
        self.records == records && self.stores.keys().all(|other| (other - position).abs() < records.spacing.abs())
    }

    /// Whether no lane's scalar at that position shares a byte with these.
    fn is_apart(&self, records: Records, position: i64) -> bool {
        let bytes = |records: Records, count: i64| count * i64::from(records.scalar.bytes());
        let (own, record) = (self.records, bytes(records, records.spacing));
        let misses = |&other: &i64| {
            let ahead = (bytes(records, position) - bytes(own, other)).rem_euclid(record.abs());
            bytes(own, 1) <= ahead && ahead + bytes(records, 1) <= record.abs()
        };
        (own.first, own.stride, bytes(own, own.spacing)) == (records.first, records.stride, record)
            && self.stores.keys().all(misses)
    }
}

impl Vectoriser<'_, '_> {
    pub(super) fn is_near(&self, place: Place, spacing: i64, scalar: Scalar) -> bool {
        let widest = self.gang.per_register(scalar.bytes()).clamp(SPACINGS.0, SPACINGS.1);
        place.lane_bytes == 0 && !matches!(spacing, 0 | 1) && spacing.unsigned_abs() <= widest.into()
    }

    /// The records that `place` is a field of, and its position. Indices that differ by a constant share their records.
    fn records(&self, place: Place, first: Value, spacing: i64, scalar: Scalar) -> (Records, i64) {
        let function = self.output.builder.function();
        let (first, ahead) = match function.definition(first) {
            Some((Op::Binary(BinaryOp::Add), &[index, ahead]))
                if let Some(ahead) = function.constant(ahead).and_then(|bits| i16::try_from(bits as i64).ok()) =>
            {
                (index, i64::from(ahead))
            }
            _ => (first, 0),
        };
        let position = (ahead * place.stride as i64 + place.offset as i64) / i64::from(scalar.bytes());
        (Records { memory: place.memory, first, stride: place.stride, spacing, scalar: scalar.unsigned() }, position)
    }

    /// The address of the scalar at `position` in the first lane's record.
    fn position(&mut self, records: Records, place: Place, position: i64) -> Pointer {
        let start = self.pointer(Place { offset: 0, ..place }, records.first);
        let bytes = position * i64::from(records.scalar.bytes());
        match i16::try_from(bytes) {
            Ok(bytes) => start.plus(bytes.into()),
            Err(_) => Pointer { base: self.builder().binary_int(BinaryOp::Add, start.base, bytes), ..start },
        }
    }

    pub(super) fn load_field(&mut self, place: Place, first: Value, spacing: i64, scalar: Scalar) -> Part {
        let (records, position) = self.records(place, first, spacing, scalar);
        let same = self.waiting.iter().find(|fields| fields.records == records);
        if let Some((_, stored, _)) = same.and_then(|fields| fields.stores.get(&position)) {
            return Part::Varying(self.map(&stored.clone(), |builder, stored| builder.bitcast(stored, scalar)));
        }
        self.store_waiting(|fields| fields.memory() == place.memory && !fields.is_apart(records, position));

        let count = spacing.unsigned_abs() as usize;
        let part = match (self.field_of_record(place, spacing, scalar), &self.mask) {
            // Whole records let all their fields share the loads.
            (Some(field), _) => self.load_records(records, place, position - field as i64, &vec![true; count], field),
            (None, None) => self.load_span(records, place, position),
            (None, Some(_)) => {
                let is_wanted: Vec<bool> = (0..count).map(|field| field == 0).collect();
                self.load_records(records, place, position, &is_wanted, 0)
            }
        };
        let registers = self.registers(&part);
        Part::Varying(self.map(&registers, |builder, register| builder.bitcast(register, scalar)))
    }

    /// An integer field that will only be cast to the wider `wanted`, in lanes of that size. Getting it into narrow
    /// ones first would be a detour.
    pub(super) fn load_widened_field(
        &mut self,
        place: Place,
        first: Value,
        spacing: i64,
        scalar: Scalar,
        wanted: Scalar,
    ) -> Option<Part> {
        let (bytes, wide) = (scalar.bytes(), Scalar::int(wanted.bytes().min(4), true));
        let ratio = Some(wide.bytes() / bytes).filter(|&ratio| ratio > 1 && self.output.is_fixed(place.memory))?;
        let element = self.output.module.memories[place.memory].element_bytes;
        let within = place.offset % place.stride;
        let (words, below) = if place.stride.is_multiple_of(wide.bytes().into()) && element.is_multiple_of(wide.bytes())
        {
            let below = within % u64::from(wide.bytes());
            let word = Place { offset: place.offset - below, ..place };
            let words = match spacing / i64::from(ratio) {
                1 => {
                    let start = self.pointer(word, first);
                    Part::Varying(self.load_row(start, wide, &self.mask.clone(), None))
                }
                spacing => self.load_field(word, first, spacing, wide),
            };
            (self.registers(&words), below as u32)
        } else {
            let field = self.field_of_record(place, spacing, scalar).filter(|_| spacing > 0)?;
            let (records, position) = self.records(place, first, spacing, scalar);
            if spacing == ratio.into() {
                let start = self.position(records, place, position - field as i64);
                let words = self.load_row(start, wide, &self.mask.clone(), None);
                let below = field as u32 * bytes;
                return Some(Part::Varying(self.map(&words, |b, words| extend_field(b, words, below, scalar))));
            }
            self.output.emitter.look_up_bytes(scalar).filter(|&span| span > self.gang.register_bytes)?;
            let rows = self.load_rows(records, place, position - field as i64, &vec![true; spacing as usize]);
            let spread = self.spread(&rows, ratio as usize, |lane| lane * spacing as usize + field);
            (self.map(&spread, |builder, register| builder.bitcast(register, wide)), 0)
        };
        Some(Part::Varying(self.map(&words, |builder, words| extend_field(builder, words, below, scalar))))
    }

    /// The position of `place` in a record that lies wholly inside the memory, if one is sure to: a whole element or
    /// part of one, or what lies between other loads.
    fn field_of_record(&self, place: Place, spacing: i64, scalar: Scalar) -> Option<usize> {
        let (element, bytes) = (u64::from(self.output.module.memories[place.memory].element_bytes), scalar.bytes());
        let record = spacing.unsigned_abs() * u64::from(bytes);
        if record == place.stride && element.is_multiple_of(place.stride) {
            return Some((place.offset % place.stride / u64::from(bytes)) as usize);
        }
        // A later load is sure to be in bounds only if no check comes before it.
        let (behind, ahead) = self.region.split_at(self.region.len() - self.ahead.len());
        let is_plain = |&&inst: &&Inst| {
            self.source[inst].op.is_pure() || self.source[inst].op.access().is_some() || self.is_guarded(inst)
        };
        let near = behind.iter().rev().take(LOOK_AHEAD).chain(ahead.iter().take(LOOK_AHEAD).take_while(is_plain));
        let split = |index| match self.source.definition(index) {
            Some((Op::Binary(BinaryOp::Add), &[root, ahead])) if let Some(bits) = self.source.constant(ahead) => {
                Some((root, i64::from(i16::try_from(bits as i64).ok()?)))
            }
            _ => Some((index, 0)),
        };
        let (root, own) = split(place.index)?;
        let offsets = near.map(|&inst| &self.source[inst]).filter_map(|data| {
            let Op::Load(access) = data.op else { return None };
            let (other, ahead) = split(data.operands[0])?;
            let is_alike = (access.memory, u64::from(access.stride), other) == (place.memory, place.stride, root)
                && self.source.ty(data.results[0]) == scalar.into();
            is_alike.then_some((ahead - own) * place.stride as i64 + i64::from(access.offset) - place.offset as i64)
        });
        let (before, after) = offsets.fold((0, 0), |(least, most), offset| (offset.min(least), offset.max(most)));
        let (before, after) = (before.unsigned_abs(), after.unsigned_abs());
        // Records are counted from the first load, and the last steps back.
        let within = (before % record).max((record - u64::from(bytes)).saturating_sub(after));
        (within <= before).then_some((within / u64::from(bytes)) as usize)
    }

    /// The address of each row of the records that start at `position`, with the mask for the fields that are wanted.
    fn rows(&mut self, records: Records, place: Place, position: i64, is_wanted: &[bool]) -> Vec<(Pointer, Mask)> {
        let (width, mut mask) = (i64::from(self.gang.lanes), self.mask.clone());
        if let Some(forwards) = mask.clone().filter(|_| records.spacing < 0) {
            let backwards = self.reverse(Part::Varying(forwards));
            mask = Some(self.registers(&backwards));
        }
        let lowest = position + (records.spacing * (width - 1)).min(0);
        let rows = (0..is_wanted.len()).map(|row| {
            (self.position(records, place, lowest + row as i64 * width), self.mask_of_row(&mask, is_wanted, row))
        });
        rows.collect()
    }

    /// The mask for one row of records, which have a lane of `mask` each.
    pub(super) fn mask_of_row(&mut self, mask: &Mask, is_wanted: &[bool], row: usize) -> Mask {
        let (count, first) = (is_wanted.len(), row * self.gang.lanes as usize);
        let spread = mask.clone().map(|mask| {
            if count == 1 {
                return mask;
            }
            let spread = self.permute(&[Part::Varying(mask)], |lane| (0, (first + lane) / count));
            self.registers(&spread)
        });
        if is_wanted.iter().all(|&is_wanted| is_wanted) {
            return spread;
        }
        let scalar = Scalar::int(self.gang.mask_bytes, true);
        let wanted = self.constants(scalar, |lane| is_wanted[(first + lane as usize) % count].into());
        let wanted = self.map(&wanted, |builder, wanted| builder.compare_int(CompareOp::Ne, wanted, 0));
        Some(self.restrict(&spread, &Part::Varying(wanted), true))
    }

    fn load_records(
        &mut self,
        records: Records,
        place: Place,
        position: i64,
        is_wanted: &[bool],
        field: usize,
    ) -> Part {
        let rows = self.load_rows(records, place, position, is_wanted);
        let part = self.field(&rows, field);
        if records.spacing < 0 { self.reverse(part) } else { part }
    }

    fn load_rows(&mut self, records: Records, place: Place, position: i64, is_wanted: &[bool]) -> Vec<Part> {
        let rows = self.rows(records, place, position, is_wanted);
        self.prefetch_records(records, rows[0].0);
        rows.iter().map(|(start, mask)| Part::Varying(self.load_row(*start, records.scalar, mask, None))).collect()
    }

    /// Asks for the records of a later gang. This one's lowest is at `start`.
    fn prefetch_records(&mut self, records: Records, start: Pointer) {
        let bytes = records.spacing as i32 * (self.gang.lanes * records.scalar.bytes()) as i32;
        let is_slice = matches!(self.output.module.memories[records.memory].kind, MemoryKind::Argument { .. });
        let is_burst = bytes.abs() >= LEAST_PREFETCHED_LINES * LINE_BYTES;
        if is_slice
            && is_burst
            && self.zone == Zone::Hot
            && self.output.can_prefetch()
            && self.prefetched.insert(records)
        {
            for offset in (0..bytes.abs()).step_by(LINE_BYTES as usize) {
                start.plus(bytes.signum() * PREFETCH_DISTANCE + offset).prefetch(self.builder());
            }
        }
    }

    /// Loads all from the first lane's scalar to the last's. The last row steps back, so as to end there.
    fn load_span(&mut self, records: Records, place: Place, position: i64) -> Part {
        let (spacing, width) = (records.spacing, i64::from(self.gang.lanes));
        let (low, high) = ((spacing * (width - 1)).min(0), (spacing * (width - 1)).max(0) + 1);
        let starts: Vec<i64> = (low..high).step_by(width as usize).map(|start| start.min(high - width)).collect();
        let rows = starts.iter().map(|start| {
            let start = self.position(records, place, position + start);
            Part::Varying(self.load_row(start, records.scalar, &None, None))
        });
        let rows: Vec<Part> = rows.collect();
        self.permute(&rows, |lane| {
            let row = ((lane as i64 * spacing - low) / width) as usize;
            (row, (lane as i64 * spacing - starts[row]) as usize)
        })
    }

    pub(super) fn store_field(&mut self, place: Place, first: Value, spacing: i64, registers: Registers) {
        let (records, position) = self.records(place, first, spacing, self.ty(registers[0]).scalar);
        let registers = self.map(&registers, |builder, register| builder.bitcast(register, records.scalar));
        self.store_waiting(|fields| {
            fields.memory() == place.memory && !fields.admits(records, position) && !fields.is_apart(records, position)
        });
        let at = self.waiting.iter().position(|fields| fields.admits(records, position)).unwrap_or_else(|| {
            self.waiting.push(Fields { records, stores: BTreeMap::new() });
            self.waiting.len() - 1
        });
        let location = self.builder().location;
        self.waiting[at].stores.insert(position, (place, registers, location));
    }

    /// Makes the waiting stores that are `due`.
    pub(super) fn store_waiting(&mut self, due: impl Fn(&Fields) -> bool) {
        let location = self.builder().location;
        for fields in self.waiting.extract_if(.., |fields| due(fields)).collect::<Vec<_>>() {
            self.store_records(fields);
        }
        self.builder().location = location;
    }

    fn store_records(&mut self, Fields { records, stores }: Fields) {
        let (&first, &(place, ref some, location)) = stores.first_key_value().expect("a store");
        self.builder().location = location;
        let positions = first..first + records.spacing.abs();
        let is_wanted: Vec<bool> = positions.clone().map(|position| stores.contains_key(&position)).collect();
        let (start, ty) = (self.position(records, place, first), self.ty(some[0]));
        if is_wanted.contains(&false) && !self.has_masked(RegisterOp::MaskedStore, start, ty) {
            return stores.values().for_each(|(place, registers, _)| self.scatter(*place, registers));
        }
        let fields = positions.map(|position| {
            let field = Part::Varying(stores.get(&position).map_or(some, |(_, registers, _)| registers).clone());
            if records.spacing < 0 { self.reverse(field) } else { field }
        });
        let fields: Vec<Part> = fields.collect();
        let (parts, rows) = (self.interleave(&fields), self.rows(records, place, first, &is_wanted));
        for (part, (start, mask)) in parts.iter().zip(rows) {
            let registers = self.registers(part);
            self.store_row(start, &registers, &mask);
        }
    }

    /// Adds a construct. Stores go on waiting only if it leaves their memory alone, and all lanes come out at its end.
    pub(super) fn around_waiting_stores(&mut self, construct: Inst, add: impl FnOnce(&mut Self)) {
        if !self.waiting.is_empty() {
            let contents = self.source.contents(&[construct]);
            self.store_waiting(|fields| contents.can_be_left() || contents.touched.contains(fields.memory()));
        }
        let outer = std::mem::take(&mut self.waiting);
        add(self);
        self.waiting = outer;
    }
}
