//! The names, types and fields of a kernel's parameters, and what else it takes from outside.

use std::fmt::Write;

use cubinscope_sass::Space;

use super::names::next_name;
use super::{Level, Printer};
use crate::action::Kind;
use crate::build::Program;
use crate::infer::Types;
use crate::plan::Plan;
use crate::types::Ty;
use crate::value::{Id, Op};

/// What a function takes from outside.
pub(super) struct Parameters {
    pub list: Vec<Parameter>,
    pub uses_shared: bool,
    pub uses_local: bool,
    /// The parameters that callees read too, with their types once these are known.
    pub passed: Vec<(usize, String)>,
    /// The value of each symbol that is used.
    pub symbols: Vec<Id>,
}

pub(super) struct Parameter {
    pub name: String,
    /// `None` for a structure.
    pub ty: Option<Ty>,
    pub is_const: bool,
    /// The parts that are read, by rising offsets. None overlaps another.
    pub fields: Vec<(u32, Ty)>,
}

impl Parameters {
    pub fn of(program: &Program, types: &Types, plan: &Plan, live: &[Id]) -> Self {
        let (values, given) = (&program.values, &program.section.parameters);
        let mut it = Self {
            list: Vec::new(),
            uses_shared: false,
            uses_local: false,
            passed: Vec::new(),
            symbols: Vec::new(),
        };
        it.find_passed(program);
        let mut parts = vec![Vec::new(); given.len()];
        let mut spaces = Vec::new();
        for id in values.leaves.iter().copied().filter(|&id| plan.values[id].uses > 0) {
            match values.op(id) {
                Op::Parameter(index, offset) => {
                    parts[usize::from(index)].push((u32::from(offset), id))
                }
                Op::Symbol(_) => it.symbols.push(id),
                Op::Window(space) => spaces.push(space),
                _ => {}
            }
        }
        for action in live.iter().filter_map(|&id| values.action(id)) {
            spaces.extend(action.memory().map(|memory| memory.space));
            if let Kind::Named(named) = &action.kind {
                spaces.extend(named.parameters.iter().filter_map(|ty| ty.space));
            }
        }
        (it.uses_shared, it.uses_local) =
            (spaces.contains(&Space::Shared), spaces.contains(&Space::Local));
        let mut counts = Vec::new();
        for (index, mut parts) in parts.into_iter().enumerate() {
            parts.sort_unstable_by_key(|&(offset, id)| (offset, u64::BITS - types.of[id].bits()));
            let mut fields: Vec<(u32, Ty)> = Vec::new();
            for &(offset, id) in &parts {
                if fields.last().is_none_or(|last| last.0 + last.1.bytes() <= offset) {
                    let ty = types.of[id];
                    fields.push((offset, if ty.bits() == u64::BITS { ty } else { ty.stored() }));
                }
            }
            let whole = fields.first().map(|it| it.1).filter(|ty| ty.bytes() == given[index].size);
            let ty = whole.or(program.parameter_types[index]);
            let usage = parts.first().map(|part| types.usage[part.1]).unwrap_or_default();
            let stem = match ty {
                _ if fields.is_empty() && ty.is_some() => "unused",
                None => "args",
                _ if given[index].declared.as_deref() == Some("bool") => "flag",
                Some(ty) if !ty.is_pointer() => {
                    if ty.scalar.is_float() {
                        "a"
                    } else {
                        "n"
                    }
                }
                _ if usage.is_written => "out",
                _ if usage.is_read => "in",
                _ => "ptr",
            };
            let is_const = match &given[index].declared {
                Some(declared) => declared.contains(" const*"),
                None => stem == "in",
            };
            let is_const = is_const && ty.is_some_and(Ty::is_pointer);
            it.list.push(Parameter {
                name: next_name(&mut counts, stem, true),
                ty,
                is_const,
                fields,
            });
        }
        it
    }

    fn find_passed(&mut self, program: &Program) {
        let values = &program.values;
        for block in
            values.dominance.order.iter().map(|&it| &program.blocks[it]).filter(|it| it.routine > 0)
        {
            let copied = block.edges.iter().flat_map(|edge| &edge.copies).map(|copy| &copy.1);
            for &read in block
                .nodes
                .iter()
                .flat_map(|&id| values.operands(id))
                .chain(&block.operands)
                .chain(copied)
            {
                if let Op::Parameter(index, _) | Op::ParameterAddress(index) = values.op(read)
                    && self.passed.iter().all(|it| it.0 != usize::from(index))
                {
                    self.passed.push((index.into(), String::new()));
                }
            }
        }
    }

    /// What each callee takes besides its registers, as types and names.
    pub fn shared_with_callees(&self, local: Ty) -> Vec<(String, String)> {
        let passed =
            self.passed.iter().map(|(index, ty)| (ty.clone(), self.list[*index].name.clone()));
        passed
            .chain(Some((format!("{local}*"), "local".to_owned())).filter(|_| self.uses_local))
            .collect()
    }
}

impl Printer<'_> {
    /// The parameter, and the field in it, that holds a value.
    fn field_of(&self, id: Id) -> Option<(&Parameter, u32, u32, Ty)> {
        let Op::Parameter(index, offset) = self.values.op(id) else { return None };
        let parameter = &self.parameters.list[usize::from(index)];
        let at =
            parameter.fields.partition_point(|field| field.0 <= offset.into()).checked_sub(1)?;
        let (start, ty) = parameter.fields[at];
        Some((parameter, start, u32::from(offset) - start, ty))
    }

    /// The parameter that this extends, if the reader sees it declared as a `bool`.
    pub(super) fn flag_in(&self, id: Id) -> Option<Id> {
        let flag =
            self.values.extended(id).filter(|_| self.is_inline(id)).map_or(id, |found| found.0);
        let Op::Parameter(index, 0) = self.values.op(flag) else { return None };
        let declared = self.program.section.parameters[usize::from(index)].declared.as_deref();
        Some(flag).filter(|_| declared == Some("bool") && !self.is_compilable)
    }

    pub(super) fn parameter_type(&self, id: Id) -> Ty {
        let chosen = self.types.of[id];
        match self.field_of(id) {
            Some((.., ty)) if ty.bits() == chosen.bits() => ty,
            _ if chosen.is_integer() => chosen,
            _ => Ty::of(chosen.bits_type()),
        }
    }

    pub(super) fn parameter(&mut self, id: Id, level: Level) {
        let Some((parameter, start, within, ty)) = self.field_of(id) else { return };
        let (own, mut name) = (self.natural[id], parameter.name.clone());
        if parameter.ty.is_none() {
            let _ = write!(name, ".at{start}");
        }
        if own == ty {
            return self.put(&name);
        }
        if !ty.is_integer() {
            name = format!("bit_cast<{}>({name})", Ty::of(ty.bits_type()));
        }
        let is_open = self.open(Level::Prefix, level);
        match within * u8::BITS {
            0 => self.show(format_args!("({own}){name}")),
            shift => self.show(format_args!("({own})({name} >> {shift})")),
        }
        self.close(is_open);
    }
}
