//! The values of a whole launch, and the names of those that a summary shows.

pub const DURATION: &str = "gpu__time_duration.sum";
pub const ACHIEVED_OCCUPANCY: &str = "sm__warps_active.avg.pct_of_peak_sustained_active";
pub const THEORETICAL_OCCUPANCY: &str = "sm__maximum_warps_per_active_cycle_pct";
pub const COMPUTE_THROUGHPUT: &str = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
pub const MEMORY_THROUGHPUT: &str =
    "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed";
pub const REGISTERS: &str = "launch__registers_per_thread";
pub const STATIC_SHARED: &str = "launch__shared_mem_per_block_static";
pub const DYNAMIC_SHARED: &str = "launch__shared_mem_per_block_dynamic";
pub const DEVICE: &str = "device__attribute_display_name";

/// The details page prints a label in place of a name. Each row is a name, its label and its unit.
const LABELS: [(&str, &str, &str); 18] = [
    (DURATION, "Duration", "ns"),
    (ACHIEVED_OCCUPANCY, "Achieved Occupancy", "%"),
    (THEORETICAL_OCCUPANCY, "Theoretical Occupancy", "%"),
    (COMPUTE_THROUGHPUT, "Compute (SM) Throughput", "%"),
    (MEMORY_THROUGHPUT, "Memory Throughput", "%"),
    ("dram__bytes.sum.per_second", "Memory Throughput", "byte/s"),
    ("gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", "DRAM Throughput", "%"),
    ("gpc__cycles_elapsed.max", "Elapsed Cycles", "cycle"),
    (REGISTERS, "Registers Per Thread", "register/thread"),
    (STATIC_SHARED, "Static Shared Memory Per Block", "byte/block"),
    (DYNAMIC_SHARED, "Dynamic Shared Memory Per Block", "byte/block"),
    ("launch__block_size", "Block Size", ""),
    ("launch__grid_size", "Grid Size", ""),
    ("launch__waves_per_multiprocessor", "Waves Per SM", ""),
    ("launch__occupancy_limit_blocks", "Block Limit SM", "block"),
    ("launch__occupancy_limit_registers", "Block Limit Registers", "block"),
    ("launch__occupancy_limit_shared_mem", "Block Limit Shared Mem", "block"),
    ("launch__occupancy_limit_warps", "Block Limit Warps", "block"),
];

/// One value of a launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub name: String,
    pub value: Value,
    /// As the file gives it, without its prefix. See [`unit`](Self::unit).
    pub printed_unit: Option<String>,
    /// The label of the details page, or nvprof's description. See [`label`](Self::label).
    pub printed_label: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(u64),
    Real(f64),
    Text(String),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Real(value) => Some(value).filter(|value| value.is_finite()),
            Self::Text(_) => None,
        }
    }

    /// An integer if `value` is a whole number that a float holds exactly.
    pub fn from_number(value: f64) -> Self {
        let is_whole = value.fract() == 0.0 && (0.0..(1u64 << 53) as f64).contains(&value);
        if is_whole { Self::Integer(value as u64) } else { Self::Real(value) }
    }
}

impl Metric {
    pub(crate) fn new(name: &str, value: Value) -> Self {
        Self { name: name.to_owned(), value, printed_unit: None, printed_label: None }
    }

    /// A report stores no units, so there they follow from the name.
    pub fn unit(&self) -> Option<String> {
        self.printed_unit.clone().or_else(|| unit_of(&self.name)).filter(|unit| !unit.is_empty())
    }

    pub fn label(&self) -> Option<&str> {
        let known = || LABELS.iter().find(|row| row.0 == self.name).map(|row| row.1);
        self.printed_label.as_deref().or_else(known)
    }
}

/// The name and the label in what the details page prints: a name, a label, or `label (name)`.
pub(crate) fn name_and_label<'a>(printed: &'a str, unit: &str) -> (&'a str, Option<&'a str>) {
    if let Some((label, name)) = printed.strip_suffix(')').and_then(|text| text.rsplit_once(" ("))
        && name.contains('_')
        && !name.contains(' ')
    {
        return (name, Some(label));
    }
    // A spreadsheet's user may have changed the case or the spacing.
    let is_printed = |known: &str| letters(known).eq(letters(printed));
    let known = LABELS.iter().find(|row| is_printed(row.0) || (is_printed(row.1) && row.2 == unit));
    (known.map_or(printed, |row| row.0), None)
}

fn letters(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
}

/// Two kinds of metric only name other metrics.
pub(crate) fn is_measurement(name: &str) -> bool {
    !name.starts_with("breakdown:") && !name.starts_with("group:")
}

/// What a counter counts, by a part of its name. The first match wins.
const QUANTITIES: [(&str, &str); 19] = [
    ("_time_duration", "ns"),
    ("_occupancy_limit_", "block"),
    ("_registers_per_thread", "register/thread"),
    ("_shared_mem_per_block", "byte/block"),
    ("_shared_mem_config_size", "byte"),
    ("_cache_size", "byte"),
    ("_thread_count", "thread"),
    ("_warps_issue_stalled_", "warp"),
    ("_per_", ""),
    ("_bytes", "byte"),
    ("_wavefronts", "wavefront"),
    ("_sectors", "sector"),
    ("_cycles", "cycle"),
    ("_t_requests", "request"),
    ("_memdesc_explicit_evict_type", ""),
    ("inst_executed", "inst"),
    ("inst_issued", "inst"),
    ("_warps_active", "warp"),
    ("_warps_eligible", "warp"),
];

/// A name is `unit__counter.rollup.submetric`; see "Metrics Structure" in the Profiling Guide.
pub(crate) fn unit_of(name: &str) -> Option<String> {
    let (counter, suffix) = match name.find("__") {
        Some(start) => name.split_at(name[start..].find('.').map_or(name.len(), |dot| start + dot)),
        None => (name, ""),
    };
    if suffix.contains(".pct") || counter.ends_with("_pct") {
        return Some("%".into());
    }
    if counter.starts_with("device__") || counter.starts_with("derived") {
        return None;
    }
    let &(_, quantity) = QUANTITIES.iter().find(|(part, _)| counter.contains(part))?;
    match (quantity, suffix.rsplit('.').next()?) {
        ("", _) => None,
        ("cycle", "per_second") => Some("hz".into()),
        (_, "per_second") => Some(format!("{quantity}/s")),
        // Warps that are counted in every cycle, divided by the cycles, are warps again.
        (_, "" | "sum" | "avg" | "min" | "max")
        | ("warp", "per_cycle_active" | "per_cycle_elapsed" | "peak_sustained") => {
            Some(quantity.into())
        }
        (_, "per_cycle_active" | "per_cycle_elapsed" | "peak_sustained") if quantity != "cycle" => {
            Some(format!("{quantity}/cycle"))
        }
        _ => None,
    }
}
