//! Functions that the library's caller supplies.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, exec_datafusion_err};
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDFImpl, Signature, Volatility};
use datafusion::prelude::SessionContext;

use super::arrays::{arrow_type, collect, language_type};
use super::scalar::invoke;
use crate::base::scalar::Scalar;
use crate::base::{Name, Op, Type, Value};
use crate::sql::embedded::function_name;

/// From a row's inputs, none of them null, to its outputs. A null output is a value that cannot be converted, and an
/// error stops the load. It may be called more than once for a row, and must give the same answer each time.
pub type External = Arc<dyn Fn(&[Value]) -> Result<Vec<Value>, String> + Send + Sync>;

/// Makes output `position` of `function`, cast to `result`, the meaning of [`Op::External`].
pub fn register_external(context: &SessionContext, name: &str, position: u8, result: Type, function: External) {
    let sql_name = function_name(&Op::External(name.into(), position));
    let signature = Signature::variadic_any(Volatility::Immutable);
    context.register_udf(Supplied { name: name.into(), sql_name, position, result, function, signature }.into());
}

struct Supplied {
    name: Name,
    sql_name: String,
    position: u8,
    result: Type,
    function: External,
    signature: Signature,
}

impl Supplied {
    fn output(&self, inputs: &[Value]) -> Result<Option<Scalar<'static>>> {
        let failed = |cause: &str| exec_datafusion_err!("the external function `{}` failed: {cause}", self.name);
        let outputs = (self.function)(inputs).map_err(|cause| failed(&cause))?;
        let output = outputs.get(usize::from(self.position)).ok_or_else(|| failed("it gave too few values"))?;
        Ok(Scalar::of(output).and_then(|output| output.cast(self.result)).map(Scalar::into_owned))
    }
}

impl ScalarUDFImpl for Supplied {
    fn name(&self) -> &str {
        &self.sql_name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(arrow_type(self.result))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let types = call.arg_fields.iter().map(|field| language_type(field.data_type())).collect::<Result<Vec<_>>>()?;
        invoke(&call, |columns, rows, ty| {
            let outputs = (0..rows).map(|row| {
                let inputs = columns.iter().zip(&types).map(|(column, ty)| column.get(row)?.into_value(*ty));
                inputs.collect::<Option<Vec<_>>>().map_or(Ok(None), |inputs| self.output(&inputs))
            });
            itertools::process_results(outputs, |outputs| collect(ty, outputs))
        })
    }
}

// DataFusion compares and prints functions, and a session has one of each name.

impl fmt::Debug for Supplied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sql_name)
    }
}

impl PartialEq for Supplied {
    fn eq(&self, other: &Self) -> bool {
        self.sql_name == other.sql_name
    }
}

impl Eq for Supplied {}

impl Hash for Supplied {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.sql_name.hash(state);
    }
}
