//! Noting the decisions that make code slow, and explaining a plan with them.

use super::{Emitter, Lowered, Sharing, Unsupported, Variant, atomic_memories, lower};
use crate::Plan;
use crate::explain::{Explanation, Kind, Remark, Routine, Zone};
use crate::ir::{Builder, FaultData, MessagePart};

/// What lowering one function has to say.
#[derive(Default)]
pub struct Remarks {
    remarks: Vec<Remark>,
    widths: Vec<u32>,
    pub(super) streamed_bytes: u32,
}

impl Remarks {
    /// Remarks on what `builder` is about to be given, in `zone` unless it is on a cold path.
    pub(super) fn add(&mut self, builder: &Builder, zone: Zone, kind: Kind, subject: impl Into<String>) {
        if builder.is_reachable() {
            let zone = if builder.is_cold() { Zone::Cold } else { zone };
            self.remarks.push(Remark { location: builder.location, kind, zone, subject: subject.into() });
        }
    }

    /// Notes that `builder` is about to be given a gang of `lanes` in `zone`.
    pub(super) fn add_gang(&mut self, builder: &Builder, zone: Zone, lanes: u32) {
        if builder.is_reachable() && zone != Zone::Border {
            self.widths.push(lanes);
        }
    }
}

impl Lowered {
    /// About how many bytes of each iteration it can store around the caches. See [`super::abi::STREAMS`].
    pub fn streamed_bytes(&self) -> u32 {
        self.remarks.streamed_bytes
    }

    /// How many iterations its widest gang has.
    pub fn lanes(&self) -> u32 {
        self.remarks.widths.iter().copied().max().unwrap_or(1)
    }
}

/// The message of `fault`, with a blank for each value.
pub(super) fn message_of(fault: &FaultData) -> String {
    fault.message.iter().map(|part| if let MessagePart::Text(text) = part { &text[..] } else { "_" }).collect()
}

/// What `emitter` is given and makes of each of `plan`'s functions, in a launch that has several threads.
pub fn explain(plan: &Plan, emitter: &dyn Emitter) -> Result<Explanation, Unsupported> {
    let module = plan.module();
    let loops = plan.dispatches().into_iter().filter(|&(id, _)| !plan.is_spare(id)).flat_map(|(id, dimensions)| {
        let has_general = dimensions > 0 && module.options.block.is_none();
        std::iter::once(false).chain(has_general.then_some(true)).map(move |general| (id, dimensions, general))
    });
    let routines = loops.chain([(module.entry, 0, false)]).map(|(id, dimensions, general)| {
        let has_tables = dimensions > 0 && atomic_memories(module, &module.functions[id]).values().any(Option::is_some);
        let sharing = if has_tables { Sharing::NoAccumulator } else { Sharing::All };
        let lowered = lower(plan, id, dimensions.into(), Variant { general, sharing, ..Variant::default() }, emitter);
        let Remarks { mut remarks, widths, .. } = lowered.remarks;
        remarks.sort();
        remarks.dedup();
        let (register_ir, assembly) = (lowered.function.to_string(), emitter.listing(&lowered.function)?);
        Ok(Routine { is_general: general, widths, remarks, register_ir, assembly, ..Routine::new(plan, id) })
    });
    Ok(Explanation::new(plan, routines.collect::<Result<_, _>>()?))
}
