//! Tests that start from IR. Kernels in Rust reach only some of it, and cannot choose the adapter's features.

mod control;
mod operations;

use super::{Gpu, Profile, Software};
use lanecast_compiler::{ir::*, wgsl::Features};
use std::io::Write;

fn gpu(restrict: impl FnOnce(&mut Features)) -> Option<Gpu> {
    let mut gpu = open(Profile::Full)?;
    restrict(&mut gpu.features);
    Some(gpu)
}

fn open(profile: Profile) -> Option<Gpu> {
    match Gpu::open(profile, Software::Allowed) {
        Ok(gpu) => Some(gpu),
        Err(error) => {
            assert!(std::env::var_os("LANECAST_REQUIRE_GPU").is_none_or(|value| value != "1"), "{error}");
            // The test harness hides what `eprintln!` writes, but not this.
            writeln!(std::io::stderr(), "SKIPPED a test of the GPU: {error}").expect("stderr is open");
            None
        }
    }
}

/// A kernel that takes a length, and runs `body` for each index below it. `body` adds slices by calling its last
/// argument with their element type and whether they are writable.
fn parallel_kernel(body: impl FnOnce(&mut Builder, Value, &mut dyn FnMut(Type, bool) -> Access)) -> Module {
    let (mut builder, mut memories) = (Builder::new("test"), Vec::new());
    let bounds = [builder.int(Scalar::U64, 0), builder.parameter(Scalar::U64)];
    let (label, indices) = builder.open_parallel(&bounds);
    body(&mut builder, indices[0], &mut |ty, writable| {
        let slice = memories.len() as u32;
        let kind = MemoryKind::Argument { slice, writable };
        memories.push(MemoryData { name: "slice", kind, element_bytes: ty.bytes() });
        Access { memory: Memory::from_u32(slice), stride: ty.bytes(), offset: 0 }
    });
    builder.break_to(label, &[]);
    builder.close();
    builder.break_to(Label::FUNCTION, &[]);
    Module {
        entry: FunctionId::from_u32(0),
        functions: [builder.finish(Vec::new())].into_iter().collect(),
        memories: memories.into_iter().collect(),
        faults: Default::default(),
        prints: Vec::new(),
        options: Options::default(),
    }
}
