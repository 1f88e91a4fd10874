//! Moving scalars between lanes: from records as they lie in memory to one part for each field, and back.
//!
//! Whole blocks are first dealt out so that nothing else has to cross from one to another. An even number of fields is
//! then halved step by step, so that all the fields share the steps. With an odd number, no two records have the same
//! field in the same lane, so blends and one shuffle do.

use super::*;

/// How many of a register's lanes are used, and how many of those lie in each *block*, within which they move cheaply.
#[derive(Clone, Copy)]
struct Tile {
    used: usize,
    block: usize,
}

impl Vectoriser<'_, '_> {
    pub(super) fn component(&mut self, lanes: &Lanes, component: usize) -> Part {
        if lanes.interleaved { self.field(&lanes.parts, component) } else { lanes.parts[component].clone() }
    }

    pub(super) fn arrange(&mut self, lanes: &Lanes, interleaved: bool) -> Lanes {
        if lanes.interleaved == interleaved || lanes.parts.len() == 1 {
            return lanes.clone();
        }
        let parts = match interleaved {
            true => self.interleave(&lanes.parts).into(),
            false => (0..lanes.parts.len()).map(|field| self.field(&lanes.parts, field)).collect(),
        };
        Lanes { parts, interleaved }
    }

    /// One field of each lane's record. The records lie in `rows`, one after another, and have as many fields.
    pub(super) fn field(&mut self, rows: &[Part], field: usize) -> Part {
        if self.gang.lanes == 1 {
            return self.component_of_whole(&rows[0], field);
        }
        let shuffled = self.shuffled(rows, |this, sources, tile| {
            let sources = sources.concat();
            let registers = sources.chunks(rows.len()).map(|records| {
                if this.blends(records, tile) {
                    let lane_of = |record: usize| (record * records.len() + field) % tile.used;
                    let place = |lane| (lane..).step_by(tile.used).find(|at| at % records.len() == field);
                    let blended = this.choose(records, tile, |lane| place(lane).expect("an odd number of fields"));
                    return this.choose(&[blended], tile, lane_of);
                }
                let deal = |first: usize, lane: usize| {
                    (lane / tile.block * records.len() + first) * tile.block + lane % tile.block
                };
                let dealt: Values =
                    (0..records.len()).map(|first| this.choose(records, tile, |lane| deal(first, lane))).collect();
                this.unzip(&dealt, field, tile)
            });
            vec![registers.collect()]
        });
        shuffled.into_iter().next().expect("one part")
    }

    /// The rows of the records that have these fields.
    pub(super) fn interleave(&mut self, fields: &[Part]) -> Vec<Part> {
        if self.gang.lanes == 1 {
            return self.whole_of(fields);
        }
        self.shuffled(fields, |this, sources, tile| {
            let (count, mut all) = (sources.len(), Vec::new());
            for register in 0..sources[0].len() {
                let fields: Values = sources.iter().map(|field| field[register]).collect();
                if this.blends(&fields, tile) {
                    all.extend(this.blend_fields(&fields, tile));
                    continue;
                }
                let dealt = this.zip_fields(&fields, tile);
                for row in 0..count {
                    let block = |lane: usize| (row * tile.used + lane) / tile.block;
                    let place =
                        |lane| block(lane) % count * tile.used + block(lane) / count * tile.block + lane % tile.block;
                    all.push(this.choose(&dealt, tile, place));
                }
            }
            all.chunks(sources[0].len()).map(Registers::from).collect()
        })
    }

    /// Transposes the squares that `registers` make, side by side.
    pub(super) fn transpose_blocks(&mut self, registers: &[Value]) -> Values {
        let (used, count) = (self.ty(registers[0]).lanes.into(), registers.len());
        let block = (16 / self.bytes_of(registers)) as usize;
        // Every machine is quickest within 16 bytes, so the squares of that size go first.
        if count > block {
            let [upper, lower] = [0, count / 2].map(|first| self.transpose_blocks(&registers[first..][..count / 2]));
            let (tile, half) = (Tile { used, block: count }, count / 2);
            let place =
                |side: usize, lane: usize| lane % count / half * used + lane - lane % count + side * half + lane % half;
            let rows = (0..count)
                .map(|row| self.choose(&[upper[row % half], lower[row % half]], tile, |lane| place(row / half, lane)));
            return rows.collect();
        }
        (0..count).map(|field| self.unzip(registers, field, Tile { used, block })).collect()
    }

    /// Whether records with a field for each of `registers` are best rearranged by blending. A machine with two blocks
    /// shuffles a whole register of words, but only one at a time.
    fn blends(&self, registers: &[Value], tile: Tile) -> bool {
        registers.len() % 2 == 1 && tile.block < tile.used && self.bytes_of(registers) >= 4
    }

    /// The rows of records with an odd number of fields.
    fn blend_fields(&mut self, fields: &[Value], tile: Tile) -> Values {
        let count = fields.len();
        let placed = fields.iter().enumerate().map(|(field, &register)| {
            let record = |lane| (0..tile.used).find(|record| (record * count + field) % tile.used == lane);
            self.choose(&[register], tile, |lane| record(lane).expect("an odd number of fields"))
        });
        let placed: Values = placed.collect();
        let place = |row: usize, lane: usize| (row * tile.used + lane) % count * tile.used + lane;
        (0..count).map(|row| self.choose(&placed, tile, |lane| place(row, lane))).collect()
    }

    /// One field of the records that lie in the same block of each of `registers`, for every block.
    fn unzip(&mut self, registers: &[Value], field: usize, tile: Tile) -> Value {
        let count = registers.len();
        if count > 2 && count.is_multiple_of(2) {
            let halves: Values = registers.chunks(2).map(|pair| self.unzip(pair, field % 2, tile)).collect();
            return self.unzip(&halves, field / 2, tile);
        }
        self.choose(registers, tile, |lane| {
            let at = lane % tile.block * count + field;
            at / tile.block * tile.used + lane - lane % tile.block + at % tile.block
        })
    }

