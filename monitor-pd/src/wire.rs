//! Builds one frame of the log, and puts it in the queue whole or not at all.

use gumbomon_protocol::queue::Queue;
use gumbomon_protocol::record::{self, Envelope, Record, TRAILER_BYTES, VERSION};
use gumbomon_protocol::tables::Array;
use postcard::ser_flavors::{Flavor, Slice};
use serde::Serialize;

use crate::{System, message};

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&record::CRC);

/// The cells that follow a record.
pub(crate) struct Values<'a> {
    serializer: postcard::Serializer<Slice<'a>>,
    whole: bool,
}

impl Values<'_> {
    #[inline]
    pub fn extend(&mut self, cells: &[u32]) {
        for cell in cells {
            self.whole &= cell.serialize(&mut self.serializer).is_ok();
        }
    }

    /// Keeps the frame from being sent.
    pub fn abandon(&mut self) {
        self.whole = false;
    }
}

pub(crate) struct Wire<S: System> {
    queue: Queue,
    written: u32,
    sequence: u16,
    seal: u32,
    encoder: defmt::Encoder,
    frame: S::Frame,
    pub time_ms: u64,
}

impl<S: System> Wire<S> {
    #[inline(always)]
    pub fn new(queue: Queue, build: u64) -> Self {
        let (seal, encoder, frame) = (
            record::seal(build),
            defmt::Encoder::new(),
            Array::from_fn(|_| 0),
        );
        Wire {
            queue,
            written: 0,
            sequence: 0,
            seal,
            encoder,
            frame,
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

        let output = Slice::new(frame.get_mut(usize::from(message)..)?);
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
        let body = usize::from(message)
            + values
                .whole
                .then_some(values.serializer.output.finalize().ok()?.len())?;

        let frame = frame.get_mut(..body.checked_add(TRAILER_BYTES)?)?;
        // rzCOBS adds at most a byte in seven, and the frame has a zero at each end.
        if frame.len() + frame.len() / 7 + 3 > room as usize {
            return None;
        }
        let (checked, trailer) = frame.split_last_chunk_mut::<{ TRAILER_BYTES - 1 }>()?;
        *checked.last_mut()? = message;
        let [a, b, c, d] = (CRC.checksum(checked) ^ seal).to_le_bytes();
        *trailer = [a, b, c, d, VERSION];

        let (queue, start) = (self.queue, self.written);
        let mut written = start;
        let mut put = |bytes: &[u8]| {
            for byte in bytes {
                queue.put(written, *byte);
                written = written.wrapping_add(1);
            }
        };
        // A zero first, so that a boot loader's or the kernel's text is no part of the frame.
        put(&[0]);
        self.encoder.write(frame, &mut put);
        self.encoder.end_frame(&mut put);
        queue.commit(written);
        (self.written, self.sequence) = (written, self.sequence.wrapping_add(1));
        Some(written.wrapping_sub(start))
    }
}
