//! The threads of a rayon pool that help one thread with its dispatches.
//!
//! Waking a thread takes tens of microseconds, and `rayon::join` from outside a pool waits for that twice. Here the
//! caller starts on the work at once, and never waits for a helper that has not joined. A helper stays for a moment after
//! each job, so that the next dispatch of a time-step loop finds it awake.

use super::clock::{self, Nanos};
use super::cores::{self, Core};
use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, ThreadId};
use std::time::Duration;

/// How long a helper waits for another job before it goes back to its pool.
pub const LINGER: Nanos = 60_000;
/// After this long it goes back regardless, so that the pool's other work has a turn.
const TENURE: Nanos = 5_000_000;

/// A job that is this long can afford to let a helper run first.
const LEAST_FOR_YIELDING: Nanos = 150_000;
const NOWHERE: Core = Core::MAX;

/// What each thread does, given its seat. It must not unwind.
type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// What helpers watch. It is one word, so that one can join a job only while that is open.
#[derive(Clone, Copy)]
struct Notice {
    /// Tells one job from the next.
    number: u32,
    /// Those below this may join, so it is zero once the job is closed.
    seats: u16,
    /// How many helpers are in the job.
    inside: u16,
}

impl Notice {
    const ONE_INSIDE: u64 = 1;
    const SEATS: u64 = 0xffff << 16;

    fn packed(self) -> u64 {
        u64::from(self.number) << 32 | u64::from(self.seats) << 16 | u64::from(self.inside)
    }

    fn unpacked(word: u64) -> Self {
        Self { number: (word >> 32) as u32, seats: (word >> 16) as u16, inside: word as u16 }
    }

    /// Whether it is news for the helper at `seat`, whose last job was `done`.
    fn calls(self, seat: usize, done: Option<u32>) -> bool {
        seat < self.seats.into() && Some(self.number) != done
    }
}

#[repr(align(64))]
struct Team {
    notice: AtomicU64,
    /// The address of a [`Job`], while that is open or has a helper inside.
    job: AtomicPtr<()>,
    /// The first is the leader's.
    seats: Box<[Seat]>,
    leader: ThreadId,
    /// Whether the last helper to arrive was woken on a core that was taken.
    was_crowded: AtomicBool,
}

struct Seat {
    /// Whether it has a helper, or one is on its way.
    is_filled: AtomicBool,
    /// Where its thread was last seen.
    core: AtomicUsize,
}

impl Seat {
    /// Notes where this thread is, and gives that.
    fn locate(&self) -> Option<Core> {
        let core = cores::current()?;
        if self.core.load(SeqCst) != core {
            self.core.store(core, SeqCst);
        }
        Some(core)
    }
}

thread_local! {
    /// A thread's pool never changes.
    static TEAM: OnceCell<Arc<Team>> = const { OnceCell::new() };
}

/// Calls `job` with 0 on this thread, and with each other number below `seats` on a helper if one is free in time.
///
/// `seats` must be no more than the threads of the current pool, and `job` must not call this. It would take one thread
/// about `length`.
pub fn run(seats: usize, length: Nanos, job: Job) {
    // A thread that is ending has no team any more.
    if TEAM.try_with(|team| team.get_or_init(Team::new).lead(seats, length, job)).is_err() {
        job(0);
    }
}

impl Team {
    fn new() -> Arc<Self> {
        let empty = |_| Seat { is_filled: false.into(), core: NOWHERE.into() };
        Arc::new(Self {
            notice: AtomicU64::new(0),
            job: AtomicPtr::default(),
            seats: (0..rayon::current_num_threads()).map(empty).collect(),
            was_crowded: true.into(),
            leader: thread::current().id(),
        })
    }

    fn notice(&self) -> Notice {
        Notice::unpacked(self.notice.load(SeqCst))
    }

