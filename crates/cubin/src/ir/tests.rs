use super::*;
use crate::ptx::TokenKind;

/// Each line as `text | chain`.
fn described(text: &str, syntax: Syntax) -> Vec<String> {
    let position = |at: &Position| format!(" {}:{}:{}", at.path, at.line, at.column);
    let describe = |line: Line| {
        format!("{} |{}", line.text.trim(), line.chain.iter().map(position).collect::<String>())
    };
    parse(text, syntax).into_iter().map(describe).collect()
}

const MLIR: &str = r#"#loc = loc("/Jos\C3\A9 (2)/k.py":6:1)
#blocked = #ttg.blocked<{order = [0]}>
tt.func @k(%a: i32 loc("a"(#loc))) {
  %x = tt.load %a : i32 loc(#loc2)

  scf.if %x {
    %y = math.exp %x : f32 loc(callsite(#loc3 at callsite("m.py":2:3 at #loc2)))
  } else {
    %z = arith.constant 0 : i32 loc(unknown)
  } loc(fused[#loc1, #loc3])
  tt.return loc(#loc4)
} loc(#loc)
#loc1 = loc("k.py":7:12)
#loc2 = loc("x"(#loc1))
#loc3 = loc("C:\\lib.py":50:30)
#loc4 = loc(callsite(#loc4 at #loc4))
"#;

const LLVM: &str = r#"define void @k(i32 %0) !dbg !4 {
  %2 = tail call i32 @f(), !dbg !7, !range !2
3:                ; preds = %1
  %4 = phi i32 [ %2, %1 ], !dbg !10
  ret void, !dbg !11
}
!1 = !DIFile(filename: "k.py", directory: "/Jos\C3\A9")
!2 = !{i32 0, i32 8}
!4 = distinct !DISubprogram(name: "k", scope: !1, file: !1, line: 6, scopeLine: 9)
!5 = !DIFile(filename: "lib.py", directory: "")
!6 = distinct !DILexicalBlockFile(scope: !4, file: !5, discriminator: 0)
!7 = !DILocation(line: 50, column: 30, scope: !6, inlinedAt: !8)
!8 = !DILocation(line: 7, column: 12, scope: !4)
!10 = !DILocation(line: 0, scope: !4)
"#;

#[test]
fn mlir_locations_are_followed_through_names_calls_and_regions() {
    let expected = [
        "#blocked = #ttg.blocked<{order = [0]}> |",
        "tt.func @k(%a: i32) { | /José (2)/k.py:6:1",
        "%x = tt.load %a : i32 | k.py:7:12",
        "scf.if %x { | k.py:7:12",
        r"%y = math.exp %x : f32 | C:\lib.py:50:30 m.py:2:3 k.py:7:12",
        "} else { | k.py:7:12",
        "%z = arith.constant 0 : i32 |",
        "} | k.py:7:12",
        "tt.return |",
        "} | /José (2)/k.py:6:1",
    ];
    assert_eq!(described(MLIR, Syntax::Mlir), expected);
    assert_eq!(described(&MLIR.replace('\n', "\r\n"), Syntax::Mlir), expected);
    assert_eq!(parse(MLIR, Syntax::Mlir)[3].number, 6);
}

#[test]
fn llvm_locations_are_followed_through_scopes_and_calls() {
    let expected = [
        "define void @k(i32 %0) { | /José/k.py:6:0",
        "%2 = tail call i32 @f(), !range !2 | lib.py:50:30 /José/k.py:7:12",
        "3:                ; preds = %1 |",
        "%4 = phi i32 [ %2, %1 ] |",
        "ret void |",
        "} |",
        "!2 = !{i32 0, i32 8} |",
    ];
    assert_eq!(described(LLVM, Syntax::Llvm), expected);
}

#[test]
fn the_operation_is_the_first_word_after_the_results() {
    let operations = |line| {
        let mut found = Vec::new();
        tokens(line, |kind, text| {
            if kind == TokenKind::Mnemonic {
                found.push(text.to_owned());
            }
        });
        found.join(" ")
    };
    assert_eq!(operations("  %a:2 = scf.for %k = %c0 to %n {"), "scf.for");
    assert_eq!(operations(r#"  %w = "tt.reduce"(%r) ({"#), r#""tt.reduce""#);
    assert_eq!(operations("  }) : (tensor<4xf32>) -> f32"), "");
    assert_eq!(operations("  %2 = tail call i32 @f()"), "tail call");
    assert_eq!(operations("._crit_edge:   ; preds = %1"), "");
    assert_eq!(operations("#mma = #ttg.nvidia_mma<{versionMajor = 3}>"), "");
}

#[test]
fn damaged_text_is_still_lines() {
    let mut random = fastrand::Rng::with_seed(1);
    let marks: Vec<char> = "\"\\#!()[]{}:,é 0\n".chars().collect();
    for round in 0..2000 {
        let (text, syntax) = [(MLIR, Syntax::Mlir), (LLVM, Syntax::Llvm)][round % 2];
        let mut letters: Vec<char> = text.chars().collect();
        for _ in 0..random.usize(1..8) {
            let at = random.usize(..letters.len());
            letters[at] = marks[random.usize(..marks.len())];
        }
        for line in parse(&String::from_iter(letters), syntax) {
            let mut joined = String::new();
            tokens(&line.text, |_, piece| joined += piece);
            assert_eq!(joined, line.text);
            assert!(line.chain.len() <= MOST_REFERENCES);
        }
    }
}
