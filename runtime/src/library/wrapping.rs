//! `Wrapping`. A kernel's integers wrap already, so only division differs from theirs.

use crate::__private::Integer;
use lanecast_macros::library;
use std::num::Wrapping;

#[library(std)]
#[derive(Clone, Default, PartialEq, PartialOrd, Ord)]
struct Wrapping<T>(T);

/// An operator and its assignment.
macro_rules! operator {
    ($trait:ident $method:ident $assign_trait:ident $assign:ident, $right:ty: |$a:ident, $b:pat_param| $result:expr) => {
        #[library]
        impl<T: Integer> $trait<$right> for Wrapping<T> {
            fn $method(self, $b: $right) -> Self {
                let $a = self.0;
                Wrapping($result)
            }
        }

        #[library]
        impl<T: Integer> $assign_trait<$right> for Wrapping<T> {
            fn $assign(&mut self, $b: $right) {
                let $a = self.0;
                self.0 = $result;
            }
        }
    };
}

/// Std has only the assignments with a bare integer, but rustc has checked the plain function.
macro_rules! arithmetic {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident: |$a:ident, $b:ident| $result:expr;)*) => {$(
        operator!($trait $method $assign_trait $assign, Wrapping<T>: |$a, Wrapping($b)| $result);
        operator!($trait $method $assign_trait $assign, T: |$a, $b| $result);
    )*};
}

arithmetic! {
    Add add AddAssign add_assign: |a, b| a + b;
    Sub sub SubAssign sub_assign: |a, b| a - b;
    Mul mul MulAssign mul_assign: |a, b| a * b;
    Div div DivAssign div_assign: |a, b| a.wrapping_div(b);
    Rem rem RemAssign rem_assign: |a, b| a.wrapping_rem(b);
    BitAnd bitand BitAndAssign bitand_assign: |a, b| a & b;
    BitOr bitor BitOrAssign bitor_assign: |a, b| a | b;
    BitXor bitxor BitXorAssign bitxor_assign: |a, b| a ^ b;
}

operator!(Shl shl ShlAssign shl_assign, usize: |a, amount| a << amount as u32);
operator!(Shr shr ShrAssign shr_assign, usize: |a, amount| a >> amount as u32);

#[library]
impl<T: Integer> Neg for Wrapping<T> {
    fn neg(self) -> Self {
        Wrapping(T::ZERO - self.0)
    }
}

#[library]
impl<T: Integer> Not for Wrapping<T> {
    fn not(self) -> Self {
        Wrapping(!self.0)
    }
}
