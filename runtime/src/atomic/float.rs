//! Float atomics, which std lacks.

use std::fmt;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

/// The ordering of the load in an update that has `order`.
fn of_load(order: Ordering) -> Ordering {
    match order {
        Ordering::Release => Ordering::Relaxed,
        Ordering::AcqRel => Ordering::Acquire,
        _ => order,
    }
}

macro_rules! atomic_float {
    ($atomic:ident $float:ident $bits:ident) => {
        #[doc = concat!("An `", stringify!($float), "` that iterations and threads can share, as they can an [`", stringify!($bits), "`].")]
        ///
        /// Each update rounds, so a sum depends on the order in which they come.
        #[derive(Default)]
        #[repr(transparent)]
        pub struct $atomic($bits);

        impl $atomic {
            /// One that holds `value`.
            pub const fn new(value: $float) -> Self {
                Self($bits::new(value.to_bits()))
            }

            /// What it holds.
            pub const fn into_inner(self) -> $float {
                $float::from_bits(self.0.into_inner())
            }

            /// What it holds.
            pub fn load(&self, order: Ordering) -> $float {
                $float::from_bits(self.0.load(order))
            }

            /// Makes it `value`.
            pub fn store(&self, value: $float, order: Ordering) {
                self.0.store(value.to_bits(), order);
            }

            /// Makes it `value`, and gives what it was.
            pub fn swap(&self, value: $float, order: Ordering) -> $float {
                $float::from_bits(self.0.swap(value.to_bits(), order))
            }

            /// Makes it `new` if it has the bits of `current`, and gives what it was, as `Ok` if it did.
            pub fn compare_exchange(
                &self,
                current: $float,
                new: $float,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$float, $float> {
                let old = self.0.compare_exchange(current.to_bits(), new.to_bits(), success, failure);
                old.map($float::from_bits).map_err($float::from_bits)
            }

            /// As [`compare_exchange`](Self::compare_exchange), but it may fail even if the bits are equal.
            pub fn compare_exchange_weak(
                &self,
                current: $float,
                new: $float,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$float, $float> {
                self.compare_exchange(current, new, success, failure)
            }

            /// Makes it what `f` makes of it, unless that is `None`, and gives what it was. `f` may be called again.
            pub fn try_update(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                mut f: impl FnMut($float) -> Option<$float>,
            ) -> Result<$float, $float> {
                let old = self.0.try_update(set_order, fetch_order, |bits| f($float::from_bits(bits)).map($float::to_bits));
                old.map($float::from_bits).map_err($float::from_bits)
            }

            /// Another name for [`try_update`](Self::try_update).
            pub fn fetch_update<F: FnMut($float) -> Option<$float>>(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                f: F,
            ) -> Result<$float, $float> {
                self.try_update(set_order, fetch_order, f)
            }

            /// Makes it what `f` makes of it, and gives what it was. `f` may be called again.
            pub fn update(&self, set_order: Ordering, fetch_order: Ordering, mut f: impl FnMut($float) -> $float) -> $float {
                $float::from_bits(self.0.update(set_order, fetch_order, |bits| f($float::from_bits(bits)).to_bits()))
            }

            /// Adds `value`, and gives what it was.
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                self.update(order, of_load(order), |old| old + value)
            }

            /// Subtracts `value`, and gives what it was.
            pub fn fetch_sub(&self, value: $float, order: Ordering) -> $float {
                self.update(order, of_load(order), |old| old - value)
            }

            /// Makes it the `min` of it and `value`, in which a NaN loses, and gives what it was.
            pub fn fetch_min(&self, value: $float, order: Ordering) -> $float {
                self.update(order, of_load(order), |old| old.min(value))
            }

            /// Makes it the `max` of it and `value`, in which a NaN loses, and gives what it was.
            pub fn fetch_max(&self, value: $float, order: Ordering) -> $float {
                self.update(order, of_load(order), |old| old.max(value))
            }
        }

        impl From<$float> for $atomic {
            fn from(value: $float) -> Self {
                Self::new(value)
            }
        }

        impl fmt::Debug for $atomic {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.load(Ordering::Relaxed).fmt(f)
            }
        }
    };
}

atomic_float!(AtomicF32 f32 AtomicU32);
atomic_float!(AtomicF64 f64 AtomicU64);
