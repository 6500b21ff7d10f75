//! The form in which values cross from one protection domain to another.

use core::mem::{self, MaybeUninit};

const _: () = assert!(
    cfg!(target_endian = "little"),
    "packed arrays are copied as bytes"
);

/// A value as a fixed number of 32-bit cells, with no padding, so that equal cells are equal values.
///
/// | Type | Cells |
/// |---|---|
/// | `bool`, enum, integer up to 32 bits, `f32` | one; a signed integer is sign-extended |
/// | 64-bit integer, `f64` | two, the low half first |
/// | struct | its fields in order |
/// | array of 8- or 16-bit integers | packed little-endian; the unused end of the last cell is zero |
/// | any other array | its elements in order |
/// | `Option` | 0 or 1, then the payload, which is neither written nor read when there is none |
pub trait Cells: Sized {
    const CELLS: usize;

    /// Writes the value to the first [`Self::CELLS`] cells. A shorter slice is left unfinished.
    fn write(&self, cells: &mut [u32]);

    /// `None` if the slice is too short or its cells are not what `write` gives for any value.
    fn read(cells: &[u32]) -> Option<Self>;

    /// Reads in place, which spares a large value the copies that returning it takes. After `None`,
    /// the value is valid but only partly replaced.
    #[inline]
    fn read_into(&mut self, cells: &[u32]) -> Option<()> {
        *self = Self::read(cells)?;
        Some(())
    }

    /// How many elements of an array of this type share a cell.
    #[doc(hidden)]
    const PER_CELL: usize = 1;

    #[doc(hidden)]
    #[inline]
    fn write_array<const N: usize>(items: &[Self; N], mut cells: &mut [u32]) {
        items.iter().for_each(|item| put(item, &mut cells));
    }

    #[doc(hidden)]
    #[inline]
    fn read_array<const N: usize>(mut cells: &[u32]) -> Option<[Self; N]> {
        let mut items = [const { MaybeUninit::<Self>::uninit() }; N];
        for item in &mut items {
            item.write(take(&mut cells)?);
        }
        // SAFETY: the loop initialized every element, and `MaybeUninit<T>` has the layout of `T`.
        Some(unsafe { items.as_ptr().cast::<[Self; N]>().read() })
    }
}

/// Reads a value from the front of `cells`, and steps past it.
#[inline(always)]
pub fn take<T: Cells>(cells: &mut &[u32]) -> Option<T> {
    T::read(cells.split_off(..T::CELLS)?)
}

/// Like [`take`], in place.
#[inline(always)]
pub fn take_into<T: Cells>(value: &mut T, cells: &mut &[u32]) -> Option<()> {
    value.read_into(cells.split_off(..T::CELLS)?)
}

/// Writes a value to the front of `cells`, and steps past it.
#[inline(always)]
pub fn put<T: Cells>(value: &T, cells: &mut &mut [u32]) {
    if let Some((front, rest)) = mem::take(cells).split_at_mut_checked(T::CELLS) {
        value.write(front);
        *cells = rest;
    }
}

/// Implements `Cells` from a conversion to an array of cells and one back.
macro_rules! scalar {
    ($ty:ty, $count:literal, $encode:expr, $decode:expr $(, $item:item)*) => {
        impl Cells for $ty {
            const CELLS: usize = $count;

            #[inline]
            fn write(&self, cells: &mut [u32]) {
                if let Some(cells) = cells.first_chunk_mut::<$count>() {
                    *cells = $encode(*self);
                }
            }

            #[inline]
            fn read(cells: &[u32]) -> Option<Self> {
                $decode(*cells.first_chunk::<$count>()?)
            }

            $($item)*
        }
    };
}

