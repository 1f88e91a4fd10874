//! The `#[kernel]` and `#[device]` attributes. Use them through [`lanecast`](https://docs.rs/lanecast).
//!
//! A macro sees no types, so it leaves each marked function as it is and adds a *sibling* with the same signature.
//! The sibling holds the body twice: as encoded syntax data, and as a *shadow* that rustc type-checks but never runs.
//! In the shadow each call goes to a sibling, and each type that the compiler needs is tied to a *witness*. The macros
//! give code no meaning: they describe it exactly, or refuse it.

mod body;
mod closure;
mod context;
mod data;
mod derives;
mod groups;
mod hiding;
mod iterators;
mod launch;
mod library;
mod mirror;
mod names;
mod object;
mod sibling;
mod traits;

use context::Context;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Item, LitStr, MetaNameValue, Result};

/// Makes a free function an entry point: `name::launch(&device, arguments...)` runs it on a device.
///
/// `name::compile(&device)` compiles it ahead of that, and `name::explain(&device)` says what it becomes.
///
/// The function stays callable as plain Rust, and from other kernels. The options are:
/// - `grid`: the body is one thread, as in CUDA, and `launch` takes a `Grid` after the device;
/// - `fast_math`, which allows fused and reordered float arithmetic;
/// - `scatter`, a promise that stores at indices loaded from data do not collide.
#[proc_macro_attribute]
pub fn kernel(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(item, |item| {
        let Item::Fn(function) = item else {
            return Err(Error::new(
                proc_macro2::Span::call_site(),
                "`#[kernel]` goes on a free function; mark what it uses with `#[device]`",
            ));
        };
        let context = Context::user();
        let launch = launch::function(&context, &function, options.into());
        let (launch, error) = launch.map_or_else(|error| (quote!(), error.to_compile_error()), |ok| (ok, quote!()));
        let twin = sibling::twin(&context, &function, launch);
        Ok(quote!(#function #twin #error))
    })
}

/// Marks a `fn`, `impl`, `trait`, `struct` or `enum` that kernels use. It stays usable as plain Rust.
///
/// A trait whose supertraits are marked needs `#[device(dyn)]` before kernels can call it through `dyn`.
///
/// On a free function, `#[device(wgsl = "return fma(a, b, c);")]` gives the statements that a GPU's parallel loops run in
/// place of the Rust body.
#[proc_macro_attribute]
pub fn device(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(item, |item| {
        let is_object = options.to_string() == "dyn" && matches!(item, Item::Trait(_));
        let wgsl = wgsl_option(options.clone()).filter(|_| matches!(item, Item::Fn(_)));
        if !options.is_empty() && !is_object && wgsl.is_none() {
            let advice = "the options of `#[device]` are `dyn`, on a trait, and `wgsl = \"...\"`, on a free function";
            return Err(Error::new_spanned(TokenStream::from(options), advice));
        }
        let context = Context { wgsl, ..Context::user() };
        match item {
            Item::Fn(function) => {
                let twin = sibling::twin(&context, &function, quote!());
                Ok(quote!(#function #twin))
            }
            Item::Impl(block) => traits::implementation(&context, block),
            Item::Trait(definition) => {
                let object = object::support(&context, &definition, is_object);
                traits::definition(&context, definition).map(|definition| quote!(#definition #object))
            }
            Item::Struct(item) => data::describe(&context, item.into(), data::Representation::Fields),
            Item::Enum(item) => data::describe(&context, item.into(), data::Representation::Fields),
            _ => Err(Error::new(
                proc_macro2::Span::call_site(),
                "`#[device]` goes on a `fn`, `impl`, `trait`, `struct` or `enum`",
            )),
        }
    })
}

fn wgsl_option(options: proc_macro::TokenStream) -> Option<LitStr> {
    let MetaNameValue { path, value, .. } = syn::parse(options).ok()?;
    syn::parse2(quote!(#value)).ok().filter(|_| path.is_ident("wgsl"))
}

/// Makes a closure that a launch can take, for a parameter whose type has an `Fn` bound.
///
/// Its parameters need types. What it captures become arguments of the launch, so a new value compiles nothing anew.
#[proc_macro]
pub fn closure(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let closure = syn::parse(input).and_then(|closure| closure::expand(&Context::user(), closure));
    closure.unwrap_or_else(Error::into_compile_error).into()
}

/// Defines a part of the kernel standard library. Only `lanecast` itself can use it.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn library(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(item, |item| library::item(&options.to_string(), item))
}

/// A refused item is kept as it was written, so that one mistake gives one message.
fn expand(item: proc_macro::TokenStream, f: impl FnOnce(Item) -> Result<TokenStream>) -> proc_macro::TokenStream {
    let item = TokenStream::from(item);
    let expanded = syn::parse2(item.clone()).map(groups::parenthesise).and_then(f);
    expanded.unwrap_or_else(|error| TokenStream::from_iter([item, error.to_compile_error()])).into()
}
