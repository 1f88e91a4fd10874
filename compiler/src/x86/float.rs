//! AVX-512's instructions on a float's parts.

use super::{machine::*, select::*};
use crate::ir::*;
use Arg::*;
use iced_x86::Code::*;
use regalloc2::VReg;

/// Tells `vgetmant` to give a positive result from 1 up to 2, or NaN for a negative operand.
const FROM_ONE_OR_NAN: i64 = 0b1100;

impl Selector<'_> {
    pub fn float(&mut self, op: &FloatOp, operands: &[Value], scalar: Scalar) -> VReg {
        let pick = |single, double| if scalar == Scalar::F32 { single } else { double };
        let a = self.read(operands[0]);
        match op {
            FloatOp::Exponent => {
                let code = pick(EVEX_Vgetexpps_zmm_k1z_zmmm512b32_sae, EVEX_Vgetexppd_zmm_k1z_zmmm512b64_sae);
                self.emit(VECTOR, code, &[a])
            }
            FloatOp::Significand => {
                let code =
                    pick(EVEX_Vgetmantps_zmm_k1z_zmmm512b32_imm8_sae, EVEX_Vgetmantpd_zmm_k1z_zmmm512b64_imm8_sae);
                self.emit(VECTOR, code, &[a, Immediate(FROM_ONE_OR_NAN)])
            }
            FloatOp::Scale => {
                let code = pick(EVEX_Vscalefps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vscalefpd_zmm_k1z_zmm_zmmm512b64_er);
                let b = self.any(operands[1]);
                self.emit(VECTOR, code, &[a, b])
            }
            FloatOp::Entry(entries) => {
                let lane = |bits: &u64| bits.to_le_bytes().into_iter().take(scalar.bytes() as usize);
                let bytes: Vec<u8> = entries.iter().flat_map(lane).collect();
                let registers: Vec<Arg> = bytes.chunks(WHOLE as usize).map(|bytes| self.pool(bytes)).collect();
                match registers[..] {
                    [table] => self.emit(VECTOR, EVEX_Vpermps_zmm_k1z_zmm_zmmm512b32, &[a, table]),
                    [low, high] => {
                        let code = pick(EVEX_Vpermt2ps_zmm_k1z_zmm_zmmm512b32, EVEX_Vpermt2pd_zmm_k1z_zmm_zmmm512b64);
                        let low = self.load_vector(low);
                        self.compute(VECTOR, |result| [step(code, [Overwrite(result, low), a, high])])
                    }
                    _ => unreachable!("a table of {} bytes", bytes.len()),
                }
            }
        }
    }
}
