//! Patterns.

use super::expr::{NO_TEXT, literal};
use super::path::{constructor_name, last};
use super::{Lowered, Walk, lowered, member_name, unzip};
use crate::names;
use lanecast_syntax::{Binding, Bound, Mode, Part, Pattern};
use quote::{ToTokens, quote};
use syn::{punctuated::Punctuated, spanned::Spanned, visit_mut::VisitMut, *};

/// What the patterns around a pattern say about it.
#[derive(Clone, Copy)]
struct Position {
    /// Only where a match can fail is a capitalised name taken for a variant or a constant.
    is_refutable: bool,
    /// After the first of several alternatives, the names are already bound.
    declares: bool,
    is_under_reference: bool,
}

/// `pattern` as a list with no `|` between cases that could both match. Rust tries a guard once for each, in this order.
pub fn alternatives(pattern: &Pat) -> Vec<Pat> {
    /// Replaces the first such `|` with its case at this position, and counts its cases.
    struct Choose(usize, Option<usize>);
    impl VisitMut for Choose {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            match pattern {
                _ if self.1.is_some() => {}
                Pat::Or(PatOr { cases, .. }) if !cases.iter().all(|case| matches!(case, Pat::Lit(_))) => {
                    (self.1, *pattern) = (Some(cases.len()), cases[self.0].clone());
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }
    let choose = |position| {
        let (mut chosen, mut choice) = (pattern.clone(), Choose(position, None));
        choice.visit_pat_mut(&mut chosen);
        (chosen, choice.1)
    };
    match choose(0) {
        (whole, None) => vec![whole],
        (_, Some(count)) => (0..count).flat_map(|position| alternatives(&choose(position).0)).collect(),
    }
}

/// Whether it is `..`, or `name @ ..`.
fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

impl Walk<'_> {
    pub fn refutable(&mut self, pattern: &Pat) -> Lowered<Pattern> {
        self.pattern(pattern, Position { is_refutable: true, declares: true, is_under_reference: false })
    }

    pub fn irrefutable(&mut self, pattern: &Pat) -> Lowered<Pattern> {
        self.pattern(pattern, Position { is_refutable: false, declares: true, is_under_reference: false })
    }

    fn pattern(&mut self, pattern: &Pat, position: Position) -> Lowered<Pattern> {
        let unchanged = |syntax| lowered(pattern.to_token_stream(), syntax);
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => unchanged(Pattern::Wild),
            Pat::Ident(PatIdent { ident, by_ref: None, mutability: None, subpat: None, .. })
                if position.is_refutable && names::is_capitalised(ident) =>
            {
                unchanged(self.named(&parse_quote!(#ident)))
            }
            Pat::Ident(binding) => self.binding(binding, position),
            Pat::Path(path) => unchanged(self.named(path)),
            Pat::Lit(literal) => unchanged(Pattern::Equals(self.bound(&Expr::Lit(literal.clone())))),
            Pat::Range(PatRange { start, limits, end, .. }) => {
                let [start, end] = [start, end].map(|bound| bound.as_ref().map(|bound| self.bound(bound)));
                let is_inclusive = matches!(limits, RangeLimits::Closed(_));
                unchanged(Pattern::Range(start, end, is_inclusive))
            }
            Pat::Paren(PatParen { pat, .. }) => {
                let Lowered { shadow, syntax } = self.pattern(pat, position);
                lowered(quote!((#shadow)), syntax)
            }
            Pat::Type(PatType { pat, ty, .. }) => {
                let Lowered { shadow, syntax } = self.pattern(pat, position);
                lowered(quote!(#shadow: #ty), syntax)
            }
            Pat::Reference(PatReference { mutability, pat, .. }) => {
                let Lowered { shadow, syntax } = self.pattern(pat, Position { is_under_reference: true, ..position });
                lowered(quote!(&#mutability (#shadow)), Pattern::Reference(syntax.into()))
            }
            Pat::Or(PatOr { cases, .. }) => {
                let (shadows, syntax) = unzip(cases.iter().enumerate().map(|(index, case)| {
                    self.pattern(
                        case,
                        Position { is_refutable: true, declares: position.declares && index == 0, ..position },
                    )
                }));
                lowered(quote!((#(#shadows)|*)), Pattern::Or(syntax))
            }
            Pat::Tuple(PatTuple { elems, .. }) => {
                let Lowered { shadow, syntax } = self.positional(elems, position);
                lowered(quote!((#shadow)), Pattern::Fields(None, syntax))
            }
            Pat::TupleStruct(PatTupleStruct { qself: None, path, elems, .. }) => {
                let (Lowered { shadow, syntax }, name) = (self.positional(elems, position), constructor_name(path));
                lowered(quote!(#path(#shadow)), Pattern::Fields(name, syntax))
            }
            Pat::Struct(PatStruct { qself: None, path, fields, rest, .. }) => {
                let (shadows, syntax) = unzip(fields.iter().map(|FieldPat { member, pat, .. }| {
                    let (Lowered { shadow, syntax }, name) = (self.pattern(pat, position), member_name(member));
                    lowered(quote!(#member: #shadow), (Part::Named(name), syntax))
                }));
                let name = constructor_name(path);
                lowered(quote!(#path { #(#shadows,)* #rest }), Pattern::Fields(name, syntax))
            }
            Pat::Slice(PatSlice { elems, .. }) => {
                let Lowered { shadow, syntax } = self.positional(elems, position);
                let has_rest = elems.iter().any(is_rest);
                lowered(quote!([#shadow]), Pattern::Elements(syntax, has_rest))
            }
            _ => self.refuse(pattern, "a kernel cannot hold this kind of pattern"),
        }
    }

    fn binding(
        &mut self,
        PatIdent { by_ref, mutability, ident, subpat, .. }: &PatIdent,
        position: Position,
    ) -> Lowered<Pattern> {
        if position.declares {
            self.scopes.declare(ident);
        }
        let Some(mention) = self.scopes.mention(ident) else {
            return self.refuse(ident, "every alternative must bind the same names");
        };
        // With a subpattern it can only be a binding, so rustc refuses a constant that is spelt like one.
        let Lowered { shadow, syntax } = match subpat {
            Some((_, pattern)) => self.pattern(pattern, position),
            None => lowered(quote!(_), Pattern::Wild),
        };
        let mode = match (by_ref, mutability) {
            (None, None) => Mode::Default,
            (None, Some(_)) => Mode::Mutable,
            (Some(_), None) => Mode::Reference,
            (Some(_), Some(_)) => Mode::MutableReference,
        };
        let references = position.is_under_reference.then(|| {
            let (witness, fact) = self.facts.about("References", ident.span());
            self.notes.extend(quote!(__k::place(#witness, &#ident);));
            fact
        });
        lowered(
            quote!(#by_ref #mutability #ident @ #shadow),
            Pattern::Bind(Binding { name: mention, mode, references, pattern: syntax }.into()),
        )
    }

    /// A list that may have one `..`.
    fn positional(
        &mut self,
        patterns: &Punctuated<Pat, Token![,]>,
        position: Position,
    ) -> Lowered<Vec<(Part<String>, Pattern)>> {
        let (mut shadows, mut parts, mut is_after_rest) = (Vec::new(), Vec::new(), false);
        for (index, pattern) in patterns.iter().enumerate() {
            let [from_start, from_end] = [index, patterns.len() - index];
            let part = match is_after_rest {
                _ if is_rest(pattern) => Part::Rest(from_start, from_end - 1),
                true => Part::FromEnd(from_end),
                false => Part::FromStart(from_start),
            };
            is_after_rest |= is_rest(pattern);
            let Lowered { shadow, syntax } = self.pattern(pattern, position);
            shadows.push(shadow);
            if !matches!(pattern, Pat::Rest(_)) {
                parts.push((part, syntax));
            }
        }
        lowered(quote!(#(#shadows,)*), parts)
    }

    /// A constant, or a variant with no fields.
    fn named(&mut self, path: &ExprPath) -> Pattern {
        if names::is_upper_case(last(&path.path)) {
            return Pattern::Equals(self.bound(&Expr::Path(path.clone())));
        }
        Pattern::Unit(constructor_name(&path.path))
    }

    /// What a value is compared with.
    fn bound(&mut self, expr: &Expr) -> Bound {
        let (digits, is_negated) = match expr {
            Expr::Lit(literal) if !matches!(literal.lit, Lit::ByteStr(_)) => (&literal.lit, false),
            Expr::Unary(ExprUnary { expr, .. }) if let Expr::Lit(literal) = &**expr => (&literal.lit, true),
            _ => {
                let (shadow, fact) = self.constant_fact(expr, expr.span());
                self.notes.extend(quote!(#shadow;));
                return Bound::Constant(fact);
            }
        };
        Bound::Literal(literal(digits, is_negated).unwrap_or_else(|| {
            self.error(digits, NO_TEXT);
            lanecast_syntax::Literal::Bits(0)
        }))
    }
}
