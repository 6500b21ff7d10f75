//! Each driver against a page of memory that stands in for its registers.

use std::cell::Cell;

use gumbomon_board::{Cadence, Imx, Meson, MiniUart, Pl011, Uart};

/// What a data sheet says about a UART's transmitter. Offsets are in bytes.
struct DataSheet {
    data: usize,
    status: usize,
    /// The status with a full FIFO and with room. Every other bit says the opposite.
    full: u32,
    room: u32,
    /// Control registers: offset, value with the transmitter off, value with it on.
    control: &'static [(usize, u32, u32)],
}

#[repr(align(4096))]
struct Page([Cell<u32>; 1024]);

fn check<U: Uart>(new: unsafe fn(*mut u8) -> U, sheet: DataSheet) {
    // The filler shows a stray write, such as one to a baud rate divisor.
    let mut expected = [0x5a5a_0000; 1024];
    let page = Page(expected.map(Cell::new));
    let contents = || page.0.each_ref().map(Cell::get);
    for &(offset, off, on) in sheet.control {
        page.0[offset / 4].set(off);
        expected[offset / 4] = on;
    }
    // SAFETY: the page is aligned, made of cells, and outlives the driver.
    let mut uart = unsafe { new(page.0.as_ptr().cast_mut().cast()) };
    assert_eq!(contents(), expected, "only the transmitter is turned on");

    for byte in [0x00, b'\n', 0xff] {
        page.0[sheet.status / 4].set(sheet.full);
        expected[sheet.status / 4] = sheet.full;
        assert!(!uart.try_write(byte));
        assert_eq!(contents(), expected, "a full FIFO is left alone");

        page.0[sheet.status / 4].set(sheet.room);
        expected[sheet.status / 4] = sheet.room;
        expected[sheet.data / 4] = byte.into();
        assert!(uart.try_write(byte));
        assert_eq!(contents(), expected, "the byte goes out as it is");
    }
}

#[test]
fn pl011() {
    let sheet = DataSheet {
        data: 0x00,
        status: 0x18,
        full: 0x20,
        room: !0x20,
        control: &[(0x30, 0x200, 0x301)],
    };
    check(Pl011::new, sheet);
}

#[test]
fn mini_uart() {
    let sheet = DataSheet {
        data: 0x00,
        status: 0x14,
        full: !0x20,
        room: 0x20,
        control: &[(0x20, 0x1, 0x3)],
    };
    check(MiniUart::new, sheet);
}

#[test]
fn meson() {
    let sheet = DataSheet {
        data: 0x00,
        status: 0x0c,
        full: 0x20_0000,
        room: !0x20_0000,
        control: &[(0x08, 0xa045, 0xb045)],
    };
    check(Meson::new, sheet);
}

#[test]
fn cadence() {
    let sheet = DataSheet {
        data: 0x30,
        status: 0x2c,
        full: 0x10,
        room: !0x10,
        control: &[(0x00, 0x128, 0x118)],
    };
    check(Cadence::new, sheet);
}

#[test]
fn imx() {
    let sheet = DataSheet {
        data: 0x40,
        status: 0xb4,
        full: 0x10,
        room: !0x10,
        control: &[(0x80, 0x0, 0x1), (0x84, 0x4023, 0x4027)],
    };
    check(Imx::new, sheet);
}
