//! What a log or a quotation puts before every line: a time, `[rank0]:`, pytest's `E`, or `>`.

/// Each starts the first line of an image.
const OPENINGS: [&str; 4] = [".version ", "code for sm_", ".target", ".headerflags"];

/// The text without the margin of its first image, or `None` if that has none.
pub(super) fn remove(text: &str) -> Option<String> {
    let margin = text.lines().find_map(margin_of).filter(|margin| !margin.is_empty())?;
    let lines = text.split_inclusive('\n');
    Some(lines.map(|line| without(line, margin).unwrap_or(line)).collect())
}

fn margin_of(line: &str) -> Option<&str> {
    let (before, after) = OPENINGS.iter().find_map(|opening| line.split_once(opening))?;
    // A message goes on: "Unsupported .version 8.8; current version is '8.5'".
    let is_whole_line = after.split_whitespace().count() == 1 || after.contains("EF_CUDA_SM");
    if is_whole_line { Some(before.trim_end()) } else { None }
}

/// Times and line numbers change from line to line, so any digit or space stands for another.
fn without<'a>(line: &'a str, margin: &str) -> Option<&'a str> {
    let shape = |byte: u8| if byte.is_ascii_digit() { b' ' } else { byte };
    let (start, rest) = line.split_at_checked(margin.len())?;
    if start.bytes().map(shape).eq(margin.bytes().map(shape)) { Some(rest) } else { None }
}
