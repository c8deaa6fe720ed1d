//! Puts the same questions to a session of the page and to the program, over every fixture that opens.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use cubinscope_api::{Finding, Gencode};
use cubinscope_core::{Input, Joining, short_name};
use cubinscope_protocol::*;
use cubinscope_session::Session;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::run::{fixture, run};

const GPU: &str = "H100";
/// Larger files hold more of the same, and the tests are not optimised.
const LARGEST_FILE: u64 = 256 << 10;

/// One input, open in both front ends.
struct Both {
    path: String,
    session: Session,
    overview: Overview,
}

fn inputs(path: &str) -> Vec<Input> {
    let top = fixture(path);
    let files = WalkDir::new(&top).sort_by_file_name().into_iter().map(Result::unwrap);
    let input = |file: &Path| Input {
        name: if top.is_dir() { file.strip_prefix(&top).unwrap().to_str().unwrap() } else { path }
            .into(),
        data: Arc::new(fs::read(file).unwrap()),
    };
    files.filter(|file| file.file_type().is_file()).map(|file| input(file.path())).collect()
}

impl Both {
    fn open(path: &str) -> Option<Self> {
        let (Opened::Binary(overview), Some(session)) =
            Session::open(path.into(), inputs(path)).ok()?
        else {
            return None;
        };
        Some(Self { path: path.to_owned(), session, overview })
    }

    fn ask<Q: Query>(&self, query: Q) -> Q::Answer
    where
        Session: Answers<Q>,
    {
        self.session.answer(query).unwrap()
    }

    /// The items under `key` in the program's JSON, whatever its exit status.
    fn program(&self, key: &str, arguments: &[&str]) -> Vec<Value> {
        let ran = run(&[arguments, &[&self.path, "--json"]].concat());
        let answer: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
        answer[key].as_array().unwrap().clone()
    }

    fn functions(&self, arch: Gencode, filter: &str) -> Vec<FunctionSummary> {
        while self.ask(Index { arch }).reading.is_some() {}
        let list = FunctionList {
            arch,
            filter: filter.to_owned(),
            sort: Column::Name,
            is_reversed: false,
        };
        self.ask(ListFunctions { list, rows: 0..u32::MAX }).rows
    }

    fn cubin_targets(&self) -> Vec<Gencode> {
        self.overview.architectures.iter().map(|it| it.arch).filter(|arch| !arch.is_ptx).collect()
    }

    fn compare(&self) {
        let targets = self.cubin_targets();
        let functions: Vec<_> = targets.iter().flat_map(|&arch| self.functions(arch, "")).collect();
        if functions.is_empty() {
            return;
        }
        self.compare_resources(&functions);
        self.compare_findings(&targets, &functions);
        self.compare_occupancy(&functions);
        self.compare_sizes(&targets);
        self.compare_names(targets[0], &functions[0]);
    }

    #[track_caller]
    fn agree(
        &self,
        page: impl IntoIterator<Item = Value>,
        program: impl IntoIterator<Item = Value>,
    ) {
        let sorted = |values: Vec<Value>| {
            let mut texts: Vec<_> = values.iter().map(Value::to_string).collect();
            texts.sort();
            texts
        };
        assert_eq!(sorted(Vec::from_iter(page)), sorted(Vec::from_iter(program)), "{}", self.path);
    }

    fn compare_resources(&self, functions: &[FunctionSummary]) {
        let page = functions
            .iter()
            .map(|it| json!([it.id.image, it.mangled, it.registers, it.stack, it.spills]));
        let program = self.program("functions", &["resources"]).into_iter().map(|it| {
            let parts = ["spill_stores", "spill_loads", "spilled_in_callees"];
            let spills: Option<u64> = parts.iter().map(|part| it[part].as_u64()).sum();
            json!([it["image"], it["name"], it["registers"], it["stack"], spills])
        });
        self.agree(page, program);
    }

    /// Those of the overview, and those of each function's drawer.
    fn compare_findings(&self, targets: &[Gencode], functions: &[FunctionSummary]) {
        let images = self.session.workspace.images();
        let is_ptx = |image: &cubinscope_api::Image| image.gencode().is_some_and(|it| it.is_ptx);
        let mut program: Vec<Finding> =
            serde_json::from_value(self.program("findings", &["check"]).into()).unwrap();
        // The page shows PTX under an architecture of its own.
        program.retain(|it| match it.image {
            Some(image) => !is_ptx(&images[image]),
            None => images
                .iter()
                .any(|at| !is_ptx(at) && (at.arch, &at.member) == (it.arch, &it.member)),
        });
        let brief = |it: &Finding| {
            json!([it.code, it.basis, it.arch, it.image, it.function, it.message, it.fix])
        };

        // A row of the overview stands for all instances of a template.
        let group =
            |it: &Finding| json!([it.arch, Joining::Templates.key(it), it.severity, it.weight]);
        let (mut overview, mut count, mut groups) = (Vec::new(), 0, Vec::new());
        for &arch in targets {
            let query = Sweep { arch, is_asked_for: true, code: None, most: u32::MAX };
            let mut sweep = self.ask(query.clone());
            while sweep.done < sweep.total {
                sweep = self.ask(query.clone());
            }
            for row in &sweep.worst {
                assert!(program.iter().any(|it| brief(it) == brief(&row.finding)), "{}", self.path);
                overview.push(group(&row.finding));
            }
            count += sweep.counts.iter().map(|it| it.count as usize).sum::<usize>();
            let of_target =
                program.iter().filter(|it| it.arch == Some(arch.target) && !it.is_slight());
            for joined in Joining::Templates.join(of_target) {
                groups.push(group(joined.into_iter().min_by_key(|it| it.rank()).unwrap()));
            }
        }
        assert_eq!(count, program.len(), "{}", self.path);
        self.agree(overview, groups);

        let drawers =
            functions.iter().flat_map(|it| self.ask(ListFindings { function: it.id }).findings);
        let is_a_functions = |it: &Finding| it.image.is_some();
        program.retain(is_a_functions);
        self.agree(drawers.filter(is_a_functions).map(|it| brief(&it)), program.iter().map(brief));
    }

