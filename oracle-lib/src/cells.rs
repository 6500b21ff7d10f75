//! The form in which values cross from one protection domain to another.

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
}
