//! Instructions that move lanes. Most of x86's work within each 16-byte block, and the others need wide lanes.

use super::{X86, machine::*, select::*, tables};
use crate::ir::*;
use Arg::*;
use iced_x86::Code::*;
use regalloc2::VReg;

/// In a table for `vpshufb`, this gives a zero byte.
const ZERO: u8 = 0x80;

impl Selector<'_> {
    pub fn widen(&mut self, a: Value, first: u8, ty: Type) -> VReg {
        // A mask on AVX2 is widened as a signed integer.
        let [from, to] = [self.source.ty(a), ty].map(|ty| match ty.scalar {
            Scalar::Bool => Scalar::int(self.isa.register_bytes() / u32::from(ty.lanes), true),
            scalar => scalar,
        });
        if let Some(at) = self.loaded(a, u32::from(ty.lanes) * from.bytes()).filter(|_| first == 0) {
            return self.emit(VECTOR, tables::widen(self.isa, from, to), &[at]);
        }
        let (mut register, skipped) = (self.register(a), i64::from(first) * i64::from(from.bytes()));
        if self.isa == X86::Avx512 && skipped > 0 {
            let args = [whole(register), whole(register), Immediate(skipped / 8)];
            register = self.emit(VECTOR, EVEX_Valignq_zmm_k1z_zmm_zmmm512b64_imm8, &args);
        }
        if self.isa == X86::Avx2 && skipped >= 16 {
            register = self.emit_sized(VECTOR, 16, VEX_Vextracti128_xmmm128_ymm_imm8, &[whole(register), Immediate(1)]);
        }
        if self.isa == X86::Avx2 && skipped % 16 > 0 {
            register =
                self.emit_sized(VECTOR, 16, VEX_Vpsrldq_xmm_xmm_imm8, &[Read(register, 16), Immediate(skipped % 16)]);
        }
        self.emit(VECTOR, tables::widen(self.isa, from, to), &[Read(register, u32::from(ty.lanes) * from.bytes())])
    }

    pub fn narrow(&mut self, a: Value, b: Value, to: Scalar) -> VReg {
        if to.is_float() {
            let args = [whole(self.demote(a)), Read(self.demote(b), self.isa.register_bytes() / 2), Immediate(1)];
            let insert = [VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, EVEX_Vinsertf64x4_zmm_k1z_zmm_ymmm256_imm8];
            return self.emit(VECTOR, self.isa.pick(insert), &args);
        }
        let evens: Vec<u8> = (0..self.lanes_of(to)).map(|lane| 2 * lane).collect();
        self.shuffle(a, b, &evens, to.bytes())
    }

    pub fn saturate(&mut self, a: Value, b: Value, to: Scalar) -> VReg {
        let args = [self.read(a), self.any(b)];
        let packed = self.emit(VECTOR, tables::pack(self.isa, to), &args);
        self.unzip_packed(packed)
    }

    pub fn join(&mut self, a: Value, b: Value, bytes: u32) -> VReg {
        let loaded = self.loaded(b, bytes);
        let (codes, position) = match bytes {
            8 if loaded.is_some() => ([VEX_Vmovhps_xmm_xmm_m64, EVEX_Vmovhps_xmm_xmm_m64], None),
            8 => ([VEX_Vmovlhps_xmm_xmm_xmm, EVEX_Vmovlhps_xmm_xmm_xmm], None),
            16 => {
                ([VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, EVEX_Vinsertf32x4_ymm_k1z_ymm_xmmm128_imm8], Some(Immediate(1)))
            }
            _ => ([INVALID, EVEX_Vinsertf64x4_zmm_k1z_zmm_ymmm256_imm8], Some(Immediate(1))),
        };
        let args = [Read(self.register(a), 2 * bytes), loaded.unwrap_or_else(|| Read(self.register(b), bytes))];
        self.emit_sized(VECTOR, 2 * bytes, self.isa.pick(codes), &args.into_iter().chain(position).collect::<Vec<_>>())
    }

    /// The even or the odd lanes of `a` and then of `b`.
    fn unzip(&mut self, [a, b]: [VReg; 2], are_odd: bool, lane_bytes: u32) -> VReg {
        let packed = match lane_bytes {
            4 => {
                let picks = Immediate(if are_odd { 0b11_01_11_01 } else { 0b10_00_10_00 });
                self.emit(VECTOR, VEX_Vshufps_ymm_ymm_ymmm256_imm8, &[whole(a), Any(b), picks])
            }
            8 => self.emit(VECTOR, tables::unpack(self.isa, 8)[usize::from(are_odd)], &[whole(a), Any(b)]),
            _ => {
                let pair = Scalar::int(2 * lane_bytes, false);
                let args = [a, b].map(|half| {
                    let (code, last) = match are_odd {
                        true => (
                            tables::shift_all(self.isa, false, pair).expect("a shift")[1],
                            Immediate(8 * i64::from(lane_bytes)),
                        ),
                        false => (
                            self.code(&Op::Binary(BinaryOp::And), pair),
                            self.pool_lanes(pair, pair.ones() >> (8 * lane_bytes)),
                        ),
                    };
                    whole(self.emit(VECTOR, code, &[whole(half), last]))
                });
                self.emit(VECTOR, tables::pack(self.isa, Scalar::int(lane_bytes, false)), &args)
            }
        };
        self.unzip_packed(packed)
    }

    /// AVX2's choice of two whole blocks.
    fn shuffle_blocks(&mut self, sources: [VReg; 2], lanes: &[u8]) -> Option<VReg> {
        let block = lanes.len() as u8 / 2;
        let is_block = |half: &[u8]| (0..).zip(half).all(|(at, &lane)| lane == half[0] / block * block + at);
        lanes.chunks(block.into()).all(is_block).then(|| {
            let blocks = Immediate((lanes[0] / block + 16 * (lanes[usize::from(block)] / block)).into());
            self.emit(VECTOR, VEX_Vperm2i128_ymm_ymm_ymmm256_imm8, &[whole(sources[0]), Any(sources[1]), blocks])
        })
    }

    /// The quickest shuffles, which treat all blocks alike and need no table.
    fn shuffle_within_blocks(&mut self, sources: [VReg; 2], lanes: &[u8], lane_bytes: u32) -> Option<VReg> {
        let (count, block) = (lanes.len() as u8, (16 / lane_bytes) as u8);
        let first = &lanes[..block.into()];
        let is_like_first = |(at, &lane): (u8, &u8)| lane == first[usize::from(at % block)] + at / block * block;
        if first.iter().any(|&lane| lane % count >= block) || !(0..).zip(lanes).all(is_like_first) {
            return None;
        }
        let source = |lane: u8| sources[usize::from(lane / count)];
        let is_zip = |start: u8| {
            (0..).zip(first).all(|(at, &lane)| lane == first[usize::from(at % 2)] / count * count + start + at / 2)
        };
        if let Some(half) = [0, block / 2].into_iter().position(is_zip) {
            let code = tables::unpack(self.isa, lane_bytes)[half];
            return Some(self.emit(VECTOR, code, &[whole(source(first[0])), Any(source(first[1]))]));
        }
        let &[a, b, c, d] = first else { return None };
        (source(a) == source(b) && source(c) == source(d)).then(|| {
            let picks = Immediate(first.iter().rev().fold(0, |picks, &lane| 4 * picks + i64::from(lane % 4)));
            let code = self.isa.pick([VEX_Vshufps_ymm_ymm_ymmm256_imm8, EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8]);
            self.emit(VECTOR, code, &[whole(source(a)), Any(source(c)), picks])
        })
    }

    /// Packing takes 8 bytes from each operand in turn. This puts all of the first's first.
    pub fn unzip_packed(&mut self, packed: VReg) -> VReg {
        match self.isa {
            X86::Avx2 => self.emit(VECTOR, VEX_Vpermq_ymm_ymmm256_imm8, &[whole(packed), Immediate(0b11_01_10_00)]),
            X86::Avx512 => self.permute_two([packed; 2], &[0, 2, 4, 6, 1, 3, 5, 7], 8),
        }
    }

    pub fn shuffle(&mut self, a: Value, b: Value, lanes: &[u8], lane_bytes: u32) -> VReg {
        let sources = [self.register(a), self.register(b)];
        let in_units = |unit: u32| -> Vec<u8> {
            let each = (lane_bytes / unit) as u8;
            lanes.iter().flat_map(|&lane| lane * each..(lane + 1) * each).collect()
        };
        let count = lanes.len() as u8;
        let is = |lane_at: &dyn Fn(u8) -> u8| (0..).zip(lanes).all(|(at, &lane)| lane == lane_at(at));
        let (first, swapped) = (lanes[0] % count, if lanes[0] < count { sources } else { [sources[1], sources[0]] });
        // Positions count from the register that the first lane comes from.
        let turned = |lane: u8| if lanes[0] < count { lane } else { (lane + count) % (2 * count) };
        match (self.isa, lane_bytes) {
            _ if let Some(shuffled) = self.shuffle_within_blocks(sources, lanes, lane_bytes) => shuffled,
            (X86::Avx512, 4 | 8) if lanes[0] < count && is(&|at| lanes[0] + at) => {
                let args =
                    [whole(sources[1]), Any(sources[0]), Immediate((u32::from(lanes[0]) * lane_bytes / 4).into())];
                self.emit(VECTOR, EVEX_Valignd_zmm_k1z_zmm_zmmm512b32_imm8, &args)
            }
            (X86::Avx512, _) if lane_bytes > 1 || self.has_vbmi => self.permute_two(sources, lanes, lane_bytes),
            _ if first < 2 && is(&|at| turned(2 * at + first)) => self.unzip(swapped, first == 1, lane_bytes),
            (X86::Avx512, _) => self.shuffle_bytes_by_words(sources, lanes),
            _ if let Some(shuffled) = self.shuffle_blocks(sources, lanes) => shuffled,
            (X86::Avx2, 1 | 2) => self.shuffle_bytes_by_blocks(sources, &in_units(1)),
            (X86::Avx2, _) => self.shuffle_words_by_blending(sources, &in_units(4)),
        }
    }

    fn table(&mut self, lanes: &[u8], lane_bytes: u32) -> VReg {
        let bytes = lanes.iter().flat_map(|&lane| u64::from(lane).to_le_bytes().into_iter().take(lane_bytes as usize));
        let table = self.pool(&bytes.collect::<Vec<u8>>());
        self.load_vector(table)
    }

    fn permute_two(&mut self, [a, b]: [VReg; 2], lanes: &[u8], lane_bytes: u32) -> VReg {
        let table = self.table(lanes, lane_bytes);
        self.permute(table, &[a, b][..if a == b { 1 } else { 2 }], lane_bytes)
    }

    fn permute(&mut self, indices: VReg, sources: &[VReg], lane_bytes: u32) -> VReg {
        let [of_one, of_two] = tables::permute(lane_bytes);
        match *sources {
            [a, b] => self.compute(VECTOR, |result| [step(of_two, [Overwrite(result, indices), whole(a), Any(b)])]),
            _ => self.emit(VECTOR, of_one, &[whole(indices), Any(sources[0])]),
        }
    }

    pub fn look_up(&mut self, indices: Value, table: &[Value], lane_bytes: u32) -> VReg {
        let table: Vec<VReg> = table.iter().map(|&register| self.register(register)).collect();
        let indices = self.register(indices);
        match (self.isa, lane_bytes) {
            (X86::Avx512, _) => self.permute(indices, &table, lane_bytes),
            (X86::Avx2, 1) => self.emit(VECTOR, VEX_Vpshufb_ymm_ymm_ymmm256, &[whole(table[0]), whole(indices)]),
            (X86::Avx2, _) => self.emit(VECTOR, VEX_Vpermd_ymm_ymm_ymmm256, &[whole(indices), Any(table[0])]),
        }
    }

    /// The bytes of each register that its table names within each block, all merged.
    fn merge_bytes(&mut self, parts: Vec<(VReg, Vec<u8>)>) -> VReg {
        let code = self.isa.pick([VEX_Vpshufb_ymm_ymm_ymmm256, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512]);
        let picked = parts.into_iter().map(|(register, table)| {
            let table = self.pool(&table);
            self.emit(VECTOR, code, &[whole(register), table])
        });
        let picked: Vec<VReg> = picked.collect();
        let merged = picked
            .into_iter()
            .reduce(|a, b| self.emit_vector(Op::Binary(BinaryOp::Or), Scalar::U8, &[whole(a), whole(b)]));
        merged.expect("a source")
    }

    /// Brings each even byte's word into place, and then each odd byte's.
    fn shuffle_bytes_by_words(&mut self, sources: [VReg; 2], bytes: &[u8]) -> VReg {
        let parts = [0, 1].map(|parity| {
            let words: Vec<u8> = bytes.chunks(2).map(|pair| pair[parity] / 2).collect();
            let table = bytes
                .iter()
                .enumerate()
                .map(|(at, byte)| if at % 2 == parity { (at as u8 & 14) + byte % 2 } else { ZERO });
            (self.permute_two(sources, &words, 2), table.collect())
        });
        self.merge_bytes(parts.into())
    }

    /// Takes bytes from each source as it is, and with its blocks swapped.
    fn shuffle_bytes_by_blocks(&mut self, sources: [VReg; 2], bytes: &[u8]) -> VReg {
        let mut parts = Vec::new();
        for (source, crosses) in [(0, false), (0, true), (1, false), (1, true)] {
            let is_from_here = |at: u8, byte: u8| byte / 32 == source && (byte % 32 / 16 != at / 16) == crosses;
            let table: Vec<u8> =
                (0..).zip(bytes).map(|(at, &byte)| if is_from_here(at, byte) { byte % 16 } else { ZERO }).collect();
            if table.iter().any(|&byte| byte != ZERO) {
                let register = sources[usize::from(source)];
                let swapped =
                    self.emit(VECTOR, VEX_Vpermq_ymm_ymmm256_imm8, &[whole(register), Immediate(0b01_00_11_10)]);
                parts.push((if crosses { swapped } else { register }, table));
            }
        }
        self.merge_bytes(parts)
    }

    fn shuffle_words_by_blending(&mut self, sources: [VReg; 2], words: &[u8]) -> VReg {
        let table = self.table(words, 4);
        let [a, b] = [0, 1].map(|source| {
            let is_in_place = (0..).zip(words).all(|(at, word)| word / 8 != source || word % 8 == at);
            let register = sources[usize::from(source)];
            if is_in_place {
                register
            } else {
                self.emit(VECTOR, VEX_Vpermd_ymm_ymm_ymmm256, &[whole(table), Any(register)])
            }
        });
        match words.iter().rev().fold(0, |from_b, word| 2 * from_b + i64::from(word / 8)) {
            0 => a,
            from_b => self.emit(VECTOR, VEX_Vpblendd_ymm_ymm_ymmm256_imm8, &[whole(a), Any(b), Immediate(from_b)]),
        }
    }
}
