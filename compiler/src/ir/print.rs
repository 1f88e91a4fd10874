//! The IR as text, for tests and for reading. Constants are shown where they are used.

use super::*;
use std::fmt::{self, Display, Formatter};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (memory, data) in &self.memories {
            let kind = match &data.kind {
                MemoryKind::Argument { slice, writable } => {
                    format!("{}slice {slice}", if *writable { "mut " } else { "" })
                }
                MemoryKind::Constant(bytes) => format!("constant of {} bytes", bytes.len()),
                MemoryKind::Private(bytes) => format!("private of {bytes} bytes"),
                MemoryKind::Shared { bytes, .. } => format!("shared of {bytes} bytes"),
                MemoryKind::Scratch(bytes) => format!("scratch of {bytes} bytes"),
            };
            writeln!(f, "{memory} {}: {kind}", data.name)?;
        }
        self.functions.iter().try_for_each(|(id, function)| write!(f, "\n{id} {function}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} ", self.name)?;
        self.print_region(f, &self.body, 0)?;
        writeln!(f)
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let place = |Access { memory, stride, offset }| format!("{memory}[*{stride}+{offset}]");
        let text = match self {
            Self::Unary(op) => format!("{op:?}"),
            Self::Binary(op) => format!("{op:?}"),
            Self::Compare(op) => format!("{op:?}"),
            Self::Float(FloatOp::Entry(entries)) => format!("entry of {}", entries.len()),
            Self::Load(access) => format!("load {}", place(*access)),
            Self::Store(access) => format!("store {}", place(*access)),
            Self::Atomic(op, access) => format!("atomic {op:?} {}", place(*access)),
            Self::Dispatch { function, dimensions } => format!("dispatch {function} in {dimensions}d"),
            Self::Threads { function, dimensions } => format!("threads {function} in {dimensions}d"),
            Self::OwnWgsl(own) => format!("wgsl {}", own.name),
            Self::Register(op) => format!("{op:?}"),
            _ => format!("{self:?}").replace('(', " ").replace(')', ""),
        };
        f.write_str(&text.to_lowercase())
    }
}

impl Function {
    fn print_region(&self, f: &mut Formatter, region: &Region, indent: usize) -> fmt::Result {
        if !region.params.is_empty() {
            write!(f, "|{}| ", self.definitions(&region.params))?;
        }
        writeln!(f, "{{")?;
        let inner = indent + 4;
        for data in region.insts.iter().map(|&inst| &self[inst]).filter(|data| !matches!(data.op, Op::Const(_))) {
            write!(f, "{:inner$}", "")?;
            if !data.results.is_empty() {
                write!(f, "{} = ", self.definitions(&data.results))?;
            }
            write!(f, "{}{}", data.op, self.operands(&data.operands))?;
            for (position, region) in data.regions.iter().enumerate() {
                f.write_str(if position == 0 { " " } else { " else " })?;
                self.print_region(f, region, inner)?;
            }
            writeln!(f)?;
        }
        if let Some(Exit { target, values }) = &region.exit {
            let jump = match target {
                Target::Break(Label::FUNCTION) => "return".to_owned(),
                Target::Break(label) => format!("break {label}"),
                Target::Continue(label) => format!("continue {label}"),
            };
            writeln!(f, "{:inner$}{jump}{}", "", self.operands(values))?;
        }
        write!(f, "{:indent$}}}", "")
    }

    fn definitions(&self, values: &[Value]) -> String {
        values.iter().map(|&value| format!("{value}: {}", self.ty(value))).collect::<Vec<_>>().join(", ")
    }

    fn operands(&self, values: &[Value]) -> String {
        let text = |&value: &Value| match self.constant(value) {
            Some(bits) => format!(" {}", self.ty(value).scalar.show(bits)),
            None => format!(" {value}"),
        };
        values.iter().map(text).collect::<Vec<_>>().join(",")
    }
}