    /// The opposite of [`Self::unzip`].
    fn zip_fields(&mut self, fields: &[Value], tile: Tile) -> Values {
        let count = fields.len();
        if count > 2 && count.is_multiple_of(2) {
            let [evens, odds] = [0, 1]
                .map(|first| self.zip_fields(&fields[first..].iter().step_by(2).copied().collect::<Values>(), tile));
            return evens.into_iter().zip(odds).flat_map(|(even, odd)| self.zip_fields(&[even, odd], tile)).collect();
        }
        let place = |row: usize, lane: usize| {
            let at = row * tile.block + lane % tile.block;
            at % count * tile.used + lane - lane % tile.block + at / count
        };
        (0..count).map(|row| self.choose(fields, tile, |lane| place(row, lane))).collect()
    }

    /// The scalar at `place(n)` in `rows` for each lane `n`, at the bottom of lanes that are `ratio` times as wide.
    pub(super) fn spread(&mut self, rows: &[Part], ratio: usize, place: impl Fn(usize) -> usize) -> Registers {
        let all: Values = rows.iter().flat_map(|row| self.registers(row)).collect();
        let (bytes, per_register) = (self.bytes_of(&all), usize::from(self.ty(all[0]).lanes));
        let (used, wide) = (self.gang.used(bytes) as usize, self.gang.used(bytes * ratio as u32) as usize);
        let registers = (0..self.gang.lanes as usize).step_by(wide).map(|first| {
            let places = (0..wide * ratio).map(|at| place(first + at / ratio));
            self.pick(&places.map(|at| (all[at / used], at % used)).collect::<Vec<_>>(), per_register)
        });
        registers.collect()
    }

    /// `part` with its last lane first.
    pub(super) fn reverse(&mut self, part: Part) -> Part {
        let last = self.gang.lanes as usize - 1;
        self.permute(&[part], |lane| (0, last - lane))
    }

    /// The part whose lane `n` is `source(n)`: the position of one of `parts`, and a lane of that.
    pub(super) fn permute(&mut self, parts: &[Part], source: impl Fn(usize) -> (usize, usize)) -> Part {
        let shuffled = self.shuffled(parts, |this, sources, tile| {
            let (width, all) = (sources[0].len() * tile.used, sources.concat());
            let place = |lane| source(lane).0 * width + source(lane).1;
            vec![
                (0..width)
                    .step_by(tile.used)
                    .map(|first| this.choose(&all, tile, |lane| place(first + lane)))
                    .collect(),
            ]
        });
        shuffled.into_iter().next().expect("one part")
    }

    /// What `shuffle` makes of the registers of `parts`. A mask is moved as integers.
    fn shuffled(
        &mut self,
        parts: &[Part],
        shuffle: impl FnOnce(&mut Self, &[Registers], Tile) -> Vec<Registers>,
    ) -> Vec<Part> {
        if parts[0].as_uniform().is_some() && parts.iter().all(|part| *part == parts[0]) {
            return parts.to_vec();
        }
        let bytes = parts.iter().find_map(|part| self.lane_bytes(part)).unwrap_or(self.gang.mask_bytes);
        let mut sources: Vec<Registers> = parts.iter().map(|part| self.registers_of_size(part, bytes)).collect();
        let is_mask = self.ty(sources[0][0]).scalar == Scalar::Bool;
        if is_mask {
            sources = sources.into_iter().map(|mask| self.cast(mask, Scalar::int(bytes, true))).collect();
        }
        let used = self.gang.used(bytes) as usize;
        let block = used.min((self.output.emitter.shuffle_bytes() / bytes) as usize);
        let shuffled = shuffle(self, &sources, Tile { used, block }).into_iter().map(|registers| match is_mask {
            true => self.map(&registers, |builder, register| builder.compare_int(CompareOp::Ne, register, 0)),
            false => registers,
        });
        shuffled.map(Part::Varying).collect()
    }

    /// A register whose lane `n` is the one at `place(n)`, counting through the used lanes of `registers`.
    fn choose(&mut self, registers: &[Value], tile: Tile, place: impl Fn(usize) -> usize) -> Value {
        let picks: Vec<_> = (0..tile.used).map(place).map(|at| (registers[at / tile.used], at % tile.used)).collect();
        self.pick(&picks, self.ty(registers[0]).lanes.into())
    }

    /// A register with the given lane of the given register in each of its first lanes.
    pub(super) fn pick(&mut self, picks: &[(Value, usize)], per_register: usize) -> Value {
        let mut others: Vec<Value> = picks.iter().map(|&(register, _)| register).collect();
        others.sort_unstable();
        others.dedup();
        let mut merged = others.remove(0);
        let mut places: Vec<Option<usize>> =
            picks.iter().map(|&(register, lane)| (register == merged).then_some(lane)).collect();
        if others.is_empty() {
            if (0..).zip(picks).all(|(at, &(_, lane))| at == lane) {
                return merged;
            }
            others.push(merged);
        }
        for other in others {
            let table = (0..per_register).map(|at| match picks.get(at) {
                Some(&(register, lane)) if register == other && register != merged => (per_register + lane) as u8,
                _ => places.get(at).copied().flatten().unwrap_or(at) as u8,
            });
            let ty = self.ty(merged);
            let shuffle = Op::Register(RegisterOp::Shuffle(table.collect()));
            merged = self.builder().op(shuffle, &[merged, other], ty);
            places.clear();
        }
        merged
    }
}
