//! A kernel's `launch` function, which checks the types of its arguments and passes them on untyped.

use crate::{
    context::{Context, respan},
    mirror::Strengthen,
    names, sibling,
};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{parse::Parser, punctuated::Punctuated, spanned::Spanned, visit_mut::VisitMut, *};

const OPTIONS: [&str; 2] = ["fast_math", "scatter"];

/// One parameter, as `launch` takes it.
struct Parameter {
    name: Ident,
    ty: TokenStream,
    bound: WherePredicate,
    /// The method of `Arguments` that passes it, and the function of `Parameter` that describes it.
    kind: Ident,
    /// Its own type, or a slice's element type.
    described: Type,
}

pub fn function(context: &Context, kernel: &ItemFn, options: TokenStream) -> Result<TokenStream> {
    let (Context { lanecast, support, .. }, ItemFn { vis, sig, .. }) = (context, kernel);
    let options = parse_options(options)?;
    let parameters = sig.inputs.iter().enumerate().map(|(position, input)| parameter(context, position, input));
    let parameters = parameters.collect::<Result<Vec<_>>>()?;

    let result = sibling::result_type(sig);
    let mut generics = sig.generics.clone();
    Strengthen(context).visit_generics_mut(&mut generics);
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.extend(parameters.iter().map(|parameter| parameter.bound.clone()));
    if let ReturnType::Type(_, ty) = &sig.output {
        if sibling::mentions_impl_trait(ty) || matches!(names::ungrouped(ty), Type::Reference(_)) {
            return Err(Error::new_spanned(ty, "a kernel must return plain data, with its type spelt out"));
        }
        predicates.push(bound(ty, quote!(#support::Returned)));
    }
    let where_clause = &generics.where_clause;
    let turbofish = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    let turbofish = quote!(::<#(#turbofish),*>);

    let (device, arguments) = (Ident::new("device", Span::mixed_site()), Ident::new("arguments", Span::mixed_site()));
    let declared = parameters.iter().map(|Parameter { name, ty, .. }| quote!(#name: #ty));
    let passed = parameters.iter().map(|Parameter { name, kind, .. }| quote!(#arguments.#kind(#name);));
    let described = parameters.iter().map(|Parameter { name, kind, described, .. }| {
        let name = name.to_string();
        quote!(#support::parameter::#kind::<#described>(#name))
    });
    let anything = parameters.iter().map(|_| quote!(#support::anything()));
    let name = &sig.ident;
    Ok(quote! {
        /// Runs the kernel on `device`, compiling it at first use.
        #vis fn launch #generics(#device: &#lanecast::Device, #(#declared),*)
            -> ::core::result::Result<#result, #lanecast::Error>
        #where_clause
        {
            // The plain function counts as used.
            let _ = #name #turbofish;
            let mut #arguments = #support::Arguments::default();
            #(#passed)*
            #arguments.launch(#device, || #support::kernel(
                || Self::in_kernel #turbofish(#(#anything),*),
                [#(#described),*],
                #support::Options { #options },
            ))
        }
    })
}

/// `ty: path`, which rustc underlines `ty` for if it does not hold.
fn bound(ty: &Type, path: TokenStream) -> WherePredicate {
    let path = respan(path, ty.span());
    parse_quote_spanned!(ty.span()=> #ty: #path)
}

/// The fields of `Options`.
fn parse_options(options: TokenStream) -> Result<TokenStream> {
    let given = Punctuated::<Ident, Token![,]>::parse_terminated.parse2(options)?;
    if let Some(unknown) = given.iter().find(|option| !OPTIONS.iter().any(|known| option == known)) {
        return Err(Error::new_spanned(unknown, "the options of `#[kernel]` are `fast_math` and `scatter`"));
    }
    let fields = OPTIONS.map(|option| {
        let (field, is_given) = (format_ident!("{option}"), given.iter().any(|given| given == option));
        quote!(#field: #is_given)
    });
    Ok(quote!(#(#fields),*))
}

fn parameter(context: &Context, position: usize, input: &FnArg) -> Result<Parameter> {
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
    let (kind, taken, described, needs) = match names::ungrouped(ty) {
        Type::Reference(reference) if let Type::Slice(TypeSlice { elem, .. }) = names::ungrouped(&reference.elem) => {
            let (kind, taken) = match reference.mutability {
                None => ("input", quote!(&(impl #lanecast::Input<#elem> + ?Sized))),
                Some(_) => ("output", quote!(&mut (impl #lanecast::Output<#elem> + ?Sized))),
            };
            (kind, taken, elem, quote!(#lanecast::DeviceType))
        }
        Type::Reference(TypeReference { mutability: Some(_), .. }) => {
            let advice = "a kernel can take only slices by `&mut`; take `&mut [T]`, or return the value";
            return Err(Error::new_spanned(ty, advice));
        }
        Type::Reference(TypeReference { elem, .. }) => ("reference", quote!(#ty), elem, quote!(#support::Reflect)),
        _ => ("value", quote!(#ty), ty, quote!(#support::Reflect)),
    };
    Ok(Parameter {
        name,
        ty: taken,
        bound: bound(described, needs),
        kind: format_ident!("{kind}"),
        described: (**described).clone(),
    })
}
