//! The first value of a group in a given order.
//!
//! Each row's sort keys and value are encoded as bytes that sort alike, and a group keeps the least that it has seen.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BinaryViewArray, UInt64Array};
use datafusion::arrow::compute::{SortOptions, take};
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::{Result, ScalarValue, internal_datafusion_err};
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::physical_expr::expressions::Literal;
use smallvec::SmallVec;

use super::summary::Fold;

/// Empty until the group has a value.
type Least = SmallVec<[u8; 32]>;

#[derive(Debug)]
pub struct First {
    /// The positions among the arguments of the sort keys, then of the value.
    order: Vec<usize>,
    encoding: RowConverter,
}

impl First {
    pub const SAVED: [(&str, DataType); 1] = [("least", DataType::BinaryView)];

    pub fn new(args: &AccumulatorArgs) -> Result<Self> {
        let order: Vec<usize> = (1..args.exprs.len() - 1).step_by(2).chain([0]).collect();
        let fields = order.iter().map(|&position| {
            let direction = args.exprs[position + 1].downcast_ref::<Literal>().map(Literal::value);
            let descending = position > 0 && direction == Some(&ScalarValue::Boolean(Some(true)));
            let ty = args.expr_fields[position].data_type().clone();
            SortField::new_with_options(ty, SortOptions { descending, nulls_first: false })
        });
        Ok(Self { encoding: RowConverter::new(fields.collect())?, order })
    }
}

fn offer(least: &mut Least, row: &[u8]) {
    if least.is_empty() || row < least.as_slice() {
        least.clear();
        least.extend_from_slice(row);
    }
}

impl Fold for First {
    type State = Least;

    fn add(&self, states: &mut [Least], groups: &[usize], args: &[ArrayRef]) -> Result<()> {
        let columns: Vec<ArrayRef> = self.order.iter().map(|position| args[*position].clone()).collect();
        let (rows, nulls) = (self.encoding.convert_columns(&columns)?, args[0].nulls());
        for (row, group) in groups.iter().enumerate().filter(|(row, _)| nulls.is_none_or(|nulls| nulls.is_valid(*row)))
        {
            offer(&mut states[*group], rows.row(row).data());
        }
        Ok(())
    }

    fn merge(&self, states: &mut [Least], groups: &[usize], saved: &[ArrayRef]) -> Result<()> {
        for (row, group) in saved[0].as_binary_view().iter().zip(groups) {
            row.into_iter().for_each(|row| offer(&mut states[*group], row));
        }
        Ok(())
    }

    fn save(&self, states: &[Least]) -> Vec<ArrayRef> {
        vec![Arc::new(BinaryViewArray::from_iter(states.iter().map(|least| (!least.is_empty()).then_some(least))))]
    }

    fn finish(&self, states: &[Least]) -> Result<ArrayRef> {
        let parser = self.encoding.parser();
        let found = states.iter().filter(|least| !least.is_empty()).map(|least| parser.parse(least));
        let values = self.encoding.convert_rows(found)?.pop();
        let values = values.ok_or_else(|| internal_datafusion_err!("a sort order lacks its value"))?;
        let mut positions = 0..;
        let positions = states.iter().map(|least| if least.is_empty() { None } else { positions.next() });
        Ok(take(&values, &UInt64Array::from_iter(positions), None)?)
    }
}
