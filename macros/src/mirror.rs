//! Std's traits cannot hold siblings, so `Mirror<operator, Rhs>` stands in for those that kernels use.
//!
//! Generic code gets its route to an operator's body from its bounds, so each std bound is joined by its mirror.

use crate::{context::Context, names};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{
    punctuated::Punctuated,
    visit_mut::{self, VisitMut},
    *,
};

/// The traits with one method that a kernel calls, which a `#[device] impl` may therefore define.
const IMPLEMENTABLE: &str = "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not AddAssign SubAssign MulAssign \
    DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign PartialEq PartialOrd Ord \
    Clone Default Index IndexMut From Iterator";

/// The mirror that an `impl` of `path` defines: for `Mul<R>` it is `Mirror<Mul, R>`.
pub fn of_impl(context: &Context, path: &Path) -> Option<TokenStream> {
    let name = &path.segments.last()?.ident;
    (names::is_listed(IMPLEMENTABLE, name) || context.is_library && names::is_listed("ForEach Try", name))
        .then(|| mirror(context, path, name))
}

pub fn mirror(context: &Context, path: &Path, operator: &Ident) -> TokenStream {
    let (support, right) = (&context.support, right_operand(path));
    quote!(#support::Mirror<#support::operator::#operator, #right>)
}

/// The trait that holds the sibling of `Sum` or `Product`, whose method is generic and so can have no mirror.
pub fn accumulation(context: &Context, path: &Path, name: &Ident) -> TokenStream {
    let (support, name, item) = (&context.support, format_ident!("{name}InKernel"), right_operand(path));
    quote!(#support::#name<#item>)
}

/// The `R` of `Mul<R>`.
pub fn right_operand(path: &Path) -> Option<&GenericArgument> {
    let PathArguments::AngleBracketed(list) = &path.segments.last()?.arguments else { return None };
    list.args.first().filter(|argument| matches!(argument, GenericArgument::Type(_)))
}

/// Adds its mirror to each std bound that it visits.
pub struct Strengthen<'a>(pub &'a Context);

impl Strengthen<'_> {
    pub fn bounds(&self, bounds: &mut Punctuated<TypeParamBound, Token![+]>) {
        let mut added = Vec::new();
        for bound in &*bounds {
            if let TypeParamBound::Trait(TraitBound { lifetimes, path, .. }) = bound {
                added.extend(self.mirror_of(path).map(|mirror| quote!(#lifetimes #mirror)));
            }
        }
        bounds.extend(added.into_iter().map(TypeParamBound::Verbatim));
    }

    fn mirror_of(&self, path: &Path) -> Option<TokenStream> {
        let (name, support) = (&path.segments.last()?.ident, &self.0.support);
        let named = |operator| mirror(self.0, path, &Ident::new(operator, name.span()));
        match name.to_string().as_str() {
            "Index" | "IndexMut" => Some(named("Subscript")),
            "Into" => Some(named("Into")),
            "Eq" => Some(named("PartialEq")),
            "PartialOrd" | "Ord" => {
                let (order, equality) = (named("PartialOrd"), named("PartialEq"));
                let total = (name == "Ord").then(|| named("Ord")).into_iter();
                Some(quote!(#order + #equality #(+ #total)*))
            }
            "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" => Some(quote!(#support::Iterate)),
            "IntoIterator" => Some(quote!(#support::IntoIterate)),
            "Sum" | "Product" => Some(accumulation(self.0, path, name)),
            _ => of_impl(self.0, path),
        }
    }
}

impl VisitMut for Strengthen<'_> {
    fn visit_type_param_mut(&mut self, parameter: &mut TypeParam) {
        self.bounds(&mut parameter.bounds);
    }

    fn visit_predicate_type_mut(&mut self, predicate: &mut PredicateType) {
        self.bounds(&mut predicate.bounds);
    }

    fn visit_type_impl_trait_mut(&mut self, ty: &mut TypeImplTrait) {
        self.bounds(&mut ty.bounds);
    }
}

/// Spells out `Self::Output` or `Self::Item` with the trait's path, since a mirror has no such type.
pub struct QualifyOutput<'a>(pub &'a Path);

impl VisitMut for QualifyOutput<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
        visit_mut::visit_type_path_mut(self, ty);
        if let (None, [owner, name]) = (&ty.qself, &ty.path.segments.iter().collect::<Vec<_>>()[..])
            && owner.ident == "Self"
            && names::is_listed("Output Item", &name.ident)
        {
            let path = match right_operand(self.0) {
                Some(index) if self.0.segments.last().is_some_and(|last| last.ident == "IndexMut") => {
                    quote!(::core::ops::Index<#index>)
                }
                _ => self.0.to_token_stream(),
            };
            *ty = parse_quote!(<Self as #path>::#name);
        }
    }
}
