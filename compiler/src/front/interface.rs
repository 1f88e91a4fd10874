//! What crosses between the host and a kernel: arguments, constants and results. See [`Type`] for their words.

use super::storage::Role;
use super::syntax::{Fact, Part};
use super::value::{Choice, Kind, Place, Value};
use super::witness::{Adt, AdtKind, Constant, Kernel, Layout, Type, Witness};
use super::{Evaluator, Flow, Stop, location};
use crate::Diagnostic;
use crate::ir::{self, CompareOp, Label, MemoryData, MemoryKind, Scalar};
use std::sync::Arc;

impl Type {
    /// The type of each word. Those that variants share are `U64`.
    pub(super) fn words(&self) -> Vec<Scalar> {
        let all = |types: &[Self]| types.iter().flat_map(Self::words).collect::<Vec<_>>();
        match self {
            Self::Scalar(scalar) => vec![*scalar],
            Self::Tuple(fields) => all(fields),
            Self::Array(element, len) => element.words().repeat(*len),
            Self::Reference(inner) | Self::Closure(inner, _) => inner.words(),
            Self::Slice { .. } => vec![Scalar::U64],
            Self::Adt(Adt { kind: AdtKind::Enum, .. }, variants) => {
                let largest = variants.iter().map(|fields| all(fields).len()).max().unwrap_or(0);
                [vec![Scalar::U32], vec![Scalar::U64; largest]].concat()
            }
            Self::Adt(_, variants) => all(&variants[0]),
        }
    }
}

