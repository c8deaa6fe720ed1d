//! The committed tables against what nvdisasm said of sample words, and against any word at all.

use std::collections::BTreeSet;

use cubinscope_sass::table::{Header, Piece, Place, TEXT, blocks};
use cubinscope_sass::{
    Code, Encoding, Instruction, Mnemonic, Modifiers, Operand, Register, RegisterFile, Role,
    ShapeCache, Stencil, TokenKind,
};
use fastrand::Rng;

const TEXT_SAMPLES: &str = include_str!("../tables/text/samples.txt");
const ROLE_SAMPLES: &str = include_str!("../tables/roles/samples.txt");

/// Each sample's architecture, word and the rest of its line.
fn samples(file: &str) -> Vec<(u32, u128, &str)> {
    let mut samples = Vec::new();
    for block in blocks(file, "form ") {
        assert!(block.lines().count() > 1, "form {block} has no sample");
        for sm in Header::parse(block).unwrap().1 {
            for line in block.lines().skip(1) {
                let (word, rest) = line.trim().split_once(' ').unwrap();
                samples.push((sm, u128::from_str_radix(word, 16).unwrap(), rest));
            }
        }
    }
    samples
}

fn decode(sm: u32, word: u128) -> Instruction {
    Code::new(sm, &Encoding::of(sm).write(&[word])).get(0).unwrap()
}

fn text(instruction: &Instruction) -> String {
    let mut text = String::new();
    instruction.write_text(&mut text);
    text
}

#[test]
fn every_form_prints_its_samples_as_nvdisasm_does() {
    let mut section = vec![0; 1 << 22];
    for (sm, word, rest) in samples(TEXT_SAMPLES) {
        let (offset, expected) = rest.split_once(' ').unwrap();
        let offset = usize::from_str_radix(offset, 16).unwrap();
        let bytes = Encoding::of(sm).write(&[word]);
        section[offset / bytes.len() * bytes.len()..][..bytes.len()].copy_from_slice(&bytes);
        let code = Code::new(sm, &section);
        let instruction = code.get(code.index_at(offset as u32).unwrap()).unwrap();
        assert_eq!(text(&instruction), expected, "sm_{sm} {word:#x}");
    }
}

#[test]
fn every_form_touches_the_registers_that_nvdisasm_marks() {
    let set = |names: &str| names.split(' ').filter_map(Register::parse).collect::<BTreeSet<_>>();
    // A sample of a shared form need not be legal on all of its architectures.
    let known: Vec<_> = samples(ROLE_SAMPLES)
        .into_iter()
        .filter(|&(sm, word, _)| decode(sm, word).is_known())
        .collect();
    assert!(known.len() * 100 > samples(ROLE_SAMPLES).len() * 98);
    for (sm, word, rest) in known {
        let (reads, writes) = rest.split_once("->").unwrap();
        let ours = |writes| {
            let accesses =
                decode(sm, word).accesses().unwrap_or_else(|| panic!("sm_{sm} {word:#x}"));
            accesses
                .filter(|access| access.writes == writes)
                .flat_map(|access| access.registers())
                .collect()
        };
        let (instruction, mut writes) = (decode(sm, word), set(writes));
        if matches!(instruction.mnemonic(), Some(Mnemonic::LD | Mnemonic::LDG | Mnemonic::LDGSTS)) {
            // nvdisasm marks the predicate that turns a load off as written too.
            let results: Vec<_> =
                instruction.destinations().filter_map(Operand::register).collect();
            writes.retain(|it| !it.file.holds_predicates() || results.contains(it));
        }
        assert_eq!((set(reads), writes), (ours(false), ours(true)), "sm_{sm} {word:#x}");
    }
}

#[test]
fn every_form_has_samples() {
    let headers =
        |file| blocks(file, "form ").map(|block| block.lines().next()).collect::<Vec<_>>();
    assert_eq!(headers(include_str!("../tables/text/forms.txt")), headers(TEXT_SAMPLES));
    assert_eq!(headers(include_str!("../tables/roles/forms.txt")), headers(ROLE_SAMPLES));
}

#[test]
fn no_word_makes_the_decoder_panic() {
    let mut rng = Rng::with_seed(3);
    for (sm, word, _) in samples(TEXT_SAMPLES) {
        let keyed = Encoding::of(sm).word_of_key(Encoding::KEYS - 1);
        for noise in [rng.u128(..), rng.u128(..) & !keyed, rng.u128(..) & rng.u128(..) & !keyed] {
            let instruction = decode(sm, word ^ noise);
            assert_eq!(instruction.is_known(), !text(&instruction).starts_with("0x"));
            instruction.operands().for_each(|operand| _ = operand.kind());
            let accesses = instruction.accesses().into_iter().flatten();
            assert!(accesses.flat_map(|access| access.registers()).all(|r| r.number.is_some()));
        }
    }
}

