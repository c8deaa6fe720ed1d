//! Prints an answer while it is being worked out, so that a whole library never lies in memory.

use std::ops::{Deref, DerefMut};

use anyhow::Result;
use cubinscope_api::Image;
use cubinscope_core::{Function, Module};

use super::Selection;
use crate::output::Output;
use crate::text::{Style, Text};

/// Small enough to stay in the processor's cache.
const CHUNK: usize = 64 << 10;

/// The output for one image: a [`Text`] that holds a row of items.
///
/// An item is a value of the JSON array, or a paragraph of the text.
pub struct Page<'a> {
    text: Text,
    separator: &'static str,
    emit: &'a mut dyn FnMut(Vec<u8>) -> Result<()>,
}

impl Page<'_> {
    /// Starts the next item.
    pub fn item(&mut self) -> Result<&mut Text> {
        self.pass_on()?;
        Ok(self.text.raw(self.separator))
    }

    /// Hands on what there is if it is enough. Call it now and then within a long item.
    #[inline]
    pub fn pass_on(&mut self) -> Result<()> {
        if self.text.as_bytes().len() < CHUNK { Ok(()) } else { self.flush() }
    }

    #[cold]
    fn flush(&mut self) -> Result<()> {
        (self.emit)(self.text.take())?;
        // Only now, so that it can be the memory that was just written out.
        self.text.reserve(CHUNK + CHUNK / 4);
        Ok(())
    }

    /// Says where an image is, on one line.
    pub fn image_line(&mut self, style: Style, image: &Image) {
        let arch = image.arch.map_or("unknown architecture".to_owned(), String::from);
        self.put(style, arch).put(Style::Dim, format_args!("  image {}", image.index));
        for place in [&image.member, &image.source_name].into_iter().flatten() {
            self.spaces(2).put(Style::Dim, place);
        }
        self.newline();
    }
}

impl Deref for Page<'_> {
    type Target = Text;

    fn deref(&self) -> &Text {
        &self.text
    }
}

impl DerefMut for Page<'_> {
    fn deref_mut(&mut self) -> &mut Text {
        &mut self.text
    }
}

impl Selection {
    /// Prints the items that `write` makes of each image: as `{"KEY":[…]}`, or with blank lines between them.
    ///
    /// Returns whether there was any.
    pub fn print(
        &self,
        output: &Output,
        key: &str,
        write: impl Fn(&Module, &[Function], &mut Page) -> Result<()> + Sync,
    ) -> Result<bool> {
        let (opening, separator, closing) = match output.json {
            true => (format!("{{\"{key}\":["), ",", "]}\n"),
            false => (String::new(), "\n", ""),
        };
        let mut has_items = false;
        self.each_module(
            |module, functions, emit| {
                let mut page = Page { text: output.text(), separator, emit };
                write(module, functions, &mut page)?;
                (page.emit)(page.text.take())
            },
            |chunk| match chunk.strip_prefix(separator.as_bytes()) {
                Some(first) if !has_items => {
                    has_items = true;
                    output.write(opening.as_bytes())?;
                    output.write(first)
                }
                _ => output.write(&chunk),
            },
        )?;
        if !has_items {
            output.write(opening.as_bytes())?;
        }
        output.write(closing.as_bytes())?;
        Ok(has_items)
    }
}
