//! What stands around the statements: headings, structures, and the arrays and variables outside.

use cubinscope_sass::Space;

use super::lines::PAGE_WIDTH;
use super::{Level, Printer};
use crate::build::Routine;
use crate::helper::identifier;
use crate::structure::Statement;
use crate::types::Ty;
use crate::value::{Id, Op};

impl Printer<'_> {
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
        let mut structures = Vec::new();
        for at in 0..self.parameters.list.len() {
            structures.push(self.structure(at, &structures));
        }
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
    fn structure(&mut self, index: usize, earlier: &[String]) -> String {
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
        let mut name = own.map_or(format!("Args{index}"), identifier);
        // Each shows only the fields that are read, so two of one type may differ.
        if earlier.contains(&name) {
            name = format!("{name}{index}");
        }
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
