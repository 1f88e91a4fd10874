//! Grid kernels. The plain call is one thread, so each test works out the right values by itself.

/// `gives!(kernel(grid, arguments...) => before, after)` checks what every device makes of the last argument.
macro_rules! gives {
    ($kernel:ident($grid:expr $(, $argument:expr)*) => $before:expr, $after:expr) => {{
        let (grid, after) = ($grid, $after);
        for device in $crate::harness::devices() {
            let mut out = $before;
            $kernel::launch(device, grid, $($argument,)* &mut out).unwrap_or_else(|error| panic!("{device:?}: {error}"));
            $crate::harness::assert_same(device, &format!("the output of {grid:?}"), &out, &after);
        }
    }};
}

mod barriers;
mod launches;
mod races;
mod warps;

use crate::harness::noise;

/// Scattered numbers below 100.
fn numbers(len: usize) -> Vec<u32> {
    (0..len).map(|position| (noise(position) % 100) as u32).collect()
}
