//! The stable inherent methods of std's types, which come before a method of a user's trait whether or not kernels
//! have them. Each `impl` is for the type of their `self`. Those of scalars are routed by name instead.

use lanecast_macros::library;
use std::cmp::Ordering;

#[library(std_has:
    align_to array_windows as_array as_chunks as_chunks_unchecked as_flattened as_ptr as_ptr_range as_rchunks
    assume_init_ref binary_search binary_search_by binary_search_by_key chunk_by chunks chunks_exact concat connect
    contains element_offset ends_with eq_ignore_ascii_case escape_ascii first first_chunk get get_unchecked is_ascii
    is_empty is_sorted is_sorted_by is_sorted_by_key iter join last last_chunk len partition_point rchunks rchunks_exact
    repeat rsplit rsplitn split split_at split_at_checked split_at_unchecked split_first split_first_chunk
    split_inclusive split_last split_last_chunk splitn starts_with strip_prefix strip_suffix to_ascii_lowercase
    to_ascii_uppercase to_vec trim_ascii trim_ascii_end trim_ascii_start utf8_chunks windows
)]
impl<T> &[T] {}

#[library(std_has:
    align_to_mut as_chunks_mut as_chunks_unchecked_mut as_flattened_mut as_mut_array as_mut_ptr as_mut_ptr_range
    as_rchunks_mut assume_init_drop assume_init_mut chunk_by_mut chunks_exact_mut chunks_mut clone_from_slice
    copy_from_slice copy_within fill fill_with first_chunk_mut first_mut get_disjoint_mut get_disjoint_unchecked_mut
    get_mut get_unchecked_mut iter_mut last_chunk_mut last_mut make_ascii_lowercase make_ascii_uppercase
    rchunks_exact_mut rchunks_mut reverse rotate_left rotate_right rsplit_mut rsplitn_mut select_nth_unstable
    select_nth_unstable_by select_nth_unstable_by_key sort sort_by sort_by_cached_key sort_by_key sort_unstable
    sort_unstable_by sort_unstable_by_key split_at_mut split_at_mut_checked split_at_mut_unchecked split_first_chunk_mut
    split_first_mut split_inclusive_mut split_last_chunk_mut split_last_mut split_mut splitn_mut swap swap_with_slice
    write_clone_of_slice write_copy_of_slice
)]
impl<T> &mut [T] {}

#[library(std_has: map)]
impl<T, const N: usize> [T; N] {}

#[library(std_has: as_slice each_ref)]
impl<T, const N: usize> &[T; N] {}

#[library(std_has: as_mut_slice each_mut)]
impl<T, const N: usize> &mut [T; N] {}

#[library(std_has:
    and and_then cloned copied expect filter flatten inspect is_none_or is_some_and map map_or map_or_else ok_or
    ok_or_else or or_else transpose unwrap unwrap_or unwrap_or_default unwrap_or_else unwrap_unchecked unzip xor zip
)]
impl<T> Option<T> {}

#[library(std_has: as_deref as_ref as_slice is_none is_some iter)]
impl<T> &Option<T> {}

#[library(std_has:
    as_deref_mut as_mut as_mut_slice get_or_insert get_or_insert_default get_or_insert_with insert iter_mut replace take
    take_if
)]
impl<T> &mut Option<T> {}

#[library(std_has:
    and and_then cloned copied err expect expect_err flatten inspect inspect_err is_err_and is_ok_and map map_err map_or
    map_or_else ok or or_else transpose unwrap unwrap_err unwrap_err_unchecked unwrap_or unwrap_or_default
    unwrap_or_else unwrap_unchecked
)]
impl<T, E> Result<T, E> {}

#[library(std_has: as_deref as_ref is_err is_ok iter)]
impl<T, E> &Result<T, E> {}

#[library(std_has: as_deref_mut as_mut iter_mut)]
impl<T, E> &mut Result<T, E> {}

#[library(std_has: is_eq is_ge is_gt is_le is_lt is_ne reverse then then_with)]
impl Ordering {}
