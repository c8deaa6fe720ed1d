//! What a function needs in order to run.

use crate::info::{self, Record};

/// What a function needs in order to run. Sizes are in bytes, and `None` is a value that the file does not hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub registers: Option<u32>,
    /// The function's own stack frame.
    pub frame: Option<u32>,
    /// The frame and those of its callees, once linked. Recursion leaves it unknown.
    pub stack: Option<u32>,
    /// Static shared memory, without what the system reserves.
    pub shared: u64,
    /// What the system reserves, where the file counts it.
    pub reserved_shared: u64,
    /// Local memory outside the stack.
    pub local: u64,
    pub parameters: Option<u32>,
    pub barriers: u32,
    /// The cap on registers from launch bounds or `-maxrregcount`.
    pub max_registers: Option<u32>,
    /// The launch bound.
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    pub cluster: Option<[u32; 3]>,
    /// The size of each constant bank: the function's own, and those that its whole cubin shares.
    pub constant_banks: [u32; CONSTANT_BANKS],
    /// The offsets of the stores and loads that ptxas marked as spills.
    pub spill_offsets: Vec<u32>,
    /// The part of `shared` that ptxas took for spills.
    pub shared_for_spills: u32,
    /// Whether the function's records could not all be read, so that a zero or `None` here says nothing.
    pub is_damaged: bool,
    /// The offset of each indirect branch, with those that it can jump to.
    pub indirect_branches: Vec<(u32, Vec<u32>)>,
}

const CONSTANT_BANKS: usize = 18;
const NO_REGISTER_CAP: u32 = 255;
const SPILL: u32 = 1;

impl Resources {
    /// Takes in a record of the cubin's own `.nv.info`, which names this function's symbol.
    pub(crate) fn add_global(&mut self, attribute: u8, value: u32) {
        match attribute {
            info::REGCOUNT => self.registers = Some(value),
            info::FRAME_SIZE => self.frame = Some(value),
            info::MIN_STACK_SIZE => self.stack = Some(value),
            _ => {}
        }
    }

    /// Takes in a record of this function's `.nv.info.NAME`.
    pub(crate) fn add(&mut self, record: &Record) {
        let mut words = record.words();
        match record.attribute {
            info::MAX_THREADS => self.max_threads = record.first_words(),
            info::REQNTID => self.required_threads = record.first_words(),
            info::CTA_PER_CLUSTER => self.cluster = record.first_words(),
            info::CBANK_PARAM_SIZE => self.parameters = Some(record.value),
            info::NUM_BARRIERS => self.barriers = record.value,
            info::MAXREG_COUNT => {
                self.max_registers = Some(record.value).filter(|&cap| cap != NO_REGISTER_CAP)
            }
            info::SHARED_SCRATCH => {
                self.shared_for_spills = record.first_words().map_or(0, |[_start, size]| size);
            }
            info::ANNOTATIONS => {
                while let (Some(kind), Some(offset)) = (words.next(), words.next()) {
                    // Another kind may have another length, so nothing after one can be trusted.
                    if kind != SPILL {
                        self.is_damaged = true;
                        break;
                    }
                    self.spill_offsets.push(offset);
                }
            }
            info::INDIRECT_BRANCH_TARGETS => {
                while let (Some(branch), Some(_), Some(count)) =
                    (words.next(), words.next(), words.next())
                {
                    self.indirect_branches
                        .push((branch, words.by_ref().take(count as usize).collect()));
                }
            }
            _ => {}
        }
    }

    /// Takes in a section, given what follows `.nv.constant` in its name.
    pub(crate) fn add_constant_bank(&mut self, name: &[u8], size: u64) {
        let digits = name.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
        let number = str::from_utf8(&name[..digits]).ok().and_then(|text| text.parse().ok());
        if let Some(bank) = number.and_then(|number: usize| self.constant_banks.get_mut(number)) {
            *bank = size.try_into().unwrap_or(u32::MAX);
        }
    }

    /// Applies the rules that need every record. `reserved` is what a shared section counts beyond
    /// the user's arrays, and `common` is what belongs to the cubin as a whole.
    pub(crate) fn finish(&mut self, reserved: u64, common: &Self) {
        for (own, common) in self.constant_banks.iter_mut().zip(common.constant_banks) {
            *own = own.saturating_add(common);
        }
        self.stack = self.stack.or(self.frame).filter(|&size| size != u32::MAX);
        if self.shared >= reserved {
            self.shared -= reserved;
            self.reserved_shared = reserved;
        }
    }
}
