//! Where the bytes go, in few enough parts for a chart.

use cubinscope_api::Gencode;
use cubinscope_protocol::{Answers, Grouping, ListSizes, Refusal, Share};
use std::cmp::Reverse;
use std::collections::HashMap;

use cubinscope_api::words::count;

use crate::Session;
use cubinscope_core::{Demangler, SizeKey, SizeTable, template_name};

/// Enough for every architecture of the largest libraries.
const MOST_ARCHITECTURES: usize = 24;
const MOST_OTHER_PARTS: usize = 10;

impl Answers<ListSizes> for Session {
    fn answer(&self, ListSizes { by, arch }: ListSizes) -> Result<Vec<Share>, Refusal> {
        let (mut shares, most) = match by {
            Grouping::Architecture => (self.image_shares(SizeKey::Arch), MOST_ARCHITECTURES),
            Grouping::Member => (self.image_shares(SizeKey::Member), MOST_OTHER_PARTS),
            Grouping::Template | Grouping::Kernel => (self.code_shares(arch, by), MOST_OTHER_PARTS),
        };
        shares.sort_by_key(|share| Reverse(share.bytes));
        if shares.len() > most {
            let rest = shares.split_off(most - 1);
            let sum = |part: fn(&Share) -> Option<u64>| {
                rest.iter().try_fold(0_u64, |sum, share| Some(sum.saturating_add(part(share)?)))
            };
            shares.push(Share {
                name: format!("{} others", count(rest.len() as u64)),
                count: rest.iter().map(|share| share.count).sum(),
                bytes: sum(|share| Some(share.bytes)).unwrap_or(0),
                stored_bytes: sum(|share| share.stored_bytes),
            });
        }
        Ok(shares)
    }
}

impl Session {
    fn image_shares(&self, by: SizeKey) -> Vec<Share> {
        let mut table = SizeTable::default();
        self.workspace.images().iter().for_each(|image| table.add_image(image, by, &self.name));
        let share = |row: cubinscope_api::SizeRow| Share {
            name: row.key,
            count: row.count as u32,
            bytes: row.bytes,
            stored_bytes: Some(row.stored_bytes),
        };
        table.into_rows().into_iter().map(share).collect()
    }

    fn code_shares(&self, arch: Gencode, by: Grouping) -> Vec<Share> {
        let catalog = self.catalog.borrow();
        let names = self.template_names.get_or_init(|| Demangler::new(template_name));
        let (mut shares, mut positions) = (Vec::new(), HashMap::new());
        for entry in catalog.target(arch).into_iter().flat_map(|target| &target.entries) {
            let key = match by {
                Grouping::Template => names.get(&entry.name.mangled),
                _ => entry.name.mangled.as_str().into(),
            };
            let position = *positions.entry(key).or_insert_with_key(|key| {
                let name = match by {
                    Grouping::Template => key.to_string(),
                    _ => format!("{}{}", entry.name.short, entry.name.arguments),
                };
                shares.push(Share { name, count: 0, bytes: 0, stored_bytes: None });
                shares.len() - 1
            });
            shares[position].count += 1;
            shares[position].bytes += entry.code_bytes.unwrap_or(0);
        }
        shares
    }
}
