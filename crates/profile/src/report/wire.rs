//! The few protobuf messages of a report that are read, with only the fields that are needed.
//!
//! See "Report File Format" in Nsight Compute's Customization Guide. Session details are left out on
//! purpose: they hold the host's name and environment. Text is bytes, since nothing makes it UTF-8.

use prost::{Message, Oneof};

#[derive(Message)]
pub struct FileHeader {
    #[prost(uint32, tag = "1")]
    pub version: u32,
}

#[derive(Message)]
pub struct BlockHeader {
    #[prost(uint32, tag = "1")]
    pub sources: u32,
    #[prost(uint32, tag = "2")]
    pub kernels: u32,
    #[prost(message, optional, tag = "4")]
    pub strings: Option<Strings>,
    #[prost(uint32, tag = "5")]
    pub payload_size: u32,
    #[prost(message, optional, tag = "6")]
    pub process: Option<Process>,
    #[prost(uint32, tag = "7")]
    pub ranges: u32,
    #[prost(uint32, tag = "8")]
    pub command_lists: u32,
    #[prost(uint32, tag = "9")]
    pub graphs: u32,
}

#[derive(Message)]
pub struct Strings {
    #[prost(bytes = "vec", repeated, tag = "1")]
    pub strings: Vec<Vec<u8>>,
}

/// Only ever compared. Ranks on several hosts can have one id.
#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub struct Process {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(bytes = "vec", tag = "2")]
    pub host: Vec<u8>,
}

/// What a kernel's result says of its module.
#[derive(Message)]
pub struct Reference {
    #[prost(uint64, tag = "1")]
    pub reference: u64,
}

#[derive(Message)]
pub struct Addresses {
    #[prost(message, repeated, tag = "1")]
    pub functions: Vec<Symbol>,
}

#[derive(Message)]
pub struct Symbol {
    #[prost(bytes = "vec", tag = "1")]
    pub name: Vec<u8>,
    #[prost(uint64, tag = "2")]
    pub address: u64,
}

#[derive(Message)]
pub struct Dimensions {
    #[prost(uint64, tag = "1")]
    pub x: u64,
    #[prost(uint64, tag = "2")]
    pub y: u64,
    #[prost(uint64, tag = "3")]
    pub z: u64,
}

/// A [`Metric`] without the cost of its instances.
#[derive(Message)]
pub struct MetricTotal {
    #[prost(message, optional, tag = "2")]
    pub value: Option<Value>,
}

#[derive(Message)]
pub struct Metric {
    #[prost(message, repeated, tag = "3")]
    pub instances: Vec<Instance>,
}

#[derive(Message)]
pub struct Instance {
    /// For a counter of instructions, the address.
    #[prost(message, optional, tag = "1")]
    pub key: Option<Value>,
    #[prost(message, optional, tag = "2")]
    pub value: Option<Value>,
}

#[derive(Message)]
pub struct Value {
    #[prost(oneof = "Variant", tags = "1, 2, 3, 4, 5")]
    pub variant: Option<Variant>,
}

#[derive(Oneof)]
pub enum Variant {
    #[prost(bytes = "vec", tag = "1")]
    Text(Vec<u8>),
    #[prost(float, tag = "2")]
    F32(f32),
    #[prost(double, tag = "3")]
    F64(f64),
    #[prost(uint32, tag = "4")]
    U32(u32),
    #[prost(uint64, tag = "5")]
    U64(u64),
}

impl Value {
    pub fn read(self) -> Option<crate::Value> {
        Some(match self.variant? {
            Variant::Text(bytes) => crate::Value::Text(text(&bytes)),
            Variant::F32(value) => crate::Value::from_number(value.into()),
            Variant::F64(value) => crate::Value::from_number(value),
            Variant::U32(value) => crate::Value::Integer(value.into()),
            Variant::U64(value) => crate::Value::Integer(value),
        })
    }

    pub fn integer(self) -> Option<u64> {
        match self.read()? {
            crate::Value::Integer(value) => Some(value),
            _ => None,
        }
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
