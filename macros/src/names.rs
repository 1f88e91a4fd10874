//! What can be told from a name alone. Each guess made here is checked later, so a wrong one is an error.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Path, Type, TypeParamBound, ext::IdentExt};

const SCALARS: &str = "bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64";

const ATOMICS: &str = "AtomicU32 AtomicI32 AtomicU64 AtomicI64 AtomicUsize AtomicIsize AtomicF32 AtomicF64";

/// The lane names of the vector types, which are followed by the number of lanes.
const VECTOR_LANES: &str = "char uchar short ushort int uint long ulong half float double bool";

/// Every stable inherent method of std's scalars, whether or not kernels have it. On a scalar these win over a trait's
/// method of the same name, so their siblings must too.
const SCALAR_METHODS: &str = "
    abs abs_diff abs_sub acos acosh asin asinh atan atan2 atanh borrowing_sub carrying_add carrying_mul
    carrying_mul_add cast_signed cast_unsigned cbrt ceil checked_abs checked_add checked_add_signed
    checked_add_unsigned checked_div checked_div_euclid checked_ilog checked_ilog10 checked_ilog2 checked_isqrt
    checked_mul checked_neg checked_next_multiple_of checked_next_power_of_two checked_pow checked_rem
    checked_rem_euclid checked_shl checked_shr checked_signed_diff checked_sub checked_sub_signed checked_sub_unsigned
    clamp classify copysign cos cosh count_ones count_zeros div_ceil div_euclid eq_ignore_ascii_case escape_ascii exp
    exp2 exp_m1 floor fract from_be from_be_bytes from_bits from_le from_le_bytes from_ne_bytes from_str_radix hypot
    ilog ilog10 ilog2 is_ascii is_ascii_alphabetic is_ascii_alphanumeric is_ascii_control is_ascii_digit
    is_ascii_graphic is_ascii_hexdigit is_ascii_lowercase is_ascii_punctuation is_ascii_uppercase is_ascii_whitespace
    is_finite is_infinite is_multiple_of is_nan is_negative is_normal is_positive is_power_of_two is_sign_negative
    is_sign_positive is_subnormal isqrt leading_ones leading_zeros ln ln_1p log log10 log2 make_ascii_lowercase
    make_ascii_uppercase max max_value midpoint min min_value mul_add next_down next_multiple_of next_power_of_two
    next_up overflowing_abs overflowing_add overflowing_add_signed overflowing_add_unsigned overflowing_div
    overflowing_div_euclid overflowing_mul overflowing_neg overflowing_pow overflowing_rem overflowing_rem_euclid
    overflowing_shl overflowing_shr overflowing_sub overflowing_sub_signed overflowing_sub_unsigned pow powf powi
    recip rem_euclid reverse_bits rotate_left rotate_right round round_ties_even saturating_abs saturating_add
    saturating_add_signed saturating_add_unsigned saturating_div saturating_mul saturating_neg saturating_pow
    saturating_sub saturating_sub_signed saturating_sub_unsigned signum sin sin_cos sinh sqrt strict_abs strict_add
    strict_add_signed strict_add_unsigned strict_div strict_div_euclid strict_mul strict_neg strict_pow strict_rem
    strict_rem_euclid strict_shl strict_shr strict_sub strict_sub_signed strict_sub_unsigned swap_bytes tan tanh then
    then_some to_ascii_lowercase to_ascii_uppercase to_be to_be_bytes to_bits to_degrees to_int_unchecked to_le
    to_le_bytes to_ne_bytes to_radians total_cmp trailing_ones trailing_zeros trunc unbounded_shl unbounded_shr
    unchecked_add unchecked_mul unchecked_neg unchecked_shl unchecked_shr unchecked_sub unsigned_abs wrapping_abs
    wrapping_add wrapping_add_signed wrapping_add_unsigned wrapping_div wrapping_div_euclid wrapping_mul wrapping_neg
    wrapping_pow wrapping_rem wrapping_rem_euclid wrapping_shl wrapping_shr wrapping_sub wrapping_sub_signed
    wrapping_sub_unsigned";

pub fn is_listed(list: &str, name: &Ident) -> bool {
    let name = name.to_string();
    list.split_ascii_whitespace().any(|word| word == name)
}

/// The name of a method's sibling. It shows in rustc's message when there is none, so it reads as prose.
pub fn sibling(name: &Ident) -> Ident {
    format_ident!("{}_in_kernel", name.unraw(), span = name.span())
}

/// Whether it is spelt as a type, a variant or a constant.
pub fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether it is spelt as a constant.
pub fn is_upper_case(name: &Ident) -> bool {
    is_capitalised(name) && !name.unraw().to_string().contains(char::is_lowercase)
}

/// Whether `name::function` is in a type or trait, rather than in a module.
pub fn is_type(name: &Ident) -> bool {
    let spelling = name.to_string();
    let is_vector =
        |lane: &str| spelling.strip_prefix(lane).is_some_and(|lanes| matches!(lanes, "2" | "3" | "4" | "8"));
    is_capitalised(name) || is_scalar(name) || name == "f16" || VECTOR_LANES.split(' ').any(is_vector)
}

pub fn is_scalar(name: &Ident) -> bool {
    is_listed(SCALARS, name)
}

pub fn is_atomic(ty: &Type) -> bool {
    matches!(ungrouped(ty), Type::Path(ty) if ty.path.segments.last().is_some_and(|last| is_listed(ATOMICS, &last.ident)))
}

pub fn is_scalar_method(name: &Ident) -> bool {
    is_listed(SCALAR_METHODS, name)
}

/// `ty` without the brackets around it, whether visible or from a `macro_rules!` macro.
pub fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => ty,
    }
}

/// The name that is the whole of `ty`, if it is that simple.
pub fn of_type(ty: &Type) -> Option<&Ident> {
    match ungrouped(ty) {
        Type::Path(ty) if ty.qself.is_none() => ty.path.get_ident(),
        _ => None,
    }
}

/// The name of the macro at `path`, if that could be one of std's.
pub fn of_std_macro(path: &Path) -> Option<&Ident> {
    let (first, last) = (&path.segments.first()?.ident, &path.segments.last()?.ident);
    (path.segments.len() == 1 || is_listed("std core", first)).then_some(last)
}

/// A block that rustc refuses as ambiguous unless each of `names` is std's macro.
pub fn check_std_macros<'a>(support: &TokenStream, names: impl IntoIterator<Item = &'a Ident>) -> Option<TokenStream> {
    let names: Vec<_> = names.into_iter().collect();
    (!names.is_empty()).then(|| quote!({ use #support::std_macros::*; #(use #names as _;)* }))
}

/// Whether it is one of the `Fn` traits.
pub fn is_call_bound(bound: &TypeParamBound) -> bool {
    matches!(bound, TypeParamBound::Trait(bound)
        if bound.path.segments.last().is_some_and(|last| is_listed("Fn FnMut FnOnce", &last.ident)))
}

/// Whether a call of `path` with this many arguments is taken for one of std's that allocates.
pub fn allocates(path: &Path, arguments: usize) -> bool {
    let names: Vec<String> = path.segments.iter().rev().take(2).map(|segment| segment.ident.to_string()).collect();
    let [function, owner] = &names[..] else { return false };
    matches!(
        (owner.as_str(), function.as_str(), arguments),
        ("Vec", "new", 0) | ("Vec", "with_capacity", 1) | ("Box", "new", 1) | ("String", ..)
    )
}
