//! Values as C has them. Any bits are valid for these types, so a bad `bool` or enum is copied to
//! the ring as it is, and the monitor reports it.
#![allow(dead_code)]

use core::marker::PhantomData;

use gumbomon_oracle::{Cells, Contract, Verdicts, put};

/// A `bool`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Flag(u8);

impl Cells for Flag {
    const CELLS: usize = 1;

    #[inline(always)]
    fn write(&self, cells: &mut [u32]) {
        self.0.write(cells);
    }

    fn read(_: &[u32]) -> Option<Self> {
        None
    }
}

/// The payload of an event port, which takes a cell in a snapshot and no room in C.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Nothing([u8; 0]);

impl Cells for Nothing {
    const CELLS: usize = 1;

    #[inline(always)]
    fn write(&self, cells: &mut [u32]) {
        0u8.write(cells);
    }

    fn read(_: &[u32]) -> Option<Self> {
        None
    }
}

/// An event or event data port.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Port<T> {
    present: Flag,
    value: T,
}

impl<T: Cells> Cells for Port<T> {
    const CELLS: usize = 1 + T::CELLS;

    #[inline(always)]
    fn write(&self, mut cells: &mut [u32]) {
        put(&self.present, &mut cells);
        if self.present.0 != 0 {
            put(&self.value, &mut cells);
        }
    }

    fn read(_: &[u32]) -> Option<Self> {
        None
    }
}

/// Defines a C struct. One with no fields has a byte, as the header's has.
macro_rules! c_struct {
    ($name:ident {}) => {
        c_struct!($name { ; _opaque });
    };
    ($name:ident { $($field:ident: $ty:ty,)* $(; $pad:ident)? }) => {
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            $($field: $ty,)*
            $($pad: u8,)?
        }

        impl Default for $name {
            #[inline(always)]
            fn default() -> Self {
                // SAFETY: any bits are valid for every field.
                unsafe { core::mem::zeroed() }
            }
        }

        impl gumbomon_oracle::Cells for $name {
            const CELLS: usize = 0 $(+ <$ty as gumbomon_oracle::Cells>::CELLS)*;

            #[inline]
            #[allow(unused)]
            fn write(&self, mut cells: &mut [u32]) {
                $(gumbomon_oracle::put(&self.$field, &mut cells);)*
            }

            fn read(_: &[u32]) -> Option<Self> {
                None
            }
        }
    };
}

/// The shape of a thread's snapshots. Its clauses are the monitor's business.
pub struct Shape<S, I, O>(PhantomData<(S, I, O)>);

impl<S, I, O> Contract for Shape<S, I, O>
where
    S: Cells + Copy + Default,
    I: Cells + Copy + Default,
    O: Cells + Copy + Default,
{
    type State = S;
    type Inputs = I;
    type Outputs = O;

    fn initialize(_: &S, _: &O, _: &mut impl Verdicts) {}
    fn assume(_: &S, _: &I, _: &mut impl Verdicts) {}
    fn guarantee(_: &S, _: &I, _: &O, _: &S, _: &mut impl Verdicts) {}
}
