//! What a slice or buffer may hold.

/// What a slice or buffer may hold: plain data, for which all zero bytes are a valid value.
pub trait DeviceType: Copy + Send + Sync + 'static {}
