//! A loop that runs a different number of times for each pixel, written as if there were only one.

use lanecast::prelude::*;

/// Where a picture lies in the complex plane.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct View {
    pub left: f32,
    pub top: f32,
    pub pixel: f32,
}

/// Counts the rounds that each pixel's point takes to escape, up to `limit`.
#[kernel]
pub fn mandelbrot(view: &View, width: usize, height: usize, limit: u32, rounds: &mut [u32]) {
    for (y, x) in parallel((0..height, 0..width)) {
        let c_re = view.left + x as f32 * view.pixel;
        let c_im = view.top - y as f32 * view.pixel;
        let (mut re, mut im) = (c_re, c_im);
        let mut count = 0;
        while count < limit && re * re + im * im <= 4.0 {
            (re, im) = (re * re - im * im + c_re, 2.0 * re * im + c_im);
            count += 1;
        }
        rounds[y * width + x] = count;
    }
}

/// The view that fits the whole set into a picture of this size.
pub fn whole_set(width: usize, height: usize) -> View {
    let (width, height) = (width as f32, height as f32);
    let pixel = (3.0 / width).max(2.4 / height);
    View { left: -0.7 - pixel * width / 2.0, top: pixel * height / 2.0, pixel }
}
