//! Instructions whose lanes see each other's values.

use cubinscope_sass::Modifier::*;
use cubinscope_sass::SpecialRegister;

use super::operands::{Lifter, require};
use crate::{Comparison, Expr, Operator, Shuffle, Type, WarpOperator};

impl Lifter<'_> {
    pub fn shuffle(&mut self) -> Option<()> {
        use Shuffle::*;
        let mode = self.choose(&[(IDX, Index), (UP, Up), (DOWN, Down), (BFLY, Butterfly)])?;
        let (is_in_range, to) = (self.optional_target(), self.target()?);
        let operands = self.sources(Type::U32, 3)?;
        let test =
            Expr::Warp(WarpOperator::ShuffleInRange(mode), Type::U32, operands[1..].to_vec());
        self.assign(is_in_range, test)?;
        self.assign(to, Expr::Warp(WarpOperator::Shuffle(mode), Type::U32, operands))
    }

    pub fn vote(&mut self) -> Option<()> {
        use WarpOperator::*;
        let operator = self.choose(&[(ALL, All), (ANY, Any), (EQ, Same)])?;
        let ballot = if self.at_predicate() { None } else { self.target()? };
        let (outcome, predicate) = (self.target()?, self.source(Type::Bool)?);
        self.assign(ballot, across(Ballot, predicate.clone()))?;
        self.assign(outcome, across(operator, predicate))
    }

    pub fn match_lanes(&mut self) -> Option<()> {
        self.allow(&[&[ALL, ANY, U64]])?;
        let (are_same, to) = (self.optional_target(), self.target()?);
        let value = self.source(self.type_or(Type::U32))?;
        let mut lanes = across(WarpOperator::Match, value.clone());
        if self.has(ALL) {
            let same = across(WarpOperator::Same, value);
            self.assign(are_same, same.clone())?;
            lanes = same.select(lanes, Expr::word(0));
        }
        self.assign(to, lanes)
    }

    pub fn reduce(&mut self) -> Option<()> {
        use Operator::*;
        self.allow(&[&[SUM, MIN, MAX, OR, XOR, S32]])?;
        let operator = self.choose(&[(SUM, Add), (MIN, Min), (MAX, Max), (OR, Or), (XOR, Xor)]);
        let (to, value) = (self.target()?, self.source(self.type_or(Type::U32))?);
        self.assign(to, across(WarpOperator::Reduce(operator.unwrap_or(And)), value))
    }

    pub fn make_uniform(&mut self) -> Option<()> {
        self.allow(&[&[FILL]])?;
        self.unused_targets()?;
        let (to, value) = (self.target()?, self.source(Type::U32)?);
        self.assign(to, across(WarpOperator::First, value))
    }

    /// The lowest lane is elected.
    pub fn elect(&mut self) -> Option<()> {
        self.allow(&[])?;
        let (is_elected, to) = (self.target()?, self.target()?);
        require(self.predicate_or(Expr::TRUE)? == Expr::TRUE)?;
        let lane = Expr::Special(SpecialRegister::LaneId);
        let elected = across(WarpOperator::First, lane.clone());
        self.assign(is_elected, lane.compare(Comparison::EQUAL, elected.clone()))?;
        self.assign(to, elected)
    }
}

pub(super) fn across(operator: WarpOperator, value: Expr) -> Expr {
    Expr::Warp(operator, value.ty(), vec![value])
}
