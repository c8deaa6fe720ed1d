//! From an instruction to its meaning.
//!
//! A rule names the modifiers that it understands and must use up every operand. Whatever else it
//! meets makes the instruction opaque, so that nothing is guessed.

mod bits;
mod control;
mod convert;
mod float;
mod integer;
mod memory;
mod operands;
mod predicate;
mod warp;

use cubinscope_sass::{Class, Instruction, Mnemonic, Space};

use crate::{Effect, Expr, Meaning, Operator, Place, Type};
use operands::{Lifter, read};

pub(crate) fn lift(instruction: &Instruction) -> Meaning {
    let Some(opcode) = instruction.opcode().filter(|_| crate::covers(instruction.sm())) else {
        return Meaning { guard: Expr::TRUE, effects: vec![Effect::Unknown] };
    };
    let mut guard = Expr::TRUE;
    if let Some(given) = instruction.guard() {
        guard = read(given.register, Type::Bool);
        if given.negated {
            guard = guard.then(Operator::Not);
        }
    }
    let mut lifter = Lifter::new(instruction, opcode);
    let effects = rule(&mut lifter, opcode.mnemonic).and_then(|()| lifter.finish());
    Meaning {
        guard,
        effects: effects.unwrap_or_else(|| vec![opaque(instruction, opcode.mnemonic)]),
    }
}

/// An instruction of the uniform datapath has the rule of its twin: only its registers differ.
fn rule(it: &mut Lifter, mnemonic: Mnemonic) -> Option<()> {
    use Mnemonic::*;
    match mnemonic {
        MOV | UMOV | MOV64IUR => it.copy(),
        SEL | USEL => it.select(it.width()),
        FSEL | UFSEL => it.select(Type::F32),
        S2R | S2UR | CS2R | CS2UR => it.special(matches!(mnemonic, CS2R | CS2UR)),

        IADD3 | UIADD3 => it.add(3),
        IADD => it.add(2),
        VIADD | UVIADD => it.add_packed(),
        IMAD | UIMAD => it.multiply_add(true),
        IMUL => it.multiply_add(false),
        LEA | ULEA => it.shift_add(),
        IABS | UIABS => it.unary(Operator::Absolute, Type::S32),
        IMNMX | UIMNMX | VIMNMX | UVIMNMX => it.min_max(2, false),
        VIMNMX3 => it.min_max(3, false),
        VIADDMNMX => it.min_max(3, true),
        IDP => it.dot_product(),
        VABSDIFF => it.absolute_difference(),
        VABSDIFF4 => it.absolute_differences(),

        LOP3 | ULOP3 => it.logic(),
        SHF | USHF => it.funnel_shift(),
        PRMT | UPRMT => it.permute(),
        POPC | UPOPC => it.unary(Operator::CountOnes, Type::U32),
        BREV | UBREV => it.unary(Operator::ReverseBits, Type::U32),
        FLO | UFLO => it.highest_bit(),
        BMSK | UBMSK => it.bit_mask(),
        SGXT | USGXT => it.extend_field(),

        ISETP | UISETP => it.test_integers(),
        FSETP | UFSETP => it.test_floats(Type::F32),
        DSETP => it.test_floats(Type::F64),
        HSETP2 => it.test_halves(),
        FSET | UFSET => it.set_from_floats(),
        HSET2 => it.set_from_halves(),
        PLOP3 | UPLOP3 => it.predicate_logic(),
        P2R | UP2UR => it.predicates_to_bits(),
        R2P | UR2UP => it.bits_to_predicates(),

        FADD | UFADD => it.float(Type::F32, Operator::FloatAdd),
        FMUL | UFMUL => it.float(Type::F32, Operator::FloatMultiply),
        FFMA | UFFMA => it.float(Type::F32, Operator::FusedMultiplyAdd),
        DADD => it.float(Type::F64, Operator::FloatAdd),
        DMUL => it.float(Type::F64, Operator::FloatMultiply),
        DFMA => it.float(Type::F64, Operator::FusedMultiplyAdd),
        HADD2 => it.halves(Operator::FloatAdd),
        HMUL2 => it.halves(Operator::FloatMultiply),
        HFMA2 => it.halves(Operator::FusedMultiplyAdd),
        FHADD => it.mixed(Operator::FloatAdd),
        FHFMA => it.mixed(Operator::FusedMultiplyAdd),
        FMNMX | UFMNMX => it.float_min_max(2),
        FMNMX3 => it.float_min_max(3),
        HMNMX2 => it.halves_min_max(2),
        VHMNMX => it.halves_min_max(3),
        MUFU => it.special_function(),
        FCHK => it.check_division(),

        I2F | UI2F | I2FP | UI2FP => it.integer_to_float(),
        F2I | UF2I => it.float_to_integer(),
        F2F | UF2F => it.float_to_float(),
        FRND | UFRND => it.round(),
        I2I | UI2I => it.narrow(),
        F2FP | UF2FP => it.pack_floats(),
        I2IP | UI2IP | F2IP | UF2IP => it.pack_integers(),

        LDC | ULDC | LDCU => it.load_constant(),
        LDG | LDS | LDL | LD => it.load(),
        STG | STS | STL | ST => it.store(),
        ATOMG | ATOMS | ATOM => it.atomic(true),
        RED | REDG => it.atomic(false),
        LDGSTS => it.copy_async(),
        LDSM => it.load_matrices(),
        STSM => it.store_matrices(),
        QSPC => it.query_space(),

        SHFL => it.shuffle(),
        VOTE | VOTEU => it.vote(),
        MATCH => it.match_lanes(),
        REDUX | CREDUX => it.reduce(),
        R2UR => it.make_uniform(),
        ELECT => it.elect(),

        BRA => it.branch(),
        BRX | BRXU => it.indirect_branch(),
        CALL => it.call(),
        RET => it.go_back(),
        EXIT => it.exit(),
        BPT => it.trap(),
        BSSY => it.gather(),
        BSYNC => it.converge(),
        BREAK => it.leave(),
        BMOV => it.move_convergence(),
        WARPSYNC => it.sync_warp(),
        BAR => it.barrier(),
        B2R => it.barrier_result(),

        NOP | YIELD | DEPBAR | LDGDEPBAR | MEMBAR | FENCE | ERRBAR | CGAERRBAR | CCTL | CCTLL
        | NANOSLEEP | PMTRIG | ENDCOLLECTIVE | WARPGROUP | ACQBULK | PREEXIT => it.nothing(),
        _ => None,
    }
}

fn opaque(instruction: &Instruction, mnemonic: Mnemonic) -> Effect {
    use Mnemonic::*;
    let has_hidden_results = matches!(mnemonic, R2P | UR2UP | BAR | WARPSYNC);
    let Some(accesses) = instruction.accesses_by_operand() else { return Effect::Unknown };
    if mnemonic.class() == Class::Control && mnemonic != BMOV || has_hidden_results {
        return Effect::Unknown;
    }
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    for (_, access) in accesses {
        let list = if access.writes { &mut writes } else { &mut reads };
        list.extend(access.registers().map(Place::Register));
    }
    let is_generic = instruction.memory_access().is_some_and(|it| it.space == Space::Generic);
    let affects_shared = is_generic
        || matches!(
            mnemonic.class(),
            Class::SharedMemory | Class::AsyncCopy | Class::Synchronization
        );
    let keeps_uniform = matches!(mnemonic, SYNCS | USETMAXREG);
    Effect::Opaque { reads, writes, affects_shared, keeps_uniform }
}
