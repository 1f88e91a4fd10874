//! A rough clock that is cheap enough to read in a launch of a hundred nanoseconds.

/// About a nanosecond, to within a factor of two.
pub type Nanos = u64;

/// A moment, from some fixed start.
#[cfg(target_arch = "x86_64")]
pub fn now() -> Nanos {
    /// The counter runs at the processor's base frequency.
    const USUAL_GIGAHERTZ: u64 = 3;
    // SAFETY: every x86-64 processor has the instruction.
    unsafe { std::arch::x86_64::_rdtsc() / USUAL_GIGAHERTZ }
}

/// A moment, from some fixed start.
#[cfg(not(target_arch = "x86_64"))]
pub fn now() -> Nanos {
    use std::{sync::LazyLock, time::Instant};
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as Nanos
}

/// The time since `start`. Another core's clock may be a little behind.
pub fn since(start: Nanos) -> Nanos {
    now().saturating_sub(start)
}
