//! Builds one frame of the log, and puts it in the queue whole or not at all.

use gumbomon_protocol::queue::Queue;
use gumbomon_protocol::record::{self, Envelope, Record, TRAILER_BYTES, VERSION};
use gumbomon_protocol::tables::Array;
use postcard::ser_flavors::Flavor;
use serde::Serialize;

use crate::{System, message};

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&record::CRC);

/// Where postcard writes. Its own `Slice` calls `memcpy` for every number, however short.
struct Bytes<'a> {
    buffer: &'a mut [u8],
    /// Past the buffer's end once something has not fitted.
    len: usize,
}

impl Bytes<'_> {
    #[inline(always)]
    fn push(&mut self, byte: u8) {
        if let Some(place) = self.buffer.get_mut(self.len) {
            *place = byte;
        }
        self.len = self.len.wrapping_add(1);
    }
}

impl Flavor for Bytes<'_> {
    type Output = usize;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.push(byte);
        Ok(())
    }

    #[inline(never)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        bytes.iter().for_each(|byte| self.push(*byte));
        Ok(())
    }

    fn finalize(self) -> postcard::Result<usize> {
        Ok(self.len)
    }
}

/// The cells that follow a record.
pub(crate) struct Values<'a> {
    serializer: postcard::Serializer<Bytes<'a>>,
    whole: bool,
}

impl Values<'_> {
    #[inline(never)]
    pub fn extend(&mut self, cells: &[u32]) {
        let Bytes { buffer, len } = &mut self.serializer.output;
        // A local copy stays in registers.
        let mut output = Bytes { buffer, len: *len };
        for cell in cells {
            // A postcard varint, without the staging that makes its own cost five times as much.
            let mut rest = *cell;
            while rest >= 0x80 {
                output.push(rest as u8 | 0x80);
                rest >>= 7;
            }
            output.push(rest as u8);
        }
        *len = output.len;
    }

    /// Keeps the frame from being sent.
    pub fn abandon(&mut self) {
        self.whole = false;
    }
}

/// Puts a frame in the queue from `start` on, and says where it ends.
#[inline(never)]
fn enqueue(queue: Queue, start: u32, frame: &[u8]) -> u32 {
    let (mut encoder, mut written) = (defmt::Encoder::new(), start);
    let mut put = |bytes: &[u8]| {
        for byte in bytes {
            queue.put(written, *byte);
            written = written.wrapping_add(1);
        }
    };
    // A new encoder starts with a zero, so a boot loader's or the kernel's text is no part of the frame.
    encoder.start_frame(&mut put);
    encoder.write(frame, &mut put);
    encoder.end_frame(&mut put);
    queue.commit(written);
    written
}

pub(crate) struct Wire<S: System> {
    queue: Queue,
    written: u32,
    sequence: u16,
    seal: u32,

    frame: S::Frame,
    pub time_ms: u64,
}

impl<S: System> Wire<S> {
    #[inline(always)]
    pub fn new(queue: Queue, build: u64) -> Self {
        Wire {
            queue,
            written: 0,
            sequence: 0,
            seal: record::seal(build),
            frame: Array::from_fn(|_| 0),
            time_ms: 0,
        }
    }

    #[inline]
    pub fn written(&self) -> u32 {
        self.written
    }

    #[inline]
    pub fn backlog(&self) -> u32 {
        self.queue.backlog(self.written)
    }

    /// Sends a record if it is sure to take at most `room` bytes, and says how many it took.
    pub fn send(
        &mut self,
        room: u32,
        record: Record<&[u64]>,
        cells: &dyn Fn(&mut Values),
    ) -> Option<u32> {
        /// No frame is shorter, so a full lane costs no encoding.
        const SHORTEST: u32 = 16;
        if room < SHORTEST {
            return None;
        }
        let seal = if matches!(record, Record::Heartbeat { .. }) {
            0
        } else {
            self.seal
        };
        let frame = self.frame.as_mut();
        let message = message::write::<S>(&record, frame);

        let output = Bytes {
            buffer: frame,
            len: message.into(),
        };
        let mut values = Values {
            serializer: postcard::Serializer { output },
            whole: true,
        };
        Envelope {
            sequence: self.sequence,
            time_ms: self.time_ms,
            record,
        }
        .serialize(&mut values.serializer)
        .ok()?;
        cells(&mut values);
        let body = values.whole.then_some(values.serializer.output.len)?;

        let frame = frame.get_mut(..body.checked_add(TRAILER_BYTES)?)?;
        // rzCOBS adds at most a byte in seven, and the frame has a zero at each end.
        if frame.len() + frame.len() / 7 + 3 > room as usize {
            return None;
        }
        let (checked, trailer) = frame.split_last_chunk_mut::<{ TRAILER_BYTES - 1 }>()?;
        *checked.last_mut()? = message;
        let [a, b, c, d] = (CRC.checksum(checked) ^ seal).to_le_bytes();
        *trailer = [a, b, c, d, VERSION];

        let start = self.written;
        (self.written, self.sequence) = (
            enqueue(self.queue, start, frame),
            self.sequence.wrapping_add(1),
        );
        Some(self.written.wrapping_sub(start))
    }
}
