//! Which instruction does what. Each pair is AVX2's and then AVX-512's.

use super::X86;
use crate::ir::{BinaryOp::*, CompareOp::*, Op, RegisterOp::*, Scalar, Scalar::*, UnaryOp::*};
use iced_x86::{Code, Code::*};

/// The instruction for `op` whose last operand has lanes of `scalar`.
#[rustfmt::skip]
pub fn vector(isa: X86, op: &Op, scalar: Scalar) -> Option<Code> {
    use Op::{Binary, Cast, Compare, Register, Select, Unary};
    let size = scalar.bytes();
    let code = isa.pick(match (op, scalar) {
        (Binary(Add), F32) => [VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er],
        (Binary(Add), F64) => [VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er],
        (Binary(Sub), F32) => [VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er],
        (Binary(Sub), F64) => [VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er],
        (Binary(Mul), F32) => [VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er],
        (Binary(Mul), F64) => [VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er],
        (Binary(Div), F32) => [VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er],
        (Binary(Div), F64) => [VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er],
        // These give their second operand unless the first wins, so they are not Rust's.
        (Binary(Min), F32) => [VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae],
        (Binary(Min), F64) => [VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae],
        (Binary(Max), F32) => [VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae],
        (Binary(Max), F64) => [VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae],
        (Unary(Sqrt), F32) => [VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er],
        (Unary(Sqrt), F64) => [VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er],
        (Unary(Floor | Ceil | Trunc | RoundEven), F32) => [VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae],
        (Unary(Floor | Ceil | Trunc | RoundEven), F64) => [VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae],
        (Compare(_), F32) => [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae],
        (Compare(_), F64) => [VEX_Vcmppd_ymm_ymm_ymmm256_imm8, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae],
        (Register(Truncate), F32) => [VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae],
        (Register(Truncate), F64) => [INVALID, EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae],
        (Cast, I32) => [VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er],
        (Cast, U32) => [INVALID, EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er],
        (Cast, I64) => [INVALID, EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er],
        (Cast, U64) => [INVALID, EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er],

        (Binary(And), _) => [VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Or), _) => [VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32],
        (Binary(Xor), _) => [VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32],
        (Binary(Add), I8 | U8) => [VEX_Vpaddb_ymm_ymm_ymmm256, EVEX_Vpaddb_zmm_k1z_zmm_zmmm512],
        (Binary(Add), I16 | U16) => [VEX_Vpaddw_ymm_ymm_ymmm256, EVEX_Vpaddw_zmm_k1z_zmm_zmmm512],
        (Binary(Add), I32 | U32) => [VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Add), I64 | U64) => [VEX_Vpaddq_ymm_ymm_ymmm256, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Sub), I8 | U8) => [VEX_Vpsubb_ymm_ymm_ymmm256, EVEX_Vpsubb_zmm_k1z_zmm_zmmm512],
        (Binary(Sub), I16 | U16) => [VEX_Vpsubw_ymm_ymm_ymmm256, EVEX_Vpsubw_zmm_k1z_zmm_zmmm512],
        (Binary(Sub), I32 | U32) => [VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Sub), I64 | U64) => [VEX_Vpsubq_ymm_ymm_ymmm256, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Mul), I16 | U16) => [VEX_Vpmullw_ymm_ymm_ymmm256, EVEX_Vpmullw_zmm_k1z_zmm_zmmm512],
        (Binary(Mul), I32 | U32) => [VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32],
        (Binary(Mul), I64 | U64) => [INVALID, EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64],
        (Binary(MulHigh), I16) => [VEX_Vpmulhw_ymm_ymm_ymmm256, EVEX_Vpmulhw_zmm_k1z_zmm_zmmm512],
        (Binary(MulHigh), U16) => [VEX_Vpmulhuw_ymm_ymm_ymmm256, EVEX_Vpmulhuw_zmm_k1z_zmm_zmmm512],
        (Register(MulHalves), _) => [VEX_Vpmuludq_ymm_ymm_ymmm256, EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64],
        (Binary(SaturatingAdd), I8) => [VEX_Vpaddsb_ymm_ymm_ymmm256, EVEX_Vpaddsb_zmm_k1z_zmm_zmmm512],
        (Binary(SaturatingAdd), U8) => [VEX_Vpaddusb_ymm_ymm_ymmm256, EVEX_Vpaddusb_zmm_k1z_zmm_zmmm512],
        (Binary(SaturatingAdd), I16) => [VEX_Vpaddsw_ymm_ymm_ymmm256, EVEX_Vpaddsw_zmm_k1z_zmm_zmmm512],
        (Binary(SaturatingAdd), U16) => [VEX_Vpaddusw_ymm_ymm_ymmm256, EVEX_Vpaddusw_zmm_k1z_zmm_zmmm512],
        (Binary(SaturatingSub), I8) => [VEX_Vpsubsb_ymm_ymm_ymmm256, EVEX_Vpsubsb_zmm_k1z_zmm_zmmm512],
        (Binary(SaturatingSub), U8) => [VEX_Vpsubusb_ymm_ymm_ymmm256, EVEX_Vpsubusb_zmm_k1z_zmm_zmmm512],
        (Binary(SaturatingSub), I16) => [VEX_Vpsubsw_ymm_ymm_ymmm256, EVEX_Vpsubsw_zmm_k1z_zmm_zmmm512],
        (Binary(SaturatingSub), U16) => [VEX_Vpsubusw_ymm_ymm_ymmm256, EVEX_Vpsubusw_zmm_k1z_zmm_zmmm512],
        (Binary(Min), I8) => [VEX_Vpminsb_ymm_ymm_ymmm256, EVEX_Vpminsb_zmm_k1z_zmm_zmmm512],
        (Binary(Min), U8) => [VEX_Vpminub_ymm_ymm_ymmm256, EVEX_Vpminub_zmm_k1z_zmm_zmmm512],
        (Binary(Min), I16) => [VEX_Vpminsw_ymm_ymm_ymmm256, EVEX_Vpminsw_zmm_k1z_zmm_zmmm512],
        (Binary(Min), U16) => [VEX_Vpminuw_ymm_ymm_ymmm256, EVEX_Vpminuw_zmm_k1z_zmm_zmmm512],
        (Binary(Min), I32) => [VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Min), U32) => [VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32],
        (Binary(Min), I64) => [INVALID, EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Min), U64) => [INVALID, EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Max), I8) => [VEX_Vpmaxsb_ymm_ymm_ymmm256, EVEX_Vpmaxsb_zmm_k1z_zmm_zmmm512],
        (Binary(Max), U8) => [VEX_Vpmaxub_ymm_ymm_ymmm256, EVEX_Vpmaxub_zmm_k1z_zmm_zmmm512],
        (Binary(Max), I16) => [VEX_Vpmaxsw_ymm_ymm_ymmm256, EVEX_Vpmaxsw_zmm_k1z_zmm_zmmm512],
        (Binary(Max), U16) => [VEX_Vpmaxuw_ymm_ymm_ymmm256, EVEX_Vpmaxuw_zmm_k1z_zmm_zmmm512],
        (Binary(Max), I32) => [VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Max), U32) => [VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32],
        (Binary(Max), I64) => [INVALID, EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Max), U64) => [INVALID, EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64],
        (Unary(Abs), I8) => [VEX_Vpabsb_ymm_ymmm256, EVEX_Vpabsb_zmm_k1z_zmmm512],
        (Unary(Abs), I16) => [VEX_Vpabsw_ymm_ymmm256, EVEX_Vpabsw_zmm_k1z_zmmm512],
        (Unary(Abs), I32) => [VEX_Vpabsd_ymm_ymmm256, EVEX_Vpabsd_zmm_k1z_zmmm512b32],
        (Unary(Abs), I64) => [INVALID, EVEX_Vpabsq_zmm_k1z_zmmm512b64],
        (Unary(CountOnes), I8 | U8) => [INVALID, EVEX_Vpopcntb_zmm_k1z_zmmm512],
        (Unary(CountOnes), I16 | U16) => [INVALID, EVEX_Vpopcntw_zmm_k1z_zmmm512],
        (Unary(CountOnes), I32 | U32) => [INVALID, EVEX_Vpopcntd_zmm_k1z_zmmm512b32],
        (Unary(CountOnes), I64 | U64) => [INVALID, EVEX_Vpopcntq_zmm_k1z_zmmm512b64],
        (Unary(LeadingZeros), I32 | U32) => [INVALID, EVEX_Vplzcntd_zmm_k1z_zmmm512b32],
        (Unary(LeadingZeros), I64 | U64) => [INVALID, EVEX_Vplzcntq_zmm_k1z_zmmm512b64],
        (Binary(Shl), I16 | U16) => [INVALID, EVEX_Vpsllvw_zmm_k1z_zmm_zmmm512],
        (Binary(Shl), I32 | U32) => [VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Shl), I64 | U64) => [VEX_Vpsllvq_ymm_ymm_ymmm256, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Shr), I16) => [INVALID, EVEX_Vpsravw_zmm_k1z_zmm_zmmm512],
        (Binary(Shr), U16) => [INVALID, EVEX_Vpsrlvw_zmm_k1z_zmm_zmmm512],
        (Binary(Shr), I32) => [VEX_Vpsravd_ymm_ymm_ymmm256, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Shr), U32) => [VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Shr), I64) => [INVALID, EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Shr), U64) => [VEX_Vpsrlvq_ymm_ymm_ymmm256, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64],
        (&Register(ShiftAll { left }), _) => return shift_all(isa, left, scalar).map(|[by_register, _]| by_register),

        // AVX2 has "equal", and a signed "greater". AVX-512 takes the kind of comparison as an immediate.
        (Compare(Eq), I8 | U8) => [VEX_Vpcmpeqb_ymm_ymm_ymmm256, EVEX_Vpcmpb_kr_k1_zmm_zmmm512_imm8],
        (Compare(Eq), I16 | U16) => [VEX_Vpcmpeqw_ymm_ymm_ymmm256, EVEX_Vpcmpw_kr_k1_zmm_zmmm512_imm8],
        (Compare(Eq), I32 | U32) => [VEX_Vpcmpeqd_ymm_ymm_ymmm256, EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8],
        (Compare(Eq), I64 | U64) => [VEX_Vpcmpeqq_ymm_ymm_ymmm256, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8],
        (Compare(Ne | Le), _) if isa == X86::Avx2 => return None,
        (Compare(_), I8) => [VEX_Vpcmpgtb_ymm_ymm_ymmm256, EVEX_Vpcmpb_kr_k1_zmm_zmmm512_imm8],
        (Compare(_), I16) => [VEX_Vpcmpgtw_ymm_ymm_ymmm256, EVEX_Vpcmpw_kr_k1_zmm_zmmm512_imm8],
        (Compare(_), I32) => [VEX_Vpcmpgtd_ymm_ymm_ymmm256, EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8],
        (Compare(_), I64) => [VEX_Vpcmpgtq_ymm_ymm_ymmm256, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8],
        (Compare(_), U8) => [INVALID, EVEX_Vpcmpub_kr_k1_zmm_zmmm512_imm8],
        (Compare(_), U16) => [INVALID, EVEX_Vpcmpuw_kr_k1_zmm_zmmm512_imm8],
        (Compare(_), U32) => [INVALID, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8],
        (Compare(_), U64) => [INVALID, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8],

        (Select, _) if size == 1 => [VEX_Vpblendvb_ymm_ymm_ymmm256_ymm, EVEX_Vpblendmb_zmm_k1z_zmm_zmmm512],
        (Select, _) if size == 2 => [VEX_Vpblendvb_ymm_ymm_ymmm256_ymm, EVEX_Vpblendmw_zmm_k1z_zmm_zmmm512],
        (Select, _) if size == 4 => [VEX_Vblendvps_ymm_ymm_ymmm256_ymm, EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32],
        (Select, _) => [VEX_Vblendvpd_ymm_ymm_ymmm256_ymm, EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64],
        (Register(MaskedLoad(_)), _) if size == 1 => [INVALID, EVEX_Vmovdqu8_zmm_k1z_zmmm512],
        (Register(MaskedLoad(_)), _) if size == 2 => [INVALID, EVEX_Vmovdqu16_zmm_k1z_zmmm512],
        (Register(MaskedLoad(_)), _) if size == 4 => [VEX_Vpmaskmovd_ymm_ymm_m256, EVEX_Vmovdqu32_zmm_k1z_zmmm512],
        (Register(MaskedLoad(_)), _) => [VEX_Vpmaskmovq_ymm_ymm_m256, EVEX_Vmovdqu64_zmm_k1z_zmmm512],
        (Register(MaskedStore(_)), _) if size == 1 => [INVALID, EVEX_Vmovdqu8_zmmm512_k1z_zmm],
        (Register(MaskedStore(_)), _) if size == 2 => [INVALID, EVEX_Vmovdqu16_zmmm512_k1z_zmm],
        (Register(MaskedStore(_)), _) if size == 4 => [VEX_Vpmaskmovd_m256_ymm_ymm, EVEX_Vmovdqu32_zmmm512_k1z_zmm],
        (Register(MaskedStore(_)), _) => [VEX_Vpmaskmovq_m256_ymm_ymm, EVEX_Vmovdqu64_zmmm512_k1z_zmm],
        (Register(Stream(_)), _) => [VEX_Vmovntps_m256_ymm, EVEX_Vmovntps_m512_zmm],
        (Register(Gather(_)), _) if size == 4 => [VEX_Vpgatherdd_ymm_vm32y_ymm, EVEX_Vpgatherdd_zmm_k1_vm32z],
        (Register(Gather(_)), _) if size == 8 => [VEX_Vpgatherqq_ymm_vm64y_ymm, EVEX_Vpgatherqq_zmm_k1_vm64z],
        (Register(Scatter(_)), _) if size == 4 => [INVALID, EVEX_Vpscatterdd_vm32z_k1_zmm],
        (Register(Scatter(_)), _) if size == 8 => [INVALID, EVEX_Vpscatterqq_vm64z_k1_zmm],
        _ => return None,
    });
    (code != INVALID).then_some(code)
}

