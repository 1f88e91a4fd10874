//! Slices seen as rows, or as planes of rows. These are ordinary structs with `Index`, as a user could write them.

use lanecast_macros::{device, library};
use std::ops::{Index, IndexMut};

/// Elements in `height` rows of `width`, indexed as `view[[y, x]]` with each coordinate checked.
///
/// A kernel takes a `View2<&[T]>` or a `View2<&mut [T]>`, and its launch a view of a slice, a `Vec` or a `Buffer`.
///
/// ```
/// use lanecast::prelude::*;
///
/// #[kernel]
/// fn transpose(from: View2<&[u8]>, mut to: View2<&mut [u8]>) {
///     for (y, x) in parallel((0..to.height, 0..to.width)) {
///         to[[y, x]] = from[[x, y]];
///     }
/// }
///
/// let (from, mut to) = (vec![1, 2, 3, 4, 5, 6], vec![0; 6]);
/// transpose::launch(&Device::cpu()?, View2::new(&from, 2, 3), View2::new(&mut to, 3, 2))?;
/// assert_eq!(to, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), lanecast::Error>(())
/// ```
#[device]
#[derive(Clone, Copy, Debug)]
pub struct View2<S> {
    /// The rows, one after another.
    pub elements: S,
    /// The number of rows.
    pub height: usize,
    /// The length of a row.
    pub width: usize,
}

/// Elements in `depth` planes of `height` rows of `width`, indexed as `view[[z, y, x]]`. See [`View2`].
#[device]
#[derive(Clone, Copy, Debug)]
pub struct View3<S> {
    /// The planes, one after another.
    pub elements: S,
    /// The number of planes.
    pub depth: usize,
    /// The number of rows in a plane.
    pub height: usize,
    /// The length of a row.
    pub width: usize,
}

#[library(plain)]
impl<S> View2<S> {
    /// A view of the first `height * width` of `elements`. If there are too few, indexing the missing ones panics.
    pub fn new(elements: S, height: usize, width: usize) -> Self {
        Self { elements, height, width }
    }

    #[inline]
    #[track_caller]
    fn position(&self, [y, x]: [usize; 2]) -> usize {
        let Self { height, width, .. } = *self;
        assert!(y < height, "index out of bounds: the height is {height} but y is {y}");
        assert!(x < width, "index out of bounds: the width is {width} but x is {x}");
        y * width + x
    }
}

#[library(plain)]
impl<S> View3<S> {
    /// A view of the first `depth * height * width` of `elements`. If there are too few, indexing the missing ones panics.
    pub fn new(elements: S, depth: usize, height: usize, width: usize) -> Self {
        Self { elements, depth, height, width }
    }

    #[inline]
    #[track_caller]
    fn position(&self, [z, y, x]: [usize; 3]) -> usize {
        let Self { depth, height, width, .. } = *self;
        assert!(z < depth, "index out of bounds: the depth is {depth} but z is {z}");
        assert!(y < height, "index out of bounds: the height is {height} but y is {y}");
        assert!(x < width, "index out of bounds: the width is {width} but x is {x}");
        (z * height + y) * width + x
    }
}

macro_rules! indexing {
    ($view:ident $rank:literal) => {
        indexing!($view $rank, &[T]);
        indexing!($view $rank, &mut [T]);

        #[library(plain)]
        impl<T> IndexMut<[usize; $rank]> for $view<&mut [T]> {
            #[inline]
            fn index_mut(&mut self, at: [usize; $rank]) -> &mut T {
                let position = self.position(at);
                &mut self.elements[position]
            }
        }
    };
    ($view:ident $rank:literal, $elements:ty) => {
        #[library(plain)]
        impl<T> Index<[usize; $rank]> for $view<$elements> {
            type Output = T;

            #[inline]
            fn index(&self, at: [usize; $rank]) -> &T {
                &self.elements[self.position(at)]
            }
        }
    };
}

indexing!(View2 2);
indexing!(View3 3);
