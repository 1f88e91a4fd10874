//! Comparisons of anything but scalars, and what std's derives write. Each field goes to its own type's callee.

use super::call::Resolved;
use super::syntax::{Operator, Part};
use super::value::{Choice, Kind, Place, Value};
use super::witness::{Derived, Describe};
use super::{Evaluator, Flow};
use crate::ir::{self, BinaryOp, CompareOp, Scalar, UnaryOp};

/// What a comparison's callee tells. An answer is a tuple of `bool`s, of which the first says that the two are equal.
#[derive(Clone, Copy)]
enum Question {
    Equality,
    /// Its answer goes on with whether the first is less, and whether it is greater.
    Order,
}

/// The positions of `Equal`, `Less` and `Greater` in `Ordering`, and of `Some` in `Option`.
const ORDERINGS: [u32; 3] = [1, 0, 2];
const SOME: u32 = 1;

fn answer(holds: impl IntoIterator<Item = ir::Value>) -> Value {
    Value::tuple(holds.into_iter().map(Value::Leaf).collect::<Vec<_>>())
}

impl Evaluator<'_> {
    /// `a operator b`, where `callee` is `eq` or `partial_cmp`.
    pub(super) fn compare(&mut self, operator: Operator, callee: Describe, operands: [Place; 2]) -> Flow<ir::Value> {
        let question =
            if matches!(operator, Operator::Eq | Operator::Ne) { Question::Equality } else { Question::Order };
        let answer = self.ask(question, callee, operands)?;
        let holds = |position: usize| answer.fields()[position].leaf();
        Ok(match operator {
            Operator::Eq => holds(0),
            Operator::Ne => self.builder.unary(UnaryOp::Not, holds(0)),
            Operator::Lt => holds(1),
            Operator::Gt => holds(2),
            Operator::Le => self.builder.binary(BinaryOp::Or, holds(0), holds(1)),
            Operator::Ge => self.builder.binary(BinaryOp::Or, holds(0), holds(2)),
            _ => unreachable!("not a comparison"),
        })
    }

    fn ask(&mut self, question: Question, callee: Describe, [a, b]: [Place; 2]) -> Flow<Value> {
        match self.calls.resolve(callee) {
            Resolved::Builtin => {
                let (a, b) = (self.operand(Value::reference(a))?, self.operand(Value::reference(b))?);
                Ok(self.ask_of_leaves(question, a, b))
            }
            Resolved::Derived(derived) => {
                let Derived::Compare(variants) = &*derived else { unreachable!("a comparison's callee compares") };
                let (a, b) = (self.referent(a)?.0, self.referent(b)?.0);
                match self.enum_at(&a) {
                    Some(_) => {
                        let (a, b) = (self.read(&a)?, self.read(&b)?);
                        self.ask_of_variants(question, variants, 0, [&a, &b])
                    }
                    None => self.ask_of_fields(question, &variants[0], 0, [&a, &b]),
                }
            }
            _ => {
                let result = self.call(callee, vec![Value::reference(a), Value::reference(b)])?;
                match question {
                    Question::Equality => Ok(Value::tuple([result])),
                    Question::Order => self.answer_of_ordering(&Place::Value(result)),
                }
            }
        }
    }

    fn ask_of_leaves(&mut self, question: Question, a: ir::Value, b: ir::Value) -> Value {
        let is_equal = self.all_lanes(CompareOp::Eq, a, b);
        match question {
            Question::Equality => answer([is_equal]),
            Question::Order => {
                answer([is_equal, self.builder.compare(CompareOp::Lt, a, b), self.builder.compare(CompareOp::Lt, b, a)])
            }
        }
    }

    /// From an `Ordering`, or an `Option` of one.
    fn answer_of_ordering(&mut self, result: &Place) -> Flow<Value> {
        if self.enum_at(result).is_some_and(|adt| adt.variants.len() == ORDERINGS.len()) {
            let holds = ORDERINGS.iter().map(|&variant| self.is_variant(result, variant));
            return holds.collect::<Flow<Vec<_>>>().map(answer);
        }
        let is_some = self.is_variant(result, SOME)?;
        self.branch(is_some, |this, is_some| match is_some {
            true => this.payload(result, SOME).and_then(|ordering| this.answer_of_ordering(&ordering)),
            false => Ok(answer([this.truth(false); 3])),
        })
    }

    /// The first field from `position` on that is not equal decides.
    fn ask_of_fields(
        &mut self,
        question: Question,
        fields: &[Describe],
        position: usize,
        [a, b]: [&Place; 2],
    ) -> Flow<Value> {
        let Some(&callee) = fields.get(position) else {
            let zero = self.index(0);
            return Ok(self.ask_of_leaves(question, zero, zero));
        };
        let part = Part::FromStart(position);
        let parts = [self.field(a, part)?, self.field(b, part)?];
        let first = self.ask(question, callee, parts)?;
        if position + 1 == fields.len() {
            return Ok(first);
        }
        self.branch(first.fields()[0].leaf(), |this, is_equal| match is_equal {
            true => this.ask_of_fields(question, fields, position + 1, [a, b]),
            false => Ok(first.clone()),
        })
    }

    /// The fields decide if both are one variant, from `first` on, and else the discriminants do.
    fn ask_of_variants(
        &mut self,
        question: Question,
        variants: &[Vec<Describe>],
        first: usize,
        [a, b]: [&Value; 2],
    ) -> Flow<Value> {
        let Some(variant) = (first..variants.len()).find(|&variant| !variants[variant].is_empty()) else {
            let (a, b) = (self.cast(a, Scalar::I64), self.cast(b, Scalar::I64));
            return Ok(self.ask_of_leaves(question, a, b));
        };
        let [left, right] = [a, b].map(|value| Place::Value(value.clone()));
        let (is_left, is_right) = (self.is_variant(&left, variant as u32)?, self.is_variant(&right, variant as u32)?);
        let are_both = self.builder.binary(BinaryOp::And, is_left, is_right);
        self.branch(are_both, |this, are_both| {
            if !are_both {
                return this.ask_of_variants(question, variants, variant + 1, [a, b]);
            }
            let (left, right) = (this.variant(&left, variant as u32)?, this.variant(&right, variant as u32)?);
            this.ask_of_fields(question, &variants[variant], 0, [&left, &right])
        })
    }

    pub(super) fn call_derived(&mut self, derived: &Derived, mut arguments: Vec<Value>) -> Flow<Value> {
        match derived {
            Derived::Compare(_) => unreachable!("only an operator compares"),
            Derived::Default(adt, variant, fields) => {
                let fields = fields.iter().map(|&field| self.call(field, Vec::new())).collect::<Flow<Vec<_>>>()?;
                Ok(match adt {
                    Some(adt) => self.adt(adt, *variant, fields),
                    None => Value::tuple(fields),
                })
            }
            Derived::Clone(variants) => {
                let (original, _) = self.referent(Place::Value(arguments.remove(0)))?;
                match self.read(&original)? {
                    Value::Enum(adt, choice) => {
                        let cases = choice.cases.iter().map(|case| (case.0, case)).collect();
                        self.switch(&Choice { tag: choice.tag, cases }, |this, (variant, record)| {
                            let fields = this.clone_fields(&variants[*variant as usize], record.fields())?;
                            Ok(this.adt(adt, *variant, fields))
                        })
                    }
                    Value::Record(kind @ (Kind::Tuple | Kind::Named(_)), fields) => {
                        Ok(Value::Record(kind, self.clone_fields(&variants[0], &fields)?.into()))
                    }
                    _ => unreachable!("only a tuple, a struct or an enum has fields to clone"),
                }
            }
        }
    }

    fn clone_fields(&mut self, callees: &[Describe], fields: &[Value]) -> Flow<Vec<Value>> {
        let originals = fields.iter().map(|field| Value::reference(Place::Value(field.clone())));
        callees.iter().zip(originals).map(|(&callee, original)| self.call(callee, vec![original])).collect()
    }
}
