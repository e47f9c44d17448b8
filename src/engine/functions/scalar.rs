//! The language's functions, applied down whole columns.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue, internal_datafusion_err};
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDFImpl, Signature, Volatility};

use super::arrays::{Cells, collect, collect_exact, language_type};
use crate::base::scalar::Function;
use crate::base::{Op, Type, Width};
use crate::sql::embedded::function_name;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Builtin {
    op: Op,
    name: String,
    signature: Signature,
}

impl Builtin {
    pub fn new(op: Op) -> Self {
        Self { name: function_name(&op), op, signature: Signature::variadic_any(Volatility::Immutable) }
    }

    fn apply(&self, columns: &[Cells], rows: usize, ty: Type) -> ArrayRef {
        let exact = Width::of_type(ty).is_some() && columns.iter().all(Cells::is_exact);
        match columns {
            [value] if exact && self.op == Op::Cast => {
                collect_exact(ty, (0..rows).map(|row| value.exact(row)?.fit(ty)))
            }
            [left, right] if exact => {
                let result = |row| Function::exact(&self.op, &left.exact(row)?, &right.exact(row)?, ty)?.fit(ty);
                collect_exact(ty, (0..rows).map(result))
            }
            _ => {
                let (mut function, mut args) = (Function::new(self.op.clone(), ty), Vec::new());
                let result = |row| {
                    args.clear();
                    for column in columns {
                        args.push(column.get(row)?);
                    }
                    function.apply(&args)
                };
                collect(ty, (0..rows).map(result))
            }
        }
    }
}

impl ScalarUDFImpl for Builtin {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arg_types: &[DataType]) -> Result<DataType> {
        result_type(arg_types)
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        invoke(&call, |columns, rows, ty| Ok(self.apply(columns, rows, ty)))
    }
}

/// The last argument is there only to carry it.
pub fn result_type(arg_types: &[DataType]) -> Result<DataType> {
    arg_types.last().cloned().ok_or_else(|| internal_datafusion_err!("a call lacks its result type"))
}

/// Hands `apply` the arguments, the number of rows and the result type. Constants alone give a constant.
pub fn invoke(
    call: &ScalarFunctionArgs,
    apply: impl FnOnce(&[Cells], usize, Type) -> Result<ArrayRef>,
) -> Result<ColumnarValue> {
    let args = &call.args[..call.args.len().saturating_sub(1)];
    let arrays = args.iter().map(|arg| match arg {
        ColumnarValue::Array(array) => Ok(array.clone()),
        ColumnarValue::Scalar(constant) => constant.to_array(),
    });
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    let columns = arrays.iter().map(Cells::new).collect::<Result<Vec<_>>>()?;
    let ty = language_type(call.return_type())?;
    if args.iter().all(|arg| matches!(arg, ColumnarValue::Scalar(_))) {
        return ScalarValue::try_from_array(&apply(&columns, 1, ty)?, 0).map(ColumnarValue::Scalar);
    }
    apply(&columns, call.number_rows, ty).map(ColumnarValue::Array)
}
