//! Running and checking a kernel of any signature, by any contestant.

use crate::arguments::{Checked, Element, Slice};
use crate::problem::{Dice, Problem, Terms};
use anyhow::{Result, ensure};
use lanecast::{Device, Error};

/// Lists a file's races, each as `kernel(its, parameters) = |dice, len| problem(..);`.
///
/// A peer in C's calling convention exports a function of the same name. It takes the same arguments, with pointers for
/// slices and `int` for `usize`, then the number of elements, and then the first slice's length.
///
/// Where there are two good ways to write a peer, both race. In ISPC the second is named `kernel_2`. In Rust, write
/// `or its_name` after the parameters.
macro_rules! races {
    ($($kernel:ident($($argument:ident),*) $(or $second:ident)? = $problem:expr;)*) => {
        pub const RACES: &[$crate::race::Race] = &[$($crate::race::Race {
            name: stringify!($kernel),
            explain: |device| $kernel::explain(device),
            make: |len| {
                use {std::mem::transmute, $crate::arguments::Argument, $crate::race::{Entry, Function, Typed}};
                $(let _ = $second;)?
                Typed::boxed(
                    $crate::race::pose($problem, len),
                    $kernel as *const (),
                    |($($argument,)*)| [$($argument.slice()),*].into_iter().flatten().collect(),
                    |($($argument,)*), [len, first_len], entry| match entry {
                        Entry::Slices(device) => $kernel::launch(device, $($argument.plain()),*),
                        Entry::Buffers(device) => $kernel::launch(device, $($argument.on_device()),*),
                        &Entry::Rust(Function(address)) => {
                            // SAFETY: it has the kernel's signature, and atomics are laid out as their integers are.
                            let function = unsafe { transmute::<*const (), fn($(races!(@any $argument)),*) -> _>(address) };
                            Ok(function($($argument.plain()),*))
                        }
                        &Entry::C(Function(address)) => {
                            // SAFETY: a peer has this signature, and touches no more of each slice than the kernel does.
                            let function = unsafe {
                                transmute::<*const (), extern "C" fn($(races!(@any $argument),)* i32, i32) -> _>(address)
                            };
                            Ok(function($($argument.for_c(),)* len, first_len))
                        }
                    },
                )
            },
        }),*];
    };
    (@any $argument:ident) => { _ };
}

/// One kernel.
pub struct Race {
    pub name: &'static str,
    pub explain: fn(&Device) -> Result<lanecast::Explanation, Error>,
    /// Makes up a problem of about this many elements.
    pub make: fn(usize) -> Box<dyn Instance>,
}

impl Race {
    /// How many elements make its slices fill `bytes`.
    pub fn len_for(&self, bytes: usize) -> usize {
        let [small, large] = [8000, 64_000].map(|len| {
            let mut instance = (self.make)(len);
            (instance.terms().elements, instance.slices().iter().map(|slice| slice.bytes()).sum::<usize>())
        });
        (bytes * (large.0 - small.0) / (large.1 - small.1)).next_multiple_of(100)
    }
}

pub fn pose<A>(problem: impl Fn(&mut Dice, usize) -> Problem<A>, len: usize) -> Problem<A> {
    problem(&mut Dice::default(), len)
}

/// The address of a function that is never unloaded.
#[derive(Clone, Copy)]
pub struct Function(pub *const ());

// SAFETY: it points to code, which nothing changes.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

/// A way to run a kernel.
#[derive(Clone)]
pub enum Entry {
    Slices(Device),
    Buffers(Device),
    Rust(Function),
    C(Function),
}

/// A problem, with the means to run it.
pub trait Instance: Send {
    fn terms(&self) -> Terms;
    fn slices(&mut self) -> Vec<&mut dyn Slice>;
    fn run(&mut self, entry: &Entry) -> Result<(), Error>;
    /// The plain function, as this program was built with it.
    fn specification(&self) -> Entry;
    /// Takes what was last returned for the right answer.
    fn accept_result(&mut self);
    fn is_solved(&self) -> bool;
    fn result_is_near(&self, tolerance: f64) -> bool;
}

impl dyn Instance {
    pub fn traffic(&mut self) -> usize {
        self.slices().iter().map(|slice| slice.traffic()).sum()
    }