/// An integer that is narrower than a cell; `$wide` has its signedness.
macro_rules! narrow {
    ($ty:ty, $wide:ty) => {
        scalar!(
            $ty,
            1,
            |value| [value as u32],
            |[cell]: [u32; 1]| Self::try_from(cell as $wide).ok(),
            const PER_CELL: usize = 4 / size_of::<Self>();,
            #[inline]
            fn write_array<const N: usize>(items: &[Self; N], cells: &mut [u32]) {
                let Some(cells) = cells.get_mut(..<[Self; N]>::CELLS) else {
                    return;
                };
                if let Some(last) = cells.last_mut() {
                    *last = 0;
                }
                // SAFETY: the cells have room for `N` items and are aligned for them, and any bits
                // are a valid `u32`.
                unsafe {
                    items
                        .as_ptr()
                        .copy_to_nonoverlapping(cells.as_mut_ptr().cast(), N)
                }
            },
            #[inline]
            fn read_array<const N: usize>(cells: &[u32]) -> Option<[Self; N]> {
                let cells = cells.get(..<[Self; N]>::CELLS)?;
                let used = (N % Self::PER_CELL) as u32 * Self::BITS;
                if used > 0 && cells.last()?.wrapping_shr(used) != 0 {
                    return None;
                }
                // SAFETY: the cells hold `N` items and are aligned for them, and any bits are a
                // valid integer.
                Some(unsafe { cells.as_ptr().cast::<[Self; N]>().read() })
            }
        );
    };
}

/// A type of two cells, from a conversion to its bits and one back.
macro_rules! wide {
    ($ty:ty, $to_bits:expr, $from_bits:expr) => {
        scalar!(
            $ty,
            2,
            |value| [$to_bits(value) as u32, ($to_bits(value) >> 32) as u32],
            |[low, high]: [u32; 2]| Some($from_bits(u64::from(high) << 32 | u64::from(low)))
        );
    };
}

scalar!(bool, 1, |value| [u32::from(value)], |[cell]: [u32; 1]| {
    (cell <= 1).then_some(cell == 1)
});
scalar!(u32, 1, |value| [value], |[cell]: [u32; 1]| Some(cell));
scalar!(i32, 1, |value| [value as u32], |[cell]: [u32; 1]| Some(
    cell as i32
));
scalar!(f32, 1, |value| [f32::to_bits(value)], |[cell]: [u32; 1]| {
    Some(f32::from_bits(cell))
});
narrow!(u8, u32);
narrow!(u16, u32);
narrow!(i8, i32);
narrow!(i16, i32);
wide!(u64, u64::from, u64::from);
wide!(i64, i64::cast_unsigned, u64::cast_signed);
wide!(usize, |value| value as u64, |bits| bits as usize);
wide!(f64, f64::to_bits, f64::from_bits);

impl<T: Cells, const N: usize> Cells for [T; N] {
    const CELLS: usize = N.div_ceil(T::PER_CELL) * T::CELLS;

    #[inline]
    fn write(&self, cells: &mut [u32]) {
        if let Some(cells) = cells.get_mut(..Self::CELLS) {
            T::write_array(self, cells);
        }
    }

    #[inline]
    fn read(cells: &[u32]) -> Option<Self> {
        T::read_array(cells.get(..Self::CELLS)?)
    }

    #[inline]
    fn read_into(&mut self, cells: &[u32]) -> Option<()> {
        let mut cells = cells.get(..Self::CELLS)?;
        if T::PER_CELL == 1 {
            return (self.iter_mut()).try_for_each(|item| take_into(item, &mut cells));
        }
        *self = T::read_array(cells)?;
        Some(())
    }
}

impl<T: Cells> Cells for Option<T> {
    const CELLS: usize = 1 + T::CELLS;

    #[inline]
    fn write(&self, cells: &mut [u32]) {
        if let Some([present, payload @ ..]) = cells.get_mut(..Self::CELLS) {
            *present = self.is_some().into();
            if let Some(value) = self {
                value.write(payload);
            }
        }
    }

    #[inline]
    fn read(cells: &[u32]) -> Option<Self> {
        match cells.get(..Self::CELLS)? {
            [0, ..] => Some(None),
            [1, payload @ ..] => T::read(payload).map(Some),
            _ => None,
        }
    }

    #[inline]
    fn read_into(&mut self, cells: &[u32]) -> Option<()> {
        match cells.get(..Self::CELLS)? {
            [0, ..] => *self = None,
            [1, payload @ ..] => *self = Some(T::read(payload)?),
            _ => return None,
        }
        Some(())
    }
}
