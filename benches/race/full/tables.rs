//! The results as Markdown.

use super::{Heats, Results, Row};
use crate::contestant::{InstructionSet::Native, Team};
use crate::heat::Times;
use crate::score::{Duel, PEERS, Score, Summary, figure, median, ratio};
use std::fs;

/// A kernel is compute-bound if, past the cache, it uses less than this share of one core's bandwidth.
const COMPUTE_BOUND: f64 = 0.25;

const NOTES: &str = "\
- A ratio above 1 is faster than the peer. Means are geometric, with each kind of kernel weighing the same.
- Each thread is pinned to a core. On all cores a peer gets an equal problem of its own for each, so it has a
  perfect balance and nothing to merge. If it is faster on one core, that counts.
- In cache a problem has 256 KiB. Past it one has 256 MiB, or as little as 96 MiB if the plain call would take over a second.
- Bytes are counted once when read and once when written, as STREAM does. What a store makes the cache read is not counted,
  so a kernel that updates in place or only reads can exceed the bandwidth of a copy.
- Scaling is the speed on all cores as a share of that on one times their number, past the cache. * marks uneven work.
";

type Size = (&'static str, fn(&Row) -> &Heats);

const SIZES: [Size; 3] =
    [("1,000", |row| &row.small), ("In cache", |row| &row.in_cache), ("Past the cache", |row| &row.past_cache)];

impl Heats {
    fn on(&self, all_cores: bool) -> &Times {
        if all_cores { &self.all_cores } else { &self.one_core }
    }

    fn lead(&self, device: &str, teams: &[Team], all_cores: bool) -> Option<f64> {
        let peer = [false, all_cores].into_iter().filter_map(|all| self.on(all).best(teams, Native)).reduce(f64::min);
        Some(peer? / self.on(all_cores).on(device)?)
    }
}

impl Results {
    pub fn tables(&self) -> String {
        [self.machine(), self.summary(), self.in_cache(), self.at_each_size(), NOTES.into()].join("\n")
    }

    fn machine(&self) -> String {
        let information = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = information.lines().find_map(|line| line.strip_prefix("model name")?.split(": ").nth(1));
        let Self { versions, device, cores, .. } = self;
        let rows =
            self.limits.iter().zip([1, *cores]).map(|(limits, cores)| {
                vec![cores.to_string(), figure(Some(limits.bandwidth)), figure(limits.arithmetic)]
            });
        let table = table(&["Cores", "Best copy or triad, GB/s", "Fused `f32` peak, GFLOP/s"], rows);
        format!(
            "{}, {cores} cores, {versions}. `cpu` is `{device}`.\n\n{table}",
            model.unwrap_or(std::env::consts::ARCH)
        )
    }

    fn summary(&self) -> String {
        let mut rows = Vec::new();
        let mut add = |title: String, show: fn(Option<f64>) -> String, value: &dyn Fn(&Row) -> Option<f64>| {
            let summary = Summary::of(self.rows.iter().filter_map(|row| row.outcome.score(value(row))));
            rows.extend(summary.map(|Summary { mean, median, least: Score { kernel, value, .. } }| {
                vec![title, show(Some(mean)), show(Some(median)), format!("{} (`{kernel}`)", show(Some(value)))]
            }));
        };
        for duel in Duel::all(self.device) {
            let title = format!("In cache, one core: `{}` against {}", duel.device, duel.opponent);
            add(title, ratio, &|row| duel.ratio(&row.outcome.times));
        }
        for (all, cores) in [(false, "one core"), (true, "all cores")] {
            for (size, heats) in SIZES {
                let lead = |row: &Row, teams| heats(row).lead(self.device, teams, all);
                // The duels have shown these.
                if all || size != SIZES[1].0 {
                    add(format!("{size}, {cores}: against the better peer"), ratio, &|row| lead(row, PEERS));
                    add(format!("{size}, {cores}: against Halide"), ratio, &|row| lead(row, &[Team::Halide]));
                }
                let buffers = |row: &Row| self.buffers_lead(heats(row).on(all));
                add(format!("{size}, {cores}: buffers against host slices"), ratio, &buffers);
            }
            let streaming = |row: &Row| self.bandwidth_share(row, all).filter(|_| row.outcome.kind == "streaming");
            add(format!("Past the cache, {cores}: streaming's share of the bandwidth"), percentage, &streaming);
        }
        let scaling = |row: &Row| {
            self.scaling(row, |times| times.on(self.device))
                .filter(|_| self.bandwidth_share(row, false) < Some(COMPUTE_BOUND))
        };
        add("Scaling of kernels that use under a quarter of the bandwidth".into(), percentage, &scaling);
        add("Scaling of uneven work".into(), percentage, &|row| {
            self.scaling(row, |times| times.on(self.device)).filter(|_| row.outcome.terms.is_uneven)
        });
        let first_launch = ratio(median(self.rows.iter().filter_map(|row| row.outcome.first_launch)));
        format!("{}\nThe median first launch takes {first_launch} ms.\n", table(&["", "Mean", "Median", "Least"], rows))
    }

    fn in_cache(&self) -> String {
        let rows = self.rows.iter().map(|Row { outcome, .. }| {
            let (times, time) = (&outcome.times, outcome.times.on(self.device));
            let peak = || Some(outcome.terms.operations? as f64 / time? / self.limits[0].arithmetic?);
            let mut cells = vec![outcome.kind.into(), format!("`{}`", outcome.race.name)];
            cells.extend([Team::Rustc, Team::Ispc, Team::Halide].map(|team| figure(times.best(&[team], Native))));
            cells.push(figure(time));
            cells.extend(Duel::all(self.device)[..3].iter().map(|duel| ratio(duel.ratio(times))));
            cells.extend([percentage(peak()), ratio(outcome.first_launch)]);
            cells
        });
        let heads = "Kind|Kernel|rustc|ISPC|Halide|`cpu`|Ratio|Held to AVX2|Cranelift to SSE4|Of peak|First launch, ms";
        format!(
            "One core, in cache, in nanoseconds for each element:\n\n{}",
            table(&heads.split('|').collect::<Vec<_>>(), rows)
        )
    }

    fn at_each_size(&self) -> String {
        let both = |cell: &dyn Fn(bool) -> String| format!("{} / {}", cell(false), cell(true));
        let rows = self.rows.iter().map(|row| {
            let mark = if row.outcome.terms.is_uneven { " *" } else { "" };
            let mut cells = vec![format!("`{}`{mark}", row.outcome.race.name)];
            cells.extend(SIZES.map(|(_, heats)| both(&|all| ratio(heats(row).lead(self.device, PEERS, all)))));
            cells.push(both(&|all| percentage(self.bandwidth_share(row, all))));
            cells.push(percentage(self.scaling(row, |times| times.on(self.device))));
            cells.push(percentage(self.scaling(row, |times| times.best(PEERS, Native))));
            cells.push(ratio(self.buffers_lead(&row.outcome.times)));
            cells
        });
        let others = ["Of bandwidth", "Scaling", "Peer's scaling", "Buffers to slices, in cache"];
        let heads = [&["Kernel"], &SIZES.map(|(size, _)| size)[..], &others].concat();
        format!("`cpu` against the better peer, on one core / on all:\n\n{}", table(&heads, rows))
    }

    fn buffers_lead(&self, times: &Times) -> Option<f64> {
        Some(times.on(self.device)? / times.on_buffers()?)
    }

    fn bandwidth_share(&self, row: &Row, all_cores: bool) -> Option<f64> {
        let time = row.past_cache.on(all_cores).on(self.device)?;
        Some(row.past_cache.traffic / time / self.limits[usize::from(all_cores)].bandwidth)
    }

    fn scaling(&self, row: &Row, time: impl Fn(&Times) -> Option<f64>) -> Option<f64> {
        Some(time(&row.past_cache.one_core)? / time(&row.past_cache.all_cores)? / self.cores as f64)
    }
}

fn percentage(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.0}%", 100.0 * share))
}

fn table(heads: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: String = rows.into_iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n|{}\n{rows}", heads.join(" | "), "---|".repeat(heads.len()))
}
