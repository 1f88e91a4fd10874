//! Finds a type's unmarked inherent methods in its crate's source, which is the only place that they can be.
//!
//! No code can ask rustc to prove that there is no such method. This goes by names alone, and errs towards finding one:
//! that can only refuse a call which would go to a trait's method of the same name and receiver.

use super::source::{self, Token, Token::*};
use crate::context::Context;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use syn::{DeriveInput, Generics, ext::IdentExt};

/// An `impl` of `HasUnmarked` for each unmarked method that `item` may have.
pub fn declare_unmarked(context: &Context, item: &DeriveInput) -> TokenStream {
    static SURVEY: LazyLock<Mutex<Survey>> = LazyLock::new(|| Mutex::new(Survey::of_crate()));
    if context.is_library {
        return quote!();
    }
    let (ty, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());
    let mut survey = SURVEY.lock().expect("no survey has panicked");
    let file = ty.span().unwrap().local_file().and_then(|file| file.canonicalize().ok());
    if let Some(file) = &file {
        survey.file(file, None);
    }
    let spelling = ty.unraw().to_string();
    let impls = survey.methods_of(&spelling, file.as_deref()).into_iter().map(|(name, receiver)| {
        let reference = receiver.reference();
        declare(context, &item.generics, quote!(#reference #ty #arguments), [name])
    });
    impls.collect()
}

/// Declares that unmarked inherent methods with these `names` take `receiver` as `self`.
pub fn declare<'a>(
    context: &Context,
    generics: &Generics,
    receiver: impl ToTokens,
    names: impl IntoIterator<Item = &'a str>,
) -> TokenStream {
    let (support, (generics, _, bounds)) = (&context.support, generics.split_for_impl());
    let names = names.into_iter().map(super::name_argument);
    names.map(|name| quote!(impl #generics #support::probe::HasUnmarked<#name> for #receiver #bounds {})).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Receiver {
    Value,
    Shared,
    Mutable,
}

impl Receiver {
    fn of(parameters: &[Token]) -> Option<Self> {
        let first = parameters.split(|token| *token == Mark(",")).next()?;
        // A macro's variable can stand for `self`, which alone needs no type.
        let is_self = first.contains(&Word("self")) || !first.is_empty() && !first.contains(&Mark(":"));
        is_self.then(|| match first.iter().position(|token| *token == Mark("&")) {
            None => Self::Value,
            Some(at) if first[at..].contains(&Word("mut")) => Self::Mutable,
            Some(_) => Self::Shared,
        })
    }

    fn reference(self) -> TokenStream {
        match self {
            Self::Value => quote!(),
            Self::Shared => quote!(&),
            Self::Mutable => quote!(&mut),
        }
    }
}

/// A word, or a macro's name and `!`, which stands for every word that the macro is given.
type Name = String;

struct Method {
    name: Name,
    receiver: Receiver,
    /// The file of its type, if that is declared right beside the `impl`.
    home: Option<PathBuf>,
}

#[derive(Default)]
struct Survey {
    files: HashSet<PathBuf>,
    /// The aliases of each name, and the macros that it is given to.
    synonyms: HashMap<Name, HashSet<Name>>,
    /// By the name of their type.
    methods: HashMap<Name, Vec<Method>>,
}

/// Where some tokens are.
#[derive(Clone, Copy)]
struct Scope<'a> {
    file: &'a Path,
    /// The folder of the modules that are declared here.
    folder: &'a Path,
    /// The `macro_rules!` around them.
    in_macro: Option<&'a str>,
}

impl Scope<'_> {
    /// What the last of `tokens` names.
    fn name(&self, tokens: &[Token]) -> Option<Name> {
        match tokens {
            [.., Mark("$"), Word(_)] => self.in_macro.map(Into::into),
            [.., Word(word)] => Some((*word).into()),
            _ => None,
        }
    }
}

impl Survey {
    /// A macro runs in the compiler's process, whose arguments name the crate's root.
    fn of_crate() -> Self {
        let mut survey = Self::default();
        for argument in std::env::args_os().filter_map(|argument| argument.into_string().ok()) {
            let listed = argument.strip_prefix('@').and_then(|list| std::fs::read_to_string(list).ok());
            let roots = listed.as_ref().unwrap_or(&argument).lines().filter(|path| path.ends_with(".rs"));
            roots.for_each(|root| survey.file(root.as_ref(), None));
        }
        survey
    }

    /// Its modules are beside it, unless they are in `folder`.
    fn file(&mut self, path: &Path, folder: Option<&Path>) {
        if let (Ok(file), Some(folder)) = (path.canonicalize(), folder.or(path.parent()))
            && self.files.insert(file.clone())
            && let Ok(text) = std::fs::read_to_string(&file)
        {
            self.items(&source::tokens(&text), Scope { file: &file, folder, in_macro: None });
        }
    }

    fn items(&mut self, tokens: &[Token], scope: Scope) {
        let (mut start, mut rest) = (0, tokens);
        while let [first, after @ ..] = rest {
            let at = tokens.len() - rest.len();
            let attributes = &tokens[start.min(at)..at];
            match rest {
                [Word("macro_rules"), Mark("!"), Word(name), Group(_, rules), after @ ..] => {
                    self.macro_rules(rules, Scope { in_macro: Some(&format!("{name}!")), ..scope });
                    (start, rest) = (tokens.len() - after.len(), after);
                    continue;
                }
                [Word("mod"), Word(name), Group(b'{', items), after @ ..] => {
                    self.items(items, Scope { folder: &scope.folder.join(name), ..scope });
                    (start, rest) = (tokens.len() - after.len(), after);
                    continue;
                }
                [Word("mod"), Word(name), Mark(";"), ..] => self.module(name, attributes, scope),
                [Word("include"), Mark("!"), Group(_, path), ..] if let [Text(path), ..] = path[..] => {
                    self.file(&scope.file.with_file_name(path), None);
                }
                [Word("impl"), ..] if !is_marked(attributes) => self.implementation(after, tokens, scope),
                [Word("type"), ..] => self.alias(after, scope),
                [Word(name), Word("as"), Word(alias), ..] => self.add_synonym(name, alias),
                [Word(name), Mark("!"), Group(_, arguments), ..] => self.pass(arguments, &format!("{name}!"), scope),
                [Group(_, inner), ..] => self.items(inner, scope),
                _ => {}
            }
            if matches!(first, Mark(";") | Group(b'{', _)) {
                start = at + 1;
            }
            rest = after;
        }
    }

    fn module(&mut self, name: &str, attributes: &[Token], scope: Scope) {
        let folder = scope.folder.join(name);
        self.file(&folder.with_extension("rs"), Some(&folder));
        self.file(&folder.join("mod.rs"), None);
        for token in leaves(attributes) {
            if let Text(path) = token {
                self.file(&scope.file.with_file_name(path), None);
                self.file(&scope.folder.join(path), None);
            }
        }
    }

    /// Methods that a macro writes outside any `impl` belong to each `impl` that calls it.
    fn macro_rules(&mut self, rules: &[Token], scope: Scope) {
        for rule in rules.windows(2) {
            if let ([Mark("=>"), Group(_, body)], Some(name)) = (rule, scope.in_macro) {
                self.members(body, name, None, scope);
                self.items(body, scope);
            }
        }
    }

    fn add_synonym(&mut self, name: &str, synonym: &str) {
        self.synonyms.entry(name.into()).or_default().insert(synonym.into());
    }

    fn pass(&mut self, arguments: &[Token], to: &str, scope: Scope) {
        for token in leaves(arguments) {
            match (token, scope.in_macro) {
                (&Word(name), _) | (Mark("$"), Some(name)) => self.add_synonym(name, to),
                _ => {}
            }
        }
    }

    /// `tokens` follow `type`.
    fn alias(&mut self, tokens: &[Token], scope: Scope) {
        let names: Vec<_> = outside_angles(tokens)
            .take_while(|&at| tokens[at] != Mark(";"))
            .filter_map(|at| scope.name(&tokens[..=at]))
            .collect();
        // These are nearly always associated types, which no `impl` can be for.
        if let [alias, .., name] = &names[..]
            && !matches!(alias.as_str(), "Item" | "Output" | "Error")
        {
            self.add_synonym(name, alias);
        }
    }

    /// `tokens` follow `impl`, which is among `neighbours`.
    fn implementation(&mut self, tokens: &[Token], neighbours: &[Token], scope: Scope) {
        let Some(end) = outside_angles(tokens).find(|&at| matches!(tokens[at], Group(b'{', _) | Mark(";"))) else {
            return;
        };
        let header: Vec<_> = outside_angles(&tokens[..end]).take_while(|&at| tokens[at] != Word("where")).collect();
        let names: Vec<_> = header.iter().filter_map(|&at| scope.name(&tokens[..=at])).collect();
        if let (Group(_, members), Some(owner)) = (&tokens[end], names.last())
            && !names.iter().any(|name| name == "for")
        {
            let declares = |pair: &[Token]| matches!(pair, [Word("struct" | "enum"), Word(name)] if name == owner);
            let home = (names.len() == 1 && neighbours.windows(2).any(declares)).then_some(scope.file);
            self.members(members, owner, home, scope);
        }
    }

    fn members(&mut self, tokens: &[Token], owner: &str, home: Option<&Path>, scope: Scope) {
        for at in 0..tokens.len() {
            match &tokens[at..] {
                [Word("fn"), signature @ ..] => {
                    let name = (1..=2).find_map(|len| scope.name(signature.get(..len)?));
                    let parameters = outside_angles(signature).find_map(|at| match &signature[at..] {
                        [Word(_) | Mark(">" | "?" | "*"), Group(b'(', parameters), ..] => Some(parameters),
                        _ => None,
                    });
                    if let Some((name, receiver)) = name.zip(parameters.and_then(|list| Receiver::of(list))) {
                        let method = Method { name, receiver, home: home.map(Into::into) };
                        self.methods.entry(owner.into()).or_default().push(method);
                    }
                }
                [Word(name), Mark("!"), Group(_, arguments), ..] => {
                    self.add_synonym(owner, &format!("{name}!"));
                    self.members(arguments, owner, home, scope);
                }
                [Mark("$"), Group(_, repeated), ..] => self.members(repeated, owner, home, scope),
                _ => {}
            }
        }
    }

    /// `name`, and all that can stand for it.
    fn all_synonyms<'a>(&'a self, name: &'a str) -> HashSet<&'a str> {
        let (mut found, mut pending) = (HashSet::from([name]), vec![name]);
        while let Some(name) = pending.pop() {
            let synonyms = self.synonyms.get(name).into_iter().flatten().map(String::as_str);
            pending.extend(synonyms.filter(|synonym| found.insert(synonym)));
        }
        found
    }

    fn methods_of<'a>(&'a self, ty: &'a str, file: Option<&Path>) -> BTreeSet<(&'a str, Receiver)> {
        let mut found = BTreeSet::new();
        let methods = self.all_synonyms(ty).into_iter().filter_map(|owner| self.methods.get(owner)).flatten();
        for Method { name, receiver, home } in methods {
            if home.as_deref().zip(file).is_some_and(|(home, file)| home != file) {
                continue;
            }
            if name.ends_with('!') {
                let given = self.synonyms.keys().filter(|word| self.all_synonyms(word).contains(name.as_str()));
                found.extend(given.map(|word| (word.as_str(), *receiver)));
            } else {
                found.insert((name.as_str(), *receiver));
            }
        }
        found
    }
}

