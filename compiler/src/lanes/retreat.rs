//! Where a gang can still give up, and leave its iterations to the general variant.
//!
//! That lets the fast code guess, and spares it the code that reports a fault. It can until it has written something
//! that running the iteration again might read before writing it again.

use crate::ir::*;
use cranelift_entity::EntitySet;

/// By default it never can.
#[derive(Default)]
pub struct Retreat {
    open: EntitySet<Inst>,
    /// The constructs in all of which it is open.
    constructs: EntitySet<Label>,
    /// Those that it closes in.
    closing: EntitySet<Label>,
    is_repeatable: bool,
    is_ever_open: bool,
}

impl Retreat {
    pub fn of(module: &Module, function: &Function) -> Self {
        let mut commits = EntitySet::new();
        find_commits(module, function, &function.body.insts, &mut EntitySet::new(), &mut commits);
        let mut retreat = Self { is_ever_open: true, ..Self::default() };
        // Results are added to totals.
        retreat.is_repeatable =
            retreat.open_until(function, &function.body.insts, &commits) && function.results.is_empty();
        retreat
    }

    /// Opens `insts` up to the first that commits the gang, and says whether none does.
    fn open_until(&mut self, function: &Function, insts: &[Inst], commits: &EntitySet<Inst>) -> bool {
        for &inst in insts {
            let data = &function[inst];
            if !commits.contains(inst) {
                function.walk(&[inst], &mut |inst, data| {
                    self.open.insert(inst);
                    data.op.label().into_iter().for_each(|label| _ = self.constructs.insert(label));
                });
                continue;
            }
            data.op.label().into_iter().for_each(|label| _ = self.closing.insert(label));
            // A loop comes round again, and a gang may run both arms of a branch, in either order.
            let busy: Vec<_> = data.regions.iter().filter(|region| !region.insts.is_empty()).collect();
            if let (Op::Block(_) | Op::If(_), [only]) = (&data.op, &busy[..]) {
                self.open_until(function, &only.insts, commits);
            }
            return false;
        }
        true
    }

    /// Whether running a whole iteration twice is the same as running it once.
    pub fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }

    /// If so, what is the same for all of a row can be expected anywhere, since that is checked before the row.
    pub fn is_ever_open(&self) -> bool {
        self.is_ever_open
    }

    pub fn is_open_at(&self, inst: Inst) -> bool {
        self.open.contains(inst)
    }

    /// Whether it is open where `value` is computed.
    pub fn is_open_for(&self, function: &Function, value: Value) -> bool {
        function.values[value].inst.is_some_and(|inst| self.is_open_at(inst))
    }

    pub fn is_open_before(&self, label: Label) -> bool {
        self.closing.contains(label) || self.is_open_throughout(label)
    }

    pub fn is_open_throughout(&self, label: Label) -> bool {
        self.constructs.contains(label)
    }
}

/// Notes each of `insts` that commits the gang or holds something that does, and says whether there is one. `loaded`
/// are the memories that may have been loaded from by then.
fn find_commits(
    module: &Module,
    function: &Function,
    insts: &[Inst],
    loaded: &mut EntitySet<Memory>,
    commits: &mut EntitySet<Inst>,
) -> bool {
    let note_load = |loaded: &mut EntitySet<Memory>, op: &Op| {
        if let Op::Load(access) = op {
            loaded.insert(access.memory);
        }
    };
    let mut has_one = false;
    for &inst in insts {
        let data = &function[inst];
        note_load(loaded, &data.op);
        if let Op::Loop(_) = data.op {
            function.walk(&[inst], &mut |_, inner| note_load(loaded, &inner.op));
        }
        let mut does = match data.op {
            Op::Store(Access { memory, .. }) => {
                loaded.contains(memory) && !matches!(module.memories[memory].kind, MemoryKind::Private(_))
            }
            ref op => matches!(op, Op::Atomic(..)),
        };
        data.regions.iter().for_each(|inner| does |= find_commits(module, function, &inner.insts, loaded, commits));
        if does {
            commits.insert(inst);
        }
        has_one |= does;
    }
    has_one
}
