//! The types of CUDA C++ that values are given.

use std::fmt;

use cubinscope_sass::Space;
use cubinscope_semantics::Type;

use crate::value::unsigned;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ty {
    pub scalar: Type,
    /// More than 1 for a vector, and 0 for `void`.
    pub lanes: u8,
    /// If it has a space, it points to what the other fields describe.
    pub space: Option<Space>,
}

/// Whether addresses in a space have 64 bits.
pub(crate) fn is_wide(space: Space) -> bool {
    !matches!(space, Space::Shared | Space::Local)
}

/// The names that a demangled parameter may have. A vector's stem is followed by its length.
const DECLARED: [(&str, &str, Type); 21] = [
    ("bool", "", Type::U8),
    ("char", "char", Type::S8),
    ("signed char", "", Type::S8),
    ("unsigned char", "uchar", Type::U8),
    ("short", "short", Type::S16),
    ("unsigned short", "ushort", Type::U16),
    ("int", "int", Type::S32),
    ("unsigned int", "uint", Type::U32),
    ("long long", "longlong", Type::S64),
    ("unsigned long long", "ulonglong", Type::U64),
    ("long", "long", Type::S64),
    ("unsigned long", "ulong", Type::U64),
    ("float", "float", Type::F32),
    ("double", "double", Type::F64),
    ("__half", "__half", Type::F16),
    ("c10::Half", "", Type::F16),
    ("cutlass::half_t", "", Type::F16),
    ("__nv_bfloat16", "__nv_bfloat16", Type::BF16),
    ("c10::BFloat16", "", Type::BF16),
    ("cutlass::bfloat16_t", "", Type::BF16),
    ("__nv_fp8_e4m3", "", Type::U8),
];

impl Ty {
    pub const BOOL: Self = Self::of(Type::Bool);
    pub const BYTE: Self = Self::of(Type::U8);
    pub const INT: Self = Self::of(Type::S32);
    pub const WORD: Self = Self::of(Type::U32);

    /// CUDA has no arithmetic on floats of 8 bits, so they are bytes.
    pub const fn of(scalar: Type) -> Self {
        let scalar = if matches!(scalar, Type::E4M3 | Type::E5M2) { Type::U8 } else { scalar };
        Self { scalar, lanes: 1, space: None }
    }

    pub const fn vector(scalar: Type, lanes: u8) -> Self {
        Self { lanes, ..Self::of(scalar) }
    }

    /// A pointer to anything.
    pub const fn void(space: Space) -> Self {
        Self { scalar: Type::U8, lanes: 0, space: Some(space) }
    }

    /// Reads a type such as `float const*`. A pointer to a type that is not known is a `void*`.
    pub fn declared(text: &str) -> Option<Self> {
        fn bare(mut text: &str) -> &str {
            for qualifier in [" restrict", " const", " volatile", " const"] {
                text = text.strip_suffix(qualifier).unwrap_or(text);
            }
            text
        }
        let value = |text: &str| {
            DECLARED.iter().find_map(|&(name, stem, scalar)| match text.strip_prefix(stem) {
                _ if text == name => Some(Self::of(scalar)),
                Some("2") if scalar.bits() >= u32::BITS || scalar.is_float() => {
                    Some(Self::vector(scalar, 2))
                }
                Some("4") if scalar.bits() == u32::BITS => Some(Self::vector(scalar, 4)),
                _ => None,
            })
        };
        match bare(text).strip_suffix(['*', '&']) {
            Some(pointee) => Some(
                value(bare(pointee)).map_or(Self::void(Space::Global), |it| it.at(Space::Global)),
            ),
            None => value(bare(text)).filter(|it| it.lanes == 1),
        }
    }

    /// A pointer to it.
    pub const fn at(self, space: Space) -> Self {
        Self { space: Some(space), ..self }
    }

    pub fn pointee(self) -> Self {
        Self { space: None, ..self }
    }

    pub fn is_pointer(self) -> bool {
        self.space.is_some()
    }

    pub fn is_integer(self) -> bool {
        !self.is_pointer() && self.lanes == 1 && !self.scalar.is_float() && self != Self::BOOL
    }

    pub fn is_half_pair(self) -> bool {
        !self.is_pointer() && self.lanes == 2 && matches!(self.scalar, Type::F16 | Type::BF16)
    }

    /// As the GPU holds it: a pointer to shared memory has 32.
    pub fn bits(self) -> u32 {
        match self.space {
            Some(space) if is_wide(space) => u64::BITS,
            Some(_) => u32::BITS,
            None => self.scalar.bits() * u32::from(self.lanes),
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(u8::BITS)
    }

    /// The unsigned integer of its width.
    pub fn bits_type(self) -> Type {
        match self.bits() {
            u64::BITS => Type::U64,
            u32::BITS => Type::U32,
            _ => unsigned(self.scalar),
        }
    }

    /// What memory holds of it: a pointer lies there as an integer.
    pub fn stored(self) -> Self {
        if self.is_pointer() { Self::of(self.bits_type()) } else { self }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, stem) = match self.scalar {
            Type::Bool => ("bool", ""),
            Type::U8 | Type::E4M3 | Type::E5M2 => ("uint8_t", "uchar"),
            Type::S8 => ("int8_t", "char"),
            Type::U16 => ("uint16_t", "ushort"),
            Type::S16 => ("short", "short"),
            Type::U32 => ("unsigned", "uint"),
            Type::S32 => ("int", "int"),
            Type::U64 => ("uint64_t", "ulonglong"),
            Type::S64 => ("int64_t", "longlong"),
            Type::F16 => ("half", "half"),
            Type::BF16 => ("nv_bfloat16", "nv_bfloat16"),
            Type::F32 => ("float", "float"),
            Type::F64 => ("double", "double"),
        };
        match self.lanes {
            0 => f.write_str("void")?,
            1 => f.write_str(name)?,
            lanes => write!(f, "{stem}{lanes}")?,
        }
        if self.is_pointer() { f.write_str("*") } else { Ok(()) }
    }
}
