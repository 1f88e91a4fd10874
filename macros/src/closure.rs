//! `closure!`: a closure, with a description of it as a function of its captures and its own parameters.

use crate::context::Context;
use crate::{body, groups::Parenthesise};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{spanned::Spanned, visit_mut::VisitMut, *};

pub fn expand(context: &Context, mut closure: ExprClosure) -> Result<TokenStream> {
    Parenthesise.visit_expr_closure_mut(&mut closure);
    let types = closure.inputs.iter().map(|input| match input {
        Pat::Type(typed) => Ok(&typed.ty),
        _ => Err(Error::new_spanned(input, "give this parameter a type, as in `|x: f32|`")),
    });
    let types = types.collect::<Result<Vec<_>>>()?;
    let (inputs, value, support) = (&closure.inputs, &closure.body, &context.support);
    let (name, block) = (Ident::new("closure", inputs.span()), parse_quote!({ #value }));

    let captures = body::free_names(context, &parse_quote!(fn #name(#inputs)), &block);
    let (locals, borrow) = (captures.iter().map(body::local_name), closure.capture.is_none().then(|| quote!(&)));
    let signature = parse_quote!(fn #name((#(#borrow #locals,)*): _, #inputs));
    let description = body::describe(context, &[], &signature, &block);
    let (first, result) = (body::parameter_witness(0), body::result_witness());
    let others = (1..=types.len()).map(body::parameter_witness);
    Ok(quote!({
        let __captures = (#(#borrow #captures,)*);
        let #first = #support::witness_of(&__captures);
        #(let #others = #support::Witness::<#types>;)*
        #support::closure(#support::Witness::<(#(#types,)*)>, __captures, #closure, move |#result| {
            #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let __callee = #description;
            __callee
        })
    }))
}