    /// On each cubin's own GPU, and on a named one.
    fn compare_occupancy(&self, functions: &[FunctionSummary]) {
        if functions.iter().any(|it| it.registers.is_none()) {
            return;
        }
        for gpu in [None, Some(GPU)] {
            let mut page = BTreeSet::new();
            for kernel in functions.iter().filter(|it| it.is_kernel) {
                let form = LaunchForm { gpu: gpu.map(str::to_owned), ..LaunchForm::default() };
                let now =
                    self.ask(Calculate { function: Some(kernel.id), form }).result.unwrap().now;
                page.insert(json!([kernel.mangled, now.gpu, now.message]).to_string());
            }
            let flags = gpu.map_or(vec!["occupancy"], |gpu| vec!["occupancy", "--gpu", gpu]);
            let program = self.program("results", &flags).into_iter();
            let program =
                program.map(|it| json!([it["name"], it["gpu"], it["message"]]).to_string());
            assert_eq!(page, program.collect(), "{} on {gpu:?}", self.path);
        }
        let query =
            JudgeGpus { arch: self.overview.first_arch, gpu: Some(GPU.into()), driver: None };
        let page = self.ask(query).chosen.unwrap().map(|verdict| json!(verdict));
        self.agree(page, self.program("compatibility", &["check", "--gpu", GPU]));
    }

    fn compare_sizes(&self, targets: &[Gencode]) {
        let mut page = BTreeMap::<_, u64>::new();
        for &arch in targets {
            for share in self.ask(ListSizes { by: Grouping::Template, arch }) {
                *page.entry(share.name).or_default() += share.bytes;
            }
        }
        // The page sums up the smallest.
        if page.keys().all(|name| !name.ends_with(" others")) {
            let program = self.program("rows", &["size", "--by", "template"]).into_iter();
            self.agree(
                page.iter().map(|row| json!(row)),
                program.map(|it| json!([it["key"], it["bytes"]])),
            );
        }
    }

    /// A title in another letter case is found by the filter, by a link and by `--kernel`.
    fn compare_names(&self, arch: Gencode, function: &FunctionSummary) {
        let name = short_name(&function.mangled).to_uppercase();
        let listed = self.functions(arch, &name);
        let linked = self.ask(Locate { arch, name: name.clone(), image: None }).expect(&name);
        assert!(listed.iter().any(|it| it.id == linked), "{}", self.path);
        let mut program = self.program("functions", &["resources", "--kernel", &name]);
        program.retain(|it| it["arch"] == arch.to_string());
        self.agree(
            listed.iter().map(|it| json!([it.id.image, it.mangled])),
            program.iter().map(|it| json!([it["image"], it["name"]])),
        );
    }
}

/// The fixtures are shared out among some tests, so that they run side by side.
fn compare_share(share: usize, shares: usize) {
    let top = fixture("");
    let files = WalkDir::new(&top).sort_by_file_name().into_iter().map(Result::unwrap);
    let files =
        files.filter(|it| it.file_type().is_file() && it.metadata().unwrap().len() <= LARGEST_FILE);
    let mut paths: Vec<_> = files
        .map(|it| it.path().strip_prefix(&top).unwrap().to_str().unwrap().to_owned())
        .collect();
    // The program finds Triton's JSON beside a cubin. The page must be given the folder.
    paths.retain(|path| !fixture(path).with_extension("json").exists());
    paths.extend(
        ["recorded/triton-cache", "recorded/cupy-cache", "triton/inductor"].map(String::from),
    );
    let mut compared = 0;
    for both in paths.iter().skip(share).step_by(shares).filter_map(|path| Both::open(path)) {
        both.compare();
        compared += 1;
    }
    assert!(compared > 30, "only {compared} fixtures opened");
}

#[test]
fn the_page_and_the_program_agree_on_half_of_the_fixtures() {
    compare_share(0, 2);
}

#[test]
fn the_page_and_the_program_agree_on_the_other_half() {
    compare_share(1, 2);
}

#[test]
fn the_page_and_the_program_agree_on_what_changed() {
    for [old, new] in [
        ["cubins/tour.sm_90.cubin", "diff/edited.cubin"],
        ["namesakes/shuffled.old.zip", "namesakes/shuffled.new.zip"],
        ["profiles/tour.small.ncu-rep", "cubins/tour.sm_90.cubin"],
    ] {
        let mut both = Both::open(old).unwrap();
        let settings = Settings::from([(comparing::WITH.into(), comparing::WITH_NEWER.into())]);
        both.session.respond(OpenOther { name: new.into() }.into(), settings, inputs(new)).unwrap();
        while both.ask(Compare).unwrap().progress.is_some() {}
        let page =
            both.ask(ListChanges { filter: String::new(), rows: 0..u32::MAX }).rows.into_iter();
        let page = page.map(|it| {
            let images = [it.functions.before, it.functions.after].map(|side| Some(side?.image));
            json!([images, it.status, it.changes, it.findings.len()])
        });
        both.path = new.to_owned();
        let program = both.program("functions", &["diff", old]).into_iter().map(|it| {
            let findings =
                ["findings_gained", "findings_lost"].map(|key| it[key].as_array().unwrap().len());
            let images = [&it["before"]["image"], &it["after"]["image"]];
            json!([images, it["status"], it["changed_instructions"], findings[0] + findings[1]])
        });
        both.agree(page, program);
    }
}
