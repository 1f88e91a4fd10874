//! The portable emitter: 128-bit vectors through Cranelift. That is the full width on Arm.

mod translate;

use crate::ir::*;
use crate::lanes::{Emitter, MachineCode, Unsupported};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};

/// Emits code for the processor that it runs on.
pub struct Cranelift {
    isa: OwnedTargetIsa,
}

impl Cranelift {
    /// Fails if Cranelift does not know this processor.
    pub fn for_host() -> Result<Self, Unsupported> {
        let mut flags = settings::builder();
        // The IR is optimised already, and Cranelift's own optimiser would undo the interleaving of a gang's registers.
        for (name, value) in [("opt_level", "none"), ("enable_probestack", "true"), ("probestack_strategy", "inline")] {
            flags.set(name, value).expect("a known setting");
        }
        flags.set("enable_verifier", &cfg!(debug_assertions).to_string()).expect("a known setting");
        let builder = cranelift_native::builder().map_err(|reason| Unsupported(reason.into()))?;
        let isa = builder.finish(settings::Flags::new(flags)).map_err(|error| Unsupported(error.to_string()))?;
        Ok(Self { isa })
    }

    fn compile(&self, function: &Function, with_listing: bool) -> cranelift_codegen::CompiledCode {
        let mut context = cranelift_codegen::Context::for_function(translate::translate(function, self));
        context.set_disasm(with_listing);
        if let Err(error) = context.compile(&*self.isa, &mut Default::default()) {
            panic!("Cranelift rejects the function: {:?}", error.inner);
        }
        context.take_compiled_code().expect("what has just been compiled")
    }

    fn is_x86(&self) -> bool {
        self.isa.name() == "x64"
    }
}

impl Emitter for Cranelift {
    fn register_bytes(&self) -> u32 {
        16
    }

    fn registers(&self) -> u32 {
        if self.is_x86() { 16 } else { 32 }
    }

    fn has_mask_registers(&self) -> bool {
        false
    }

    fn has(&self, op: &Op, from: Type, to: Scalar) -> bool {
        use {BinaryOp::*, Scalar::*, UnaryOp::*};
        let is_vector = from.is_vector();
        match op {
            Op::Unary(CountOnes | LeadingZeros | TrailingZeros) | Op::Binary(Shl | Shr) => !is_vector,
            Op::Binary(MulHigh) => {
                if is_vector {
                    to.bytes() == 2
                } else {
                    to.bytes() == 8
                }
            }
            Op::Binary(Mul) => !is_vector || to.bytes() > 1,
            Op::Binary(SaturatingAdd | SaturatingSub) => is_vector && to.bytes() <= 2,
            Op::Float(_) => false,
            Op::MulAdd(Fusion::Optional) => self.isa.has_native_fma(),
            Op::Cast if from.scalar.is_float() => to.is_float() || to == I32 || (to == I64 && !is_vector),
            Op::Cast if to.is_float() => from.scalar == if is_vector { I32 } else { I64 },
            Op::Register(RegisterOp::Truncate) => !is_vector || to == I32,
            Op::Register(op) => matches!(op, RegisterOp::ShiftAll { .. }),
            _ => true,
        }
    }

    fn emit(&self, function: &Function) -> Result<MachineCode, Unsupported> {
        let compiled = self.compile(function, false);
        if !compiled.buffer.relocs().is_empty() {
            return Err(Unsupported("this processor has no instruction for `mul_add` or for rounding floats".into()));
        }
        Ok(MachineCode { bytes: compiled.code_buffer().to_vec(), entry: 0 })
    }

    fn listing(&self, function: &Function) -> Result<String, Unsupported> {
        Ok(self.compile(function, true).vcode.expect("the listing that was asked for"))
    }
}
