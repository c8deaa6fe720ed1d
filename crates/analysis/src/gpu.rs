//! Facts about GPUs: the limits of each compute capability, product names, and driver versions.

mod driver;
mod limits;
mod product_name;
mod products;
mod version;

pub use driver::{BadDriver, Driver};
pub use limits::{Limits, RegisterAllocation, Source, WARP_SIZE};
pub use products::{Gpu, UnknownGpu};
pub use version::Version;
