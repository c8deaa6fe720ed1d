//! `pseudo`, against the sources that the fixtures were built from.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::run::{assert_has, items, text};

const TOUR: [&str; 4] = [
    "cubins/tour.sm_70.cubin",
    "cubins/tour.sm_80.cubin",
    "cubins/tour.sm_90.cubin",
    "cubins/tour.sm_120.cubin",
];

fn function(file: &str, kernel: &str) -> Value {
    items("functions", &["pseudo", file, "--kernel", kernel]).remove(0)
}

fn body(file: &str, kernel: &str) -> String {
    function(file, kernel)["text"].as_str().unwrap().to_owned()
}

#[test]
fn saxpy_reads_as_it_was_written_on_every_architecture() {
    for file in TOUR {
        assert_eq!(
            body(file, "saxpy"),
            "__global__ void saxpy(int n, float a, const float4* in, float4* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 v1 = in[i];
    float4 v2 = out[i];
    out[i] = make_float4(a * v1.x + v2.x, a * v1.y + v2.y, a * v1.z + v2.z, a * v1.w + v2.w);
}
",
            "{file}"
        );
    }
}

#[test]
fn sequences_become_what_the_source_said() {
    for file in TOUR {
        assert_has(&body(file, "unflatten"), "out[i] = i / n2;");
        assert_has(&body(file, "damp"), "* 0.97 + 0.1");
        assert_has(&body(file, "transpose"), "shared[threadIdx.x * 32 + threadIdx.y]");
        let reduce = body(file, "reduce");
        assert_has(&reduce, "return f1 / (fabsf(f1) + 1.0f);");
        assert_eq!(reduce.matches("__shfl_down_sync(FULL_MASK, ").count(), 5, "{reduce}");
        assert!(!body(file, "spill").contains("local"), "{file} shows its spills");
    }
}

#[test]
fn each_access_belongs_to_one_statement() {
    let listed = items("functions", &["sass", TOUR[2]]);
    for (pseudo, sass) in items("functions", &["pseudo", TOUR[2]]).iter().zip(&listed) {
        assert_eq!((&pseudo["name"], &pseudo["unlifted"]), (&sass["name"], &0.into()));
        let lines: Vec<_> = pseudo["text"].as_str().unwrap().lines().collect();
        let mut seen = BTreeSet::new();
        for statement in pseudo["statements"].as_array().unwrap() {
            let line = lines[statement["line"].as_u64().unwrap() as usize - 1];
            for offset in statement["offsets"].as_array().unwrap() {
                let offset = offset.as_u64().unwrap();
                assert!(seen.insert(offset), "{offset:#x} is in two statements");
                let text = sass["instructions"][offset as usize / 16]["text"].as_str().unwrap();
                for (opcode, word) in [("STG", "out"), ("BAR", "__syncthreads"), ("SHFL", "__shfl")]
                {
                    assert!(
                        !text.contains(opcode) || line.contains(word),
                        "{text} is tied to {line}"
                    );
                }
            }
        }
        for instruction in sass["instructions"].as_array().unwrap() {
            let text = instruction["text"].as_str().unwrap();
            let is_access = ["LDG", "STG", "LDS", "STS"].iter().any(|it| text.contains(it));
            assert!(
                !is_access || seen.contains(&instruction["offset"].as_u64().unwrap()),
                "{text}"
            );
        }
    }
}

#[test]
fn a_compilable_file_has_each_kernel_once_under_its_symbol() {
    let file = text(&["pseudo", TOUR[2], "--compilable"]);
    assert_eq!(file.matches("extern \"C\" __global__ void _Z").count(), 7);
    assert_has(&file, "void _Z5saxpyifPK6float4PS_(int n, float a, float4* in, float4* out)");
    assert!(!file.contains("#if 0"));

    let saxpy = &items("functions", &["pseudo", TOUR[2], "--kernel", "saxpy", "--compilable"])[0];
    let lines: Vec<_> = saxpy["text"].as_str().unwrap().lines().collect();
    let statements = saxpy["statements"].as_array().unwrap();
    assert_eq!(
        statements.len(),
        function(TOUR[2], "saxpy")["statements"].as_array().unwrap().len()
    );
    assert_has(lines[statements[1]["line"].as_u64().unwrap() as usize - 1], "if (i >= n) return;");
}

#[test]
fn an_architecture_without_semantics_says_so_and_counts_every_instruction() {
    let old = function("cubins/tour.sm_52.cubin", "saxpy");
    assert_has(old["text"].as_str().unwrap(), "sm_52");
    assert!(old["unlifted"].as_u64().unwrap() > 10);
    assert_eq!(old["unlifted"], old["instructions"]);
}

/// `moved.cu` calls it for each of 26 elements.
#[test]
fn tanhf_is_found_as_either_toolkit_compiles_it() {
    for file in ["causes/moved.cuda12.fatbin", "causes/moved.cuda13.fatbin"] {
        assert_eq!(text(&["pseudo", file]).matches("tanhf(").count(), 26, "{file}");
    }
}

#[test]
fn an_address_that_the_linker_fills_in_is_its_variable() {
    let prints = function("causes/roles.relocatable.fatbin", "prints");
    assert_has(prints["text"].as_str().unwrap(), "printf(\"nine\"");
    assert_eq!(prints["unlifted"], 0);
}
