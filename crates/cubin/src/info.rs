//! The records of `.nv.info` sections. The attribute names are those that `cuobjdump -elf` prints.

pub(crate) const MAX_THREADS: u8 = 0x05;
pub(crate) const REQNTID: u8 = 0x10;
pub(crate) const FRAME_SIZE: u8 = 0x11;
pub(crate) const MIN_STACK_SIZE: u8 = 0x12;
pub(crate) const CBANK_PARAM_SIZE: u8 = 0x19;
pub(crate) const MAXREG_COUNT: u8 = 0x1b;
pub(crate) const REGCOUNT: u8 = 0x2f;
pub(crate) const SHARED_SCRATCH: u8 = 0x32;
pub(crate) const INDIRECT_BRANCH_TARGETS: u8 = 0x34;
pub(crate) const CTA_PER_CLUSTER: u8 = 0x3d;
pub(crate) const NUM_BARRIERS: u8 = 0x4c;
pub(crate) const ANNOTATIONS: u8 = 0x55;

/// The formats of a record.
const NO_VALUE: u8 = 1;
const BYTE_VALUE: u8 = 2;
const HALF_VALUE: u8 = 3;
const SIZED_VALUE: u8 = 4;

pub(crate) struct Record<'a> {
    pub attribute: u8,
    /// The value of a short record.
    pub value: u32,
    /// The data of a long record.
    words: &'a [[u8; 4]],
}

impl<'a> Record<'a> {
    pub fn words(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        self.words.iter().map(|&word| u32::from_le_bytes(word))
    }

    pub fn first_words<const N: usize>(&self) -> Option<[u32; N]> {
        Some(self.words.first_chunk::<N>()?.map(u32::from_le_bytes))
    }
}

/// The records up to the first that cannot be read.
pub(crate) fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || next_record(&mut bytes))
}

/// Passes each record to `visit`, and tells whether they fill the bytes exactly.
pub(crate) fn read_all(mut bytes: &[u8], mut visit: impl FnMut(&Record)) -> bool {
    while let Some(record) = next_record(&mut bytes) {
        visit(&record);
    }
    bytes.is_empty()
}

/// Each record is a format, an attribute and two bytes that hold a value or the length of the data.
fn next_record<'a>(bytes: &mut &'a [u8]) -> Option<Record<'a>> {
    let (&[format, attribute, low, high], rest) = bytes.split_first_chunk()?;
    let field = u16::from_le_bytes([low, high]);
    let (value, data_size) = match format {
        NO_VALUE => (0, 0),
        BYTE_VALUE => (low.into(), 0),
        HALF_VALUE => (field, 0),
        SIZED_VALUE => (0, field),
        _ => return None,
    };
    let data;
    (data, *bytes) = rest.split_at_checked(data_size.into())?;
    Some(Record { attribute, value: value.into(), words: data.as_chunks().0 })
}
