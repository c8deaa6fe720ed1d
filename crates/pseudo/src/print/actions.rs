//! Loads, stores, atomics, warp operations, calls, and instructions that stay as SASS.

use cubinscope_sass::Space;
use cubinscope_semantics::{AtomicOperator, Operator, Shuffle, Type, WarpOperator};

use super::lines::TIE;
use super::{Level, Printer};
use crate::action::{Action, Kind, Memory, Sass, Scope};
use crate::helper::{self, Helper, suffix};
use crate::infer::in_lanes;
use crate::types::Ty;
use crate::value::{Id, Op};

const LANES: u64 = 32;

impl Printer<'_> {
    pub(super) fn result_type(&self, id: Id, action: &Action) -> Ty {
        let chosen = self.types.of[id].stored();
        match &action.kind {
            // The sign of what is read is the variable's affair.
            Kind::Load(memory)
            | Kind::Atomic(
                memory,
                AtomicOperator::Apply(Operator::Add) | AtomicOperator::CompareAndSwap,
                _,
            ) if let Some(element) = self.element_at(memory.space, action.arguments()[0])
                && element.is_integer()
                && chosen.is_integer()
                && element.bits() == chosen.bits()
                && (!self.is_compilable || matches!(action.kind, Kind::Load(_))) =>
            {
                element
            }
            Kind::Atomic(_, AtomicOperator::Exchange, _) if chosen.lanes == 1 => chosen,
            Kind::Atomic(_, _, ty) if ty.is_signed() || ty.is_float() => Ty::of(*ty),
            Kind::Atomic(_, AtomicOperator::Apply(Operator::Add), _) if chosen == Ty::INT => chosen,
            Kind::Atomic(_, _, ty) | Kind::Warp(WarpOperator::Reduce(_), ty) => Ty::of(*ty),
            Kind::Warp(WarpOperator::Ballot | WarpOperator::Match, _) => Ty::WORD,
            Kind::Named(named) => named.results.first().copied().unwrap_or(chosen),
            _ => chosen,
        }
    }

    pub(super) fn action_statement(&mut self, id: Id, action: &Action) {
        let is_read = self.plan.values[id].uses > 0 || matches!(action.kind, Kind::Load(_));
        let results = match &action.kind {
            Kind::Named(named) => named.results.clone(),
            Kind::Call(callee) => self.results_of(&self.program.routines[*callee]),
            _ => Vec::new(),
        };
        let is_used = action.outputs.iter().any(|&output| output != Id::UNDEFINED);
        match (&action.kind, &action.outputs[..]) {
            (Kind::Sass(_), _) => self.plain(id, Level::Any),
            (_, []) if is_read && !matches!(action.kind, Kind::Call(_)) => self.assign(id, id),
            _ if !is_used => self.plain(id, Level::Any),
            (_, &[only]) => {
                self.target(only, false);
                self.put(" = ");
                self.cast(results[0], self.types.of[only], Level::Any, &mut |it, level| {
                    it.plain(id, level)
                });
            }
            (_, outputs) if self.is_compilable => {
                self.put("{ auto results = ");
                self.plain(id, Level::Any);
                for (at, &output) in outputs.iter().enumerate().filter(|it| *it.1 != Id::UNDEFINED)
                {
                    self.put("; ");
                    self.variable(output);
                    self.put(" = ");
                    let mut result = |it: &mut Self, _| it.show(format_args!("results.v{at}"));
                    self.cast(results[at], self.types.of[output], Level::Any, &mut result);
                }
                self.put("; }");
            }
            (_, outputs) => {
                if self.lines.column() == 0 {
                    let live = outputs.iter().filter(|&&output| output != Id::UNDEFINED);
                    let variables = live.map(|&output| self.mention(output, false)).collect();
                    self.lines.note_tie(variables);
                }
                for (at, &output) in outputs.iter().enumerate() {
                    self.put(if at == 0 { TIE } else { ", " });
                    if output == Id::UNDEFINED { self.put("_") } else { self.variable(output) }
                }
                self.put(") = ");
                self.plain(id, Level::Any);
            }
        }
    }

    pub(super) fn action(&mut self, id: Id, action: &Action, level: Level) {
        let arguments = action.arguments();
        match &action.kind {
            Kind::Load(memory) if let Some(otherwise) = action.otherwise => {
                let is_open = self.open(Level::Any, level);
                self.condition(action.guard(), true, Level::Or);
                self.put(" ? ");
                self.load(*memory, arguments[0], self.natural[id], Level::Or);
                self.put(" : ");
                self.literal(otherwise, self.natural[id], Level::Any);
                self.close(is_open);
            }
            Kind::Load(memory) => self.load(*memory, arguments[0], self.natural[id], level),
            Kind::Store(memory) => self.store(*memory, arguments[0], &arguments[1..]),
            Kind::Atomic(memory, operator, ty) => {
                self.atomic(id, *memory, *operator, *ty, arguments)
            }
            Kind::Warp(operator, ty) => self.warp(id, *operator, *ty, arguments),
            Kind::Call(callee) => {
                self.put(&self.routine_name(*callee));
                let extra = self.parameters.shared_with_callees(self.types.local);
                let extra: Vec<_> =
                    extra.into_iter().filter(|_| *callee > 0).map(|it| it.1).collect();
                self.show(format_args!("({}", extra.join(", ")));
                let inputs = &self.program.routines[*callee].inputs;
                for (at, (&argument, &input)) in arguments.iter().zip(inputs).enumerate() {
                    self.put(if at == 0 && extra.is_empty() { "" } else { ", " });
                    self.assigned(argument, self.types.of[input]);
                }
                self.put(")");
            }
            Kind::Named(named) => {
                self.need(&named.name, &named.helper, &named.parameters, &named.results, false);
                self.put(&named.name);
                self.put("(");
                for (at, (&argument, &ty)) in arguments.iter().zip(&named.parameters).enumerate() {
                    self.put(if at == 0 { "" } else { ", " });
                    // A register of a matrix holds whatever it holds.
                    let is_any = ty == Ty::WORD
                        && !self.is_compilable
                        && !self.values.key(argument).is_leaf();
                    if is_any {
                        self.plain(argument, Level::Any)
                    } else {
                        self.assigned(argument, ty)
                    }
                }
                self.put(")");
            }
            Kind::Sass(sass) => self.sass(sass, action),
        }
    }

    /// Without `volatile`, nvcc could move what other lanes are to see.
    fn is_ordered(&self, memory: Memory) -> bool {
        memory.scope.is_some() || self.is_compilable && memory.space == Space::Shared
    }

    fn load(&mut self, memory: Memory, address: Id, ty: Ty, level: Level) {
        if !self.is_ordered(memory) {
            return self.place_in(memory.space, address, ty, level);
        }
        self.put("load_ordered(");
        self.pointer(address, ty.at(memory.space), Level::Any);
        self.put(")");
    }

    fn store(&mut self, memory: Memory, address: Id, lanes: &[Id]) {
        let telling = self.values.telling_lane(lanes);
        let element = self.element_at(memory.space, address);
        let own = self.type_of(telling).stored();
        let is_literal = self.values.bits(telling).is_some() || telling == Id::UNDEFINED;
        let width = memory.bytes * u8::BITS / lanes.len() as u32;
        let lane = match element.map(|ty| if ty.bits() > width { Ty::of(ty.scalar) } else { ty }) {
            Some(ty)
                if ty.bits() == width && (is_literal || ty.is_integer() && own.is_integer()) =>
            {
                ty
            }
            Some(ty) if ty.bits() == width && self.types.of[telling] == ty => ty,
            _ if own.bits() == width => own,
            _ => Ty::of(self.values.ty(telling)),
        };
        let ty = in_lanes(lane, memory.bytes);
        if self.is_ordered(memory) {
            self.show(format_args!("store_ordered<{ty}>("));
            self.pointer(address, ty.at(memory.space), Level::Any);
            self.put(", ");
            self.stored(lanes, ty);
            return self.put(")");
        }
        self.place_in(memory.space, address, ty, Level::Prefix);
        let is_target = |it: &Self, id: Id| {
            let load =
                it.values.action(id).filter(|load| it.is_inline(id) && load.otherwise.is_none());
            load.is_some_and(|load| matches!(load.kind, Kind::Load(from) if from.space == memory.space && from.scope.is_none()) && load.arguments()[0] == address)
        };
        if let &[value] = lanes
            && self.is_update(value, ty, &is_target)
        {
            let load = self.values.operands(value).iter().find(|&&it| is_target(self, it));
            load.into_iter().for_each(|&load| self.note_row_of(load));
            return self.update(value, ty, &is_target);
        }
        self.put(" = ");
        self.stored(lanes, ty);
    }

    fn stored(&mut self, lanes: &[Id], ty: Ty) {
        if let &[value] = lanes {
            return self.assigned(value, ty);
        }
        self.show(format_args!("make_{ty}("));
        for (at, &lane) in lanes.iter().enumerate() {
            self.put(if at == 0 { "" } else { ", " });
            self.assigned(lane, Ty::of(ty.scalar));
        }
        self.put(")");
    }

    fn atomic(&mut self, id: Id, memory: Memory, operator: AtomicOperator, ty: Type, given: &[Id]) {
        use AtomicOperator::*;
        let (cuda, ptx) = match operator {
            Apply(Operator::Min) => ("Min", "min"),
            Apply(Operator::Max) => ("Max", "max"),
            Apply(Operator::And) => ("And", "and"),
            Apply(Operator::Or) => ("Or", "or"),
            Apply(Operator::Xor) => ("Xor", "xor"),
            Increment => ("Inc", "inc"),
            Decrement => ("Dec", "dec"),
            Exchange => ("Exch", "exch"),
            CompareAndSwap => ("CAS", "cas"),
            _ => ("Add", "add"),
        };
        let own = self.natural[id];
        let scope = memory.scope.filter(|_| memory.space != Space::Shared).unwrap_or(Scope::Device);
        let mut name = format!("atomic{cuda}{}", scope.suffix());
        // CUDA's own take `long long`, which is not `int64_t` everywhere.
        if self.is_compilable && (own.bits() != u32::BITS && own.scalar != Type::F64) {
            let is_bitwise = matches!(ptx, "and" | "or" | "xor" | "exch" | "cas");
            let kind = if is_bitwise { format!("b{}", ty.bits()) } else { suffix(ty).to_owned() };
            let flush = if matches!(ty, Type::F16 | Type::BF16) { ".noftz" } else { "" };
            let space = match memory.space {
                Space::Shared => ".shared",
                Space::Global => ".global",
                _ => "",
            };
            let scope = [".cta", ".gpu", ".sys"][scope as usize];
            let opcode = format!("atom{scope}{space}.{ptx}{flush}.{kind}");
            let ptx = Helper::Ptx(format!(
                "{opcode} %0, [%1], {};",
                helper::operands(2, given.len() - 1)
            ));
            name = helper::identifier(&opcode);
            let mut takes = vec![own; given.len()];
            takes[0] = own.at(memory.space);
            self.need(&name, &ptx, &takes, &[own], false);
        }
        self.show(format_args!("{name}("));
        let is_marked =
            self.is_compilable && memory.space == Space::Global && name.starts_with("atomic");
        self.put(if is_marked { "global(" } else { "" });
        self.pointer(given[0], own.at(memory.space), Level::Any);
        self.close(is_marked);
        for &operand in &given[1..] {
            self.put(", ");
            self.assigned(operand, own);
        }
        self.put(")");
    }

    /// The mask of the lanes that take part is the last argument.
    fn warp(&mut self, id: Id, operator: WarpOperator, ty: Type, given: &[Id]) {
        use WarpOperator::*;
        let Some((&mask, given)) = given.split_last() else { return };
        let own =
            if matches!(operator, Shuffle(_) | First) { self.natural[id] } else { Ty::of(ty) };
        let name = match operator {
            Ballot if given[0] == Id::TRUE => return self.put("__activemask()"),
            Shuffle(mode) | ShuffleInRange(mode) => return self.shuffle(id, mode, mask, given),
            InSpace(space) => {
                let name = match space {
                    Space::Shared => "__isShared",
                    Space::Local => "__isLocal",
                    _ => "__isGlobal",
                };
                return self.call(name, &[(given[0], Ty::void(Space::Generic))]);
            }
            Ballot => "__ballot_sync",
            All => "__all_sync",
            Any => "__any_sync",
            Same => {
                let bits = own.bits().max(u32::BITS);
                let ptx = Helper::Ptx(format!(
                    "{{ .reg .pred p; .reg .b32 t; match.all.sync.b{bits} t|p, %2, %1; \
                     selp.b32 %0, 1, 0, p; }}"
                ));
                self.need("is_same_sync", &ptx, &[Ty::WORD, own], &[Ty::BOOL], false);
                "is_same_sync"
            }
            Match => "__match_any_sync",
            First => "first_sync",
            Diverged => "is_diverged",
            Reduce(Operator::Add) => "__reduce_add_sync",
            Reduce(Operator::Min) => "__reduce_min_sync",
            Reduce(Operator::Max) => "__reduce_max_sync",
            Reduce(Operator::Or) => "__reduce_or_sync",
            Reduce(Operator::Xor) => "__reduce_xor_sync",
            Reduce(_) => "__reduce_and_sync",
        };
        self.begin_with_mask(name, mask);
        self.value(given[0], own, Level::Any);
        self.put(")");
    }

    fn begin_with_mask(&mut self, name: &str, mask: Id) {
        self.show(format_args!("{name}("));
        if self.values.bits(mask) == Some(u32::MAX.into()) {
            self.put("FULL_MASK");
        } else {
            self.operand(mask, Type::U32, true, Level::Any);
        }
        self.put(", ");
    }

    /// With two operands, only whether the lane is in range is asked for.
    fn shuffle(&mut self, id: Id, mode: Shuffle, mask: Id, given: &[Id]) {
        let (cuda, ptx) =
            [("", "idx"), ("_up", "up"), ("_down", "down"), ("_xor", "bfly")][mode as usize];
        let clamp = if mode == Shuffle::Up { 0 } else { LANES - 1 };
        let limits = given.last().and_then(|&limits| self.values.bits(limits));
        let width = limits.filter(|it| it & 0xff == clamp).map(|it| LANES.wrapping_sub(it >> 8));
        let ty = self.natural[id];
        if let (&[value, lane, _], Some(width)) = (given, width.filter(|it| it.is_power_of_two())) {
            self.begin_with_mask(&format!("__shfl{cuda}_sync"), mask);
            self.value(value, ty, Level::Any);
            self.put(", ");
            self.assigned(lane, Ty::INT);
            if width != LANES {
                self.show(format_args!(", {width}"));
            }
            return self.put(")");
        }
        let mut takes = vec![Ty::WORD; 1 + given.len()];
        let (name, ptx) = if given.len() == 3 {
            takes[1] = ty;
            (format!("shfl_{ptx}"), format!("shfl.sync.{ptx}.b32 %0, %2, %3, %4, %1;"))
        } else {
            let shuffle = format!("shfl.sync.{ptx}.b32 t|p, %1, %2, %3, %1; selp.b32 %0, 1, 0, p;");
            (format!("shfl_{ptx}_in_range"), format!("{{ .reg .pred p; .reg .b32 t; {shuffle} }}"))
        };
        self.need(&name, &Helper::Ptx(ptx), &takes, &[ty], false);
        self.begin_with_mask(&name, mask);
        for (at, (&operand, &ty)) in given.iter().zip(&takes[1..]).enumerate() {
            self.put(if at == 0 { "" } else { ", " });
            self.value(operand, ty, Level::Any);
        }
        self.put(")");
    }

    /// In the form of inline assembly, with the register that stands for each value.
    fn sass(&mut self, sass: &Sass, action: &Action) {
        self.listing.unlifted += 1;
        self.miss(sass.text.split([' ', '.']).next().unwrap_or_default());
        self.show(format_args!("asm({:?}", sass.text));
        let (written, read) = sass.registers.split_at(action.outputs.len());
        for (registers, ids, sign) in
            [(written, &action.outputs[..], "="), (read, action.arguments(), "")]
        {
            let mut separator = " : ";
            for (register, &id) in registers.iter().zip(ids).filter(|it| *it.1 != Id::UNDEFINED) {
                self.show(format_args!("{separator}\"{sign}{register}\"("));
                if matches!(self.values.op(id), Op::Output) {
                    self.variable(id)
                } else {
                    self.plain(id, Level::Any)
                }
                self.put(")");
                separator = ", ";
            }
            self.put(if separator == " : " && sign == "=" && !read.is_empty() { " :" } else { "" });
        }
        if let Some(comment) = &sass.comment {
            self.show(format_args!(
                " /* {} */",
                comment.escape_debug().to_string().replace('*', "_")
            ));
        }
        self.put(")");
    }
}
