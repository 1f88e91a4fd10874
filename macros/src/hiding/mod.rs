//! Refuses an unmarked method that hides a marked one.
//!
//! `value.method()` would call the first, and its shadow would find the second's sibling. Rust looks for a method in
//! *steps*: the receiver's type, `&` and `&mut` of it, and then the same behind each of its references. At each step an
//! inherent method comes before a trait's.
//!
//! | The unmarked method is | Found by |
//! |---|---|
//! | at an earlier step | `calls`, which probes those steps |
//! | inherent, at the same step | `impls` where an `impl` names the type, and else `inherent`, from the crate's source |

mod calls;
mod impls;
mod inherent;
mod source;

pub use calls::{Probes, method_type};
pub use impls::{call_check, check_generic, check_iterator, define_check};
pub use inherent::{declare, declare_unmarked};

use proc_macro2::Literal;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A method's name as a generic argument, which cannot be a string.
fn name_argument(name: &str) -> Literal {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    Literal::u64_unsuffixed(hasher.finish())
}
