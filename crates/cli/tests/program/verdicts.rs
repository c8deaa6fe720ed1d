//! Will it run? Code that is not in a plain fatbin, code that is not judged, and drivers.

use std::fs;

use serde_json::Value;

use crate::run::{assert_has, fixture, items, refusal, run, scratch, summary};

struct Checked {
    status: i32,
    answer: Value,
}

fn check(arguments: &[&str]) -> Checked {
    let ran = run(&[&["check", "--json"], arguments].concat());
    Checked { status: ran.status, answer: serde_json::from_str(&ran.stdout).expect(&ran.stderr) }
}

impl Checked {
    fn verdict(&self) -> (i32, &str) {
        (self.status, self.answer["compatibility"][0]["verdict"].as_str().unwrap_or("unknown"))
    }

    fn message(&self) -> &str {
        self.answer["compatibility"][0]["message"].as_str().unwrap()
    }

    fn errors(&self, fields: &[&str]) -> String {
        let mut findings = self.answer["findings"].as_array().unwrap().clone();
        findings.retain(|finding| finding["severity"] == "error");
        summary(&findings, fields)
    }
}

/// On an H200 the first ran, and the second failed with `cudaErrorInvalidSource`.
#[test]
fn a_device_link_is_done_again_if_every_input_has_ptx() {
    assert_eq!(check(&["verdicts/linked-both.so", "--gpu", "H200"]).verdict(), (0, "jit"));
    assert_eq!(check(&["verdicts/linked-both.so", "--gpu", "A100"]).verdict(), (0, "native"));
    assert_eq!(check(&["verdicts/linked-both.so", "--gpu", "T4"]).verdict(), (1, "fails"));
    let one = check(&["verdicts/linked-one.so", "--gpu", "H200"]);
    assert_eq!(one.verdict(), (1, "fails"));
    assert_has(&one.errors(&["message"]), "of the 2 inputs of the device link, 1 has no PTX");
    // In a static library the inputs and the result are members of their own.
    assert_eq!(check(&["inputs/liblinked.a", "--gpu", "5090"]).verdict(), (0, "jit"));
    let old = check(&["verdicts/linked-both.so", "--gpu", "H200", "--driver", "12.8"]);
    assert_eq!(old.errors(&["code"]), "driver-too-old");
}

/// NVIDIA/TensorRT-LLM#13542
#[test]
fn arrays_beside_a_fatbin_section_are_judged() {
    assert_eq!(
        summary(&items("images", &["list", "verdicts/arrays.so"]), &["arch"]),
        "sm_120, sm_90a"
    );
    let checked = check(&["verdicts/arrays.so", "--gpu", "5090"]);
    assert_eq!((checked.status, &*checked.errors(&["demangled"])), (1, "beta(float*)"));
}

#[test]
fn code_that_is_not_decoded_is_not_judged() {
    assert_has(&summary(&items("images", &["list", "verdicts/tile.o"]), &["kind"]), "tile-ir");
    assert_eq!(check(&["verdicts/tile.o", "--gpu", "B200"]).verdict(), (0, "native"));
    for (file, gpu, what) in [("tile.o", "5090", "Tile IR"), ("lto-only.o", "T4", "LTO IR")] {
        let checked = check(&[&format!("verdicts/{file}"), "--gpu", gpu]);
        assert_eq!(checked.verdict(), (2, "unknown"), "{file}");
        assert_has(checked.message(), what);
        assert_has(&checked.answer["unchecked"].to_string(), what);
        let printed = run(&["check", &format!("verdicts/{file}"), "--gpu", gpu]).stdout;
        assert!(printed.starts_with("unknown: "), "{printed}");
    }
}

