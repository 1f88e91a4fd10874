//! The inputs, and the macros that compare a launch with the plain call.

use lanecast::{Device, Diagnostic};
use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

#[path = "devices.rs"]
mod opened;
pub use opened::{cpus, devices};

/// None, one, each side of every register width and of a few registers together, and one that is large and odd.
pub const LENGTHS: [usize; 24] =
    [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 256, 257, 4099];

/// Elements that start one element into their allocation, so that no device can count on a register's alignment.
///
/// The elements on each side of them are compared too, which shows a stray store.
#[derive(Clone)]
pub struct Unaligned<T>(Vec<T>);

impl<T: Clone + Debug> Unaligned<T> {
    pub fn from_fn(len: usize, mut element: impl FnMut(usize) -> T) -> Self {
        Self((0..len + 2).map(|position| element(position.saturating_sub(1))).collect())
    }

    pub fn filled(len: usize, element: T) -> Self {
        Self::from_fn(len, |_| element.clone())
    }

    /// The elements and those on each side, for [`assert_same`].
    pub fn shown(&self) -> Vec<&dyn Debug> {
        self.0.iter().map(|element| element as _).collect()
    }
}

impl<T> std::ops::Deref for Unaligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0[1..self.0.len() - 1]
    }
}

impl<T> std::ops::DerefMut for Unaligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        let end = self.0.len() - 1;
        &mut self.0[1..end]
    }
}

/// Well-mixed bits, the same in every run.
pub fn noise(seed: usize) -> u64 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed ^ (mixed >> 29)
}

/// Compares what `{:?}` shows, which tells the zeros apart and takes all NaNs for one, as the contract does.
#[track_caller]
pub fn assert_same<T: Debug>(device: &Device, what: &str, launched: &[T], plain: &[T]) {
    for (position, (launched, plain)) in launched.iter().zip(plain).enumerate() {
        let (launched, plain) = (format!("{launched:?}"), format!("{plain:?}"));
        assert!(
            launched == plain,
            "{what} on {device:?}, at {position} counting any border:\n launch {launched}\n  plain {plain}"
        );
    }
}

/// `agree!(kernel(arguments...) => outputs...)` checks that every device gives what the plain call does.
///
/// The outputs are [`Unaligned`] variables, passed last. They are left as the plain call leaves them, and its result is
/// the macro's.
macro_rules! agree {
    ($kernel:ident $(::<$($generic:tt),*>)? ($($argument:expr),*) $(=> $($output:ident),*)?) => {{
        let _before = ($($($output.clone(),)*)?);
        let plain = $kernel$(::<$($generic),*>)?($($argument,)* $($(&mut $output),*)?);
        let _after = ($($(&$output,)*)?);
        for device in $crate::harness::devices() {
            $(let ($(mut $output,)*) = _before.clone();)?
            let result = $kernel::launch$(::<$($generic),*>)?(device, $($argument,)* $($(&mut *$output),*)?);
            let result = result.unwrap_or_else(|error| panic!("{device:?}: {error}"));
            $crate::harness::assert_same(device, "the result", &[&result], &[&plain]);
            $(let launched = [$($output.shown()),*];
            let ($($output,)*) = _after;
            for (launched, (name, plain)) in launched.iter().zip([$((stringify!($output), $output.shown())),*]) {
                $crate::harness::assert_same(device, name, launched, &plain);
            })?
        }
        plain
    }};
}

/// `faults!(kernel(arguments...))` checks that every device reports the plain call's panic, and gives its message.
macro_rules! faults {
    ($kernel:ident $(::<$($generic:tt),*>)? ($($argument:expr),*)) => {{
        let (message, file, line) = $crate::harness::panic_of(|| _ = $kernel$(::<$($generic),*>)?($($argument),*));
        for device in $crate::harness::devices() {
            match $kernel::launch$(::<$($generic),*>)?(device, $($argument),*) {
                Err(lanecast::Error::Fault(fault)) => {
                    assert_eq!(fault.message, message, "{device:?}");
                    // Where the plain call panics inside a library, a launch still names the kernel's file.
                    assert_eq!(fault.location.file, file!(), "{device:?}");
                    assert!(file != file!() || fault.location.line == line, "{device:?}: {fault}, not line {line}");
                }
                other => panic!("{device:?} gave {other:?}, and the plain call panicked: {message}"),
            }
        }
        message
    }};
}