#[test]
fn what_is_kept_of_a_shape_holds_for_each_of_its_words() {
    let (mut rng, mut repeats) = (Rng::with_seed(4), 0);
    let (mut texts, mut accesses) = (ShapeCache::of_texts(), ShapeCache::of_accesses());
    for (sm, word, _) in samples(TEXT_SAMPLES).into_iter().step_by(3) {
        for _ in 0..6 {
            // A run of ones makes `RZ` and `PT` likely.
            let noise = [1, 7, 0xff, rng.u128(..256)][rng.usize(..4)] << rng.u32(..128);
            let instruction = decode(sm, if rng.bool() { word ^ noise } else { word | noise });
            let site = instruction.site();
            match texts.get(site) {
                None => _ = texts.insert(site, Stencil::plain(&instruction)),
                Some(None) => assert!(!instruction.is_known()),
                Some(Some(stencil)) => {
                    let mut filled = Vec::new();
                    stencil.fill(site, &mut filled);
                    assert_eq!(String::from_utf8(filled).unwrap(), text(&instruction));
                    repeats += 1;
                }
            }
            match accesses.get(site) {
                None => _ = accesses.insert(site, instruction.access_blanks()),
                Some(None) => {}
                Some(Some(blanks)) => {
                    let filled = blanks.iter().filter_map(|blank| {
                        let first = blank.first.register(site).filter(|it| it.number.is_some())?;
                        Some((first, blank.count, blank.writes))
                    });
                    let decoded = instruction.accesses().unwrap();
                    let decoded = decoded.map(|it| (it.first, it.count, it.writes));
                    assert!(filled.eq(decoded), "{}", text(&instruction));
                }
            }
        }
    }
    assert!(repeats > 10_000, "{repeats}");
}

#[test]
fn no_text_needs_escaping_in_json() {
    for file in
        [include_str!("../tables/text/forms.txt"), include_str!("../tables/text/choices.txt")]
    {
        assert!(!file.contains(['"', '\\', '\t']));
    }
}

#[test]
fn an_architecture_without_tables_shows_its_bits() {
    let word = 0x000fe20000000800_00000a00ff017b82;
    assert_eq!(text(&decode(90, word)), "LDC R1, c[0x0][0x28]");
    let unknown = decode(200, word);
    assert_eq!(text(&unknown), "0x000fe2000000080000000a00ff017b82");
    assert!(unknown.control().is_none() && unknown.accesses().is_none());
}

#[test]
fn roles_name_the_uniform_registers_above_63() {
    let instruction = decode(100, 0x002fe2000ff5e0ff_0000080008467890);
    assert!(text(&instruction).starts_with("UIADD3 UR70, "));
    let written = instruction.accesses().unwrap().find(|access| access.writes).unwrap();
    assert_eq!(written.first.to_string(), "UR70");
}

#[test]
fn every_form_has_a_typed_opcode() {
    for block in blocks(include_str!("../tables/text/forms.txt"), "form ") {
        let (header, mut architectures) = Header::parse(block).unwrap();
        let form = TEXT.tables(architectures.next().unwrap()).unwrap().form(header.key).unwrap();
        let mut most_modifiers = 0;
        for (_, choice) in form.parts().filter(|(place, _)| *place == Place::Opcode) {
            for template in choice.templates() {
                if let Some(Piece::Text(TokenKind::Mnemonic, name)) = template.pieces().first() {
                    assert_eq!(template.mnemonic().map(Mnemonic::name), Some(&**name));
                }
            }
            most_modifiers +=
                choice.templates().iter().map(|it| it.modifiers().len()).max().unwrap();
        }
        assert!(most_modifiers <= Modifiers::CAPACITY, "form {header}");
    }
}

#[test]
fn destinations_are_the_operands_that_nvdisasm_marks_as_written() {
    let mut wrong = Vec::new();
    for (sm, word, rest) in samples(ROLE_SAMPLES) {
        let instruction = decode(sm, word);
        let marked = rest.split_once("->").unwrap().1.split(' ').filter_map(Register::parse);
        let written: BTreeSet<_> = marked.collect();
        let named = |operand: Operand| operand.register().filter(|it| it.number.is_some());
        let destinations: Vec<_> = instruction.destinations().filter_map(named).collect();
        let is_missed = instruction.sources().any(|it| it.role() == Some(Role::Destination));
        // nvdisasm marks the predicate that a load reads as written too.
        let general = |register: &Register| register.file == RegisterFile::General;
        let is_missed = is_missed
            || written.iter().any(general)
                && !destinations.iter().any(general)
                && instruction.sources().filter_map(named).any(|it| written.contains(&it));
        if is_missed || !destinations.iter().all(|it| written.contains(it)) {
            wrong.push(format!("sm_{sm} {} {rest}", text(&instruction)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
