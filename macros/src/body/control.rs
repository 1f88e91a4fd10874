//! Blocks, statements, branches, loops and closures.

use super::operator::{Operand, Taken};
use super::pattern::alternatives;
use super::{Lowered, Walk, lowered, optional, unzip};
use lanecast_syntax::{self as tree, Condition, Statement};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::*;

pub struct OpenLabel {
    name: Option<Lifetime>,
    number: tree::Label,
    is_loop: bool,
}

pub fn unit() -> tree::Expr {
    tree::Expr::Tuple(Vec::new())
}

impl Walk<'_> {
    pub fn block(&mut self, block: &Block) -> Lowered {
        let (statements, tail) = match &block.stmts[..] {
            [statements @ .., Stmt::Expr(tail, None)] => (statements, Some(tail)),
            statements => (statements, None),
        };
        self.scoped(|walk| {
            let (shadows, statements) = unzip(statements.iter().map(|statement| walk.statement(statement)));
            let Lowered { shadow: tail, syntax: value } = walk.or_unit(tail);
            let syntax = tree::Expr::Block(statements.into_iter().flatten().collect(), value.into());
            lowered(quote_spanned!(block.brace_token.span=> { #(#shadows)* #tail }), syntax)
        })
    }

    /// A value that may be left out. The shadow then has none either, so that a block that diverges still has any type.
    fn or_unit(&mut self, value: Option<&Expr>) -> Lowered {
        value.map_or(lowered(quote!(), unit()), |value| self.stored(value))
    }

    /// An item has no syntax.
    pub fn statement(&mut self, statement: &Stmt) -> Lowered<Option<Statement>> {
        let Lowered { shadow, syntax } = match statement {
            Stmt::Local(local) => return self.local(local),
            Stmt::Item(Item::Macro(item)) => self.refuse(&item.mac.path, "define the macro outside the function"),
            Stmt::Item(item) => return lowered(item.to_token_stream(), None),
            Stmt::Expr(expr, _) => self.expr(expr),
            Stmt::Macro(statement) => self.macro_call(&statement.mac),
        };
        lowered(quote!(#shadow;), Some(Statement::Expr(syntax)))
    }

    fn local(&mut self, local: &Local) -> Lowered<Option<Statement>> {
        let at = self.at(local.let_token.span);
        let is_typed = matches!(local.pat, Pat::Type(_));
        let value =
            local.init.as_ref().map(|init| if is_typed { self.stored(&init.expr) } else { self.expr(&init.expr) });
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref()).map(|(_, block)| self.expr(block));
        let Lowered { shadow: pattern, syntax } = match otherwise {
            Some(_) => self.refutable(&local.pat),
            None => self.irrefutable(&local.pat),
        };
        let notes = std::mem::take(&mut self.notes);
        let Some(Lowered { shadow: value, syntax: value_syntax }) = value else {
            return lowered(quote!(let #pattern; #notes), Some(Statement::Declare(syntax)));
        };
        let (block, otherwise) = optional(otherwise);
        let block = block.map(|block| quote!(else { #block }));
        lowered(quote!(let #pattern = #value #block; #notes), Some(Statement::Let(at, syntax, value_syntax, otherwise)))
    }

    /// The condition of an `if`, a `while` or a guard. Gives the notes of its patterns too.
    fn condition(&mut self, condition: &Expr) -> (Lowered<Vec<Condition>>, TokenStream) {
        match condition {
            Expr::Let(test) => {
                let (at, Lowered { shadow: value, syntax }) = (self.at(test.let_token.span), self.expr(&test.expr));
                let Lowered { shadow: pattern, syntax: pattern_syntax } = self.refutable(&test.pat);
                let test = lowered(quote!(let #pattern = #value), vec![Condition::Let(at, pattern_syntax, syntax)]);
                (test, std::mem::take(&mut self.notes))
            }
            Expr::Binary(ExprBinary { left, op: BinOp::And(_), right, .. }) if has_let(condition) => {
                let ((left, left_notes), (right, right_notes)) = (self.condition(left), self.condition(right));
                let (shadows, links) = unzip([left, right]);
                (
                    lowered(quote!(#(#shadows)&&*), links.into_iter().flatten().collect()),
                    quote!(#left_notes #right_notes),
                )
            }
            _ => {
                let Lowered { shadow, syntax } = self.expr(condition);
                (lowered(shadow, vec![Condition::Holds(syntax)]), quote!())
            }
        }
    }

    /// A condition and then the code that it guards, which sees its bindings.
    fn guarded(
        &mut self,
        condition: &Expr,
        body: impl FnOnce(&mut Self) -> Lowered,
    ) -> (Lowered<Vec<Condition>>, Lowered) {
        self.scoped(|walk| {
            let (condition, notes) = walk.condition(condition);
            walk.notes.extend(notes);
            (condition, walk.after_notes(body))
        })
    }

    pub fn if_else(&mut self, expr: &ExprIf) -> Lowered {
        let (at, keyword) = (self.at(expr.if_token.span), expr.if_token);
        let (condition, yes) = self.guarded(&expr.cond, |walk| walk.block(&expr.then_branch));
        let no = self.or_unit(expr.else_branch.as_ref().map(|(_, no)| &**no));
        let (test, first, second) = (condition.shadow, yes.shadow, no.shadow);
        let syntax = tree::Expr::If(at, condition.syntax, yes.syntax.into(), no.syntax.into());
        lowered(quote!((#keyword #test #first else { #second })), syntax)
    }

    pub fn match_arms(&mut self, expr: &ExprMatch) -> Lowered {
        let (at, Lowered { shadow: value, syntax }) = (self.at(expr.match_token.span), self.expr(&expr.expr));
        let arms = expr.arms.iter().flat_map(|arm| match &arm.pat {
            Pat::Guard(PatGuard { pat, guard, .. }) => {
                alternatives(pat).into_iter().map(|pattern| (pattern, Some(&**guard), &*arm.body)).collect()
            }
            pattern => vec![(pattern.clone(), None, &*arm.body)],
        });
        let (shadows, arms) =
            unzip(arms.map(|(pattern, guard, body)| self.scoped(|walk| walk.arm(&pattern, guard, body))));
        lowered(quote!((match #value { #(#shadows)* })), tree::Expr::Match(at, syntax.into(), arms))
    }

    fn arm(&mut self, pattern: &Pat, guard: Option<&Expr>, body: &Expr) -> Lowered<tree::Arm> {
        let pattern = self.refutable(pattern);
        let notes = std::mem::take(&mut self.notes);
        let body = |walk: &mut Self| {
            walk.notes.extend(notes.clone());
            walk.after_notes(|walk| walk.stored(body))
        };
        let (keyword, (guard, body)) = match guard {
            Some(guard) => (quote!(if), self.guarded(guard, body)),
            None => (quote!(), (Lowered::default(), body(self))),
        };
        let (case, test, value) = (pattern.shadow, guard.shadow, body.shadow);
        let syntax = tree::Arm { pattern: pattern.syntax, guard: guard.syntax, body: body.syntax };
        lowered(quote!(#case #keyword #test => #value), syntax)
    }

    /// Lowers `inner` where `break` can name `label`. Gives the label's number too.
    fn labelled<T>(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        inner: impl FnOnce(&mut Self) -> T,
    ) -> (tree::Label, T) {
        let (name, number) = (label.as_ref().map(|label| label.name.clone()), self.label_count);
        self.labels.push(OpenLabel { name, number, is_loop });
        self.label_count += 1;
        let result = inner(self);
        self.labels.pop();
        (number, result)
    }

    pub fn labelled_block(&mut self, ExprBlock { label: name, block, .. }: &ExprBlock) -> Lowered {
        let at = self.at(block.brace_token.span.open());
        let (label, Lowered { shadow, syntax }) = self.labelled(name, false, |walk| walk.block(block));
        lowered(quote!((#name #shadow)), tree::Expr::Labelled(at, label, syntax.into()))
    }

    pub fn endless_loop(&mut self, ExprLoop { label: name, loop_token, body, .. }: &ExprLoop) -> Lowered {
        let at = self.at(loop_token.span);
        let (label, Lowered { shadow, syntax }) = self.labelled(name, true, |walk| walk.block(body));
        lowered(quote!((#name loop #shadow)), tree::Expr::While(at, label, Vec::new(), syntax.into()))
    }

    pub fn while_loop(&mut self, ExprWhile { label: name, while_token, cond, body, .. }: &ExprWhile) -> Lowered {
        let at = self.at(while_token.span);
        let (label, (Lowered { shadow: test, syntax: conditions }, Lowered { shadow, syntax })) =
            self.labelled(name, true, |walk| walk.guarded(cond, |walk| walk.block(body)));
        lowered(quote!((#name while #test #shadow)), tree::Expr::While(at, label, conditions, syntax.into()))
    }

    pub fn for_loop(&mut self, expr: &ExprForLoop) -> Lowered {
        let (name, at) = (&expr.label, self.at(expr.for_token.span));
        let Operand { shadow: source, syntax: items, witness } = self.operand(&expr.expr, Taken::InPlace);
        let for_each = self.facts.operator("ForEach", [&witness; 2], super::expr::start(&expr.expr));
        let (label, (Lowered { shadow: item, syntax: pattern }, Lowered { shadow, syntax: body })) =
            self.labelled(name, true, |walk| {
                walk.scoped(|walk| (walk.irrefutable(&expr.pat), walk.after_notes(|walk| walk.block(&expr.body))))
            });
        let syntax = tree::ForLoop { label, for_each, items, pattern, body };
        lowered(quote!((#name for #item in #source #shadow)), tree::Expr::For(at, syntax.into()))
    }

    /// The label that a `break` or `continue` names.
    fn target(&mut self, name: &Option<Lifetime>) -> tree::Label {
        let is_named = |open: &&OpenLabel| if name.is_some() { open.name == *name } else { open.is_loop };
        let candidates: Vec<_> = self.labels.iter().filter(is_named).map(|open| open.number).collect();
        // Labels are hygienic, so the innermost of two that are spelt alike need not be the one.
        if name.is_some() && candidates.len() > 1 {
            self.error(name, "two loops around this have the same label; rename one");
        }
        // With no candidate, rustc refuses the plain function.
        candidates.last().copied().unwrap_or_default()
    }

    pub fn break_out(&mut self, ExprBreak { break_token, label, expr, .. }: &ExprBreak) -> Lowered {
        let (at, target, Lowered { shadow, syntax }) =
            (self.at(break_token.span), self.target(label), self.or_unit(expr.as_deref()));
        lowered(quote!((#break_token #label #shadow)), tree::Expr::Break(at, target, syntax.into()))
    }

    pub fn continue_loop(&mut self, ExprContinue { continue_token, label, .. }: &ExprContinue) -> Lowered {
        let (at, target) = (self.at(continue_token.span), self.target(label));
        lowered(quote!((#continue_token #label)), tree::Expr::Continue(at, target))
    }

    pub fn return_early(&mut self, ExprReturn { return_token, expr, .. }: &ExprReturn) -> Lowered {
        self.has_return = true;
        let (at, Lowered { shadow, syntax }) = (self.at(return_token.span), self.or_unit(expr.as_deref()));
        lowered(quote!((#return_token #shadow)), tree::Expr::Return(at, syntax.into()))
    }

    pub fn question_mark(&mut self, ExprTry { expr, question_token, .. }: &ExprTry) -> Lowered {
        self.has_return = true;
        let (at, result) = (self.at(question_token.span), self.facts.witness(question_token.span));
        let Operand { shadow, syntax, witness } = self.operand(expr, Taken::InPlace);
        let convert = self.facts.operator("Try", [&result, &witness], question_token.span);
        lowered(
            quote!(({ if false { return __k::instance(#result); } #shadow #question_token })),
            tree::Expr::Try(at, convert, syntax.into()),
        )
    }

    pub fn closure(&mut self, closure: &ExprClosure) -> Lowered {
        let ExprClosure { lifetimes, capture, inputs, output, body, asyncness, .. } = closure;
        if let Some(keyword) = asyncness {
            return self.refuse(keyword, "a kernel cannot be `async`");
        }
        let [first_binding, first_mention] = self.scopes.counts();
        let (parameters, Lowered { shadow, syntax: routine }) = self.routine(inputs, |walk| walk.expr(body));
        let [_, end_mention] = self.scopes.counts();
        let syntax =
            tree::Closure { routine, is_move: capture.is_some(), first_binding, mentions: first_mention..end_mention };
        lowered(
            quote!((#lifetimes #capture |#(#parameters),*| #output { loop {} #shadow })),
            tree::Expr::Closure(syntax.into()),
        )
    }
}

fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(ExprBinary { left, op: BinOp::And(_), right, .. }) => has_let(left) || has_let(right),
        _ => matches!(condition, Expr::Let(_)),
    }
}
