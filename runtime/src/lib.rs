//! Lanecast.
