//! Blocks, statements, branches, loops and closures.

use super::pattern::alternatives;
use super::{Lowered, Walk, lowered, number, optional, unzip};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::*;

pub struct OpenLabel {
    name: Option<Lifetime>,
    number: usize,
    is_loop: bool,
}

pub fn unit() -> Lowered {
    lowered(quote!(()), quote!(Expr::Tuple(&[])))
}

impl Walk<'_> {
    pub fn block(&mut self, block: &Block) -> Lowered {
        let (statements, tail) = match &block.stmts[..] {
            [statements @ .., Stmt::Expr(tail, None)] => (statements, Some(tail)),
            statements => (statements, None),
        };
        self.scoped(|walk| {
            let (shadows, mut syntax) = unzip(statements.iter().map(|statement| walk.statement(statement)));
            syntax.retain(|statement| !statement.is_empty());
            // With no tail the shadow has none either, so that a block that diverges still has any type.
            let Lowered { shadow: tail, syntax: value } =
                tail.map_or(lowered(quote!(), unit().syntax), |tail| walk.expr(tail));
            let syntax = quote!(Expr::Block(&[#(#syntax),*], &#value));
            lowered(quote_spanned!(block.brace_token.span=> { #(#shadows)* #tail }), syntax)
        })
    }

    pub fn statement(&mut self, statement: &Stmt) -> Lowered {
        let Lowered { shadow, syntax } = match statement {
            Stmt::Local(local) => return self.local(local),
            Stmt::Item(Item::Macro(item)) => self.refuse(&item.mac.path, "define the macro outside the function"),
            Stmt::Item(item) => return lowered(item.to_token_stream(), quote!()),
            Stmt::Expr(expr, _) => self.expr(expr),
            Stmt::Macro(statement) => self.macro_call(&statement.mac),
        };
        lowered(quote!(#shadow;), quote!(Statement::Expr(#syntax)))
    }

    fn local(&mut self, local: &Local) -> Lowered {
        let at = self.at(local.let_token.span);
        let value = local.init.as_ref().map(|init| self.expr(&init.expr));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref()).map(|(_, block)| self.expr(block));
        let Lowered { shadow: pattern, syntax } = match otherwise {
            Some(_) => self.refutable(&local.pat),
            None => self.irrefutable(&local.pat),
        };
        let notes = std::mem::take(&mut self.notes);
        match (value, otherwise) {
            (None, _) => lowered(quote!(let #pattern; #notes), quote!(Statement::Declare(#syntax))),
            (Some(Lowered { shadow: value, syntax: value_syntax }), otherwise) => {
                let (block, otherwise) = otherwise.map(|block| (block.shadow, block.syntax)).unzip();
                let (block, otherwise) = (block.map(|block| quote!(else { #block })), optional(otherwise));
                lowered(
                    quote!(let #pattern = #value #block; #notes),
                    quote!(Statement::Let(#at, #syntax, #value_syntax, #otherwise)),
                )
            }
        }
    }

    /// The condition of an `if`, a `while` or a guard, as a list of `Condition`s. Gives the notes of its patterns too.
    fn condition(&mut self, condition: &Expr) -> (Lowered, TokenStream) {
        match condition {
            Expr::Let(test) => {
                let (at, Lowered { shadow: value, syntax }) = (self.at(test.let_token.span), self.expr(&test.expr));
                let Lowered { shadow: pattern, syntax: pattern_syntax } = self.refutable(&test.pat);
                let test =
                    lowered(quote!(let #pattern = #value), quote!(Condition::Let(#at, #pattern_syntax, #syntax),));
                (test, std::mem::take(&mut self.notes))
            }
            Expr::Binary(ExprBinary { left, op: BinOp::And(_), right, .. }) if has_let(condition) => {
                let ((left, left_notes), (right, right_notes)) = (self.condition(left), self.condition(right));
                let ([left, right], syntax) = ([left.shadow, right.shadow], [left.syntax, right.syntax]);
                (lowered(quote!(#left && #right), quote!(#(#syntax)*)), quote!(#left_notes #right_notes))
            }
            _ => {
                let Lowered { shadow, syntax } = self.expr(condition);
                (lowered(shadow, quote!(Condition::Holds(#syntax),)), quote!())
            }
        }
    }

    /// A condition and the code that it guards, which sees its bindings.
    fn guarded(&mut self, condition: &Expr, body: impl FnOnce(&mut Self) -> Lowered) -> (Lowered, Lowered) {
        self.scoped(|walk| {
            let (Lowered { shadow, syntax }, notes) = walk.condition(condition);
            walk.notes.extend(notes);
            (lowered(shadow, quote!(&[#syntax])), walk.after_notes(body))
        })
    }

    pub fn if_else(&mut self, expr: &ExprIf) -> Lowered {
        let (at, keyword) = (self.at(expr.if_token.span), expr.if_token);
        let (condition, yes) = self.guarded(&expr.cond, |walk| walk.block(&expr.then_branch));
        let no = expr.else_branch.as_ref().map_or_else(unit, |(_, no)| self.expr(no));
        let ([condition, yes, no], [a, b, c]) = forms([condition, yes, no]);
        lowered(quote!((#keyword #condition #yes else { #no })), quote!(Expr::If(#at, #a, &#b, &#c)))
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
        lowered(quote!((match #value { #(#shadows)* })), quote!(Expr::Match(#at, &#syntax, &[#(#arms),*])))
    }

    fn arm(&mut self, pattern: &Pat, guard: Option<&Expr>, body: &Expr) -> Lowered {
        let pattern = self.refutable(pattern);
        let notes = std::mem::take(&mut self.notes);
        let body = |walk: &mut Self| {
            walk.notes.extend(notes.clone());
            walk.after_notes(|walk| walk.expr(body))
        };
        let (keyword, (guard, body)) = match guard {
            Some(guard) => (quote!(if), self.guarded(guard, body)),
            None => (quote!(), (lowered(quote!(), quote!(&[])), body(self))),
        };
        let ([pattern, guard, body], [a, b, c]) = forms([pattern, guard, body]);
        lowered(quote!(#pattern #keyword #guard => #body), quote!(Arm { pattern: #a, guard: #b, body: #c }))
    }

    /// Lowers `inner` where `break` can name `label`. Gives the label's number too.
    fn labelled<T>(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        inner: impl FnOnce(&mut Self) -> T,
    ) -> (Literal, T) {
        let name = label.as_ref().map(|label| label.name.clone());
        self.labels.push(OpenLabel { name, number: self.label_count, is_loop });
        let label = number(self.label_count);
        self.label_count += 1;
        let result = inner(self);
        self.labels.pop();
        (label, result)
    }

    pub fn labelled_block(&mut self, ExprBlock { label: name, block, .. }: &ExprBlock) -> Lowered {
        let at = self.at(block.brace_token.span.open());
        let (label, Lowered { shadow, syntax }) = self.labelled(name, false, |walk| walk.block(block));
        lowered(quote!((#name #shadow)), quote!(Expr::Labelled(#at, #label, &#syntax)))
    }

    pub fn endless_loop(&mut self, ExprLoop { label: name, loop_token, body, .. }: &ExprLoop) -> Lowered {
        let at = self.at(loop_token.span);
        let (label, Lowered { shadow, syntax }) = self.labelled(name, true, |walk| walk.block(body));
        lowered(quote!((#name loop #shadow)), quote!(Expr::While(#at, #label, &[], &#syntax)))
    }

    pub fn while_loop(&mut self, ExprWhile { label: name, while_token, cond, body, .. }: &ExprWhile) -> Lowered {
        let at = self.at(while_token.span);
        let (label, parts) = self.labelled(name, true, |walk| walk.guarded(cond, |walk| walk.block(body)));
        let ([condition, body], [a, b]) = forms(parts.into());
        lowered(quote!((#name while #condition #body)), quote!(Expr::While(#at, #label, #a, &#b)))
    }

    pub fn for_loop(&mut self, expr: &ExprForLoop) -> Lowered {
        let (name, at, span) = (&expr.label, self.at(expr.for_token.span), super::expr::start(&expr.expr));
        let (items, (witness, fact)) = (self.expr(&expr.expr), self.callee_witness("operator", Some("ForEach"), span));
        let (label, (pattern, body)) = self.labelled(name, true, |walk| {
            walk.scoped(|walk| (walk.irrefutable(&expr.pat), walk.after_notes(|walk| walk.block(&expr.body))))
        });
        let ([items, pattern, body], [a, b, c]) = forms([items, pattern, body]);
        lowered(
            quote!((#name for #pattern in *__k::only(#witness, &#items) #body)),
            quote!(Expr::For(#at, &ForLoop { label: #label, for_each: #fact, items: #a, pattern: #b, body: #c })),
        )
    }

    /// The number of the label that a `break` or `continue` names.
    fn target(&mut self, name: &Option<Lifetime>) -> Literal {
        let is_named = |open: &&OpenLabel| if name.is_some() { open.name == *name } else { open.is_loop };
        let candidates: Vec<usize> = self.labels.iter().filter(is_named).map(|open| open.number).collect();
        // Labels are hygienic, so the innermost of two that are spelt alike need not be the one.
        if name.is_some() && candidates.len() > 1 {
            self.refuse(name, "two loops around this have the same label; rename one");
        }
        // With no candidate, rustc refuses the plain function.
        number(candidates.last().copied().unwrap_or_default())
    }

    /// The value of a `break` or a `return`.
    fn carried(&mut self, value: &Option<Box<Expr>>) -> Lowered {
        value.as_ref().map_or(lowered(quote!(), unit().syntax), |value| self.expr(value))
    }

    pub fn break_out(&mut self, ExprBreak { break_token, label, expr, .. }: &ExprBreak) -> Lowered {
        let (at, target, Lowered { shadow, syntax }) =
            (self.at(break_token.span), self.target(label), self.carried(expr));
        lowered(quote!((#break_token #label #shadow)), quote!(Expr::Break(#at, #target, &#syntax)))
    }

    pub fn continue_loop(&mut self, ExprContinue { continue_token, label, .. }: &ExprContinue) -> Lowered {
        let (at, target) = (self.at(continue_token.span), self.target(label));
        lowered(quote!((#continue_token #label)), quote!(Expr::Continue(#at, #target)))
    }

    pub fn return_early(&mut self, ExprReturn { return_token, expr, .. }: &ExprReturn) -> Lowered {
        self.has_return = true;
        let (at, Lowered { shadow, syntax }) = (self.at(return_token.span), self.carried(expr));
        lowered(quote!((#return_token #shadow)), quote!(Expr::Return(#at, &#syntax)))
    }

    pub fn question_mark(&mut self, ExprTry { expr, question_token, .. }: &ExprTry) -> Lowered {
        self.has_return = true;
        let (at, Lowered { shadow, syntax }) = (self.at(question_token.span), self.expr(expr));
        let (witness, fact) = self.callee_witness("operator", Some("Try"), question_token.span);
        lowered(
            quote!(({ if false { return __k::returned(#witness); } (*__k::right(#witness, &#shadow))#question_token })),
            quote!(Expr::Try(#at, #fact, &#syntax)),
        )
    }

    pub fn closure(&mut self, closure: &ExprClosure) -> Lowered {
        let ExprClosure { lifetimes, capture, inputs, output, body, asyncness, .. } = closure;
        if let Some(keyword) = asyncness {
            return self.refuse(keyword, "a kernel cannot be `async`");
        }
        let [first_binding, first_mention] = self.scopes.counts();
        let (parameters, Lowered { shadow, syntax }) = self.routine(inputs, |walk| walk.expr(body));
        let ([_, end_mention], is_move) = (self.scopes.counts(), capture.is_some());
        lowered(
            quote!((#lifetimes #capture |#(#parameters),*| #output { loop {} #shadow })),
            quote!(Expr::Closure(&Closure {
                routine: #syntax, is_move: #is_move, first_binding: #first_binding, mentions: #first_mention..#end_mention,
            })),
        )
    }
}

fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(ExprBinary { left, op: BinOp::And(_), right, .. }) => has_let(left) || has_let(right),
        _ => matches!(condition, Expr::Let(_)),
    }
}

/// The shadows of `parts`, and their syntax.
pub fn forms<const N: usize>(parts: [Lowered; N]) -> ([TokenStream; N], [TokenStream; N]) {
    (parts.each_ref().map(|part| part.shadow.clone()), parts.map(|part| part.syntax))
}
