//! Ratios, and their summary over the suite.

use crate::contestant::{InstructionSet, Team};
use crate::heat::Times;

/// The teams of which the faster counts.
pub const PEERS: &[Team] = &[Team::Rustc, Team::Ispc];

/// A device, and whom it is compared with.
#[derive(Clone, Copy)]
pub struct Duel {
    pub device: &'static str,
    pub teams: &'static [Team],
    pub limit: InstructionSet,
    pub opponent: &'static str,
}

impl Duel {
    /// The best device first.
    pub fn all(best_device: &'static str) -> [Self; 4] {
        use InstructionSet::*;
        [
            Self { device: best_device, teams: PEERS, limit: Native, opponent: "the better of rustc and ISPC" },
            Self { device: "cpu:avx2", teams: PEERS, limit: Avx2, opponent: "the peers held to AVX2" },
            Self { device: "cpu:cranelift", teams: &[Team::Ispc], limit: Narrow, opponent: "ISPC held to 128 bits" },
            Self { device: best_device, teams: &[Team::Halide], limit: Native, opponent: "Halide" },
        ]
    }

    /// How many times as fast the device is.
    pub fn ratio(&self, times: &Times) -> Option<f64> {
        Some(times.best(self.teams, self.limit)? / times.on(self.device)?)
    }
}

/// One kernel's figure.
pub struct Score {
    pub kind: &'static str,
    pub kernel: &'static str,
    pub value: f64,
}

pub struct Summary {
    /// Geometric, with each kind weighing the same.
    pub mean: f64,
    pub median: f64,
    pub least: Score,
}

impl Summary {
    /// `scores` has each kind's together.
    pub fn of(scores: impl IntoIterator<Item = Score>) -> Option<Self> {
        let scores: Vec<_> = scores.into_iter().collect();
        let kinds = scores.chunk_by(|a, b| a.kind == b.kind);
        let mean = geometric_mean(kinds.map(|kind| geometric_mean(kind.iter().map(|score| score.value))));
        let median = median(scores.iter().map(|score| score.value))?;
        Some(Self { mean, median, least: scores.into_iter().min_by(|a, b| a.value.total_cmp(&b.value))? })
    }
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<_> = values.map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

/// Three significant digits, or a dash.
pub fn figure(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 9.0) as usize))
}

/// Two decimals, or a dash.
pub fn ratio(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.2}"))
}
