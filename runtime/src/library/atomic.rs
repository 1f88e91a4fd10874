//! The methods of atomics. A kernel holds a float atomic as its bits, so that no device can change a NaN's.

use crate::__private::Number;
use crate::atomic::*;
use lanecast_macros::library;
use std::sync::atomic::Ordering;

#[library]
fn require_relaxed(order: Ordering) {
    let Ordering::Relaxed = order else {
        return primitive!(Refuse(
            "a kernel's atomics can only be `Relaxed`, because a GPU has no stronger ordering; \
                 to see what other iterations have written, use a second parallel loop"
        ));
    };
}

#[library]
fn negated<T: Number>(value: T) -> T {
    lanewise!(Unary(Neg), value)
}

/// The methods that are one [`AtomicOp::Update`](lanecast_compiler::ir::AtomicOp::Update), before any others.
macro_rules! updates {
    (pub trait $name:ident: $bound:path { $($method:ident $op:ident)*; $($others:tt)* }) => {
        #[library]
        pub trait $name: $bound {
            $(fn $method(&self, value: Self::Plain, order: Ordering) -> Self::Plain {
                require_relaxed(order);
                primitive!(Atomic(Update($op)), self, value)
            })*
            $($others)*
        }
    };
}

updates! {
    pub trait AtomicMethods: Atomic {
        fetch_add Add fetch_min Min fetch_max Max;

        fn new(value: Self::Plain) -> Self {
            let bits: Self::Bits = bitcast!(value);
            primitive!(NewAtomic, bits)
        }

        fn into_inner(self) -> Self::Plain {
            self.load(Ordering::Relaxed)
        }

        fn load(&self, order: Ordering) -> Self::Plain {
            require_relaxed(order);
            let bits: Self::Bits = primitive!(Atomic(Load), self);
            bitcast!(bits)
        }

        fn store(&self, value: Self::Plain, order: Ordering) {
            self.swap(value, order);
        }

        fn swap(&self, value: Self::Plain, order: Ordering) -> Self::Plain {
            require_relaxed(order);
            let new: Self::Bits = bitcast!(value);
            let old: Self::Bits = primitive!(Atomic(Swap), self, new);
            bitcast!(old)
        }

        fn fetch_sub(&self, value: Self::Plain, order: Ordering) -> Self::Plain {
            self.fetch_add(negated(value), order)
        }

        fn compare_exchange(
            &self,
            current: Self::Plain,
            new: Self::Plain,
            success: Ordering,
            failure: Ordering,
        ) -> Result<Self::Plain, Self::Plain> {
            require_relaxed(success);
            require_relaxed(failure);
            let current: Self::Bits = bitcast!(current);
            let new: Self::Bits = bitcast!(new);
            let bits: Self::Bits = primitive!(Atomic(CompareExchange), self, current, new);
            let is_exchanged: bool = primitive!(Equal, bits, current);
            let old: Self::Plain = bitcast!(bits);
            if is_exchanged { Ok(old) } else { Err(old) }
        }

        fn compare_exchange_weak(
            &self,
            current: Self::Plain,
            new: Self::Plain,
            success: Ordering,
            failure: Ordering,
        ) -> Result<Self::Plain, Self::Plain> {
            self.compare_exchange(current, new, success, failure)
        }

        fn fetch_update<F: FnMut(Self::Plain) -> Option<Self::Plain>>(
            &self,
            set_order: Ordering,
            fetch_order: Ordering,
            mut f: F,
        ) -> Result<Self::Plain, Self::Plain> {
            let mut current = self.load(fetch_order);
            while let Some(new) = f(current) {
                match self.compare_exchange(current, new, set_order, fetch_order) {
                    Ok(old) => return Ok(old),
                    Err(found) => current = found,
                }
            }
            Err(current)
        }

        fn try_update<F: FnMut(Self::Plain) -> Option<Self::Plain>>(
            &self,
            set_order: Ordering,
            fetch_order: Ordering,
            f: F,
        ) -> Result<Self::Plain, Self::Plain> {
            self.fetch_update(set_order, fetch_order, f)
        }

        fn update<F: FnMut(Self::Plain) -> Self::Plain>(
            &self,
            set_order: Ordering,
            fetch_order: Ordering,
            mut f: F,
        ) -> Self::Plain {
            let (Ok(old) | Err(old)) = self.fetch_update(set_order, fetch_order, |old| Some(f(old)));
            old
        }
    }
}

updates! {
    pub trait AtomicBitMethods: AtomicMethods {
        fetch_and And fetch_or Or fetch_xor Xor;

        fn fetch_nand(&self, value: Self::Plain, order: Ordering) -> Self::Plain {
            self.update(order, order, |old| lanewise!(Unary(Not), lanewise!(Binary(And), old, value)))
        }
    }
}

macro_rules! atomics {
    ($($atomic:ident)*) => {$(
        impl AtomicMethods for $atomic {}

        #[library]
        impl Default for $atomic {
            fn default() -> Self {
                Self::new(<Self as Atomic>::Plain::ZERO)
            }
        }

        #[library(std_has: into_inner)]
        impl $atomic {}

        #[library(std_has:
            compare_exchange compare_exchange_weak fetch_add fetch_max fetch_min fetch_sub fetch_update load store swap
            try_update update
        )]
        impl &$atomic {}
    )*};
}

macro_rules! integers {
    ($($atomic:ident)*) => {$(
        atomics!($atomic);

        impl AtomicBitMethods for $atomic {}

        #[library(std_has: as_ptr compare_and_swap fetch_and fetch_nand fetch_or fetch_xor)]
        impl &$atomic {}

        #[library(std_has: get_mut)]
        impl &mut $atomic {}
    )*};
}

atomics!(AtomicF32 AtomicF64);
integers!(AtomicU32 AtomicI32 AtomicU64 AtomicI64 AtomicUsize AtomicIsize);
