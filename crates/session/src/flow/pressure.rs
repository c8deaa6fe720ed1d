//! How many general registers are live: at each row, for each line, and over the whole function.

use cubinscope_api::words::counted;
use cubinscope_protocol::{
    Answers, Cell, Demand, Fact, Pane, PlotPressure, Pressure, Refusal, RegisterLimit, StripFact,
    Tab, Tone,
};
use cubinscope_sass::RegisterFile;

use super::has_registers;
use crate::annotations::{Gutter, Panes};
use crate::{RowKey, Session, View};

const MOST_COLUMNS: usize = 800;

pub(crate) const LIVE: Gutter = Gutter {
    id: "live",
    title: "Live",
    meaning: "The general registers in use; for a line, at its busiest instruction. After a +, the \
              spilled values that wait on the stack",
    panes: Panes::Only(&[Pane::SOURCE, Pane::SASS]),
    width: 5,
    shown_at_first: true,
    gives_way: Some(1),
    applies: |_, view| has_registers(view),
    cell: |_, view, key| {
        let demands = Demands::of(view);
        let demand = demands.at(view, demands.busiest(view.instructions(key))?);
        let place = match key {
            RowKey::Sass { .. } => String::new(),
            _ => format!(" at {:04x}, the busiest instruction of this line", demand.offset),
        };
        let unsure =
            if demands.unsure > 0 { ". Unsure: some instructions are unknown" } else { "" };
        Some(Cell {
            text: demands.in_short(demand),
            meaning: format!("{}{place}{unsure}", in_words(demand)),
            percent: Some((total(demand) * 100).div_ceil(total(demands.peak(view)).max(1)) as u8),
            tone: if demand.spilled > 0 { Tone::Warning } else { Tone::Plain },
            ..Cell::default()
        })
    },
};

pub(super) struct Demands {
    /// For each instruction before the padding: live registers, and spilled ones.
    counts: Vec<[u16; 2]>,
    pub peak_row: usize,
    unsure: usize,
}

impl Demands {
    pub fn of(view: &View) -> &Self {
        view.cache.flow.demands.get_or_init(|| {
            let (flow, liveness) = (view.function.flow(), view.function.liveness());
            let slots = view.function.live_spill_slots();
            let count = |row| {
                let live = liveness.occupied(flow, row).count(RegisterFile::General) as u16;
                [live, slots.map_or(0, |slots| slots[row])]
            };
            let counts = (0..view.length).map(count).collect();
            let mut demands = Self { counts, peak_row: 0, unsure: flow.unsure_rows().count() };
            demands.peak_row = demands.busiest(0..view.length).unwrap_or(0);
            demands
        })
    }

    /// The first of the rows with the highest demand. Padding has none.
    pub fn busiest(&self, rows: impl IntoIterator<Item = usize>) -> Option<usize> {
        let rows = rows.into_iter().filter(|&row| row < self.counts.len());
        rows.min_by_key(|&row| std::cmp::Reverse(self.counts[row][0] + self.counts[row][1]))
    }

    pub fn at(&self, view: &View, row: usize) -> Demand {
        let [live, spilled] = self.counts.get(row).copied().unwrap_or_default();
        Demand { offset: view.function.code().offset_of(row), live, spilled }
    }

    pub fn rows_per_column(&self) -> usize {
        self.counts.len().div_ceil(MOST_COLUMNS).max(1)
    }

    fn peak(&self, view: &View) -> Demand {
        self.at(view, self.peak_row)
    }

    fn in_short(&self, Demand { live, spilled, .. }: Demand) -> String {
        match (spilled, self.unsure) {
            (0, 0) => live.to_string(),
            (0, _) => format!("{live}?"),
            _ => format!("{live}+{spilled}"),
        }
    }
}

fn total(demand: Demand) -> u32 {
    u32::from(demand.live) + u32::from(demand.spilled)
}

pub(super) fn in_words(demand: Demand) -> String {
    let live = counted(demand.live.into(), "live register");
    if demand.spilled == 0 { live } else { format!("{live} and {} spilled", demand.spilled) }
}

pub(crate) fn peak_fact(_: &Session, view: &View) -> Vec<StripFact> {
    if !has_registers(view) {
        return Vec::new();
    }
    let demands = Demands::of(view);
    let peak = demands.peak(view);
    let meaning = format!("{} at {:04x}, the most at any instruction", in_words(peak), peak.offset);
    vec![StripFact::linked(
        Fact::new("Peak live", demands.in_short(peak), &meaning),
        Tab::Registers,
    )]
}

impl Answers<PlotPressure> for Session {
    fn answer(&self, PlotPressure { function }: PlotPressure) -> Result<Pressure, Refusal> {
        let view = self.view(function)?;
        let (demands, resources) =
            (Demands::of(&view), view.function.module().resources(view.function.index()));
        let (peak, step) = (demands.peak(&view), demands.rows_per_column());
        let busiest =
            (0..view.length).step_by(step).filter_map(|row| demands.busiest(row..row + step));
        let summary = match peak.spilled {
            0 => format!("The peak is {}, at `{:04x}`.", in_words(peak), peak.offset),
            _ => format!(
                "The true demand peaks at {}: {}, at `{:04x}`.",
                total(peak),
                in_words(peak),
                peak.offset
            ),
        };
        let caution = match demands.unsure {
            0 if resources.spill_stores.is_none()
                && resources.stack.is_some_and(|size| size > 0) =>
            {
                Some(
                    "This toolkit does not mark spills, so any on the stack are not counted."
                        .to_owned(),
                )
            }
            0 => None,
            unsure => Some(format!(
                "These counts are unsure: the registers or the target of {} are unknown.",
                counted(unsure as u32, "instruction")
            )),
        };
        // A cap far above what is used would flatten the plot, and binds nothing.
        let limit = resources.registers.map(|allocated| match resources.max_registers {
            Some(cap) if cap <= allocated * 2 => {
                RegisterLimit { registers: cap, label: format!("cap {cap}") }
            }
            _ => RegisterLimit { registers: allocated, label: format!("{allocated} allocated") },
        });
        Ok(Pressure {
            summary,
            caution,
            limit,
            columns: busiest.map(|row| demands.at(&view, row)).collect(),
        })
    }
}
