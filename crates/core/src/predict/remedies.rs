//! Paddings and swizzles that remove an array's bank conflicts, in words.

use cubinscope_api::prediction::{Padding, Remedy, Swizzle};

use super::Counted;

impl Counted {
    pub(super) fn remedies(&self) -> Vec<Remedy> {
        let mut remedies = Vec::new();
        for found in &self.outcome.remedies {
            let (start, padding, swizzle) = (found.start, found.padding, found.swizzle);
            let mut offsets: Vec<_> = found.rows.iter().map(|&row| self.offset_of(row)).collect();
            offsets.sort_unstable();
            remedies.push(Remedy {
                offsets,
                start,
                padding,
                swizzle,
                message: message(padding, swizzle),
            });
        }
        remedies
    }
}

fn message(padding: Option<Padding>, swizzle: Option<Swizzle>) -> String {
    let mut ways = Vec::new();
    if let Some(Padding { row_bytes, padding_bytes }) = padding {
        ways.push(format!("pad each row of {row_bytes} bytes with {padding_bytes} more"));
    }
    if let Some(Swizzle { shift, mask }) = swizzle {
        let unit = mask.trailing_zeros();
        ways.push(format!(
            "swizzle it with XOR: keep element `i`, counted in units of {} bytes, at `i ^ ((i >> {shift}) & {})`",
            1u64 << unit,
            mask >> unit
        ));
    }
    format!("No traced access to this array conflicts if you {}.", ways.join(", or "))
}
