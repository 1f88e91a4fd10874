//! Random nests of constructs with jumps over any number of levels, against the interpreter.

use super::{gpu, parallel_kernel};
use crate::{backend::Backend, check::Check, slice::Slice};
use BinaryOp::*;
use lanecast_compiler::ir::*;

/// Builds code that hashes the path that it takes, and branches on that hash.
struct Maze<'a> {
    builder: &'a mut Builder,
    seed: u64,
    hash: Variable,
    targets: Vec<Target>,
}

impl Maze<'_> {
    fn random(&mut self, below: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % below
    }

    /// Marks the path, and gives a condition that holds on one path in four.
    fn step(&mut self) -> Value {
        let (mark, hash) = (self.random(1 << 30) as u32, self.builder.get(self.hash));
        let marked = self.builder.binary_int(Xor, hash, mark);
        let hash = self.builder.binary_int(Mul, marked, 0x9e37_79b1_u32);
        self.builder.set(self.hash, hash);
        self.builder.compare_int(CompareOp::Lt, hash, 1 << 30)
    }

    /// Fills a region of the construct `label`, and ends it by going to `end`.
    fn region(&mut self, label: Label, end: Target, depth: u32) {
        let outer = self.targets.len();
        self.targets.extend([Target::Break(label), end]);
        for _ in 0..2 {
            let condition = self.step();
            self.statement(condition, depth);
        }
        self.step();
        self.builder.exit(end, &[]);
        self.targets.truncate(outer);
    }

    fn statement(&mut self, condition: Value, depth: u32) {
        match self.random(if depth == 0 { 1 } else { 4 }) {
            0 => {
                let at = self.random(self.targets.len());
                return self.builder.exit_if(condition, self.targets[at], &[]);
            }
            1 => {
                let label = self.builder.open_block();
                self.region(label, Target::Break(label), depth - 1);
            }
            2 => {
                let label = self.builder.open_if(condition);
                self.region(label, Target::Break(label), depth - 1);
                self.builder.open_else();
                self.region(label, Target::Break(label), depth - 1);
            }
            _ => {
                let (rounds, zero) =
                    (self.builder.declare(self.builder.depth(), Scalar::U32, None), self.builder.int(Scalar::U32, 0));
                self.builder.set(rounds, zero);
                let (label, _) = self.builder.open_loop(&[]);
                let before = self.builder.get(rounds);
                let (after, is_done) =
                    (self.builder.binary_int(Add, before, 1), self.builder.compare_int(CompareOp::Eq, before, 3));
                self.builder.set(rounds, after);
                self.builder.exit_if(is_done, Target::Break(label), &[]);
                self.region(label, Target::Continue(label), depth - 1);
            }
        }
        self.builder.close();
    }
}

fn maze(seed: u64) -> Module {
    parallel_kernel(|builder, index, slice| {
        let (hash, first) = (builder.declare(builder.depth(), Scalar::U32, None), builder.cast(index, Scalar::U32));
        builder.set(hash, first);
        let label = builder.open_block();
        Maze { builder, seed, hash, targets: Vec::new() }.region(label, Target::Break(label), 3);
        builder.close();
        let last = builder.get(hash);
        builder.effect(Op::Store(slice(Scalar::U32.into(), true)), &[index, last]);
    })
}

#[test]
fn jumps_over_many_levels_arrive() {
    let Some(gpu) = gpu(|_| {}) else { return };
    for seed in 0..40 {
        let [got, wanted] = [&gpu as &dyn Backend, &Check].map(|backend| {
            let mut paths = [0_u32; 200];
            backend.compile(maze(seed)).unwrap().run(&[200], &mut [Slice::of_mut(&mut paths)], &mut []).unwrap();
            paths
        });
        assert_eq!(got, wanted, "{}", gpu.compile(maze(seed)).unwrap().explain().unwrap().wgsl());
    }
}
