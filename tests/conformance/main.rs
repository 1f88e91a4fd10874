//! Every kernel runs on every device that this machine has, and is compared with its plain call.
//!
//! `LANECAST_TEST_DEVICES=check,gpu` runs on just those. With `LANECAST_REQUIRE_GPU=1`, having no GPU is a failure.

#[macro_use]
mod harness;

mod abstractions;
mod arguments;
mod atomics;
mod borders;
mod buffers;
mod cases;
mod checker;
mod control;
mod data;
mod examples;
mod explain;
mod faults;
mod found_at_random;
mod gpu;
mod grid;
mod integers;
mod iterators;
mod launching;
mod maths;
mod methods;
mod names;
mod objects;
mod optimisations;
mod other_crate;
mod own_iterators;
mod own_wgsl;
mod parallel_loops;
mod printing;
mod programs;
mod races;
mod recursion;
mod reductions;
mod refusals;
mod scalars;
mod std_traits;
mod syntax;
mod threads;
mod vectors;
