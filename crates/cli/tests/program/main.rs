//! End-to-end tests of the program, on the binaries in `tests/fixtures`.

mod addresses;
mod breakpoints;
mod counts;
mod diff;
mod extract;
mod findings;
mod gate;
mod gpus;
mod hostile;
mod inputs;
mod instances;
mod left_out;
mod lines;
mod listings;
mod loops;
mod namesakes;
mod parity;
mod pasted;
mod patterns;
mod profile;
mod promises;
mod registers;
mod run;
mod sheets;
mod usage;
mod verdicts;