/// `refused!(kernel(arguments...), "advice", "code")` checks that every device refuses the line that holds `code`.
macro_rules! refused {
    ($kernel:ident($($argument:expr),*), $advice:literal, $code:literal) => {
        for device in $crate::harness::devices() {
            match $kernel::launch(device, $($argument),*) {
                Err(lanecast::Error::Refused(refusal)) => $crate::harness::assert_refusal(&refusal, $advice, $code),
                other => panic!("{device:?} gave {other:?}"),
            }
        }
    };
}

#[track_caller]
pub fn assert_refusal(refusal: &Diagnostic, advice: &str, code: &str) {
    assert!(refusal.message.contains(advice), "{refusal}");
    let source = std::fs::read_to_string(refusal.location.file).expect("the tests run in the workspace's root");
    let line = source.lines().nth(refusal.location.line as usize - 1).expect("a line of the file");
    assert!(line.contains(code), "{refusal}, which is `{line}`");
}

/// The message, file and line of the panic in `plain`.
pub fn panic_of(plain: impl FnOnce()) -> (String, String, u32) {
    thread_local! {
        static IS_EXPECTED: Cell<bool> = const { Cell::new(false) };
        static CAUGHT: RefCell<Option<(String, String, u32)>> = const { RefCell::new(None) };
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match (IS_EXPECTED.get(), panic.location(), panic.payload_as_str()) {
            (true, Some(at), Some(message)) => CAUGHT.set(Some((message.into(), at.file().into(), at.line()))),
            _ => report(panic),
        }));
    });
    IS_EXPECTED.set(true);
    _ = panic::catch_unwind(AssertUnwindSafe(plain));
    IS_EXPECTED.set(false);
    CAUGHT.take().expect("the plain call panics")
}

/// `lanewise! { fn name(x: T = values, ...) -> R { body } }` is a test of the body on each element of its inputs.
///
/// Each input is a function of the element's position. The test runs at every one of [`LENGTHS`].
macro_rules! lanewise {
    ($($(#[$attribute:meta])* fn $name:ident($($input:ident: $ty:ty = $values:expr),*) -> $result:ty $body:block)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            #[lanecast::device]
            fn on_one($($input: $ty),*) -> $result $body

            #[lanecast::kernel]
            fn each($($input: &[$ty],)* out: &mut [$result]) {
                for i in lanecast::parallel(0..out.len()) {
                    out[i] = on_one($($input[i]),*);
                }
            }

            for len in $crate::harness::LENGTHS {
                $(let $input = $crate::harness::Unaligned::<$ty>::from_fn(len, $values);)*
                let mut out = $crate::harness::Unaligned::filled(len, <$result>::default());
                agree!(each($(&*$input),*) => out);
            }
        }
    )*};
}

/// For an input of [`lanewise!`]: scattered numbers below `limit`.
pub fn below(limit: u32) -> impl Fn(usize) -> u32 {
    move |position| (noise(position + 1000 * limit as usize) % u64::from(limit)) as u32
}

/// `on_slices! { fn name(a, b, n) { case; ... } }` is a test of expressions that each give a `u32`.
///
/// `a` and `b` are `&[u32]` and `n` is a `usize`. All three are small, and differ between neighbouring lanes.
macro_rules! on_slices {
    ($($(#[$attribute:meta])* fn $name:ident($a:ident, $b:ident, $n:ident) { $($case:expr;)* })*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            const CASES: usize = [$(stringify!($case)),*].len();

            #[lanecast::kernel]
            fn each(data: &[u32], out: &mut [[u32; CASES]]) {
                for i in lanecast::parallel(0..out.len()) {
                    let ($a, $b, $n) = (&data[i..i + i % 9], &data[i + 9..i + 9 + i % 7], i % 5);
                    _ = ($a, $b, $n);
                    out[i] = [$($case),*];
                }
            }

            let data: Vec<u32> = (0..340).map($crate::harness::below(12)).collect();
            let mut out = $crate::harness::Unaligned::filled(9 * 7 * 5, [0; CASES]);
            agree!(each(&data) => out);
        }
    )*};
}

/// A number that depends on each item and on their order.
#[lanecast::device]
pub fn digest(items: impl IntoIterator<Item = u32>) -> u32 {
    items.into_iter().fold(1, |digest, item| digest.wrapping_mul(31).wrapping_add(item))
}
