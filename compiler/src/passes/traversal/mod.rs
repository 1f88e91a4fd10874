//! Chooses the order in which a CPU goes through a loop of several dimensions. Its iterations are independent.

mod channels;
mod indices;
mod interchange;
mod motion;
mod planes;
mod strips;
mod unflatten;

pub use channels::write_out_channels;
pub use interchange::interchange_loops;
pub use strips::{Stage, Strips, find_strips};
pub use unflatten::unflatten_loops;
