//! Passes from IR to IR. Each reads one function and builds another, so the builder's algebra runs after every one.

mod arrays;
mod counters;
mod elements;
mod grid;
mod guard;
mod hoist_checks;
mod interior;
mod lead;
mod limits;
mod linear;
mod narrow;
mod nested;
mod outline;
mod races;
mod recursion;
mod rewrite;
mod unroll;
mod variables;
mod waiting;

pub use arrays::promote_arrays;
pub use elements::promote_elements;
pub use grid::{Numbering, Runner, split_at_barriers};
pub use guard::{Guard, find_guard};
pub use hoist_checks::hoist_checks;
pub use interior::find_interior;
pub use lead::find_lead;
pub use narrow::narrow_integers;
pub use nested::sequence_inner_loops;
pub use outline::outline_dispatches;
pub use races::refuse_races;
pub use recursion::remove_recursion;
pub use rewrite::{Copier, copy_call, rewrite};
pub use unroll::unroll_loops;
pub use variables::promote_variables;
pub use waiting::refuse_waiting;