    fn lead(self: &Arc<Self>, seats: usize, length: Nanos, job: Job) {
        /// Helpers borrow the job, so it is closed however this call ends.
        struct Open<'a>(&'a Team);
        impl Drop for Open<'_> {
            fn drop(&mut self) {
                self.0.notice.fetch_and(!Notice::SEATS, SeqCst);
                wait_until(Nanos::MAX, || self.0.notice().inside == 0);
            }
        }
        let (number, seats) = (self.notice().number.wrapping_add(1), seats.try_into().unwrap_or(u16::MAX));
        self.job.store((&raw const job).cast_mut().cast(), SeqCst);
        self.seats[0].locate();
        let _open = Open(self);
        self.notice.store(Notice { number, seats, inside: 0 }.packed(), SeqCst);
        self.invite_children(0, seats, length >= LEAST_FOR_YIELDING);
        job(0);
    }

    /// Invitations go down a tree, so that no thread has many to wake.
    fn invite_children(self: &Arc<Self>, seat: usize, seats: u16, may_yield: bool) {
        let invited = (2 * seat + 1..(2 * seat + 3).min(seats.into())).filter(|&child| self.invite(child)).count();
        // A helper that is woken on this core cannot leave it until it has run.
        if invited > 0 && may_yield && self.was_crowded.load(SeqCst) {
            thread::yield_now();
        }
    }

    /// Says whether the seat was empty.
    fn invite(self: &Arc<Self>, seat: usize) -> bool {
        let is_filled = &self.seats[seat].is_filled;
        let was_empty = !is_filled.load(SeqCst) && !is_filled.swap(true, SeqCst);
        if was_empty {
            let team = Arc::clone(self);
            rayon::spawn(move || team.help(seat));
        }
        was_empty
    }

    /// Moves the helper at `seat` if it is on the core of an earlier one, and says whether it was.
    fn make_room(&self, seat: usize) -> bool {
        let cores = self.seats.iter().map(|seat| seat.core.load(SeqCst));
        let is_crowded = self.seats[seat].locate().is_some_and(|own| cores.clone().take(seat).any(|core| core == own));
        if is_crowded {
            cores::avoid(cores);
            self.seats[seat].locate();
        }
        is_crowded
    }

    fn help(self: Arc<Self>, seat: usize) {
        let (arrival, mut done) = (clock::now(), None);
        // A leader in a pool may come across its own invitation later.
        if thread::current().id() != self.leader {
            self.was_crowded.store(self.make_room(seat), SeqCst);
            while clock::since(arrival) < TENURE && wait_until(LINGER, || self.notice().calls(seat, done)) {
                self.make_room(seat);
                done = self.join(seat, done).or(done);
            }
        }
        self.seats[seat].core.store(NOWHERE, SeqCst);
        self.seats[seat].is_filled.store(false, SeqCst);
        // Whoever has just found this seat filled has invited nobody.
        if self.notice().calls(seat, done) {
            self.invite(seat);
        }
    }

    /// Takes part in the open job, if there still is one, and gives its number.
    fn join(self: &Arc<Self>, seat: usize, done: Option<u32>) -> Option<u32> {
        let enter = |word| Notice::unpacked(word).calls(seat, done).then_some(word + Notice::ONE_INSIDE);
        let Notice { number, seats, .. } = Notice::unpacked(self.notice.try_update(SeqCst, SeqCst, enter).ok()?);
        self.invite_children(seat, seats, true);
        // SAFETY: the leader stored the job before it opened it, and keeps it alive until no helper is inside.
        let job = unsafe { *self.job.load(SeqCst).cast::<Job>() };
        job(seat);
        self.notice.fetch_sub(Notice::ONE_INSIDE, SeqCst);
        Some(number)
    }
}

/// Says whether `holds` came true within `patience`. The longer it waits, the more it leaves its core to others.
fn wait_until(patience: Nanos, holds: impl Fn() -> bool) -> bool {
    let start = clock::now();
    while !holds() {
        match clock::since(start) {
            waited if waited >= patience => return false,
            ..5_000 => std::hint::spin_loop(),
            5_000..2_000_000 => thread::yield_now(),
            _ => thread::sleep(Duration::from_micros(100)),
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    fn pool(threads: usize) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
    }

    #[test]
    fn an_idle_pool_fills_every_seat_of_every_job() {
        pool(5).install(|| {
            for seats in [5, 2, 4, 1, 5].repeat(40) {
                let (everyone, came) = (Barrier::new(seats), AtomicU64::new(0));
                run(seats, 0, &|seat| {
                    everyone.wait();
                    came.fetch_add(1 << (8 * seat), SeqCst);
                });
                assert_eq!(came.into_inner(), (0..seats).map(|seat| 1 << (8 * seat)).sum());
            }
        });
    }

    #[test]
    fn a_busy_pool_holds_nothing_up() {
        let everyone = Barrier::new(2);
        pool(2).broadcast(|_| {
            everyone.wait();
            let calls = AtomicU64::new(0);
            (0..100).for_each(|_| run(2, 0, &|_| _ = calls.fetch_add(1, SeqCst)));
            everyone.wait();
            assert_eq!(calls.into_inner(), 100);
        });
    }
}
