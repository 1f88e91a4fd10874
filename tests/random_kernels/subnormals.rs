//! Tells whether float arithmetic on this thread has met a subnormal, from the processor's own flags.

/// What `work` gives, and whether it had a subnormal operand or a result that underflowed.
#[cfg(target_arch = "x86_64")]
pub fn watch<T>(work: impl FnOnce() -> T) -> (T, bool) {
    use std::arch::asm;
    const FLAGS: u32 = 1 << 1 | 1 << 4;
    let status = || {
        let mut status = 0_u32;
        // SAFETY: it writes only to `status`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut status, options(nostack)) };
        status
    };
    // SAFETY: only flags change, and no mode.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &(status() & !FLAGS), options(nostack)) };
    let result = std::hint::black_box(work());
    (result, status() & FLAGS != 0)
}

/// Elsewhere nothing is excused.
#[cfg(not(target_arch = "x86_64"))]
pub fn watch<T>(work: impl FnOnce() -> T) -> (T, bool) {
    (work(), false)
}

#[cfg(target_arch = "x86_64")]
#[test]
fn only_subnormals_are_noticed() {
    let product = |a: f32, b: f32| watch(|| std::hint::black_box(a) * b).1;
    assert_eq!([product(1e-30, 1e-10), product(1e-40, 1e10), product(1e-30, 0.3)], [true, true, false]);
}
