//! Times both sides in one way: by the host's clock, around a batch of queued launches and the wait for them.

use anyhow::Result;
use std::time::{Duration, Instant};

/// About how long a batch takes. Starting it and waiting for it are then under a hundredth.
const BATCH: Duration = Duration::from_millis(20);
/// How many batches each contestant runs. They take turns, and the median counts.
const ROUNDS: usize = 7;

/// Queues so many launches, and waits for them.
pub type Contestant<'a> = Box<dyn FnMut(u32) -> Result<()> + 'a>;

pub fn contestant<'a>(
    mut launch: impl FnMut() -> Result<()> + 'a,
    sync: impl Fn() -> Result<()> + 'a,
) -> Contestant<'a> {
    Box::new(move |count| (0..count).try_for_each(|_| launch()).and_then(|()| sync()))
}

fn time_of_one(contestant: &mut Contestant, count: u32) -> Result<Duration> {
    // The card must first change over from the other side's context.
    contestant(1)?;
    let start = Instant::now();
    contestant(count)?;
    Ok(start.elapsed() / count)
}

/// The time that each takes for a launch.
pub fn race(contestants: &mut [Contestant]) -> Result<Vec<Duration>> {
    let counts = contestants.iter_mut().map(|it| Ok(BATCH.div_duration_f64(time_of_one(it, 2)?).ceil() as u32));
    let counts = counts.collect::<Result<Vec<_>>>()?;
    let mut times = vec![Vec::new(); contestants.len()];
    for _ in 0..ROUNDS {
        for ((contestant, &count), times) in contestants.iter_mut().zip(&counts).zip(&mut times) {
            times.push(time_of_one(contestant, count)?);
        }
    }
    Ok(times.into_iter().map(median).collect())
}

/// The host's time to queue a launch, with no wait: the median of batches that no queue is too short for.
pub fn host_time(mut launch: impl FnMut() -> Result<()>, sync: impl Fn() -> Result<()>) -> Result<Duration> {
    const COUNT: u32 = 512;
    let batches = (0..21).map(|_| {
        let start = Instant::now();
        (0..COUNT).try_for_each(|_| launch())?;
        let time = start.elapsed() / COUNT;
        sync().map(|()| time)
    });
    Ok(median(batches.collect::<Result<_>>()?))
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub fn microseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}
