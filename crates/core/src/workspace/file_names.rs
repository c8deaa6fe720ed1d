//! What a file's name suggests.
//!
//! A name never decides how a file is read. It only says whether one that holds no device code, or
//! that cannot be read, was meant to hold some.

use cubinscope_api::words::file_name;

const CODE: &str = "a cubin dll dylib exe fatbin lib nbc o obj ptx pyd so \
                    7z conda deb nupkg rpm tar tbz2 tgz txz whl zip";
const REPORTS: &str = "ncu-rep ncu-repz";
const SOURCES: &str = "c c++ cc cl cpp cu cuf cuh cxx f f90 h h++ hh hpp hxx inc inl ipp jl mojo py \
                       pyi pyx rs tcc";
/// What Triton, TorchInductor and Numba leave beside their cubins.
const COMPANIONS: &str = "best_config glir json llir nbi source ttgir ttir";
const DOCUMENTS: &str = "arff cfg cmake css csv gif html ini jpeg jpg js log md mtx npy pc pdf \
                         png rst svg toml tsv txt xml yaml yml";
const COMPRESSIONS: &str = "bz2 gz lz4 xz zst";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Suggested {
    /// A binary, PTX, or an archive that may hold them.
    Code,
    Report,
    Source,
    Companion,
    Document,
    Nothing,
}

impl Suggested {
    /// `a.so.12.gz` suggests what `a.so` does.
    pub fn by(path: &str) -> Self {
        let name = file_name(path).to_ascii_lowercase();
        let mut extensions: Vec<_> = name.split('.').skip(1).collect();
        extensions.pop_if(|last| is_among(last, COMPRESSIONS));
        let is_version = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
        if extensions.iter().rfind(|part| !is_version(part)) == Some(&"so") {
            return Self::Code;
        }
        let kinds = [
            (CODE, Self::Code),
            (REPORTS, Self::Report),
            (SOURCES, Self::Source),
            (COMPANIONS, Self::Companion),
            (DOCUMENTS, Self::Document),
        ];
        let extension = extensions.last().copied().unwrap_or_default();
        let found = kinds.into_iter().find(|(known, _)| is_among(extension, known));
        found.map_or(Self::Nothing, |(_, kind)| kind)
    }
}

/// Whether a path is that of source code, by its extension.
pub fn is_named_like_source(path: &str) -> bool {
    Suggested::by(path) == Suggested::Source
}

pub(super) fn has_extension(path: &str, extension: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, found)| found.eq_ignore_ascii_case(extension))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}
