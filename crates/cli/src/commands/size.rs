//! `cubinscope size`

use anyhow::Result;
use cubinscope_api::{ImageKind, SizeList, SizeRow, words};
use cubinscope_core::{Demangler, SizeKey, SizeTable, demangle, template_name};

use crate::output::Output;
use crate::selection::{Files, Selection, Wanted};
use crate::table::Column::{Name, Path, Right};
use crate::table::{Cell, Table};
use crate::text::Style;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// What to add up by.
    #[arg(long, value_enum, default_value_t = By::Arch)]
    by: By,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum By {
    /// Whole images. PTX has rows of its own, such as compute_90.
    Arch,
    /// Each function's machine code, over all architectures.
    Kernel,
    /// The same, with the instances of a template together.
    Template,
    /// Whole images, by the library or object that holds them.
    Member,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let is_by_image = matches!(args.by, By::Arch | By::Member);
    let wanted = if is_by_image { Wanted::Everything } else { Wanted::Cubins };
    let mut selection = args.files.open(wanted)?;
    let file = args.files.paths[0].file_name().unwrap_or_default().to_string_lossy();
    let key = if args.by == By::Member { SizeKey::Member } else { SizeKey::Arch };
    let mut sizes = SizeTable::default();
    if is_by_image && !selection.is_by_name() {
        for image in selection.images() {
            sizes.add_image(image, key, &file);
        }
    } else {
        selection.retain(|image| image.kind == ImageKind::Cubin);
        add_functions(&selection, args.by, key, &file, &mut sizes)?;
    }
    let rows = sizes.into_rows();
    if output.json {
        return output.print_json(&SizeList { rows });
    }
    let unit = if is_by_image && !selection.is_by_name() { "IMAGES" } else { "COPIES" };
    let mut text = output.text();
    table(&rows, unit, is_by_image).write(&mut text);
    output.print(&text)
}

fn add_functions(
    selection: &Selection,
    by: By,
    image_key: SizeKey,
    file: &str,
    sizes: &mut SizeTable,
) -> Result<()> {
    let names = Demangler::new(if by == By::Template { template_name } else { demangle });
    selection.each_module(
        |module, functions, emit| {
            let mut part = SizeTable::default();
            for function in functions {
                let key = match by {
                    By::Kernel | By::Template => names.get(function.name()),
                    By::Arch | By::Member => image_key.of(module.image(), file).into(),
                };
                part.add_function(module, function.index(), &key);
            }
            emit(part)
        },
        |part| {
            sizes.merge(part);
            Ok(())
        },
    )
}

fn table(rows: &[SizeRow], unit: &'static str, is_by_image: bool) -> Table<5> {
    let mut total = SizeRow { key: "total".into(), ..SizeRow::default() };
    for row in rows {
        total.bytes = total.bytes.saturating_add(row.bytes);
        total.stored_bytes = total.stored_bytes.saturating_add(row.stored_bytes);
        total.count += row.count;
    }
    let name = if is_by_image { Path("NAME") } else { Name("NAME") };
    let mut table =
        Table::new([Right("SIZE"), Right("STORED"), Right("OF STORED"), Right(unit), name]);
    let plain = rows.iter().map(|row| (Style::Plain, row));
    for (style, row) in plain.chain([(Style::Heading, &total)]) {
        let share = 100.0 * row.stored_bytes as f64 / total.stored_bytes.max(1) as f64;
        let (size, stored) = (words::size(row.bytes), words::size(row.stored_bytes));
        let cells = [&size, &stored, &format!("{share:.1}%"), &row.count.to_string(), &row.key];
        let mut cells = cells.map(|cell| Cell::styled(style, cell));
        if !is_by_image && style == Style::Plain {
            let [.., name] = &mut cells;
            *name = Cell::function(&row.key, &row.key, "");
        }
        table.row(cells);
    }
    table
}
