//! Whole programs, written as ordinary Rust with only the attributes added.

mod edit_distance;
mod equaliser;
mod heat;
mod k_means;
mod median;
mod monte_carlo;
mod n_body;
mod ode;
mod path_tracer;
mod sha256;