/// The shift of every lane by a register, and by an immediate.
#[rustfmt::skip]
pub fn shift_all(isa: X86, left: bool, scalar: Scalar) -> Option<[Code; 2]> {
    Some(isa.pick(match (left, scalar) {
        (true, I16 | U16) => [[VEX_Vpsllw_ymm_ymm_xmmm128, VEX_Vpsllw_ymm_ymm_imm8], [EVEX_Vpsllw_zmm_k1z_zmm_xmmm128, EVEX_Vpsllw_zmm_k1z_zmmm512_imm8]],
        (true, I32 | U32) => [[VEX_Vpslld_ymm_ymm_xmmm128, VEX_Vpslld_ymm_ymm_imm8], [EVEX_Vpslld_zmm_k1z_zmm_xmmm128, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8]],
        (true, I64 | U64) => [[VEX_Vpsllq_ymm_ymm_xmmm128, VEX_Vpsllq_ymm_ymm_imm8], [EVEX_Vpsllq_zmm_k1z_zmm_xmmm128, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8]],
        (_, U16) => [[VEX_Vpsrlw_ymm_ymm_xmmm128, VEX_Vpsrlw_ymm_ymm_imm8], [EVEX_Vpsrlw_zmm_k1z_zmm_xmmm128, EVEX_Vpsrlw_zmm_k1z_zmmm512_imm8]],
        (_, U32) => [[VEX_Vpsrld_ymm_ymm_xmmm128, VEX_Vpsrld_ymm_ymm_imm8], [EVEX_Vpsrld_zmm_k1z_zmm_xmmm128, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8]],
        (_, U64) => [[VEX_Vpsrlq_ymm_ymm_xmmm128, VEX_Vpsrlq_ymm_ymm_imm8], [EVEX_Vpsrlq_zmm_k1z_zmm_xmmm128, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8]],
        (_, I16) => [[VEX_Vpsraw_ymm_ymm_xmmm128, VEX_Vpsraw_ymm_ymm_imm8], [EVEX_Vpsraw_zmm_k1z_zmm_xmmm128, EVEX_Vpsraw_zmm_k1z_zmmm512_imm8]],
        (_, I32) => [[VEX_Vpsrad_ymm_ymm_xmmm128, VEX_Vpsrad_ymm_ymm_imm8], [EVEX_Vpsrad_zmm_k1z_zmm_xmmm128, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8]],
        (_, I64) if isa == X86::Avx512 => [[INVALID; 2], [EVEX_Vpsraq_zmm_k1z_zmm_xmmm128, EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8]],
        _ => return None,
    }))
}

