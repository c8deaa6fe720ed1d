//! The functions that the statements call and CUDA does not have, as nvcc needs them.

use std::fmt::Write;

use cubinscope_sass::Space;
use cubinscope_semantics::Type;

use crate::types::Ty;

/// What every compilable file starts with.
pub const PREAMBLE: &str = include_str!("preamble.cuh");

/// A helper or a variable that several functions may need. Equal keys stand for the same thing.
#[derive(Clone, PartialEq, Eq)]
pub struct Definition {
    pub key: String,
    pub text: String,
}

#[derive(Clone)]
pub(crate) enum Helper {
    /// CUDA or the preamble has it.
    Builtin,
    /// A name for reading only.
    Missing,
    /// The operands are the results and then the arguments. A `bool` is a word of 0 or 1.
    Ptx(String),
}

/// Keeps letters and digits, and puts one underscore for each run of anything else.
pub(crate) fn identifier(text: &str) -> String {
    let mut name = String::new();
    for letter in text.chars() {
        if letter.is_ascii_alphanumeric() || letter == '_' {
            name.push(letter);
        } else if !name.is_empty() && !name.ends_with('_') {
            name.push('_');
        }
    }
    if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        name.insert(0, '_');
    }
    name
}

/// `%1, %2`
pub(crate) fn operands(first: usize, count: usize) -> String {
    let numbers: Vec<_> = (first..first + count).map(|number| format!("%{number}")).collect();
    numbers.join(", ")
}

/// `{%1, %2}`
pub(crate) fn list(first: usize, count: usize) -> String {
    format!("{{{}}}", operands(first, count))
}

/// How PTX spells a type.
pub(crate) fn suffix(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "pred",
        Type::U8 => "u8",
        Type::S8 => "s8",
        Type::U16 => "u16",
        Type::S16 => "s16",
        Type::U32 => "u32",
        Type::S32 => "s32",
        Type::U64 => "u64",
        Type::S64 => "s64",
        Type::E4M3 => "e4m3",
        Type::E5M2 => "e5m2",
        Type::F16 => "f16",
        Type::BF16 => "bf16",
        Type::F32 => "f32",
        Type::F64 => "f64",
    }
}

pub(crate) fn reducing_barrier(verb: &str, has_count: bool) -> String {
    let (given, test) = if has_count { ("%1, %2", 3) } else { ("%1", 2) };
    let reduce = match verb {
        "count" => format!("bar.red.popc.u32 %0, {given}, p;"),
        _ => format!("bar.red.{verb}.pred p, {given}, p; selp.b32 %0, 1, 0, p;"),
    };
    format!("{{ .reg .pred p; setp.ne.b32 p, %{test}, 0; {reduce} }}")
}

/// The PTX of the commonest matrix products, by the name of their call.
pub(crate) fn matrix_product(name: &str, results: usize, arguments: usize) -> Option<String> {
    let (form, a, b) = match name {
        "hmma_16816_f32" => ("m16n8k16.row.col.f32.f16.f16.f32", 4, 2),
        "hmma_16816_f32_bf16" => ("m16n8k16.row.col.f32.bf16.bf16.f32", 4, 2),
        "hmma_16816_f16" => ("m16n8k16.row.col.f16.f16.f16.f16", 4, 2),
        "hmma_1688_f32" => ("m16n8k8.row.col.f32.f16.f16.f32", 2, 1),
        "hmma_1688_f32_tf32" => ("m16n8k8.row.col.f32.tf32.tf32.f32", 4, 2),
        _ => return None,
    };
    if arguments != a + b + results {
        return None;
    }
    let lists = [(0, results), (results, a), (results + a, b), (results + a + b, results)];
    let lists = lists.map(|(first, count)| list(first, count)).join(", ");
    Some(format!("mma.sync.aligned.{form} {lists};"))
}

/// The type that gives several results, as `v0`, `v1` and so on.
pub(crate) fn results_struct(function: &str, results: &[Ty]) -> String {
    let mut text = format!("struct {function}_results {{");
    for (at, ty) in results.iter().enumerate() {
        let _ = write!(text, " {ty} v{at};");
    }
    text + " };"
}

/// A function around inline PTX. One that is not pure keeps its place among accesses to memory.
pub(crate) fn define(name: &str, ptx: &str, takes: &[Ty], gives: &[Ty], is_pure: bool) -> String {
    let register = |ty: Ty| match ty.bits() {
        u64::BITS => ("l", "uint64_t"),
        1 | u32::BITS => ("r", "unsigned"),
        _ => ("h", "uint16_t"),
    };
    let (mut text, mut locals) = (String::new(), String::new());
    let (mut outputs, mut results) = (Vec::new(), Vec::new());
    for (at, &ty) in gives.iter().enumerate() {
        let (constraint, bits) = register(ty);
        let _ = write!(locals, "{bits} r{at}; ");
        outputs.push(format!("\"={constraint}\"(r{at})"));
        let is_narrow = ty.bits() < u16::BITS;
        results
            .push(format!("{}<{ty}>(r{at})", if is_narrow { "static_cast" } else { "bit_cast" }));
    }
    let (mut parameters, mut inputs) = (Vec::new(), Vec::new());
    for (at, &ty) in takes.iter().enumerate() {
        let (constraint, bits) = register(ty);
        parameters.push(format!("{ty} a{at}"));
        inputs.push(match ty.space {
            Some(Space::Shared) => format!("\"r\"((unsigned)__cvta_generic_to_shared(a{at}))"),
            Some(Space::Local) => format!("\"r\"((unsigned)__cvta_generic_to_local(a{at}))"),
            None if ty.bits() < u16::BITS => format!("\"{constraint}\"(({bits})a{at})"),
            _ => format!("\"{constraint}\"(bit_cast<{bits}>(a{at}))"),
        });
    }
    let (returned, value) = match gives {
        [] => ("void".to_owned(), String::new()),
        [only] => (only.to_string(), format!(" return {};", results[0])),
        _ => {
            text = results_struct(name, gives) + "\n";
            (format!("{name}_results"), format!(" return {{{}}};", results.join(", ")))
        }
    };
    let (volatile, clobbers) = if is_pure { ("", "") } else { (" volatile", " : \"memory\"") };
    let [parameters, outputs, inputs] = [parameters, outputs, inputs].map(|list| list.join(", "));
    let _ = write!(
        text,
        "HELPER {returned} {name}({parameters}) {{\n    \
         {locals}asm{volatile}(\"{ptx}\" : {outputs} : {inputs}{clobbers});{value}\n}}\n"
    );
    text
}
