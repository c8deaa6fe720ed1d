//! Where the bytes go.

use std::collections::HashMap;

use cubinscope_api as api;

use crate::Module;

/// What whole images are added up by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizeKey {
    /// PTX and IR are rows of their own, named as `-gencode` names them: `compute_90`, `lto_90`.
    Arch,
    Member,
}

impl SizeKey {
    /// The row that an image belongs to. `file` names an image that is no member of anything.
    pub fn of(self, image: &api::Image, file: &str) -> String {
        match (self, image.kind, image.arch) {
            (Self::Member, ..) => image.member.as_deref().unwrap_or(file).to_owned(),
            (_, api::ImageKind::Cubin, Some(arch)) => arch.to_string(),
            (_, api::ImageKind::Ptx, Some(arch)) => arch.prefixed("compute"),
            (_, api::ImageKind::LtoIr, Some(arch)) => arch.prefixed("lto"),
            (_, kind, _) => kind.name().to_owned(),
        }
    }
}

/// Sums of bytes by key. Tables of different images can be built apart and merged.
#[derive(Default)]
pub struct SizeTable(HashMap<String, api::SizeRow>);

impl SizeTable {
    /// Adds a whole image, from its header.
    pub fn add_image(&mut self, image: &api::Image, by: SizeKey, file: &str) {
        self.add(api::SizeRow {
            key: by.of(image, file),
            bytes: image.size,
            stored_bytes: image.stored_size,
            count: 1,
        });
    }

    /// Adds one function's code under `key`. An image is compressed as a whole, so the stored size is a share of it.
    pub fn add_function(&mut self, module: &Module, function: usize, key: &str) {
        let image = module.image();
        let bytes = module.code_bytes(function).len() as u64;
        let stored_bytes = bytes.saturating_mul(image.stored_size) / image.size.max(1);
        self.add(api::SizeRow { key: key.to_owned(), bytes, stored_bytes, count: 1 });
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_values().for_each(|row| self.add(row));
    }

    fn add(&mut self, row: api::SizeRow) {
        if let Some(sum) = self.0.get_mut(&row.key) {
            sum.bytes = sum.bytes.saturating_add(row.bytes);
            sum.stored_bytes = sum.stored_bytes.saturating_add(row.stored_bytes);
            sum.count += row.count;
        } else {
            self.0.insert(row.key.clone(), row);
        }
    }

    /// Largest first.
    pub fn into_rows(self) -> Vec<api::SizeRow> {
        let mut rows: Vec<_> = self.0.into_values().collect();
        rows.sort_unstable_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.key.cmp(&b.key)));
        rows
    }
}
