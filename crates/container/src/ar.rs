//! Static libraries: `.a` in the GNU and BSD dialects, and Windows' `.lib`. A Debian package is one too.

use object::read::archive::ArchiveFile;

use crate::scan::Scanner;
use crate::tables::Tables;
use crate::{Error, Foreign, Span};

const HEADER_SIZE: u64 = 60;
const MEMBER: &str = "a member of the archive";
/// The object that `nvcc -dlink` writes defines this symbol for each module that it linked.
const LINKED_MODULE: &[u8] = b"__cudaRegisterLinkedBinary";

pub(crate) fn scan(scanner: &mut Scanner, file: &Span) -> Result<Foreign, Error> {
    let damaged = |error| Error::damaged("the archive", format!("{error}. It may be truncated"));
    let tables = Tables::of(file);
    let archive = ArchiveFile::parse(&tables).map_err(damaged)?;
    let mut last_indexed = 0;
    for symbol in archive.symbols().map_err(damaged)?.into_iter().flatten() {
        let symbol = symbol.map_err(damaged)?;
        last_indexed = last_indexed.max(symbol.offset().0);
        if let Some(module_id) = symbol.name().strip_prefix(LINKED_MODULE) {
            scanner.note_device_linked(module_id);
        }
    }
    for member in archive.members() {
        let member = member.map_err(damaged)?;
        let (offset, size) = member.file_range();
        scanner.member(member.name(), file.clamp(offset, size))?;
        file.slice(offset, size, MEMBER)?;
    }
    // Only the index shows that an archive was cut between two members.
    if last_indexed > 0 {
        file.slice(last_indexed, HEADER_SIZE, MEMBER)?;
    }
    Ok(Foreign::Archive)
}
