//! Gives a kernel that can print its log, and afterwards prints what is in that.

use crate::poison::{Claims, Role};
use crate::{Buffer, Device, Error, slice::Slice};
use lanecast_compiler::ir::{Log, Module, Print};

pub struct Printer {
    kernel: &'static str,
    prints: Vec<Print>,
}

impl Printer {
    /// `None` if the kernel cannot print.
    pub fn of(module: &Module) -> Option<Self> {
        let kernel = module.functions[module.entry].name;
        (!module.prints.is_empty()).then(|| Self { kernel, prints: module.prints.clone() })
    }

    /// Calls `launch` with `slices` and a log, and waits for it.
    pub fn around(
        &self,
        device: &Device,
        slices: &mut [Slice],
        launch: impl FnOnce(&mut [Slice]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let log = device.zeros::<u32>(Log::LEN)?;
        let reborrowed = slices.iter().map(|slice| Slice { ..*slice });
        let launched = launch(&mut Vec::from_iter(reborrowed.chain([log.argument(Role::Update)])));
        match launched.and_then(|()| header_of(&log)) {
            Ok(header) => self.print(&log, header),
            Err(error) => {
                // A fault leaves only whole records, so the log's poison can go. The first error is the one that counts.
                _ = Claims::of([&log.argument(Role::Replace)]).admit();
                _ = header_of(&log).and_then(|header| self.print(&log, header));
                Err(error)
            }
        }
    }

    fn print(&self, log: &Buffer<u32>, Log { words, dropped }: Log) -> Result<(), Error> {
        if words == 0 {
            return Ok(());
        }
        let words = log.slice(Log::HEADER..Log::HEADER + words)?.to_vec()?;
        let mut output = Output::default();
        for (print, values) in Log::records(&self.prints, &words) {
            let text = (print.render)(&values).map_err(|message| Error::panic(message, print.location))?;
            output.add(print.is_error, &text, print.ends_line);
        }
        if dropped > 0 {
            let (kernel, cap) = (self.kernel, Log::CAP_BYTES >> 20);
            let start = if output.text.ends_with('\n') { "" } else { "\n" };
            let notice = format!(
                "{start}lanecast: `{kernel}` reached the cap of {cap} MiB on a launch's output, \
                 and {dropped} prints were dropped"
            );
            output.add(true, &notice, true);
        }
        Ok(())
    }
}

fn header_of(log: &Buffer<u32>) -> Result<Log, Error> {
    Ok(Log::new(&log.slice(..Log::HEADER)?.to_vec()?))
}

/// Text for one stream, which is printed in one piece when this is dropped, so that no other thread's comes between.
#[derive(Default)]
struct Output {
    text: String,
    is_error: bool,
}

impl Output {
    fn add(&mut self, is_error: bool, text: &str, ends_line: bool) {
        if is_error != self.is_error {
            *self = Self { text: String::new(), is_error };
        }
        self.text.push_str(text);
        self.text.extend(ends_line.then_some('\n'));
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if self.is_error { eprint!("{}", self.text) } else { print!("{}", self.text) }
    }
}
