//! A kernel's `launch` function, which checks the types of its arguments and passes them on untyped, and its kin.

use crate::{
    context::{Context, respan},
    mirror::Strengthen,
    names, sibling,
};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{parse::Parser, punctuated::Punctuated, spanned::Spanned, visit_mut::VisitMut, *};

const OPTIONS: &str = "fast_math grid scatter";

/// One parameter, as `launch` takes it.
struct Parameter {
    name: Ident,
    ty: TokenStream,
    bound: Option<WherePredicate>,
    /// The `Argument` that it is.
    passed: TokenStream,
    /// The function that gives its `Type`.
    described: TokenStream,
}

pub fn function(context: &Context, kernel: &ItemFn, options: TokenStream) -> Result<TokenStream> {
    let (Context { lanecast, support, .. }, ItemFn { vis, sig, .. }) = (context, kernel);
    let (options, is_grid) = parse_options(options)?;
    let parameters =
        sig.inputs.iter().enumerate().map(|(position, input)| parameter(context, &sig.generics, position, input));
    let parameters = parameters.collect::<Result<Vec<_>>>()?;

    let result = sibling::result_type(sig);
    let mut generics = sig.generics.clone();
    Strengthen(context).visit_generics_mut(&mut generics);
    let (turbofish, closures) = take_closures(context, &mut generics);
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.extend(parameters.iter().filter_map(|parameter| parameter.bound.clone()));
    if let ReturnType::Type(_, ty) = &sig.output {
        if is_grid {
            return Err(Error::new_spanned(
                ty,
                "a grid kernel has many threads, so it returns nothing; write to a slice",
            ));
        }
        if sibling::mentions_impl_trait(ty) || matches!(names::ungrouped(ty), Type::Reference(_)) {
            return Err(Error::new_spanned(ty, "a kernel must return plain data, with its type spelt out"));
        }
        predicates.push(bound(ty, quote!(#support::Returned)));
    }
    let where_clause = &generics.where_clause;

    let [device, grid, describe] = ["device", "grid", "describe"].map(|name| Ident::new(name, Span::mixed_site()));
    let (grid_parameter, grid) = match is_grid {
        true => (quote!(#grid: #lanecast::Grid,), quote!(::core::option::Option::Some(#grid))),
        false => (quote!(), quote!(::core::option::Option::None)),
    };
    let declared = parameters.iter().map(|Parameter { name, ty, .. }| quote!(mut #name: #ty));
    let passed = parameters.iter().map(|parameter| &parameter.passed);
    let described = parameters.iter().map(|Parameter { name, described, .. }| {
        let name = name.to_string();
        quote!((#name, #described))
    });
    let anything = parameters.iter().map(|_| quote!(#support::anything()));
    let name = &sig.ident;
    let lifetimeless = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(TypeParam { ident, .. }) | GenericParam::Const(ConstParam { ident, .. }) => Some(ident),
        GenericParam::Lifetime(_) => None,
    });
    let lifetimeless: Vec<_> = lifetimeless.collect();
    let entry = quote!(Self::entry::<#(#lifetimeless),*>());
    // The first is less for rustc to compile.
    let identity = match lifetimeless[..] {
        [] => quote!(::core::any::TypeId::of::<Self>),
        _ => quote!(#support::identity_of(#describe)),
    };
    // A closure's type has no name, so only an argument can give it.
    let without_arguments = quote!(#generics(#device: &#lanecast::Device, #grid_parameter #(_: &#closures),*));
    // What is `#[inline]` costs no machine code unless it is used.
    Ok(quote! {
        /// Runs the kernel on `device`, compiling it at first use.
        #vis fn launch #generics(#device: &#lanecast::Device, #grid_parameter #(#declared),*)
            -> ::core::result::Result<#result, #lanecast::Error>
        #where_clause
        {
            #support::launch(#device, #grid, &mut [#(#passed),*], #entry)
        }

        /// Compiles all that a launch on `device` can need, so that none has to.
        #[inline]
        #vis fn compile #without_arguments -> ::core::result::Result<(), #lanecast::Error> #where_clause {
            #entry.compile(#device, #grid)
        }

        /// Says what `device` makes of the kernel.
        #[inline]
        #vis fn explain #without_arguments -> ::core::result::Result<#lanecast::Explanation, #lanecast::Error>
        #where_clause
        {
            #entry.explain(#device, #grid)
        }

        #[inline]
        fn entry #generics() -> #support::Entry #where_clause {
            // The plain function counts as used.
            let _ = #name #turbofish;
            let #describe = || #support::kernel(
                #support::describe(|| Self::in_kernel #turbofish(#(#anything),*)),
                &[#(#described),*],
                <#result as #support::Reflect>::ty,
                #support::Options { #options },
            );
            #support::Entry { identity: #identity, describe: #describe }
        }
    })
}

/// Makes each type parameter with an `Fn` bound stand for a `closure!`, whose plain closure takes over the bounds.
/// Gives the generic arguments of the plain function, and those parameters.
fn take_closures(context: &Context, generics: &mut Generics) -> (TokenStream, Vec<Ident>) {
    let (support, mut clauses) = (&context.support, std::mem::take(&mut generics.make_where_clause().predicates));
    let (mut plain, mut closures) = (Vec::new(), Vec::new());
    for parameter in &mut generics.params {
        let TypeParam { ident: name, bounds, .. } = match parameter {
            GenericParam::Type(parameter) => parameter,
            GenericParam::Const(ConstParam { ident: name, .. }) => {
                plain.push(quote!(#name));
                continue;
            }
            GenericParam::Lifetime(_) => continue,
        };
        let own = clauses.iter_mut().filter_map(|clause| match clause {
            WherePredicate::Type(clause) if names::of_type(&clause.bounded_ty) == Some(name) => Some(clause),
            _ => None,
        });
        let own: Vec<_> = own.collect();
        if !bounds.iter().chain(own.iter().flat_map(|clause| &clause.bounds)).any(names::is_call_bound) {
            plain.push(quote!(#name));
            continue;
        }
        let closure: Type = parse_quote!(<#name as #support::Captured>::Plain);
        own.into_iter().for_each(|clause| clause.bounded_ty = closure.clone());
        clauses.push(parse_quote!(#closure: #bounds));
        *bounds = parse_quote!(#support::Captured);
        plain.push(quote!(#closure));
        closures.push(name.clone());
    }
    generics.make_where_clause().predicates = clauses;
    (quote!(::<#(#plain),*>), closures)
}

/// `ty: path`, which rustc underlines `ty` for if it does not hold.
fn bound(ty: &Type, path: TokenStream) -> WherePredicate {
    let path = respan(path, ty.span());
    parse_quote_spanned!(ty.span()=> #ty: #path)
}

/// The fields of `Options`, and whether it is a grid kernel.
fn parse_options(options: TokenStream) -> Result<(TokenStream, bool)> {
    let given = Punctuated::<Ident, Token![,]>::parse_terminated.parse2(options)?;
    if let Some(unknown) = given.iter().find(|option| !names::is_listed(OPTIONS, option)) {
        return Err(Error::new_spanned(unknown, "the options of `#[kernel]` are `grid`, `fast_math` and `scatter`"));
    }
    let [fast_math, scatter, is_grid] =
        ["fast_math", "scatter", "grid"].map(|option| given.iter().any(|it| it == option));
    Ok((
        quote!(fast_math: #fast_math, scatter: #scatter, block: ::core::option::Option::None, invocations: ::core::option::Option::None),
        is_grid,
    ))
}

fn parameter(context: &Context, generics: &Generics, position: usize, input: &FnArg) -> Result<Parameter> {
    let Context { lanecast, support, .. } = context;
    let FnArg::Typed(PatType { pat, ty, .. }) = input else {
        return Err(Error::new_spanned(input, "a kernel is a free function; mark an `impl` with `#[device]`"));
    };
    if sibling::mentions_impl_trait(ty) {
        return Err(Error::new_spanned(
            ty,
            "a kernel's parameter cannot be `impl Trait`; name a type parameter instead",
        ));
    }
    let name = match &**pat {
        Pat::Ident(pattern) => pattern.ident.clone(),
        _ => format_ident!("argument{position}", span = Span::mixed_site()),
    };
    let reflect = quote!(#support::Reflect);
    match names::ungrouped(ty) {
        Type::Reference(reference)
            if let Type::Slice(TypeSlice { elem, .. }) = names::ungrouped(&reference.elem)
                && names::is_atomic(elem) =>
        {
            if let Some(mutability) = reference.mutability {
                return Err(Error::new_spanned(mutability, "a kernel can change atomics through `&`; remove `mut`"));
            }
            Ok(Parameter {
                ty: quote!(impl #lanecast::Atomics<#elem>),
                bound: None,
                passed: quote!(&mut #support::Updates(#name, #support::Witness::<#elem>)),
                described: quote!(<&[#elem] as #reflect>::ty),
                name,
            })
        }
        Type::Reference(reference) if let Type::Slice(TypeSlice { elem, .. }) = names::ungrouped(&reference.elem) => {
            let (kind, taken, writable) = match reference.mutability {
                None => (quote!(Reads), quote!(&(impl #lanecast::Input<#elem> + ?Sized)), false),
                Some(_) => (quote!(Writes), quote!(&mut (impl #lanecast::Output<#elem> + ?Sized)), true),
            };
            Ok(Parameter {
                ty: taken,
                bound: Some(bound(elem, quote!(#lanecast::DeviceType))),
                passed: quote!(&mut #support::#kind(#name, #support::Witness::<#elem>)),
                described: quote!(#support::slice_type::<#elem, #writable>),
                name,
            })
        }
        Type::Reference(TypeReference { mutability: Some(_), .. }) => {
            let advice = "a kernel can take only slices by `&mut`; take `&mut [T]`, or take the value and return it";
            Err(Error::new_spanned(ty, advice))
        }
        _ => {
            let mut taken = (**ty).clone();
            let mut slices = AnyStorage { support, is_found: false };
            slices.visit_type_mut(&mut taken);
            // With the type spelt out for `by_value` in both places, rustc reports a mistake in it once.
            let given = if slices.is_found { quote!(_) } else { quote!(#ty) };
            Ok(Parameter {
                ty: quote!(#taken),
                bound: generic_bound(ty, generics, &reflect),
                passed: quote!(#support::by_value::<#given>(&mut #name)),
                described: quote!({ let _ = #support::by_value::<#ty>; <#ty as #reflect>::ty }),
                name,
            })
        }
    }
}

/// `ty: path` for any lifetimes that `ty` leaves out, if that depends on the kernel's type parameters.
fn generic_bound(ty: &Type, generics: &Generics, path: &TokenStream) -> Option<WherePredicate> {
    struct Search<'a>(&'a Generics, bool);
    impl VisitMut for Search<'_> {
        fn visit_ident_mut(&mut self, name: &mut Ident) {
            self.1 |= self.0.type_params().any(|parameter| parameter.ident == *name);
        }
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident == "_" {
                *lifetime = parse_quote!('__any);
            }
        }
        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.lifetime.get_or_insert(parse_quote!('_));
            visit_mut::visit_type_reference_mut(self, reference);
        }
    }
    let (mut search, mut ty) = (Search(generics, false), ty.clone());
    let bounded = match &mut ty {
        Type::Reference(reference) => &mut *reference.elem,
        ty => ty,
    };
    search.visit_type_mut(bounded);
    search.1.then(|| parse_quote!(for<'__any> #bounded: #path))
}

/// Lets each slice that is spelt out inside a type, as in `View2<&[T]>`, be a `Vec` or a `Buffer` too.
struct AnyStorage<'a> {
    support: &'a TokenStream,
    is_found: bool,
}

impl VisitMut for AnyStorage<'_> {
    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        let Type::Slice(TypeSlice { elem, .. }) = names::ungrouped(&reference.elem) else {
            return visit_mut::visit_type_reference_mut(self, reference);
        };
        if names::is_atomic(elem) {
            return;
        }
        let support = self.support;
        let writable = reference.mutability.map(|_| quote!(+ #support::Output<#elem>));
        *reference.elem = parse_quote!((impl #support::Elements<Element = #elem> #writable + ?Sized));
        self.is_found = true;
    }
}
