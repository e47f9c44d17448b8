//! Sums and means that are exact until they are rounded to their type. A float counts as its shortest spelling.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, Int64Array, StringViewArray, UInt8Array};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Int64Type, UInt8Type};
use datafusion::common::{Result, internal_datafusion_err};

use super::arrays::{Cells, collect};
use super::summary::Fold;
use crate::base::scalar::{Exact, Function, Scalar};
use crate::base::{Op, Type};

#[derive(Debug)]
pub struct Total {
    pub mean: bool,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Running {
    sum: Exact,
    count: i64,
}

impl Default for Running {
    fn default() -> Self {
        Self { sum: Exact::Small(0, 0), count: 0 }
    }
}

impl Running {
    #[inline]
    fn add(&mut self, sum: &Exact, count: i64) {
        *self = Self { sum: self.sum.plus(sum), count: self.count + count };
    }
}

impl Total {
    /// A sum that outgrows `digits` is spelled out instead.
    pub const SAVED: [(&str, DataType); 4] = [
        ("count", DataType::Int64),
        ("digits", DataType::Decimal128(38, 0)),
        ("scale", DataType::UInt8),
        ("spelling", DataType::Utf8View),
    ];
}

impl Fold for Total {
    type State = Running;

    fn add(&self, states: &mut [Running], groups: &[usize], args: &[ArrayRef]) -> Result<()> {
        let values = Cells::new(&args[0])?;
        for (row, group) in groups.iter().enumerate() {
            if let Some(value) = values.exact(row) {
                states[*group].add(&value, 1);
            }
        }
        Ok(())
    }

    fn merge(&self, states: &mut [Running], groups: &[usize], saved: &[ArrayRef]) -> Result<()> {
        let (counts, digits) = (saved[0].as_primitive::<Int64Type>(), saved[1].as_primitive::<Decimal128Type>());
        let (scales, spellings) = (saved[2].as_primitive::<UInt8Type>(), saved[3].as_string_view());
        for (row, group) in groups.iter().enumerate() {
            let sum = if spellings.is_valid(row) {
                Exact::parse(spellings.value(row))
                    .ok_or_else(|| internal_datafusion_err!("a partial sum is garbled"))?
            } else {
                Exact::Small(digits.value(row), scales.value(row))
            };
            states[*group].add(&sum, counts.value(row));
        }
        Ok(())
    }

    fn save(&self, states: &[Running]) -> Vec<ArrayRef> {
        let small =
            |state: &Running| if let Exact::Small(digits, scale) = state.sum { (digits, scale) } else { (0, 0) };
        let spelling = |state: &Running| matches!(state.sum, Exact::Big(_)).then(|| state.sum.to_string());
        let (digits, scales): (Vec<i128>, Vec<u8>) = states.iter().map(small).unzip();
        vec![
            Arc::new(Int64Array::from_iter_values(states.iter().map(|state| state.count))),
            Arc::new(Decimal128Array::from(digits).with_data_type(Self::SAVED[1].1.clone())),
            Arc::new(UInt8Array::from(scales)),
            Arc::new(StringViewArray::from_iter(states.iter().map(spelling))),
        ]
    }

    fn finish(&self, states: &[Running]) -> Result<ArrayRef> {
        let mut divide = Function::new(Op::Divide, self.ty);
        let results = states.iter().map(|state| match (state.count, Scalar::Exact(state.sum.clone())) {
            (0, _) => None,
            (count, sum) if self.mean => divide.apply(&[sum, Scalar::integer(count)]),
            (_, sum) => sum.cast(self.ty),
        });
        Ok(collect(self.ty, results))
    }
}
