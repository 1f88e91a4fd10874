//! What the compiler made of a kernel, for people and tests to read.

use crate::ir::{FunctionId, Op};
use crate::{Location, Plan};
use std::fmt::{self, Display, Formatter};

/// What a device makes of a kernel. `Display` lists what is slow in its hot code, by the user's line.
#[derive(Clone, Debug)]
pub struct Explanation {
    kernel: &'static str,
    plan: String,
    routines: Vec<Routine>,
}

/// One piece of generated code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Routine {
    /// The user's loop. The host steps have none.
    pub location: Option<Location>,
    /// Whether it is the CPU's variant for the iterations that the main one leaves.
    pub is_general: bool,
    /// How many iterations the CPU runs at once. A grid kernel has a width for each stretch between barriers.
    pub widths: Vec<u32>,
    /// In the order of the source.
    pub remarks: Vec<Remark>,
    /// On the CPU, the IR from which instructions are selected.
    pub register_ir: String,
    /// On the CPU, those instructions.
    pub assembly: String,
    /// On a GPU, the shader.
    pub wgsl: String,
}

/// Something in the CPU's code that is slower than plain SIMD arithmetic.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Remark {
    /// The user's code.
    pub location: Location,
    /// What it became.
    pub kind: Kind,
    /// When that runs.
    pub zone: Zone,
    /// The name of the slice or array, the operation, or the message of the check.
    pub subject: String,
}

/// What a [`Remark`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// A gather instruction.
    Gather,
    /// A scatter instruction.
    Scatter,
    /// A load of one lane at a time.
    ScalarLoad,
    /// A store of one lane at a time.
    ScalarStore,
    /// An atomic on one lane at a time.
    ScalarAtomic,
    /// Arithmetic on one lane at a time.
    ScalarOperation,
    /// A whole loop that runs one iteration at a time, since gathers would make lanes slower.
    ScalarLoop,
    /// A test of an index, a divisor or anything else that can panic.
    Check,
}

/// When some code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Zone {
    /// For each whole gang away from the borders, which is nearly all of a long loop.
    Hot,
    /// At the ends of a row.
    Border,
    /// In the general variant.
    General,
    /// On a path that is seldom taken.
    Cold,
    /// Outside the parallel loops, or once for each block of a grid.
    Serial,
}

impl Explanation {
    /// `routines` are what a back end has made of `plan`.
    pub fn new(plan: &Plan, routines: Vec<Routine>) -> Self {
        Self { kernel: plan.host().name, plan: plan.module().to_string(), routines }
    }

    /// The IR before any back end has seen it: the host steps, and one iteration of each loop.
    pub fn plan(&self) -> &str {
        &self.plan
    }

    /// All the generated code, piece by piece.
    pub fn routines(&self) -> &[Routine] {
        &self.routines
    }

    /// The remarks on every zone.
    pub fn remarks(&self) -> impl Iterator<Item = &Remark> {
        self.routines.iter().flat_map(|routine| &routine.remarks)
    }

    /// The remarks on [`Zone::Hot`].
    pub fn hot(&self) -> impl Iterator<Item = &Remark> {
        self.remarks().filter(|remark| remark.zone == Zone::Hot)
    }

    /// The [`Routine::widths`] of each loop's main variant.
    pub fn widths(&self) -> Vec<u32> {
        self.main_variants().flat_map(|routine| routine.widths.iter().copied()).collect()
    }

    /// The [`Routine::register_ir`] of all but the general variants.
    pub fn register_ir(&self) -> String {
        self.listing(|routine| &routine.register_ir)
    }

    /// The [`Routine::assembly`] of all but the general variants.
    pub fn assembly(&self) -> String {
        self.listing(|routine| &routine.assembly)
    }

    /// Each shader, one after another.
    pub fn wgsl(&self) -> String {
        self.routines.iter().map(|routine| &routine.wgsl[..]).collect()
    }

    fn main_variants(&self) -> impl Iterator<Item = &Routine> {
        self.routines.iter().filter(|routine| !routine.is_general)
    }

    fn listing(&self, text: fn(&Routine) -> &str) -> String {
        let listed = self.main_variants().filter(|routine| !text(routine).is_empty());
        listed.map(|routine| format!("; {}\n{}\n", routine.title(), text(routine))).collect()
    }
}

impl Routine {
    /// With nothing yet to say of `function`.
    pub(crate) fn new(plan: &Plan, function: FunctionId) -> Self {
        let (widths, remarks, register_ir, assembly, wgsl) = Default::default();
        Self { location: plan.location(function), is_general: false, widths, remarks, register_ir, assembly, wgsl }
    }

    #[doc(hidden)]
    pub fn shader(plan: &Plan, function: FunctionId, wgsl: &str) -> Self {
        Self { wgsl: wgsl.into(), ..Self::new(plan, function) }
    }

    fn title(&self) -> String {
        self.location.map_or("the host steps".into(), |location| format!("the loop at {location}"))
    }
}

impl Plan {
    /// The loop that `function` is an iteration of.
    pub fn location(&self, function: FunctionId) -> Option<Location> {
        let mut location = None;
        self.host().walk(&self.host().body.insts, &mut |_, data| {
            if matches!(data.op, Op::Dispatch { function: dispatched, .. } if dispatched == function) {
                location = Some(data.location);
            }
        });
        location
    }
}

/// The alternate form, `{:#}`, lists the remarks on every zone.
impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "kernel `{}`", self.kernel)?;
        let shows_all = f.alternate();
        for routine in &self.routines {
            let shown: Vec<_> = routine.remarks.iter().filter(|remark| shows_all || remark.zone == Zone::Hot).collect();
            if shown.is_empty() && (routine.is_general || routine.location.is_none()) {
                continue;
            }
            write!(f, "  {}{}", routine.title(), if routine.is_general { ", general variant" } else { "" })?;
            if !routine.widths.is_empty() {
                let widths: Vec<_> = routine.widths.iter().map(u32::to_string).collect();
                write!(f, ", in gangs of {}", widths.join(", "))?;
                if shown.is_empty() {
                    write!(f, ": no gather, scatter, scalar code or check")?;
                }
            }
            writeln!(f)?;
            shown.iter().try_for_each(|remark| writeln!(f, "    {remark}"))?;
        }
        Ok(())
    }
}

impl Display for Remark {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { location, kind, zone, subject } = self;
        write!(f, "{location}: ")?;
        match kind {
            Kind::Gather => write!(f, "gathers from `{subject}`"),
            Kind::Scatter => write!(f, "scatters to `{subject}`"),
            Kind::ScalarLoad => write!(f, "loads from `{subject}` lane by lane"),
            Kind::ScalarStore => write!(f, "stores to `{subject}` lane by lane"),
            Kind::ScalarAtomic => write!(f, "updates `{subject}` lane by lane"),
            Kind::ScalarOperation => write!(f, "does `{subject}` lane by lane"),
            Kind::ScalarLoop => write!(f, "runs one iteration at a time, which is quicker than its gathers would be"),
            Kind::Check => write!(f, "checks for \"{subject}\""),
        }?;
        f.write_str(match zone {
            Zone::Hot | Zone::General => "",
            Zone::Border => ", at a border",
            Zone::Cold => ", on a cold path",
            Zone::Serial => ", in serial code",
        })
    }
}
