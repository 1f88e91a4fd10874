//! A bar for each kernel, from the better peer's speed to the best device's.

use super::Results;
use crate::score::Duel;
use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::path::Path;

const ROW_HEIGHT: u32 = 20;
const AHEAD: RGBColor = RGBColor(33, 113, 181);
const BEHIND: RGBColor = RGBColor(217, 95, 2);

pub fn draw(results: &Results, file: &Path) -> Result<()> {
    let [duel, ..] = Duel::all(results.device);
    let outcomes = results.rows.iter().map(|row| &row.outcome);
    let scores: Vec<_> = outcomes.filter_map(|outcome| outcome.score(duel.ratio(&outcome.times))).collect();
    // The axis counts doublings.
    let doublings = || scores.iter().map(|score| score.value.log2());
    let axis = (doublings().fold(0.0, f64::min) - 0.6).floor()..(doublings().fold(1.0, f64::max) + 0.6).ceil();

    let page = SVGBackend::new(file, (860, 100 + ROW_HEIGHT * scores.len() as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let title = format!("Speed of {} against {}: one core, in cache", duel.device, duel.opponent);
    let below_title = page.margin(8, 0, 0, 0).titled(&title, ("sans-serif", 20))?;
    let mut chart = ChartBuilder::on(&below_title)
        .margin(12)
        .margin_left(260)
        .margin_right(24)
        .x_label_area_size(28)
        .build_cartesian_2d(axis.clone(), scores.len() as f64 - 0.5..-0.5)?;
    let text = |side| TextStyle::from(("sans-serif", 15)).pos(Pos::new(side, VPos::Center));
    for doubling in axis.start as i32..=axis.end as i32 {
        let line = [scores.len() as f64 - 0.5, -0.5].map(|row| (f64::from(doubling), row));
        chart.draw_series([PathElement::new(line, BLACK.mix(if doubling == 0 { 1.0 } else { 0.15 }))])?;
        let (x, y) = chart.backend_coord(&line[0]);
        page.draw_text(&format!("{}×", 2_f64.powi(doubling)), &text(HPos::Center), (x, y + 14))?;
    }
    for (at, score) in scores.iter().enumerate() {
        let (row, end) = (at as f64, score.value.log2());
        let (colour, side, gap) = if end < 0.0 { (BEHIND, HPos::Right, -5) } else { (AHEAD, HPos::Left, 5) };
        chart.draw_series([Rectangle::new([(0.0, row - 0.35), (end, row + 0.35)], colour.filled())])?;
        let (x, y) = chart.backend_coord(&(end, row));
        page.draw_text(&format!("{:.2}", score.value), &text(side), (x + gap, y))?;
        page.draw_text(score.kernel, &text(HPos::Right), (250, y))?;
        if at == 0 || scores[at - 1].kind != score.kind {
            page.draw_text(score.kind, &text(HPos::Left).color(&BLACK.mix(0.6)), (12, y))?;
        }
    }
    Ok(page.present()?)
}
