//! What stands around the statements: headings, parameters, and the arrays and variables outside.

use std::fmt::Write;

use cubinscope_sass::Space;

use super::lines::PAGE_WIDTH;
use super::names::next_name;
use super::{Level, Printer};
use crate::action::Kind;
use crate::build::{Program, Routine};
use crate::helper::identifier;
use crate::infer::Types;
use crate::plan::Plan;
use crate::structure::Statement;
use crate::types::Ty;
use crate::value::{Id, Op};

/// What a function takes from outside.
pub(super) struct Parameters {
    list: Vec<Parameter>,
    pub uses_shared: bool,
    pub uses_local: bool,
    /// The parameters that callees read too, with their types once these are known.
    pub passed: Vec<(usize, String)>,
    /// The value of each symbol that is used.
    symbols: Vec<Id>,
}

struct Parameter {
    name: String,
    /// `None` for a structure.
    ty: Option<Ty>,
    is_const: bool,
    /// The parts that are read, by rising offsets. None overlaps another.
    fields: Vec<(u32, Ty)>,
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
        for id in (0..values.len() as u32).map(Id).filter(|&id| plan.values[id].uses > 0) {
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

    /// What a string literal says, for the reader.
    fn text_of(&self, index: u32) -> Option<String> {
        let datum = &self.program.data[index as usize];
        let is_literal = datum.symbol.starts_with("$str") || datum.symbol.starts_with("__unnamed_");
        let bytes =
            datum.bytes.filter(|_| is_literal && !self.is_compilable)?.strip_suffix(&[0])?;
        Some(str::from_utf8(bytes).ok()?.to_owned())
    }

    fn datum_name(&self, index: u32) -> String {
        let datum = &self.program.data[index as usize];
        let name = identifier(if self.is_compilable { &datum.symbol } else { &datum.name });
        // The library that nvcc links in has these names too.
        if self.is_compilable && name.starts_with("__") { format!("data{name}") } else { name }
    }

    pub(super) fn symbol(&mut self, id: Id, level: Level) {
        const LONGEST_TEXT: usize = 60;
        let ty = self.natural[id];
        let name = match self.values.op(id) {
            Op::Symbol(index) if let Some(text) = self.text_of(index) => {
                let shown = &text[..text.floor_char_boundary(LONGEST_TEXT)];
                let rest = if shown.len() < text.len() { "…" } else { "" };
                return self.show(format_args!("\"{}{rest}\"", shown.escape_debug()));
            }
            Op::Symbol(index) if !self.is_compilable && ty.is_pointer() => {
                return self.put(&self.datum_name(index));
            }
            // The file's scope is named, since a variable of the function may hide it.
            Op::Symbol(index) => format!("::{}", self.datum_name(index)),
            Op::ParameterAddress(index) => {
                format!("&{}", self.parameters.list[usize::from(index)].name)
            }
            _ => return,
        };
        let is_open = self.open(Level::Prefix, level);
        self.show(format_args!("({ty}){name}"));
        self.close(is_open);
    }

    pub(super) fn functions(&mut self, bodies: &[Vec<Statement>]) {
        let program = self.program;
        let used = || (0..).zip(&program.routines).filter(|routine| routine.1.is_used);
        let has_callees = used().count() > 1;
        // nvcc wants one type for all declarations of dynamic shared memory in a file.
        let is_pointer = self.is_compilable && program.section.shared == 0;
        if !self.is_compilable {
            self.comments();
        }
        self.data();
        let structures: Vec<_> =
            (0..self.parameters.list.len()).map(|at| self.structure(at)).collect();
        for (index, ty) in &mut self.parameters.passed {
            ty.clone_from(&structures[*index]);
        }
        if has_callees && !is_pointer {
            self.shared_array();
        }
        for (index, routine) in
            used().filter(|_| has_callees && self.is_compilable).collect::<Vec<_>>()
        {
            if index > 0 || !program.section.is_kernel {
                self.lines.begin();
                self.callee_heading(index, routine, false);
                self.put(";");
            }
        }
        for (index, routine) in used() {
            if index > 0 {
                self.lines.whole("");
                self.names.counts.clear();
            }
            self.lines.begin();
            if index == 0 && program.section.is_kernel {
                self.kernel_heading(&structures);
            } else {
                self.callee_heading(index, routine, true);
            }
            self.put(" {");
            let last = self.lines.current();
            self.lines.enter(last);
            if index == 0 && !has_callees || is_pointer {
                self.shared_array();
            }
            if index == 0 && self.parameters.uses_local {
                self.array("", Space::Local, program.section.stack_size());
            }
            self.statements(&bodies[index]);
            self.lines.leave();
            self.lines.whole("}");
        }
    }

    fn comments(&mut self) {
        if self.flushes {
            self.lines.whole("// Arithmetic on float flushes subnormal numbers to zero.");
        }
    }

    fn shared_array(&mut self) {
        let (size, ty) = (self.program.section.shared, self.types.shared);
        match size {
            _ if !self.parameters.uses_shared => {}
            0 if self.is_compilable => {
                self.lines.whole(&format!("{ty}* shared = ({ty}*)dynamic_shared;"))
            }
            0 => self.array("extern __shared__ ", Space::Shared, size),
            _ => self.array("__shared__ ", Space::Shared, size),
        }
    }

    fn array(&mut self, qualifier: &str, space: Space, bytes: u32) {
        let ty = self.types.array(space);
        let align = if self.is_compilable { "__align__(16) " } else { "" };
        let name = if space == Space::Shared { "shared" } else { "local" };
        if bytes == 0 && space == Space::Local {
            // Without a frame, its addresses come from elsewhere, and stay as they are.
            return self.lines.whole(&format!("{ty}* local = ({ty}*)__cvta_local_to_generic(0);"));
        }
        let length =
            if bytes == 0 { String::new() } else { bytes.div_ceil(ty.bytes()).to_string() };
        self.lines.whole(&format!("{qualifier}{align}{ty} {name}[{length}];"));
    }

    fn data(&mut self) {
        for id in self.parameters.symbols.clone() {
            let Op::Symbol(index) = self.values.op(id) else { continue };
            let (datum, name) = (&self.program.data[index as usize], self.datum_name(index));
            let space = if datum.space == Space::Constant { "__constant__" } else { "__device__" };
            let Some(bytes) = datum.bytes else {
                self.miss(&datum.name);
                continue;
            };
            if self.is_compilable {
                let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
                self.define(name.clone(), &|| {
                    let list: String =
                        bytes[..used].iter().map(|byte| format!("{byte},")).collect();
                    format!(
                        "{space} __align__(16) uint8_t {name}[{}] = {{{list}}};\n",
                        datum.size.max(1)
                    )
                });
            } else if self.text_of(index).is_none() {
                let ty = self.natural[id].pointee();
                let length = datum.size.div_ceil(ty.bytes().max(1));
                self.lines.whole(&format!("extern {space} {ty} {name}[{length}];"));
            }
        }
    }

    /// Declares a parameter's structure if it has one, and gives its type.
    fn structure(&mut self, index: usize) -> String {
        let (parameter, given) =
            (&self.parameters.list[index], &self.program.section.parameters[index]);
        let constness = if parameter.is_const && !self.is_compilable { "const " } else { "" };
        match parameter.ty {
            _ if !self.is_compilable && given.declared.as_deref() == Some("bool") => {
                return "bool".to_owned();
            }
            Some(ty) => return format!("{constness}{ty}"),
            None => {}
        }
        let outer = given.declared.as_deref().and_then(|text| text.split(['<', '(', '{']).next());
        // A lambda is named after the function that holds it.
        let is_local = given.declared.as_deref().is_some_and(|text| text.ends_with('}'));
        let own = outer
            .and_then(|text| text.rsplit("::").next())
            .filter(|it| !it.is_empty() && !self.is_compilable && !is_local);
        let name = own.map_or(format!("Args{index}"), identifier);
        let (mut members, mut end) = (Vec::new(), 0);
        for &(offset, ty) in parameter.fields.iter().chain(&[(given.size, Ty::void(Space::Global))])
        {
            if self.is_compilable && offset > end {
                members.push(format!("char gap{end}[{}];", offset - end));
            }
            members.extend(Some(format!("{ty} at{offset};")).filter(|_| offset < given.size));
            end = offset + ty.bytes();
        }
        if self.is_compilable {
            let align = 1 << (given.size | given.offset | 16).trailing_zeros();
            let members = members.join(" ");
            self.lines.whole("#pragma pack(push, 1)");
            self.lines.whole(&format!("struct __align__({align}) {name} {{ {members} }};"));
            self.lines.whole("#pragma pack(pop)");
        } else if !members.is_empty() {
            self.lines.whole(&format!("struct {name} {{"));
            for member in members {
                if self.lines.column() + member.len() > PAGE_WIDTH - 8 {
                    self.lines.whole("   ");
                }
                self.show(format_args!(" {member}"));
            }
            self.show(format_args!(" }};  // {} bytes", given.size));
        }
        name
    }

    fn kernel_heading(&mut self, types: &[String]) {
        let section = self.program.section;
        if self.is_compilable {
            self.show(format_args!("extern \"C\" __global__ void {}(", identifier(section.symbol)));
        } else {
            self.show(format_args!("__global__ void {}(", identifier(&section.name)));
        }
        for (at, ty) in types.iter().enumerate() {
            let name = self.parameters.list[at].name.clone();
            self.separate(at, ty.len() + name.len());
            self.show(format_args!("{ty} {name}"));
        }
        self.put(")");
    }

    /// Goes on to the next parameter, on a new line if it would not fit.
    fn separate(&mut self, at: usize, width: usize) {
        if at > 0 && self.lines.column() + width > PAGE_WIDTH - 8 {
            self.put(",");
            self.lines.whole("        ");
        } else if at > 0 {
            self.put(", ");
        }
    }

    pub(super) fn routine_name(&self, index: usize) -> String {
        let routines = &self.program.routines;
        let name = identifier(&routines[index].name);
        let is_taken = routines[..index].iter().any(|other| other.name == routines[index].name);
        if is_taken || self.is_compilable {
            format!("{}_{index}", name.trim_start_matches('_'))
        } else {
            name
        }
    }

    pub(super) fn results_of(&self, routine: &Routine) -> Vec<Ty> {
        routine.outputs.iter().map(|&output| self.types.of[output]).collect()
    }

    fn callee_heading(&mut self, index: usize, routine: &Routine, has_names: bool) {
        let (name, results) = (self.routine_name(index), self.results_of(routine));
        let returned = match &results[..] {
            [] => "void".to_owned(),
            [only] => only.to_string(),
            _ if self.is_compilable => {
                if !has_names || self.program.routines.iter().filter(|it| it.is_used).count() == 1 {
                    self.show(format_args!("{} ", crate::helper::results_struct(&name, &results)));
                }
                format!("{name}_results")
            }
            _ => format!(
                "tuple<{}>",
                results.iter().map(Ty::to_string).collect::<Vec<_>>().join(", ")
            ),
        };
        let inlining = if self.is_compilable { "__noinline__ " } else { "" };
        self.show(format_args!("__device__ {inlining}{returned} {name}("));
        let mut extra = self.parameters.shared_with_callees(self.types.local);
        extra.retain(|_| index > 0);
        for (at, (ty, name)) in extra.iter().enumerate() {
            self.separate(at, 0);
            self.show(format_args!("{ty} {name}"));
        }
        for (at, &input) in routine.inputs.iter().enumerate() {
            self.separate(at + extra.len(), 0);
            self.show(self.types.of[input]);
            if has_names {
                let variable = self.mention(input, false);
                self.names.variables[variable].is_parameter = true;
                self.put(" ");
                self.variable(input);
            }
        }
        self.put(")");
    }
}
