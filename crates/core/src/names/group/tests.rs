use super::*;
use crate::names::short_name;

/// A name may be mangled, and may end in `|` and a configuration.
fn with_instances<T>(names: &[&str], ask: impl Fn(&[Instance]) -> T) -> T {
    let names: Vec<_> =
        names.iter().map(|name| name.split_once('|').unwrap_or((name, ""))).collect();
    let short: Vec<_> = names.iter().map(|(name, _)| short_name(name)).collect();
    let instances = names.iter().zip(&short);
    let instances = instances.map(|(&(mangled, configuration), short)| Instance {
        mangled,
        short,
        configuration,
    });
    ask(&instances.collect::<Vec<_>>())
}

fn check(names: &[&str], width: usize, expected: &[&str]) {
    assert_eq!(with_instances(names, |instances| labels(instances, width)), expected);
}

#[test]
fn instances_gather_under_their_template() {
    let names = ["a::fill<c10::Half>", "copy", "b::fill<int>", "a::fill<float>"];
    let groups = with_instances(&names, |instances| group(instances, &[40]));
    let members = |group: &Group| group.members.iter().map(|member| member.index).collect();
    let found: Vec<(_, Vec<_>)> = groups.iter().map(|it| (&*it.title, members(it))).collect();
    assert_eq!(found, [("a::fill", vec![0, 3]), ("copy", vec![1]), ("b::fill", vec![2])]);
    check(&names[..2], 40, &["fill<Half>", "copy"]);
}

#[test]
fn long_arguments_shrink_to_those_that_differ() {
    let gemm = |tile: &str, arch: &str| {
        format!(
            "cutlass::Kernel<gemm::Default<half_t, layout::RowMajor, 8, gemm::Shape<{tile}>, \
             Epilogue<Iterator<gemm::Shape<{tile}>, 128, true>, arch::{arch}> > >"
        )
    };
    let names = [gemm("64, 64", "Sm80"), gemm("64, 128", "Sm80"), gemm("64, 64", "Sm75")];
    let expected = [
        "Kernel<… Shape<64, 64>, Sm80>",
        "Kernel<… Shape<64, 128>, Sm80>",
        "Kernel<… Shape<64, 64>, Sm75>",
    ];
    check(&as_strs(&names), 40, &expected);
}

#[test]
fn cute_kernels_lead_with_their_tile() {
    let gemm = |stages: u32, rows: u32, element: &str, scale: &str| {
        format!(
            "device_kernel<Gemm<Mma<MainloopSm90TmaGmmaWarpSpecialized<{stages}>, \
             tuple<C<{rows}>, C<256>, C<128> >, float_{element}_t>, Sm90{scale}Broadcast<float, 4, true> > >"
        )
    };
    let names = [
        gemm(4, 128, "e4m3", "Col"),
        gemm(12, 64, "e4m3", "Col"),
        gemm(4, 128, "e5m2", "Col"),
        gemm(4, 128, "e5m2", "Scalar"),
    ];
    let expected = [
        "device_kernel<… 128x256x128, e4m3, Col>",
        "device_kernel<… 64x256x128, e4m3, Col>",
        "device_kernel<… 128x256x128, e5m2, Col>",
        "device_kernel<… 128x256x128, e5m2, Scalar>",
    ];
    check(&as_strs(&names), 48, &expected);
}

#[test]
fn a_long_wrapper_that_nearly_all_have_gives_way() {
    let gemm = |tile| format!("Gemm<Mainloop<Stages<4>, Pipelined>, Tile<{tile}>>");
    let wrapped = |tile| format!("run<enable_3x_kernel_for_sm90_or_later<{}>>", gemm(tile));
    let mut names = Vec::from([16, 32, 64, 128].map(wrapped));
    names.push(format!("run<{}>", gemm(16)));
    let tiles = [16, 32, 64, 128].map(|tile| format!("run<… Tile<{tile}>>"));
    check(&as_strs(&names), 40, &[as_strs(&tiles), vec!["run<… Gemm>"]].concat());
}

#[test]
fn overloads_show_their_parameters() {
    check(
        &["_Z5scalePf", "_Z5scalePd", "_Z4copyPf"],
        40,
        &["scale(float*)", "scale(double*)", "copy"],
    );
}

#[test]
fn configurations_show_the_settings_that_differ() {
    let names = ["mm|num_warps=4 num_stages=3", "mm|num_warps=8 num_stages=3", "norm|num_warps=1"];
    check(&names, 40, &["mm num_warps=4", "mm num_warps=8", "norm"]);
}

#[test]
fn a_name_that_stays_mangled_joins_its_template() {
    let names = ["_ZN3lib4scanIiEEvv", "_ZN3lib4scanI?"];
    let groups = with_instances(&names, |instances| group(instances, &[40]));
    assert_eq!((groups.len(), &*groups[0].template), (1, "lib::scan"));
}

#[test]
fn any_names_fit_and_stay_apart() {
    let pieces = ["a", "tile_64", "<", ">", "(", ")", ", ", "::", "{", "}", " ", "é", "_Z1f", "|"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut word = |most| -> String {
            (0..random.usize(..most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
        };
        let (start, end) = (word(40), word(40));
        let names: Vec<_> = (0..8).map(|_| format!("{start}{}{end}", word(4))).collect();
        let (names, width) = (as_strs(&names), random.usize(12..60));
        let labels = with_instances(&names, |instances| labels(instances, width));
        assert!(labels.iter().all(|label| label.chars().count() <= width), "{labels:?}");
        for group in with_instances(&names, |instances| group(instances, &[width])) {
            let differences = group.members.iter().map(|member| &*member.difference);
            let members =
                group.members.iter().map(|member| names[member.index].trim_end_matches('|'));
            assert!(count_distinct(differences) >= count_distinct(members), "{names:?}");
        }
    }
}