impl Evaluator<'_> {
    /// Evaluates the whole kernel, and gives the types of its results.
    pub(super) fn kernel(&mut self, kernel: &Kernel) -> Result<Vec<ir::Type>, Diagnostic> {
        let syntax = self.calls.instance(kernel.function).syntax;
        self.builder.location = location(syntax, &syntax.at);
        let words = kernel.result.words();
        match self.launch(kernel, &words) {
            Ok(()) | Err(Stop::Diverged) => Ok(words.into_iter().map(Into::into).collect()),
            Err(Stop::Refused(diagnostic)) => Err(*diagnostic),
        }
    }

    fn launch(&mut self, kernel: &Kernel, result_words: &[Scalar]) -> Flow<()> {
        // The slices come first among the memories, so that a reference's target is the same in every pass.
        for (name, ty) in &kernel.parameters {
            self.add_slices(name, ty, true)?;
        }
        self.slices.reverse();
        let sizes = kernel.options.block.map(|shape| self.grid_sizes(shape));
        let arguments = kernel.parameters.iter().map(|(_, ty)| {
            let words: Vec<_> = ty.words().into_iter().map(|scalar| self.builder.parameter(scalar)).collect();
            self.assemble(ty, &mut &words[..])
        });
        let arguments = arguments.collect::<Flow<_>>()?;
        let result = match sizes {
            Some(sizes) => self.in_each_thread(sizes, |this| this.call(kernel.function, arguments))?,
            None => self.call(kernel.function, arguments)?,
        };
        let mut words = Vec::new();
        self.disassemble(&kernel.result, &Place::Value(result), &mut words)?;
        let words: Vec<_> =
            words.into_iter().zip(result_words).map(|(word, &scalar)| self.reinterpret(word, scalar)).collect();
        self.builder.break_to(Label::FUNCTION, &words);
        Ok(())
    }

    /// Gives each slice in a parameter its memory. Behind a shared reference, only atomics can be written.
    fn add_slices(&mut self, name: &'static str, ty: &Type, is_unique: bool) -> Flow<()> {
        let known = self.slices.len();
        match ty {
            Type::Scalar(_) => {}
            Type::Slice { element, writable } => {
                let slice = self.slice_memory(name, element, (*writable && is_unique) || element.holds_atomic())?;
                self.slices.push(slice);
            }
            Type::Reference(inner) | Type::Closure(inner, _) => self.add_slices(name, inner, false)?,
            Type::Array(element, len) => (0..*len).try_for_each(|_| self.add_slices(name, element, is_unique))?,
            Type::Tuple(fields) => fields.iter().try_for_each(|field| self.add_slices(name, field, is_unique))?,
            Type::Adt(adt, variants) => {
                variants.iter().flatten().try_for_each(|field| self.add_slices(name, field, is_unique))?;
                if adt.kind == AdtKind::Enum && self.slices.len() > known {
                    return self.refuse(format!("`{name}` has a slice in an enum; pass an empty slice for none"));
                }
            }
        }
        Ok(())
    }

    /// The place of all the elements of the next slice argument.
    fn slice_memory(&mut self, name: &'static str, element: &Arc<Layout>, writable: bool) -> Flow<Place> {
        let Ok(element_bytes @ 1..) = u32::try_from(element.bytes()) else {
            return self.refuse(format!("an element of `{name}` must take at least one byte, and less than 4 GiB"));
        };
        let kind = MemoryKind::Argument { slice: self.memories.len() as u32, writable };
        let memory = self.memories.push(MemoryData { name, kind, element_bytes });
        let (access, layout) =
            (ir::Access { memory, stride: 0, offset: 0 }, Layout::Array(element.clone(), usize::MAX));
        Ok(Place::Memory { access, index: self.index(0), layout: layout.into() })
    }

    pub(super) fn constant_fact(&mut self, fact: Fact) -> Flow<Value> {
        let Witness::Constant(constant) = self.witness(fact) else { panic!("a witness is not of a constant") };
        self.constant(constant)
    }

    pub(super) fn constant(&mut self, compute: fn() -> Constant) -> Flow<Value> {
        if let Some(&table) = self.tables.get(&(compute as usize)) {
            return Ok(Value::Stored(table));
        }
        let Constant { ty, words } = compute();
        let words: Vec<_> =
            ty.words().into_iter().zip(words).map(|(scalar, bits)| self.builder.constant(scalar, bits)).collect();
        let value = self.assemble(&ty, &mut &words[..])?;
        if let Value::Stored(table) = value
            && self.storage.slot(table).role == Role::Table
        {
            self.tables.insert(compute as usize, table);
        }
        Ok(value)
    }

    /// Takes a value's words from the front of `words`.
    fn assemble(&mut self, ty: &Type, words: &mut &[ir::Value]) -> Flow<Value> {
        let all = |this: &mut Self, types: &[Type], words: &mut &[ir::Value]| {
            types.iter().map(|ty| this.assemble(ty, words)).collect::<Flow<Vec<_>>>()
        };
        match ty {
            Type::Scalar(scalar) => {
                let word = *words.split_off_first().expect("a word for each scalar");
                Ok(Value::Leaf(self.reinterpret(word, *scalar)))
            }
            Type::Slice { .. } => {
                let Some(whole) = self.slices.pop() else {
                    return self.refuse("a kernel cannot read a slice inside a constant; make it an array");
                };
                let len = self.assemble(&Type::Scalar(Scalar::U64), words)?.leaf();
                Ok(Value::reference(Place::Slice { whole: whole.into(), start: self.index(0), len }))
            }
            Type::Reference(shared) | Type::Closure(shared, _) if shared.holds_atomic() => {
                self.refuse("a kernel shares atomics with the host only in a slice; take a slice of one for a counter")
            }
            Type::Closure(captures, body) => {
                Ok(Value::Record(Kind::Function(*body), [self.assemble(captures, words)?].into()))
            }
            Type::Tuple(fields) => all(self, fields, words).map(Value::tuple),
            Type::Reference(target) => self.assemble(target, words).map(|value| Value::reference(Place::Value(value))),
            Type::Array(element, len) => {
                let elements = (0..*len).map(|_| self.assemble(element, words)).collect::<Flow<_>>()?;
                self.array(elements)
            }
            Type::Adt(adt @ Adt { kind: AdtKind::Enum, .. }, variants) => {
                let own = words.split_off(..ty.words().len()).expect("a word for each scalar");
                let (tag, mut cases) = (self.reinterpret(own[0], Scalar::U32), Vec::new());
                for (variant, fields) in (0..).zip(variants) {
                    if self.builder.known(tag).is_none_or(|known| known == u64::from(variant)) {
                        let fields = all(self, fields, &mut &own[1..])?;
                        cases.push((variant, Value::record(&adt.variants[variant as usize], fields)));
                    }
                }
                Ok(Value::Enum(adt, Choice { tag, cases: cases.into() }))
            }
            Type::Adt(adt, variants) => all(self, &variants[0], words).map(|fields| self.adt(adt, 0, fields)),
        }
    }

    /// Adds the words of what is at `place` to `words`.
    pub(super) fn disassemble(&mut self, ty: &Type, place: &Place, words: &mut Vec<ir::Value>) -> Flow<()> {
        match ty {
            Type::Scalar(_) => words.push(self.read(place)?.leaf()),
            Type::Reference(_) | Type::Slice { .. } | Type::Closure(..) => {
                unreachable!("a kernel returns no reference")
            }
            Type::Tuple(fields) => self.disassemble_parts(fields, place, false, words)?,
            Type::Array(element, len) => {
                self.disassemble_parts(std::iter::repeat_n(&**element, *len), place, true, words)?
            }
            Type::Adt(_, variants) => match self.read(place)? {
                Value::Enum(_, Choice { tag, cases }) => {
                    let mut shared = vec![self.index(0); ty.words().len() - 1];
                    for (variant, record) in cases.iter() {
                        let mut own = Vec::new();
                        self.disassemble_parts(
                            &variants[*variant as usize],
                            &Place::Value(record.clone()),
                            false,
                            &mut own,
                        )?;
                        let is_variant = self.builder.compare_int(CompareOp::Eq, tag, *variant);
                        for (shared, word) in shared.iter_mut().zip(own) {
                            let word = self.reinterpret(word, Scalar::U64);
                            *shared = self.builder.select(is_variant, word, *shared);
                        }
                    }
                    words.push(tag);
                    words.extend(shared);
                }
                value => self.disassemble_parts(&variants[0], &Place::Value(value), false, words)?,
            },
        }
        Ok(())
    }

    fn disassemble_parts<'t>(
        &mut self,
        types: impl IntoIterator<Item = &'t Type>,
        place: &Place,
        are_elements: bool,
        words: &mut Vec<ir::Value>,
    ) -> Flow<()> {
        types.into_iter().enumerate().try_for_each(|(position, ty)| {
            let part = self.part(place, Part::FromStart(position), are_elements)?;
            self.disassemble(ty, &part, words)
        })
    }

    /// The scalar of type `to` that has the same word as `value`.
    pub(super) fn reinterpret(&mut self, value: ir::Value, to: Scalar) -> ir::Value {
        let from = self.builder.ty(value).scalar;
        if from == to {
            return value;
        }
        if to == Scalar::Bool {
            return self.builder.compare_int(CompareOp::Ne, value, 0);
        }
        let bits = if from == Scalar::Bool { value } else { self.builder.bitcast(value, from.unsigned()) };
        let resized = self.builder.cast(bits, to.unsigned());
        self.builder.bitcast(resized, to)
    }
}
