//! Every mnemonic, and the class of each.

use crate::Class;

macro_rules! mnemonics {
    ($($class:ident: $($name:ident)+;)+) => {
        /// An opcode without its modifiers, spelled as in the text.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Mnemonic {
            $($($name,)+)+
        }

        impl Mnemonic {
            /// Every mnemonic, class by class.
            pub const ALL: &[Self] = &[$($(Self::$name,)+)+];
            const NAMES: &[&str] = &[$($(stringify!($name),)+)+];

            /// The class of the mnemonic alone. [`Instruction::class`](crate::Instruction::class) also looks at the operands.
            pub fn class(self) -> Class {
                match self {
                    $($(Self::$name)|+ => Class::$class,)+
                }
            }
        }
    };
}

mnemonics! {
    Fp32: FADD FADD32I FADD2 FMUL FMUL32I FMUL2 FFMA FFMA32I FFMA2 FHADD FHFMA FMNMX FMNMX3 FSEL
        FSET FSETP FCMP FCHK FSWZADD FHADD2 FHFMA2 FHMUL2;
    SpecialFunction: MUFU RRO;
    Fp16: HADD2 HADD2_32I HMUL2 HMUL2_32I HFMA2 HFMA2_32I HMNMX2 VHMNMX HSET2 HSETP2 QADD4 QFMA4
        QMUL4;
    Fp64: DADD DMUL DFMA DMNMX DSET DSETP;
    Integer: IADD IADD32I IADD3 VIADD IMAD IMAD32I IMADSP IMUL IMUL32I XMAD CLMAD ISCADD ISCADD32I
        LEA IABS IMNMX VIMNMX VIMNMX3 VIADDMNMX ISET VISET ISETP ICMP IDP IDP4A LOP LOP32I LOP3 SHL
        SHR SHF BFE BFI BMSK BREV FLO POPC SGXT VABSDIFF VABSDIFF4 VADD VMAD VMNMX VSET VSETP VSHL
        VSHR;
    Conversion: F2F F2FP F2I F2IP I2F I2FP I2I I2IP FRND;
    Move: MOV MOV32I SEL PRMT S2R CS2R LEPC RPCMOV GETLMEMBASE SETLMEMBASE MOV64IUR;
    Predicate: PLOP3 PSETP PSET CSETP CSET P2R R2P;
    Tensor: HMMA IMMA BMMA DMMA QMMA OMMA HGMMA IGMMA QGMMA BGMMA UTCHMMA UTCIMMA UTCQMMA UTCOMMA
        UTCCP UTCSHIFT UTCATOMSWS LDTM LDT STTM STT MOVM;
    GlobalMemory: LDG STG ATOMG RED REDG LDGMC USTGR UREDGR CCTL;
    SharedMemory: LDS STS ATOMS LDSM STSM STAS REDAS UMEMSETS;
    LocalMemory: LDL STL CCTLL;
    ConstantMemory: LDC ULDC LDCU;
    GenericMemory: LD ST ATOM QSPC;
    AsyncCopy: LDGSTS UBLKCP UBLKRED UBLKPF UBLKL2CCTL UTMALDG UTMASTG UTMAREDG UTMAPF UTMAL2CCTL
        UTMACCTL UTMACMDFLUSH;
    Texture: TEX TEXS TLD TLDS TLD4 TLD4S TXD TXQ TMML SULD SUST SUATOM SURED CCTLT FOOTPRINT
        SUQUERY TXA;
    Uniform: UMOV R2UR S2UR CS2UR UIADD3 UVIADD UIMAD UIABS UIMNMX UVIMNMX UISETP ULEA UCLEA ULEPC
        ULOP ULOP32I ULOP3 USHF USHL USHR UBMSK UBREV UFLO UPOPC USGXT UPRMT USEL UFSEL UPLOP3
        UPSETP UP2UR UR2UP UFADD UFMUL UFFMA UFMNMX UFSET UFSETP UFRND UF2F UF2FP UF2I UF2IP UI2F
        UI2FP UI2I UI2IP UFHADD UFHFMA;
    Warp: SHFL VOTE VOTEU MATCH REDUX CREDUX ELECT;
    Synchronization: BAR B2R R2B WARPSYNC WARPGROUP WARPGROUPSET UCGABAR_ARV UCGABAR_WAIT SYNCS
        USYNCS ARRIVES UTCBAR LDGDEPBAR DEPBAR MEMBAR FENCE ERRBAR CGAERRBAR ACQBULK ACQSHMINIT
        PREEXIT NANOSLEEP SYNCSU;
    Control: BRA BRX BRXU JMP JMX JMXU CALL CAL JCAL PRET RET RTT EXIT KILL KIL BPT BSSY BSYNC BREAK
        BMOV SSY SYNC PBK BRK PCNT CONT PEXIT YIELD ENDCOLLECTIVE LONGJMP PLONGJMP GETCRSPTR
        SETCRSPTR;
    Other: NOP PMTRIG SETCTAID SAM RAM USETMAXREG UGETNEXTWORKID UVIRTCOUNT AL2P ALD AST CSMTEST IDE
        IPA ISBERD ISBEWR LDTRAM OUT PIXLD STP UCCTL USETSHMSZ UTRACEEVENT __HIR0X1C0 __HIR0X1D0
        __HIR0X1E0 __HIR0X1F0;
}

impl Mnemonic {
    /// Reads a name such as `FFMA`.
    pub fn parse(name: &str) -> Option<Self> {
        Some(Self::ALL[Self::NAMES.iter().position(|known| *known == name)?])
    }

    /// The text, such as `FFMA`.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl std::fmt::Display for Mnemonic {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.name())
    }
}
