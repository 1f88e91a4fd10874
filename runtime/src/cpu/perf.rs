//! Names for machine code in Linux's `perf`, which looks for them in `/tmp/perf-PID.map`.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::LazyLock;

/// Whether the user has asked for names.
pub fn is_wanted() -> bool {
    static IS_WANTED: LazyLock<bool> =
        LazyLock::new(|| cfg!(unix) && std::env::var_os("LANECAST_PERF_MAP").is_some_and(|value| value == "1"));
    *IS_WANTED
}

/// Names the code at `addresses`. The map cannot take a name back, so nothing else may ever come to lie there.
pub fn name(addresses: Range<usize>, name: &str) -> io::Result<()> {
    let mut map = File::options().append(true).create(true).open(format!("/tmp/perf-{}.map", std::process::id()))?;
    // One write keeps the line whole, whatever other threads and compilers append.
    map.write_all(format!("{:x} {:x} {}\n", addresses.start, addresses.len(), name.replace('\n', " ")).as_bytes())
}
