//! Cutting text into a list, for `in split(...)`.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, ListBuilder, StringViewBuilder};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};

use crate::base::scalar::split;
use crate::sql::embedded::PARTS;

pub fn function() -> ScalarUDF {
    let list = DataType::new_list(DataType::Utf8View, true);
    create_udf(PARTS, vec![DataType::Utf8View; 2], list, Volatility::Immutable, Arc::new(parts))
}

fn parts(args: &[ColumnarValue]) -> Result<ColumnarValue> {
    let arrays = ColumnarValue::values_to_arrays(args)?;
    let mut lists = ListBuilder::new(StringViewBuilder::new());
    for (text, separator) in arrays[0].as_string_view().iter().zip(arrays[1].as_string_view()) {
        let parts = split(text.unwrap_or_default(), separator.unwrap_or_default());
        lists.append_value(parts.filter(|part| !part.is_empty()).map(Some));
    }
    Ok(ColumnarValue::Array(Arc::new(lists.finish())))
}
