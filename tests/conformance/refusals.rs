//! What only the first launch can refuse. It points at the user's line, and says what to write instead.

use lanecast::prelude::*;

#[device]
fn add_to(total: &mut f32, value: f32) {
    *total += value;
}

#[test]
fn writing_an_outer_variable_in_a_parallel_loop() {
    #[kernel]
    fn directly(x: &[f32]) -> f32 {
        let mut sum = 0.0;
        for i in parallel(0..x.len()) {
            sum += x[i];
        }
        sum
    }
    #[kernel]
    fn through_a_reference(x: &[f32]) -> f32 {
        let mut sums = [0.0; 4];
        for i in parallel(0..x.len()) {
            add_to(&mut sums[i % 4], x[i]);
        }
        sums[0]
    }
    refused!(directly(&[1.0]), "`sum` is declared outside this parallel loop", "sum += x[i]");
    refused!(through_a_reference(&[1.0]), "`sums` is declared outside this parallel loop", "*total += value");
}

#[test]
fn leaving_a_parallel_loop_early() {
    #[kernel]
    fn by_break(out: &mut [u32]) {
        for i in parallel(0..out.len()) {
            if out[i] == 0 {
                break;
            }
        }
    }
    #[kernel]
    fn by_return(x: &[u32]) -> usize {
        for i in parallel(0..x.len()) {
            if x[i] == 0 {
                return i;
            }
        }
        0
    }
    #[kernel]
    fn by_continue(x: &[u32]) {
        'steps: for step in 0..3 {
            for i in parallel(0..x.len()) {
                if x[i] == step {
                    continue 'steps;
                }
            }
        }
    }
    refused!(by_break(&mut [1]), "cannot be left early", "break;");
    refused!(by_return(&[1]), "cannot be left early", "return i;");
    refused!(by_continue(&[1]), "cannot be left early", "continue 'steps;");
}

#[test]
fn assigning_a_variable_that_a_closure_has_taken() {
    #[device]
    struct Token(u32);
    #[device]
    fn spend(token: Token) -> u32 {
        token.0
    }
    #[kernel]
    fn moved() -> u32 {
        let mut token = Token(1);
        let later = || spend(token);
        token = Token(2);
        later() * 10 + token.0
    }
    #[kernel]
    fn reborrowed(mut rest: &[u32]) -> u32 {
        let (first, mut total) = (|| rest[0], 0);
        while !rest.is_empty() {
            total += first();
            rest = &rest[1..];
        }
        total
    }
    refused!(moved(), "`token` is assigned while a closure", "later() * 10");
    refused!(reborrowed(&[1, 2]), "`rest` is assigned while a closure", "rest = &rest[1..]");
}

#[test]
fn writing_through_an_unmarked_index_mut() {
    #[device]
    struct Pair([u32; 2]);

    #[device]
    impl std::ops::Index<usize> for Pair {
        type Output = u32;

        fn index(&self, index: usize) -> &u32 {
            &self.0[index]
        }
    }

    impl std::ops::IndexMut<usize> for Pair {
        fn index_mut(&mut self, index: usize) -> &mut u32 {
            &mut self.0[index]
        }
    }

    #[kernel]
    fn clear(mut pair: Pair) {
        pair[0] = 0;
    }
    refused!(clear(Pair([1, 2])), "`IndexMut` needs `#[device]`", "pair[0] = 0");
}

#[test]
fn a_slice_in_an_enum() {
    #[kernel]
    fn optional(weights: Option<&[f32]>) -> bool {
        weights.is_some()
    }
    refused!(optional(Some(&[1.0f32][..])), "`weights` has a slice in an enum", "fn optional");
}

#[test]
fn a_kernel_that_is_too_large_once_inlined() {
    /// Each level calls the one below four times.
    macro_rules! levels {
        ($below:ident) => {};
        ($below:ident $level:ident $($above:ident)*) => {
            #[device]
            fn $level(x: u32) -> u32 { $below($below($below($below(x)))) }
            levels!($level $($above)*);
        };
    }
    #[device]
    fn a(x: u32) -> u32 {
        x
    }
    levels!(a b c d e f g h i j k l m n o p);
    #[kernel]
    fn vast(x: u32) -> u32 {
        p(x)
    }
    let refusal = vast::launch(&Device::open("check").unwrap(), 1).unwrap_err().to_string();
    assert!(refusal.contains("too large once its calls are inlined"), "{refusal}");
}

#[test]
fn a_huge_local() {
    #[kernel]
    fn huge(at: usize) -> u8 {
        let mut bytes = [0; 1 << 30];
        bytes[at] = 1;
        bytes[0]
    }
    refused!(huge(0), "pass it to the kernel as a slice", "let mut bytes");
}

#[test]
fn an_element_that_rust_borrows_mutably_unasked() {
    /// It is read at one end and written at the other.
    #[device]
    struct Ends<T>(T, T);

    #[device]
    impl<T> std::ops::Index<usize> for Ends<T> {
        type Output = T;

        fn index(&self, _: usize) -> &T {
            &self.0
        }
    }

    #[device]
    impl<T> std::ops::IndexMut<usize> for Ends<T> {
        fn index_mut(&mut self, _: usize) -> &mut T {
            &mut self.1
        }
    }

    #[device]
    fn counter(mut count: u32) -> impl FnMut() -> u32 {
        move || {
            count += 1;
            count
        }
    }

    #[kernel]
    fn reborrowed(mut a: f32, mut b: f32) {
        let mut ends = Ends((&mut a,), (&mut b,));
        add_to(ends[0].0, 1.0);
    }
    #[kernel]
    fn called() -> u32 {
        let mut ends = Ends(counter(1), counter(5));
        ends[0]()
    }
    #[kernel]
    fn as_advised(mut a: f32, mut b: f32) -> (f32, f32, u32, f32) {
        let (mut ends, mut counters) = (Ends(&mut a, &mut b), Ends(counter(1), counter(5)));
        add_to(&mut *ends[0], 1.0);
        let shared: &f32 = Ends(&a, &b)[0];
        let next = &mut counters[0];
        (a, b, next() + next(), *shared)
    }
    refused!(reborrowed(1.0, 2.0), "write `&*` or `&mut *` before it", "add_to(ends[0].0");
    refused!(called(), "borrow it first", "ends[0]()");
    assert_eq!(agree!(as_advised(1.0, 2.0)), (1.0, 3.0, 13, 1.0));
}
