//! Checking, timing and reporting the contestants of one race.

use crate::common;
use crate::peer::{Ispc, Peer};
use anyhow::{Result, ensure};
use lanecast::{Device, Error};
use std::{hint::black_box, time::Duration};

/// Races `module::kernel`, given all its arguments but the last, which is the slice that it fills. Its peer is the
/// function of the same name in `ispc/kernel.ispc`, which takes the same arguments and then that slice's length.
macro_rules! race {
    ($track:expr, $rules:expr, $module:ident::$kernel:ident($($argument:expr),*)) => {{
        use {std::hint::black_box, $crate::peer::Argument};
        $track.race(
            stringify!($kernel),
            include_str!(concat!("ispc/", stringify!($kernel), ".ispc")),
            $rules,
            |out| $module::$kernel($(black_box($argument),)* out),
            |device, out| $module::$kernel::launch(device, $($argument,)* out),
            |peer, out| {
                // SAFETY: the peer has this signature, and touches no more of each slice than the kernel does.
                let function: extern "C" fn($(race!(@infer $argument),)* _, _) = unsafe { peer.function() };
                function($($argument.for_ispc(),)* out.as_mut_ptr(), out.len().for_ispc())
            },
        )
    }};
    (@infer $argument:expr) => { _ };
}
pub(crate) use race;

/// What a race's output must be.
pub struct Rules<'a, T> {
    pub len: usize,
    /// Whether a contestant's element at an index will do for the plain function's.
    pub agree: &'a dyn Fn(usize, &T, &T) -> bool,
    /// The share of its elements for which ISPC may fail that test. No device may.
    pub peer_may_miss: f64,
}

impl<T: PartialEq> Rules<'_, T> {
    pub fn exact(len: usize) -> Self {
        Self { len, agree: &|_, a, b| a == b, peer_may_miss: 0.0 }
    }
}

/// What all the races share.
pub struct Track {
    devices: Vec<Device>,
    ispc: Option<Ispc>,
    duration: Duration,
}

enum Contestant<'a> {
    Plain,
    Ispc(&'a Peer),
    Device(&'a Device),
}

impl Contestant<'_> {
    fn name(&self) -> String {
        match self {
            Self::Plain => "plain Rust".into(),
            Self::Ispc(peer) => format!("ISPC {}", peer.target),
            Self::Device(device) => device.name().into(),
        }
    }
}

impl Track {
    /// Finds the contestants, says which are missing, and starts the table.
    pub fn open(duration: Duration) -> Result<Self> {
        let devices = common::cpu_devices();
        let ispc = Ispc::find()?;
        println!("\nOne core, best of interleaved runs. A ratio above 1 is faster; ISPC's is of its best target.\n");
        println!("{:16}{:24}{:>12}{:>10}{:>10}", "kernel", "contestant", "ns/element", "vs plain", "vs ISPC");
        Ok(Self { devices, ispc, duration })
    }

    /// What [`race!`] calls.
    pub fn race<T: Clone + Default>(
        &self,
        kernel: &str,
        source: &str,
        rules: Rules<T>,
        plain: impl Fn(&mut [T]),
        launch: impl Fn(&Device, &mut [T]) -> Result<(), Error>,
        call: impl Fn(&Peer, &mut [T]),
    ) -> Result<()> {
        let peers = self.ispc.as_ref().map_or(Ok(Vec::new()), |ispc| ispc.compile(kernel, source))?;
        let mut contestants = vec![Contestant::Plain];
        contestants.extend(peers.iter().map(Contestant::Ispc).chain(self.devices.iter().map(Contestant::Device)));
        let run = |contestant: &Contestant, out: &mut [T]| {
            match contestant {
                Contestant::Plain => plain(out),
                Contestant::Ispc(peer) => call(peer, out),
                Contestant::Device(device) => launch(device, out)?,
            }
            Ok::<_, Error>(())
        };

        let (mut expected, mut out) = (vec![T::default(); rules.len], vec![T::default(); rules.len]);
        plain(&mut expected);
        for contestant in &contestants {
            out.fill(T::default());
            run(contestant, &mut out)?;
            let misses = (0..rules.len).filter(|&at| !(rules.agree)(at, &out[at], &expected[at])).count();
            let allowed = if let Contestant::Ispc(_) = contestant { rules.peer_may_miss } else { 0.0 };
            let name = contestant.name();
            ensure!(misses as f64 <= allowed * rules.len as f64, "{name} gets {misses} elements of {kernel} wrong");
        }

        let best =
            common::best_times(&contestants, self.duration, |contestant| Ok(run(contestant, black_box(&mut out))?))?;
        let times = best.iter().map(|time| time.as_secs_f64() * 1e9 / rules.len as f64);
        report(kernel, &contestants.iter().zip(times).collect::<Vec<_>>());
        Ok(())
    }
}

/// Prints a row for each contestant, but for ISPC only its best width with each instruction set.
fn report(kernel: &str, times: &[(&Contestant, f64)]) {
    let best_ispc = |admit: &dyn Fn(&Peer) -> bool| {
        let admitted =
            times.iter().filter(|(contestant, _)| matches!(contestant, Contestant::Ispc(peer) if admit(peer)));
        admitted.map(|&(_, time)| time).reduce(f64::min)
    };
    println!();
    for &(contestant, time) in times {
        if let Contestant::Ispc(peer) = contestant
            && best_ispc(&|other| other.instruction_set() == peer.instruction_set()) != Some(time)
        {
            continue;
        }
        let versus_ispc = best_ispc(&|_| true).map_or("-".into(), |best| format!("{:.2}", best / time));
        println!("{kernel:16}{:24}{time:12.3}{:10.2}{versus_ispc:>10}", contestant.name(), times[0].1 / time);
    }
}
