//! Whatever names something: locals, constants, constructors, functions and methods.

use super::expr::NO_ALLOCATION;
use super::{Lowered, Walk, lowered, member_name, optional, scope, unzip};
use crate::names;
use lanecast_syntax as tree;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{ext::IdentExt, *};

/// The ends of the paths of std's functions that the library has twins for.
const STD_FUNCTIONS: &str = "array::from_fn cmp::max cmp::min Ord::max Ord::min mem::replace mem::swap mem::take \
    iter::from_fn iter::once iter::repeat iter::repeat_n iter::repeat_with iter::successors iter::zip \
    Add::add Sub::sub Mul::mul Div::div Rem::rem BitAnd::bitand BitOr::bitor BitXor::bitxor";

pub fn last(path: &Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// The name by which a struct or variant is known. `Self` can name only a struct, and so needs no check.
pub fn constructor_name(path: &Path) -> Option<String> {
    Some(last(path).unraw().to_string()).filter(|name| name != "Self")
}

/// `path`, if it is a single name.
fn lone_name(path: &ExprPath) -> Option<&Ident> {
    path.path.get_ident().filter(|_| path.qself.is_none())
}

impl Walk<'_> {
    pub fn is_local(&self, path: &ExprPath) -> bool {
        lone_name(path).is_some_and(|name| self.scopes.is_visible(name))
    }

    fn local_mention(&mut self, path: &ExprPath) -> Option<Lowered> {
        let name = lone_name(path)?;
        let mention = self.scopes.mention(name)?;
        Some(lowered(scope::local_name(name).into_token_stream(), tree::Expr::Local(mention)))
    }

    pub fn path(&mut self, path: &ExprPath) -> Lowered {
        let name = last(&path.path);
        match self.local_mention(path) {
            Some(local) => local,
            None if names::is_upper_case(name) => self.constant(path, name.span()),
            None if names::is_capitalised(name) => {
                let witness = self.facts.witness(name.span());
                let fact = self.facts.add(quote_spanned!(name.span()=> __k::read::Bare(#witness).fact()));
                self.construct_as((witness, fact), &path.path, path, Vec::new(), None)
            }
            None => {
                if lone_name(path).is_some() && !self.free_names.contains(name) {
                    self.free_names.push(name.clone());
                }
                // As a field it is coerced only afterwards, and so keeps its own type for the witness.
                let Lowered { shadow, syntax } = self.function(path);
                lowered(quote!(((#shadow,).0)), syntax)
            }
        }
    }

    /// A struct or a variant, made by the expression whose shadow is `shadow`.
    fn construct(
        &mut self,
        path: &Path,
        shadow: impl ToTokens,
        fields: Vec<(String, tree::Expr)>,
        base: Option<tree::Expr>,
    ) -> Lowered {
        let witness = self.facts.about("Adt", last(path).span());
        self.construct_as(witness, path, shadow, fields, base)
    }

    fn construct_as(
        &mut self,
        (witness, adt): (Ident, tree::Fact),
        path: &Path,
        shadow: impl ToTokens,
        fields: Vec<(String, tree::Expr)>,
        base: Option<tree::Expr>,
    ) -> Lowered {
        let (at, syntax) =
            (self.at(last(path).span()), tree::Construct { adt, name: constructor_name(path), fields, base });
        lowered(quote!(__k::tie(#witness, #shadow)), tree::Expr::Construct(at, syntax.into()))
    }

    pub fn struct_literal(&mut self, literal: &ExprStruct) -> Lowered {
        if literal.qself.is_some() {
            return self.refuse(literal, "name the struct directly");
        }
        let (shadows, fields) = unzip(literal.fields.iter().map(|FieldValue { member, expr, .. }| {
            let Lowered { shadow, syntax } = self.stored(expr);
            lowered(quote!(#member: #shadow), (member_name(member), syntax))
        }));
        let (rest, base) = optional(literal.rest.as_ref().map(|base| self.expr(base)));
        let (path, rest) = (&literal.path, rest.iter());
        self.construct(path, quote!(#path { #(#shadows,)* #(..#rest)* }), fields, base)
    }

    pub fn call(&mut self, call: &ExprCall) -> Lowered {
        let at = self.at(super::expr::start(&call.func));
        let callee = match &*call.func {
            Expr::Path(path) if names::allocates(&path.path, call.args.len()) => {
                return self.refuse(path, NO_ALLOCATION);
            }
            Expr::Path(path) => match self.local_mention(path) {
                Some(local) => local,
                None if names::is_capitalised(last(&path.path)) => return self.tuple_constructor(path, call),
                None if self.context.is_library && path.path.segments.len() == 1 => {
                    return self.library_call(at, &path.path.segments[0], call);
                }
                None => self.function(path),
            },
            callee => self.expr(callee),
        };
        let (Lowered { shadow, syntax }, (shadows, arguments)) = (callee, self.arguments(&call.args));
        lowered(quote!(#shadow(#(#shadows),*)), tree::Expr::Call(at, syntax.into(), arguments))
    }

    fn tuple_constructor(&mut self, path: &ExprPath, call: &ExprCall) -> Lowered {
        let (shadows, values) = unzip(call.args.iter().map(|field| self.stored(field)));
        let fields = values.into_iter().enumerate().map(|(position, value)| (position.to_string(), value));
        self.construct(&path.path, quote!(#path(#(#shadows),*)), fields.collect(), None)
    }

    /// A call of a library function, which has only a sibling.
    fn library_call(&mut self, at: tree::At, function: &PathSegment, call: &ExprCall) -> Lowered {
        let PathSegment { ident: name, arguments: turbofish } = function;
        let ((shadows, arguments), (witness, fact)) = (self.exprs(&call.args), self.facts.about("Callee", name.span()));
        lowered(
            quote!(#name::in_kernel #turbofish(#(#shadows),*).result(#witness)),
            tree::Expr::Call(at, tree::Expr::Function(at, fact).into(), arguments),
        )
    }

    /// The function stays in the shadow, paired with its sibling so that both get the same generic arguments.
    fn function(&mut self, path: &ExprPath) -> Lowered {
        let span = last(&path.path).span();
        let (at, (witness, fact)) = (self.at(span), self.facts.about("Function", span));
        let shadow = match self.scalar_owner(path) {
            Some(scalar) => {
                let sibling = names::sibling(last(&path.path));
                quote_spanned!(span=> __k::scalar_function(#witness, #path, __k::ScalarMethods::<#scalar>::#sibling))
            }
            None => {
                let sibling = sibling_path(path, span);
                quote_spanned!(span=> __k::paired(#witness, #path, #sibling))
            }
        };
        lowered(shadow, tree::Expr::Function(at, fact))
    }

    /// The scalar type whose inherent method `path` names, if it does.
    fn scalar_owner(&self, path: &ExprPath) -> Option<Ident> {
        let segments: Vec<_> = path.path.segments.iter().map(|segment| &segment.ident).collect();
        let owner = match (&path.qself, &segments[..]) {
            (Some(qualified), [_]) => names::of_type(&qualified.ty)?,
            (None, [owner, _]) => owner,
            _ => return None,
        };
        let owner = if owner == "Self" { names::of_type(self.context.self_type.as_ref()?)? } else { owner };
        (names::is_scalar(owner) && names::is_scalar_method(last(&path.path))).then(|| owner.clone())
    }

    pub fn method_call(&mut self, call: &ExprMethodCall) -> Lowered {
        if call.args.is_empty() && names::is_listed("collect to_string to_vec", &call.method) {
            return self.refuse(&call.method, NO_ALLOCATION);
        }
        let (span, sibling, turbofish) = (call.method.span(), names::sibling(&call.method), &call.turbofish);
        let (at, Lowered { shadow: receiver, syntax }) = (self.at(span), self.expr(&call.receiver));
        let (receiver, probe) = self.probes.route(self.context, call, receiver);
        let ((shadows, arguments), (witness, fact)) =
            (self.arguments(&method_arguments(call)), self.facts.about("Callee", span));
        lowered(
            quote_spanned!(span=> #receiver.#sibling #turbofish(#(#shadows),*) #probe.result(#witness)),
            tree::Expr::MethodCall(at, fact, syntax.into(), arguments),
        )
    }
}

/// A kernel has no strings, so the message of an `expect` becomes a closure that panics with it.
fn method_arguments(call: &ExprMethodCall) -> Vec<Expr> {
    let arguments = call.args.iter().map(|argument| match argument {
        Expr::Lit(ExprLit { lit: Lit::Str(message), .. }) if call.method == "expect" => {
            let template = LitStr::new(&message.value().replace('{', "{{").replace('}', "}}"), message.span());
            parse_quote_spanned!(call.method.span()=> || panic!(#template))
        }
        _ => argument.clone(),
    });
    arguments.collect()
}

fn sibling_path(path: &ExprPath, span: Span) -> TokenStream {
    let mut sibling = path.clone();
    let owner = path.path.segments.iter().rev().nth(1).map(|segment| &segment.ident);
    let function = sibling.path.segments.last_mut().expect("a path has a segment");
    if owner.is_some_and(|owner| STD_FUNCTIONS.split(' ').any(|known| known == format!("{owner}::{}", function.ident)))
    {
        let PathSegment { ident: name, arguments: turbofish } = function;
        return quote_spanned!(span=> __k::functions::#owner::#name::in_kernel #turbofish);
    }
    if path.qself.is_none() && !owner.is_some_and(names::is_type) {
        let turbofish = std::mem::take(&mut function.arguments);
        return quote_spanned!(span=> #sibling::in_kernel #turbofish);
    }
    function.ident = names::sibling(&function.ident);
    // Std's traits hold no siblings. Those of these are on every type.
    if owner.is_some_and(|owner| names::is_listed("Clone Default From Into TryFrom TryInto", owner)) {
        return quote_spanned!(span=> <_>::#function);
    }
    sibling.into_token_stream()
}