fn is_marked(attributes: &[Token]) -> bool {
    attributes.iter().any(|token| matches!(token, Group(b'[', path) if path.last() == Some(&Word("device"))))
}

/// The tokens that are not groups, at any depth.
fn leaves<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t Token<'a>> {
    tokens.iter().flat_map(|token| if let Group(_, inner) = token { leaves(inner) } else { vec![token] }).collect()
}

/// The positions of the tokens that are in no `<..>`, and of each `>` that ends one.
fn outside_angles(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    (0..tokens.len()).filter(move |&at| {
        depth += i32::from(tokens[at] == Mark("<")) - i32::from(tokens[at] == Mark(">"));
        depth <= 0
    })
}

#[cfg(test)]
mod tests {
    use super::{Receiver::*, *};

    fn check(text: &str, expected: &[(&str, Receiver)]) {
        let (mut survey, nowhere) = (Survey::default(), Path::new("nowhere"));
        survey.items(&source::tokens(text), Scope { file: nowhere, folder: nowhere, in_macro: None });
        assert_eq!(Vec::from_iter(survey.methods_of("Ray", Some(nowhere))), expected);
    }

    #[test]
    fn only_unmarked_inherent_methods_of_the_type_are_found() {
        let text = "impl<F: Fn() -> u8> a::Ray<F> where for<'a> F: Copy {
                fn a<G: Fn(u8)>(mut self) {} fn b(&'a self) {} fn c(self: &mut Self) {} fn new(x: &u8) {} fn none() {}
            }
            #[lanecast::device] impl Ray { fn marked(self) {} }
            impl Shape for Ray { fn of_trait(self) {} }
            impl Beam<Ray> { fn other(self) {} }
            fn f() -> impl Copy { impl Ray { fn d(self) {} } }";
        check(text, &[("a", Value), ("b", Shared), ("c", Mutable), ("d", Value)]);
    }

    #[test]
    fn aliases_are_followed() {
        let text = "use a::{Ray as Line}; type Single = b::Line<f32>; impl Single { fn a(self) {} }";
        check(text, &[("a", Value)]);
    }

    #[test]
    fn macros_are_followed() {
        let text = "macro_rules! inner { ($t:ty) => { impl $t { fn a(&self) {} } } }
            macro_rules! outer { ($($t:ty)*) => { $(inner!($t);)* } }
            macro_rules! unused { ($t:ty) => { impl $t { fn other(&self) {} } } }
            macro_rules! getters { ($($f:ident)*) => { $(fn $f(self) {})* } }
            outer!(Ray); unused!(Beam); impl Ray { getters!(b); }";
        check(text, &[("Ray", Value), ("a", Shared), ("b", Value)]);
    }
}
