//! Getting a helper off a core that another thread of its team is on.
//!
//! Linux may wake a thread on the waker's core while others are idle, and in a virtual machine leave it there for a
//! second. Other systems are left to themselves.

/// A processor, as the system numbers them.
pub type Core = usize;

/// Where this thread is running, if the system says.
#[cfg(target_os = "linux")]
pub fn current() -> Option<Core> {
    // SAFETY: it has no conditions.
    unsafe { libc::sched_getcpu() }.try_into().ok()
}

/// Moves this thread to a core that it may use and that is not `taken`, if there is one. It may then move as freely as before.
#[cfg(target_os = "linux")]
pub fn avoid(taken: impl Iterator<Item = Core>) {
    let bytes = size_of::<libc::cpu_set_t>();
    // SAFETY: all zeros is the empty set, each call is given a set with its size, and each core fits in one.
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        if libc::sched_getaffinity(0, bytes, &mut allowed) != 0 {
            return;
        }
        let mut free = allowed;
        taken.filter(|&core| core < 8 * bytes).for_each(|core| libc::CPU_CLR(core, &mut free));
        if libc::CPU_COUNT(&free) > 0 && libc::sched_setaffinity(0, bytes, &free) == 0 {
            libc::sched_setaffinity(0, bytes, &allowed);
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub fn current() -> Option<Core> {
    None
}

#[cfg(not(target_os = "linux"))]
pub fn avoid(_: impl Iterator<Item = Core>) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_thread_keeps_the_cores_that_it_may_use() {
        let allowed = || {
            let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
            status.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap().to_owned()
        };
        let before = allowed();
        avoid([current().unwrap(), Core::MAX].into_iter());
        assert_eq!(allowed(), before);
        avoid(0..5000);
        assert_eq!(allowed(), before);
    }
}
