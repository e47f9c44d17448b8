//! Fits a fold over the rows of a group to DataFusion's interfaces for aggregates.

use std::fmt::Debug;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue, assert_or_internal_err};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::{AggregateOrderSensitivity, format_state_name};
use datafusion::logical_expr::{Accumulator, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility};

use super::arrays::language_type;
use super::first::First;
use super::scalar::result_type;
use super::total::Total;
use crate::sql::embedded;

/// Its result depends neither on the order of the rows nor on how they are shared among partial folds.
pub trait Fold: Debug + Send + Sync + 'static {
    type State: Clone + Debug + Default + Send + Sync;

    /// Row `n` belongs to `states[groups[n]]`.
    fn add(&self, states: &mut [Self::State], groups: &[usize], args: &[ArrayRef]) -> Result<()>;

    /// Takes in what [`Fold::save`] gave.
    fn merge(&self, states: &mut [Self::State], groups: &[usize], saved: &[ArrayRef]) -> Result<()>;

    fn save(&self, states: &[Self::State]) -> Vec<ArrayRef>;

    fn finish(&self, states: &[Self::State]) -> Result<ArrayRef>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Sum,
    Avg,
    First,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Summary {
    kind: Kind,
    signature: Signature,
}

impl Summary {
    pub fn new(kind: Kind) -> Self {
        Self { kind, signature: Signature::variadic_any(Volatility::Immutable) }
    }

    fn total(&self, args: &AccumulatorArgs) -> Result<Total> {
        Ok(Total { mean: self.kind == Kind::Avg, ty: language_type(args.return_type())? })
    }
}

impl AggregateUDFImpl for Summary {
    fn name(&self) -> &str {
        match self.kind {
            Kind::Sum => embedded::SUM,
            Kind::Avg => embedded::AVG,
            Kind::First => embedded::FIRST,
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arg_types: &[DataType]) -> Result<DataType> {
        result_type(arg_types)
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let saved = if self.kind == Kind::First { &First::SAVED[..] } else { &Total::SAVED };
        let field = |(name, ty): &(&str, DataType)| Field::new(format_state_name(args.name, name), ty.clone(), true);
        Ok(saved.iter().map(field).map(Arc::new).collect())
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(match self.kind {
            Kind::First => Box::new(Folding::new(First::new(&args)?, 1)),
            Kind::Sum | Kind::Avg => Box::new(Folding::new(self.total(&args)?, 1)),
        })
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(match self.kind {
            Kind::First => Box::new(Folding::new(First::new(&args)?, 0)),
            Kind::Sum | Kind::Avg => Box::new(Folding::new(self.total(&args)?, 0)),
        })
    }
}

#[derive(Debug)]
struct Folding<F: Fold> {
    fold: F,
    states: Vec<F::State>,
}

impl<F: Fold> Folding<F> {
    fn new(fold: F, groups: usize) -> Self {
        Self { fold, states: vec![F::State::default(); groups] }
    }
}

impl<F: Fold> GroupsAccumulator for Folding<F> {
    fn update_batch(
        &mut self,
        args: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        count: usize,
    ) -> Result<()> {
        assert_or_internal_err!(filter.is_none(), "a summary takes no FILTER");
        self.states.resize_with(count, F::State::default);
        self.fold.add(&mut self.states, groups, args)
    }

    fn merge_batch(&mut self, saved: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.states.resize_with(count, F::State::default);
        self.fold.merge(&mut self.states, groups, saved)
    }

    fn convert_to_state(&self, args: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        assert_or_internal_err!(filter.is_none(), "a summary takes no FILTER");
        let mut states = vec![F::State::default(); args[0].len()];
        self.fold.add(&mut states, &Vec::from_iter(0..args[0].len()), args)?;
        Ok(self.fold.save(&states))
    }

    fn state(&mut self, emit: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(self.fold.save(&emit.take_needed(&mut self.states)))
    }

    fn evaluate(&mut self, emit: EmitTo) -> Result<ArrayRef> {
        self.fold.finish(&emit.take_needed(&mut self.states))
    }

    fn size(&self) -> usize {
        self.states.capacity() * size_of::<F::State>()
    }
}

/// With no grouping column, every row is in group 0.
impl<F: Fold> Accumulator for Folding<F> {
    fn update_batch(&mut self, args: &[ArrayRef]) -> Result<()> {
        self.fold.add(&mut self.states, &vec![0; args[0].len()], args)
    }

    fn merge_batch(&mut self, saved: &[ArrayRef]) -> Result<()> {
        self.fold.merge(&mut self.states, &vec![0; saved[0].len()], saved)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.fold.save(&self.states).iter().map(|saved| ScalarValue::try_from_array(saved, 0)).collect()
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        ScalarValue::try_from_array(&self.fold.finish(&self.states)?, 0)
    }

    fn size(&self) -> usize {
        size_of::<Self>() + size_of::<F::State>()
    }
}