#[test]
fn a_cubin_that_cannot_be_read_is_not_taken_to_load() {
    let mut bytes = fs::read(fixture("inputs/plain.fatbin")).unwrap();
    let for_sm_80 = bytes.windows(4).position(|window| window == b"\x7fELF").unwrap();
    bytes[for_sm_80] = 0;
    let file = scratch("verdicts/damaged.fatbin", bytes);
    assert_eq!(check(&[&file, "--gpu", "A100"]).verdict(), (2, "unknown"));
    assert_eq!(check(&[&file, "--gpu", "H100"]).verdict(), (0, "native"));
    assert_eq!(check(&[&file, "--gpu", "T4", "--gpu", "A100"]).verdict(), (1, "fails"));
}

#[test]
fn the_driver_to_install_meets_every_need() {
    let on = |driver| check(&["cubins/tour.sm_120.cubin", "--gpu", "5090", "--driver", driver]);
    for too_old in ["550.54", "570.26"] {
        assert_eq!(on(too_old).verdict(), (1, "fails"));
        assert_has(&on(too_old).errors(&["fix"]), "Install a driver for CUDA 13.0 (R580)");
    }
    for new_enough in ["580.65", "595.71.05", "610.57.04", "700.1"] {
        assert_eq!(on(new_enough).verdict(), (0, "native"));
    }
    // It has to be built again for this GPU, and its toolkit will then ask the same.
    let rebuilt = check(&["cubins/tour.sm_80.cubin", "--gpu", "5090", "--driver", "550.54"]);
    assert_has(&rebuilt.errors(&["fix"]), "Install a driver for CUDA 13.0 (R580)");
    assert_has(&refusal(&["check", "inputs/pair", "--driver", "99"]), "not a driver version");
}

#[test]
fn a_driver_newer_than_any_known_may_or_may_not_do() {
    let on = |driver| check(&["inputs/pair.ptx", "--gpu", "H100", "--driver", driver]).status;
    assert_eq!([on("615.71"), on("700.1"), on("13.5")], [1, 2, 0]);
}

/// jax-ml/jax#40492 for CUDA 12, and PyTorch's `torch/cuda/__init__.py` for 13.2.
#[test]
fn orin_loads_other_ampere_code_from_cuda_13_2() {
    let on = |driver: &[&str]| {
        check(&[&["loading/cuda12.sm_80.fatbin", "--gpu", "Orin (nvgpu)"], driver].concat())
    };
    let new = on(&["--driver", "13.2"]);
    assert_eq!(new.verdict(), (0, "native"));
    assert_has(new.message(), "rests on PyTorch's table");
    for driver in [&["--driver", "540.4.0"][..], &[]] {
        assert_eq!(on(driver).verdict(), (1, "fails"));
        assert_has(&on(driver).errors(&["message"]), "only under a driver for CUDA 13.2");
    }
}

#[test]
fn data_too_large_to_search_is_left_out_until_it_is_asked_for() {
    const HUGE: usize = 65 << 20;
    let mut bytes = fs::read(fixture("verdicts/arrays.so")).unwrap();
    let field = |bytes: &[u8], at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
    // `.comment` becomes a section of constants that fills the rest of the file.
    let comment = bytes.windows(4).position(|window| window == b"GCC:").unwrap() as u64;
    let headers = (field(&bytes, 0x28) as usize..bytes.len()).step_by(64);
    let header = headers.into_iter().rfind(|&at| field(&bytes, at + 24) == comment).unwrap();
    for (at, value) in [(8, 2), (24, bytes.len()), (32, HUGE)] {
        bytes[header + at..][..8].copy_from_slice(&(value as u64).to_le_bytes());
    }
    bytes.resize(bytes.len() + HUGE, 0);
    let file = scratch("verdicts/huge.so", bytes);
    let unsearched = check(&[&file, "--gpu", "5090"]);
    assert_eq!(unsearched.status, 2);
    assert_has(&unsearched.answer["unchecked"].to_string(), "--search-all");
    assert_eq!(check(&[&file, "--gpu", "5090", "--search-all"]).verdict(), (1, "fails"));
    fs::remove_file(file).unwrap();
}
