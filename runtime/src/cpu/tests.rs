//! That grid kernels become the instructions that make them fast.

use crate::backend::{Backend, Executable};
use crate::{Error, prelude::*};
use lanecast_compiler::ir::{Module, Op, RegisterOp};
use lanecast_compiler::lanes::{self, Variant};
use lanecast_compiler::{Plan, SerialCode, x86::X86};
use std::sync::mpsc::{Sender, channel};

/// A device that runs nothing, and passes on each operation that AVX-512 would be given.
struct Listener(Sender<Op>);

impl Backend for Listener {
    fn compile(&self, module: Module) -> Result<Box<dyn Executable>, Error> {
        let plan = Plan::new(module, SerialCode::OnHost)?;
        for (id, dimensions) in plan.dispatches() {
            let function = lanes::lower(&plan, id, dimensions.into(), Variant::default(), &X86::Avx512).function;
            function.walk(&function.body.insts, &mut |_, data| self.0.send(data.op.clone()).unwrap());
        }
        Err(Error::Device("it only listens".into()))
    }
}

/// Checks that `launch` moves whole registers, and neither gathers nor scatters.
#[track_caller]
fn assert_contiguous(launch: impl FnOnce(&Device) -> Result<(), Error>) {
    let (sender, ops) = channel();
    assert!(matches!(launch(&Device::new("listener", Listener(sender))), Err(Error::Device(_))));
    let ops: Vec<RegisterOp> =
        ops.try_iter().filter_map(|op| if let Op::Register(op) = op { Some(op) } else { None }).collect();
    assert!(!ops.iter().any(|op| matches!(op, RegisterOp::Gather(_) | RegisterOp::Scatter(_))));
    assert!(ops.iter().any(
        |op| matches!(op, RegisterOp::Load(at) | RegisterOp::MaskedLoad(at) if at.bytes == 64 && at.memory.is_some())
    ));
}

#[test]
fn grid_stride_loops_load_whole_registers() {
    #[kernel(grid)]
    fn stepped(input: &[f32], out: &mut [f32]) {
        for i in (global_idx().x..out.len()).step_by(global_dim().x) {
            out[i] = 2.0 * input[i];
        }
    }
    #[kernel(grid)]
    fn by_hand(input: &[f32], out: &mut [f32]) {
        let mut i = block_idx().x * block_dim().x + thread_idx().x;
        while i < out.len() {
            out[i] = 2.0 * input[i];
            i += grid_dim().x * block_dim().x;
        }
    }
    assert_contiguous(|device| stepped::launch(device, Grid::new(4, 256), &[], &mut []));
    assert_contiguous(|device| by_hand::launch(device, Grid::new(4, 256), &[], &mut []));
}

#[test]
fn indices_keep_their_shapes_across_a_barrier() {
    #[kernel(grid)]
    fn shift(starts: &[usize], input: &[f32], out: &mut [f32]) {
        let mut tile = shared([[0.0; 32]; 8]);
        let Dim3 { x, y, .. } = thread_idx();
        let at = starts[block_idx().x] + 32 * y + x;
        let own = input[at];
        tile[y][x] = own;
        sync_threads();
        out[at] = tile[7 - y][x] + own;
    }
    assert_contiguous(|device| shift::launch(device, Grid::new(4, (32, 8)), &[], &[], &mut []));
}
