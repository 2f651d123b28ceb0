// SPDX-License-Identifier: Apache-2.0

/// A type that a kernel or a file can fill with any bytes.
///
/// ```
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Sample {
///     time: u64,
///     position: [f32; 2],
/// }
/// // SAFETY: it is made of numbers, with no gaps.
/// unsafe impl umsh::Plain for Sample {}
/// ```
///
/// # Safety
///
/// Every pattern of bits must be a valid value. The type must have no padding and no interior mutability.
pub unsafe trait Plain: Copy + Send + Sync + 'static {}

macro_rules! plain {
    ($($number:ty),*) => {$(
        // SAFETY: a number has no padding and no invalid value.
        unsafe impl Plain for $number {}
    )*};
}

plain!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);

// SAFETY: an array adds no padding to its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}
