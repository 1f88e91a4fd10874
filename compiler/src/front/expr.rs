//! Expressions and statements, evaluated in Rust's order.

use super::array::range_value;
use super::syntax::{At, Construct, Expr, Literal, Part, Statement};
use super::value::{Choice, Kind, Place, Value};
use super::witness::{Adt, AdtKind, Variant, Witness};
use super::{Evaluator, Flow};
use crate::ir::{self, Scalar};

/// How many expressions a kernel may have once every call is pasted in.
const MAX_STEPS: usize = 500_000;

impl Evaluator<'_> {
    /// Evaluates `expr` without reading it, if it is a place.
    pub(super) fn place(&mut self, expr: &'static Expr) -> Flow<Place> {
        self.place_for(expr, false)
    }

    /// A place that will be written or borrowed mutably is indexed with `index_mut`.
    pub(super) fn place_for(&mut self, expr: &'static Expr, is_mutable: bool) -> Flow<Place> {
        match expr {
            Expr::Local(mention) => Ok(self.local(*mention)),
            Expr::Field(at, base, name) => {
                let base = self.base(base, is_mutable)?;
                self.locate(at);
                self.field(&base, Part::Named(name))
            }
            Expr::Index(at, callee, base, index) => {
                let (base, index) = (self.base(base, is_mutable)?, self.value(index)?);
                self.locate(at);
                self.subscript(*callee, base, index, is_mutable)
            }
            Expr::Deref(at, reference, references) => {
                let reference = self.place_for(reference, is_mutable)?;
                self.locate(at);
                let target = self.follow(&reference)?;
                Ok(self.with_references(target.clone(), self.count_fact(*references))?.unwrap_or(target))
            }
            Expr::Coerce(at, expr, fact) => self.coerce(at, expr, *fact, is_mutable),
            _ => self.value(expr).map(Place::Value),
        }
    }

    /// What a field or an element is taken from.
    fn base(&mut self, expr: &'static Expr, is_mutable: bool) -> Flow<Place> {
        let place = self.place_for(expr, is_mutable)?;
        Ok(self.referent(place)?.0)
    }

    pub(super) fn values(&mut self, exprs: &'static [Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// Each arm is one call, which keeps this function's stack frame small in a debug build.
    pub(super) fn value(&mut self, expr: &'static Expr) -> Flow<Value> {
        self.steps += 1;
        match expr {
            _ if self.steps > MAX_STEPS => self.refuse("the kernel is too large once its calls are inlined; use loops"),
            Expr::Local(_) | Expr::Field(..) | Expr::Index(..) | Expr::Deref(..) | Expr::Coerce(..) => {
                self.read_expr(expr)
            }
            Expr::Unary(at, operator, callee, operand) => self.unary(at, *operator, *callee, operand),
            Expr::Binary(at, operator, callee, left, right) => self.binary(at, *operator, *callee, [left, right]),
            Expr::Call(at, callee, arguments) => self.call_expr(at, callee, arguments),
            Expr::MethodCall(at, callee, receiver, arguments) => self.method_call(at, *callee, receiver, arguments),
            Expr::Block(statements, value) => self.statements(statements, value),
            Expr::If(at, conditions, yes, no) => self.if_else(at, conditions, yes, no),
            Expr::Match(at, value, arms) => self.match_arms(at, value, arms),
            Expr::For(at, syntax) => self.for_loop(at, syntax),
            Expr::While(at, label, conditions, body) => {
                self.locate(at);
                self.while_loop(*label, conditions, body)
            }
            Expr::Labelled(at, label, body) => {
                self.locate(at);
                self.labelled_block(*label, body)
            }
            Expr::Try(at, convert, operand) => self.propagate(at, *convert, operand),
            Expr::Primitive(primitive, operands) => {
                self.primitive(self.frame().instance.syntax.primitives[*primitive], operands)
            }
            Expr::Break(..) | Expr::Continue(..) | Expr::Return(..) => self.jump_expr(expr),
            Expr::Assign(..) | Expr::CompoundAssign(..) | Expr::Panic(..) | Expr::Print(..) => {
                self.effect(expr).map(|()| Value::unit())
            }
            _ => self.make(expr),
        }
    }

    fn read_expr(&mut self, expr: &'static Expr) -> Flow<Value> {
        let place = self.place(expr)?;
        let value = self.read_as_written(&place)?;
        if let Value::Reference(_) = value {
            self.refuse_unasked_reborrow(expr)?;
        }
        Ok(value)
    }

    fn call_expr(&mut self, at: &'static At, callee: &'static Expr, arguments: &'static [Expr]) -> Flow<Value> {
        self.refuse_element_call(callee)?;
        let (callee, arguments) = (self.place(callee)?, self.values(arguments)?);
        self.locate(at);
        self.call_value(callee, arguments)
    }

    fn jump_expr(&mut self, expr: &'static Expr) -> Flow<Value> {
        let (at, jump, value) = match expr {
            Expr::Break(at, label, value) => (at, self.jumps(*label).0, self.value(value)?),
            Expr::Continue(at, label) => (at, self.jumps(*label).1, Value::unit()),
            Expr::Return(at, value) => (at, self.frame().exit.expect("a routine with a `return`"), self.value(value)?),
            _ => unreachable!("not a jump"),
        };
        self.locate(at);
        self.jump(jump, &value)
    }

    fn effect(&mut self, expr: &'static Expr) -> Flow<()> {
        match expr {
            Expr::Assign(at, to, value) => self.value(value).and_then(|value| self.assign(at, to, value)),
            Expr::CompoundAssign(at, assignment) => self.compound_assign(at, assignment),
            Expr::Panic(at, panic) => self.panic(at, panic),
            Expr::Print(at, print) => self.print(at, print),
            _ => unreachable!("not an effect"),
        }
    }

    /// The expressions that make a new value from their operands.
    fn make(&mut self, expr: &'static Expr) -> Flow<Value> {
        match expr {
            Expr::Literal(literal, ty) => Ok(Value::Leaf(self.literal(literal, self.scalar_fact(*ty)))),
            Expr::Constant(at, fact) => {
                self.locate(at);
                self.constant_fact(*fact)
            }
            Expr::Function(at, callee) => {
                self.locate(at);
                Ok(Value::Record(Kind::Function(self.callee_fact(*callee)?), [].into()))
            }
            Expr::Closure(closure) => self.closure(closure),
            Expr::Tuple(fields) => self.values(fields).map(Value::tuple),
            Expr::Array(at, elements) => {
                let elements = self.values(elements)?;
                self.locate(at);
                self.array(elements)
            }
            Expr::Repeat(element, len) => Ok(Value::Repeat(self.value(element)?.into(), self.count_fact(*len))),
            Expr::Construct(at, construct) => self.construct(at, construct),
            Expr::Range(start, end, is_inclusive) => {
                let start = start.as_ref().map(|start| self.value(start)).transpose()?;
                Ok(range_value(start, end.as_ref().map(|end| self.value(end)).transpose()?, *is_inclusive))
            }
            Expr::Borrow(at, place, is_mutable) => {
                let place = self.place_for(place, *is_mutable)?;
                self.locate(at);
                self.borrow(place, *is_mutable)
            }
            Expr::And(a, b) | Expr::Or(a, b) => {
                let a = self.value(a)?.leaf();
                self.short_circuit(a, matches!(expr, Expr::And(..)), |this| Ok(this.value(b)?.leaf())).map(Value::Leaf)
            }
            Expr::Cast(value, ty) => {
                self.value(value).map(|value| Value::Leaf(self.cast(&value, self.scalar_fact(*ty))))
            }
            Expr::Bitcast(value, ty) => {
                let value = self.value(value)?.leaf();
                Ok(Value::Leaf(self.builder.bitcast(value, self.scalar_fact(*ty))))
            }
            _ => unreachable!("not a value"),
        }
    }

    pub(super) fn literal(&mut self, literal: &Literal, scalar: Scalar) -> ir::Value {
        let bits = match *literal {
            Literal::Float(single, _) if scalar == Scalar::F32 => single.into(),
            Literal::Bits(bits) | Literal::Float(_, bits) => bits,
        };
        self.builder.constant(scalar, bits)
    }

    fn statements(&mut self, statements: &'static [Statement], value: &'static Expr) -> Flow<Value> {
        for statement in statements {
            match statement {
                Statement::Expr(expr) => drop(self.value(expr)?),
                Statement::Declare(pattern) => self.declare(pattern),
                Statement::Let(at, pattern, value, otherwise) => {
                    self.let_statement(at, pattern, value, otherwise.as_ref())?
                }
            }
        }
        self.value(value)
    }

    fn assign(&mut self, at: &'static At, to: &'static Expr, value: Value) -> Flow<()> {
        match to {
            Expr::Discard => Ok(()),
            Expr::Tuple(parts) => parts.iter().enumerate().try_for_each(|(position, to)| {
                let whole = Place::Value(value.clone());
                let part = self.part(&whole, Part::FromStart(position), !matches!(value, Value::Record(..)))?;
                self.read(&part).and_then(|part| self.assign(at, to, part))
            }),
            _ => {
                let place = self.place_for(to, true)?;
                self.locate(at);
                self.assign_to(&place, &value)
            }
        }
    }

    fn construct(&mut self, at: &'static At, construct: &'static Construct) -> Flow<Value> {
        let given = construct.fields.iter().map(|(name, expr)| Ok((name.as_str(), self.value(expr)?)));
        let given = given.collect::<Flow<Vec<_>>>()?;
        let base = construct.base.as_ref().map(|base| self.place(base)).transpose()?;
        self.locate(at);
        let adt = match self.witness(construct.adt) {
            Witness::Adt(adt) => adt,
            Witness::Constructor(adt) => {
                let is_self = adt.kind != AdtKind::Enum && construct.name.is_none();
                let variant = if is_self { 0 } else { self.variant_named(adt, construct.name.as_deref())? };
                return Ok(Value::Record(Kind::Constructor(adt, variant), [].into()));
            }
            _ => panic!("a witness is not of a struct or an enum"),
        };
        // Without braces, a capitalised name might be a function or a constant that only has this type.
        let has_braces = base.is_some() || given.iter().any(|(name, _)| name.parse::<usize>().is_err());
        let is_certain = adt.kind != AdtKind::Enum && (has_braces || construct.name.is_none());
        let position = if is_certain { 0 } else { self.variant_named(adt, construct.name.as_deref())? };
        let Variant { name, fields, .. } = &adt.variants[position as usize];
        let fields = fields.iter().map(|&field| match (given.iter().find(|(name, _)| *name == field), &base) {
            (Some((_, value)), _) => Ok(value.clone()),
            (None, Some(base)) => self.field(base, Part::Named(field)).and_then(|field| self.read(&field)),
            (None, None) => self.refuse_misnamed(name),
        });
        let fields = fields.collect::<Flow<_>>()?;
        Ok(self.adt(adt, position, fields))
    }

    /// The struct, vector or variant with these fields.
    pub(super) fn adt(&mut self, adt: &'static Adt, variant: u32, fields: Vec<Value>) -> Value {
        if adt.kind == AdtKind::Vector {
            return Value::Leaf(self.builder.pack(&fields.iter().map(Value::leaf).collect::<Vec<_>>()));
        }
        let record = Value::record(&adt.variants[variant as usize], fields);
        match adt.kind {
            AdtKind::Enum => Value::Enum(
                adt,
                Choice { tag: self.builder.int(Scalar::U32, variant), cases: [(variant, record)].into() },
            ),
            _ => record,
        }
    }

    pub(super) fn variant_named(&self, adt: &Adt, name: Option<&str>) -> Flow<u32> {
        match adt.variants.iter().position(|variant| Some(variant.name) == name) {
            Some(position) => Ok(position as u32),
            None => self.refuse_misnamed(name.unwrap_or("Self")),
        }
    }

    pub(super) fn refuse_misnamed<T>(&self, name: &str) -> Flow<T> {
        self.refuse(format!(
            "a kernel takes `{name}` for a struct or a variant, but none was declared with that name; \
             use the declared name, or spell a constant in UPPER_CASE and a function or a local in snake_case"
        ))
    }
}
