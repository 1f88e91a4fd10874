//! Passes from IR to IR. Each reads one function and builds another, so the builder's algebra runs after every one.

mod arrays;
mod inline;
mod interior;
mod limits;
mod linear;
mod narrow;
mod outline;
mod races;
mod rewrite;
mod unroll;
mod variables;

pub use arrays::promote_arrays;
pub use inline::inline_calls;
pub use interior::find_interior;
pub use narrow::narrow_integers;
pub use outline::outline_dispatches;
pub use races::refuse_races;
pub use rewrite::{Copier, copy_call, rewrite};
pub use unroll::unroll_loops;
pub use variables::promote_variables;
