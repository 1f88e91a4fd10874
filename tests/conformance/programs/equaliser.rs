//! An audio effect for each channel, chosen at run time.

use crate::harness::{Unaligned, noise};
use lanecast::prelude::*;

#[device]
trait Effect {
    fn process(&mut self, sample: f32) -> f32;
}

#[device]
#[derive(Clone, Default)]
struct Biquad {
    feed: [f32; 3],
    back: [f32; 2],
    state: [f32; 2],
}

#[device]
impl Effect for Biquad {
    fn process(&mut self, sample: f32) -> f32 {
        let out = self.feed[0] * sample + self.state[0];
        self.state[0] = self.feed[1] * sample - self.back[0] * out + self.state[1];
        self.state[1] = self.feed[2] * sample - self.back[1] * out;
        out
    }
}

#[device]
struct Echo<const DELAY: usize> {
    line: [f32; DELAY],
    at: usize,
    gain: f32,
}

#[device]
impl<const DELAY: usize> Effect for Echo<DELAY> {
    fn process(&mut self, sample: f32) -> f32 {
        let out = sample + self.gain * self.line[self.at];
        self.line[self.at] = out;
        self.at = (self.at + 1) % DELAY;
        out
    }
}

#[kernel]
fn equalise(frames: usize, gain: f32, audio: &mut [f32]) {
    for (channel, samples) in parallel(audio.chunks_exact_mut(frames).enumerate()) {
        let mut low_pass = Biquad { feed: [0.2, 0.4, 0.2], back: [-0.37, 0.2], ..Default::default() };
        let mut echo = Echo { line: [0.0; 24], at: 0, gain };
        let chosen: &mut dyn Effect = if matches!(channel % 4, 0 | 3) { &mut low_pass } else { &mut echo };
        for sample in samples {
            *sample = chosen.process(*sample).clamp(-1.0, 1.0);
        }
    }
}

#[test]
fn each_channel_gets_its_effect() {
    let mut audio = Unaligned::from_fn(19 * 60, |at| (noise(at) % 2001) as f32 / 1000.0 - 1.0);
    agree!(equalise(60, 0.5) => audio);
}