/// The multiply-adds that overwrite a factor, with the other factor or the addend last, and that overwrite the addend.
#[rustfmt::skip]
pub fn mul_add(isa: X86, scalar: Scalar) -> [Code; 3] {
    isa.pick(match scalar {
        F32 => [
            [VEX_Vfmadd132ps_ymm_ymm_ymmm256, VEX_Vfmadd213ps_ymm_ymm_ymmm256, VEX_Vfmadd231ps_ymm_ymm_ymmm256],
            [EVEX_Vfmadd132ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
        ],
        _ => [
            [VEX_Vfmadd132pd_ymm_ymm_ymmm256, VEX_Vfmadd213pd_ymm_ymm_ymmm256, VEX_Vfmadd231pd_ymm_ymm_ymmm256],
            [EVEX_Vfmadd132pd_zmm_k1z_zmm_zmmm512b64_er, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
    })
}

/// The cast of a register's first lanes to wider ones.
#[rustfmt::skip]
pub fn widen(isa: X86, from: Scalar, to: Scalar) -> Code {
    isa.pick(match (from, to.bytes()) {
        (F32, _) => [VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae],
        _ if to == F64 => [VEX_Vcvtdq2pd_ymm_xmmm128, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er],
        (I8, 2) => [VEX_Vpmovsxbw_ymm_xmmm128, EVEX_Vpmovsxbw_zmm_k1z_ymmm256],
        (I8, 4) => [VEX_Vpmovsxbd_ymm_xmmm64, EVEX_Vpmovsxbd_zmm_k1z_xmmm128],
        (I8, 8) => [VEX_Vpmovsxbq_ymm_xmmm32, EVEX_Vpmovsxbq_zmm_k1z_xmmm64],
        (I16, 4) => [VEX_Vpmovsxwd_ymm_xmmm128, EVEX_Vpmovsxwd_zmm_k1z_ymmm256],
        (I16, 8) => [VEX_Vpmovsxwq_ymm_xmmm64, EVEX_Vpmovsxwq_zmm_k1z_xmmm128],
        (I32, 8) => [VEX_Vpmovsxdq_ymm_xmmm128, EVEX_Vpmovsxdq_zmm_k1z_ymmm256],
        (U8, 2) => [VEX_Vpmovzxbw_ymm_xmmm128, EVEX_Vpmovzxbw_zmm_k1z_ymmm256],
        (U8, 4) => [VEX_Vpmovzxbd_ymm_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128],
        (U8, 8) => [VEX_Vpmovzxbq_ymm_xmmm32, EVEX_Vpmovzxbq_zmm_k1z_xmmm64],
        (U16, 4) => [VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256],
        (U16, 8) => [VEX_Vpmovzxwq_ymm_xmmm64, EVEX_Vpmovzxwq_zmm_k1z_xmmm128],
        (U32, 8) => [VEX_Vpmovzxdq_ymm_xmmm128, EVEX_Vpmovzxdq_zmm_k1z_ymmm256],
        _ => unreachable!("widening {from} to {to}"),
    })
}

/// AVX-512's choice of any lanes from one register, and from two in place of the indices.
pub fn permute(lane_bytes: u32) -> [Code; 2] {
    match lane_bytes {
        1 => [EVEX_Vpermb_zmm_k1z_zmm_zmmm512, EVEX_Vpermi2b_zmm_k1z_zmm_zmmm512],
        2 => [EVEX_Vpermw_zmm_k1z_zmm_zmmm512, EVEX_Vpermi2w_zmm_k1z_zmm_zmmm512],
        4 => [EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpermi2d_zmm_k1z_zmm_zmmm512b32],
        _ => [EVEX_Vpermq_zmm_k1z_zmm_zmmm512b64, EVEX_Vpermi2q_zmm_k1z_zmm_zmmm512b64],
    }
}

/// The saturating cast of two registers to `to`, block by block.
pub fn pack(isa: X86, to: Scalar) -> Code {
    isa.pick(match to {
        I8 => [VEX_Vpacksswb_ymm_ymm_ymmm256, EVEX_Vpacksswb_zmm_k1z_zmm_zmmm512],
        U8 => [VEX_Vpackuswb_ymm_ymm_ymmm256, EVEX_Vpackuswb_zmm_k1z_zmm_zmmm512],
        I16 => [VEX_Vpackssdw_ymm_ymm_ymmm256, EVEX_Vpackssdw_zmm_k1z_zmm_zmmm512b32],
        _ => [VEX_Vpackusdw_ymm_ymm_ymmm256, EVEX_Vpackusdw_zmm_k1z_zmm_zmmm512b32],
    })
}

/// The interleaving of the lower halves of two registers' blocks, and of the upper halves.
#[rustfmt::skip]
pub fn unpack(isa: X86, lane_bytes: u32) -> [Code; 2] {
    isa.pick(match lane_bytes {
        1 => [[VEX_Vpunpcklbw_ymm_ymm_ymmm256, VEX_Vpunpckhbw_ymm_ymm_ymmm256], [EVEX_Vpunpcklbw_zmm_k1z_zmm_zmmm512, EVEX_Vpunpckhbw_zmm_k1z_zmm_zmmm512]],
        2 => [[VEX_Vpunpcklwd_ymm_ymm_ymmm256, VEX_Vpunpckhwd_ymm_ymm_ymmm256], [EVEX_Vpunpcklwd_zmm_k1z_zmm_zmmm512, EVEX_Vpunpckhwd_zmm_k1z_zmm_zmmm512]],
        4 => [[VEX_Vpunpckldq_ymm_ymm_ymmm256, VEX_Vpunpckhdq_ymm_ymm_ymmm256], [EVEX_Vpunpckldq_zmm_k1z_zmm_zmmm512b32, EVEX_Vpunpckhdq_zmm_k1z_zmm_zmmm512b32]],
        _ => [[VEX_Vpunpcklqdq_ymm_ymm_ymmm256, VEX_Vpunpckhqdq_ymm_ymm_ymmm256], [EVEX_Vpunpcklqdq_zmm_k1z_zmm_zmmm512b64, EVEX_Vpunpckhqdq_zmm_k1z_zmm_zmmm512b64]],
    })
}

/// The load and the store of a vector register's first `bytes`.
#[rustfmt::skip]
pub fn moves(isa: X86, bytes: u32) -> [Code; 2] {
    isa.pick(match bytes {
        4 => [[VEX_Vmovss_xmm_m32, VEX_Vmovss_m32_xmm], [EVEX_Vmovss_xmm_k1z_m32, EVEX_Vmovss_m32_k1_xmm]],
        8 => [[VEX_Vmovsd_xmm_m64, VEX_Vmovsd_m64_xmm], [EVEX_Vmovsd_xmm_k1z_m64, EVEX_Vmovsd_m64_k1_xmm]],
        16 => [[VEX_Vmovups_xmm_xmmm128, VEX_Vmovups_xmmm128_xmm], [EVEX_Vmovups_xmm_k1z_xmmm128, EVEX_Vmovups_xmmm128_k1z_xmm]],
        32 => [[VEX_Vmovups_ymm_ymmm256, VEX_Vmovups_ymmm256_ymm], [EVEX_Vmovups_ymm_k1z_ymmm256, EVEX_Vmovups_ymmm256_k1z_ymm]],
        _ => [[INVALID; 2], [EVEX_Vmovups_zmm_k1z_zmmm512, EVEX_Vmovups_zmmm512_k1z_zmm]],
    })
}

/// The copy of a register's first lane, or of one in memory, to all.
pub fn broadcast(isa: X86, bytes: u32) -> Code {
    isa.pick(match bytes {
        1 => [VEX_Vpbroadcastb_ymm_xmmm8, EVEX_Vpbroadcastb_zmm_k1z_xmmm8],
        2 => [VEX_Vpbroadcastw_ymm_xmmm16, EVEX_Vpbroadcastw_zmm_k1z_xmmm16],
        4 => [VEX_Vpbroadcastd_ymm_xmmm32, EVEX_Vpbroadcastd_zmm_k1z_xmmm32],
        _ => [VEX_Vpbroadcastq_ymm_xmmm64, EVEX_Vpbroadcastq_zmm_k1z_xmmm64],
    })
}

/// The move that extends a `scalar` to a general register, and the size that it writes the register at.
pub fn extend(scalar: Scalar) -> (Code, u32) {
    match scalar {
        I8 => (Movsx_r64_rm8, 8),
        I16 => (Movsx_r64_rm16, 8),
        I32 => (Movsxd_r64_rm32, 8),
        Bool | U8 => (Movzx_r32_rm8, 4),
        U16 => (Movzx_r32_rm16, 4),
        U32 => (Mov_r32_rm32, 4),
        _ => (Mov_r64_rm64, 8),
    }
}
