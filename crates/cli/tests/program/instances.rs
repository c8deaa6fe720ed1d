//! A table shows what tells the instances of a template apart, however long their names are.

use crate::run::{PROGRAM, command, finish};

const OLD: &str = "instances/instances.0.fatbin";
const NEW: &str = "instances/instances.1.fatbin";
/// What varies among the arguments of `INSTANCE` and of `FUSED` in instances.cu.
const DIFFERENCES: [&str; 6] = [
    "float, 64, false>",
    "float, 32, false>",
    "float, 32, true>",
    "double, 32, true>",
    "_3\n",
    "_17\n",
];

#[test]
fn each_table_shows_what_differs() {
    let tables: [&[&str]; 3] = [&["resources", OLD], &["occupancy", OLD], &["diff", OLD, NEW]];
    for arguments in tables {
        let table = finish(command(PROGRAM).args(arguments).env("COLUMNS", "100")).stdout;
        for difference in DIFFERENCES {
            assert!(table.contains(difference), "{arguments:?} lacks {difference}:\n{table}");
        }
    }
}
