//! Moving scalars between lanes: from records as they lie in memory to one part for each field, and back.
//!
//! An even number of fields is halved step by step, so that all the fields share the steps.

use super::*;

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
        let (count, width) = (rows.len(), self.gang.lanes as usize);
        if count > 2 && count.is_multiple_of(2) {
            let halves: Vec<Part> = rows.chunks(2).map(|pair| self.field(pair, field % 2)).collect();
            return self.field(&halves, field / 2);
        }
        self.permute(rows, |lane| ((lane * count + field) / width, (lane * count + field) % width))
    }

    /// The rows of the records that have these fields.
    pub(super) fn interleave(&mut self, fields: &[Part]) -> Vec<Part> {
        let (count, width) = (fields.len(), self.gang.lanes as usize);
        if count > 2 && count.is_multiple_of(2) {
            let [evens, odds] = [0, 1].map(|first| {
                let half: Vec<Part> = fields[first..].iter().step_by(2).cloned().collect();
                self.interleave(&half)
            });
            return evens.into_iter().zip(odds).flat_map(|(even, odd)| self.interleave(&[even, odd])).collect();
        }
        let place = |row: usize, lane: usize| ((row * width + lane) % count, (row * width + lane) / count);
        (0..count).map(|row| self.permute(fields, |lane| place(row, lane))).collect()
    }

    /// `part` with its last lane first.
    pub(super) fn reverse(&mut self, part: Part) -> Part {
        let last = self.gang.lanes as usize - 1;
        self.permute(&[part], |lane| (0, last - lane))
    }

    /// The part whose lane `n` is `source(n)`: the position of one of `parts`, and a lane of that.
    pub(super) fn permute(&mut self, parts: &[Part], source: impl Fn(usize) -> (usize, usize)) -> Part {
        if parts[0].as_uniform().is_some() && parts.iter().all(|part| *part == parts[0]) {
            return parts[0].clone();
        }
        let mut sources: Vec<Registers> = parts.iter().map(|part| self.registers(part)).collect();
        let (scalar, bytes) = (self.ty(sources[0][0]).scalar, self.bytes_of(&sources[0]));
        if scalar == Scalar::Bool {
            sources = sources.into_iter().map(|mask| self.cast(mask, Scalar::int(bytes, true))).collect();
        }
        let (per_register, used) = (self.gang.per_register(bytes) as usize, self.gang.used(bytes) as usize);
        let registers = (0..self.gang.registers(bytes) as usize).map(|register| {
            let picks = (0..used).map(|lane| source(register * used + lane));
            let picks: Vec<(Value, usize)> =
                picks.map(|(part, lane)| (sources[part][lane / used], lane % used)).collect();
            let picked = self.pick(&picks, per_register);
            if scalar == Scalar::Bool { self.builder().compare_int(CompareOp::Ne, picked, 0) } else { picked }
        });
        Part::Varying(registers.collect())
    }

    /// A register with the given lane of the given register in each of its first lanes.
    fn pick(&mut self, picks: &[(Value, usize)], per_register: usize) -> Value {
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