    /// Runs `entry` on the first inputs, and compares all that it gives with the right answer. A launch on
    /// buffers must be checked before it is run.
    pub fn check(&mut self, entry: &Entry) -> Result<()> {
        if !self.is_solved() {
            self.run_afresh(&self.specification())?;
            self.accept_result();
            self.outputs().for_each(|output| output.accept());
        }
        self.run_afresh(entry)?;
        if let Entry::Buffers(_) = entry {
            self.outputs().try_for_each(|output| output.download())?;
        }
        let terms = self.terms();
        let (tolerance, may_miss) = match entry {
            Entry::Slices(_) | Entry::Buffers(_) => (terms.tolerance, 0.0),
            Entry::Rust(_) | Entry::C(_) => (terms.peer_tolerance, terms.peer_may_miss),
        };
        ensure!(self.result_is_near(tolerance), "it returns a wrong value");
        let wrong = self.outputs().map(|output| output.share_wrong(tolerance)).fold(0.0, f64::max);
        ensure!(wrong <= may_miss, "{:.3}% of an output is wrong", 100.0 * wrong);
        Ok(())
    }

    fn run_afresh(&mut self, entry: &Entry) -> Result<(), Error> {
        self.outputs().for_each(|output| output.reset());
        if let Entry::Buffers(device) = entry {
            self.slices().into_iter().try_for_each(|slice| slice.upload(device))?;
        }
        self.run(entry)
    }

    fn outputs(&mut self) -> impl Iterator<Item = &mut dyn Checked> {
        self.slices().into_iter().filter_map(|slice| slice.output())
    }
}

/// What a kernel can return.
pub trait Returned: Copy + Default + Send + 'static {
    fn agrees(&self, wanted: &Self, tolerance: f64) -> bool;
}

impl Returned for () {
    fn agrees(&self, (): &(), _: f64) -> bool {
        true
    }
}

macro_rules! returned {
    ($($ty:ty),*) => {$(
        impl Returned for $ty {
            fn agrees(&self, wanted: &Self, tolerance: f64) -> bool {
                self.is_near(wanted, tolerance)
            }
        }
    )*};
}

returned!(i32, u32, i64, u64, f32, f64);

type ListSlices<A> = fn(&mut A) -> Vec<&mut dyn Slice>;
type Call<A, R> = fn(&mut A, [i32; 2], &Entry) -> Result<R, Error>;

/// What [`races!`] makes of a problem.
pub struct Typed<A, R> {
    problem: Problem<A>,
    plain: Function,
    list_slices: ListSlices<A>,
    call: Call<A, R>,
    /// The last arguments of a C function.
    lens: [i32; 2],
    returned: R,
    wanted: Option<R>,
}

impl<A: Send + 'static, R: Returned> Typed<A, R> {
    pub fn boxed(
        mut problem: Problem<A>,
        plain: *const (),
        list_slices: ListSlices<A>,
        call: Call<A, R>,
    ) -> Box<dyn Instance> {
        let lens = [problem.terms.elements, list_slices(&mut problem.arguments)[0].len()];
        let lens = lens.map(|len| len.try_into().expect("the peers count in 32 bits"));
        let (returned, wanted) = Default::default();
        Box::new(Self { problem, plain: Function(plain), list_slices, call, lens, returned, wanted })
    }
}

impl<A: Send, R: Returned> Instance for Typed<A, R> {
    fn terms(&self) -> Terms {
        self.problem.terms
    }

    fn slices(&mut self) -> Vec<&mut dyn Slice> {
        (self.list_slices)(&mut self.problem.arguments)
    }

    fn run(&mut self, entry: &Entry) -> Result<(), Error> {
        self.returned = (self.call)(&mut self.problem.arguments, self.lens, entry)?;
        if let Entry::Buffers(device) = entry { device.sync() } else { Ok(()) }
    }

    fn specification(&self) -> Entry {
        Entry::Rust(self.plain)
    }

    fn accept_result(&mut self) {
        self.wanted = Some(self.returned);
    }

    fn is_solved(&self) -> bool {
        self.wanted.is_some()
    }

    fn result_is_near(&self, tolerance: f64) -> bool {
        self.wanted.is_some_and(|wanted| self.returned.agrees(&wanted, tolerance))
    }
}
