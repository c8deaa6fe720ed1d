//! `cubinscope list`

use anyhow::Result;
use cubinscope_api::{Image, ImageList, words};

use crate::output::Output;
use crate::selection::{Files, Wanted};
use crate::table::Column::{Left, Path, Right};
use crate::table::{Cell, Table};
use crate::text::Style;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Everything)?;
    let images: Vec<_> = selection.images().collect();
    if output.json {
        return output.print_json(&ImageList { images });
    }
    let mut table = Table::new([
        Right("IMAGE"),
        Left("KIND"),
        Left("ARCH"),
        Right("SIZE"),
        Right("STORED"),
        Left("COMPRESSION"),
        Path("MEMBER"),
        Path("SOURCE"),
    ]);
    for image in &images {
        table.row([
            Cell::new(image.index),
            Cell::new(image.kind.name()),
            Cell::optional(Style::Heading, image.arch.as_ref()),
            Cell::new(words::size(image.size)),
            Cell::new(words::size(image.stored_size)),
            Cell::new(image.compression.name()),
            Cell::new(image.member.as_deref().unwrap_or_default()),
            Cell::new(image.source_name.as_deref().unwrap_or_default()),
        ]);
    }
    let mut text = output.text();
    table.write(&mut text);
    let sum = |size: fn(&Image) -> u64| {
        words::size(images.iter().fold(0, |sum, image| size(image).saturating_add(sum)))
    };
    let (size, stored) = (sum(|image| image.size), sum(|image| image.stored_size));
    let total =
        format!("{}, {size}, stored in {stored}", words::counted(images.len() as u32, "image"));
    output.print(text.put(Style::Dim, total).newline())
}
