//! Picks rows of a target by the values that a user types, and asks for their reasons.

use itertools::Itertools;

use crate::base::{Diagnostic, Expr, Type, Value, Var, counted, ticked};
use crate::model::{Target, quoted};
use crate::plan::Errand;
use crate::{Explanation, RunOptions, engine};

use super::{Error, Project};

impl Project {
    /// Explains the rows of a target that have some values, or why there is none. It reads the sources, writes nothing,
    /// and goes on when a check of the load fails.
    ///
    /// Each of `key` is `column=value`, or a value for the next column of the target's first `key`, else for its next
    /// column. An empty value is null.
    ///
    /// # Errors
    /// If a value has no column or does not fit it, if the target cannot be loaded, or if a source cannot be read.
    pub fn why(&self, target: &str, key: &[&str]) -> Result<Explanation, Error> {
        self.why_with(target, key, &RunOptions::new(""))
    }

    /// As [`Self::why`], with the external functions and the progress bar of `options`.
    ///
    /// # Errors
    /// As [`Self::why`].
    pub fn why_with(&self, target: &str, key: &[&str], options: &RunOptions) -> Result<Explanation, Error> {
        let id = self.target(target)?;
        let declared = &self.model.targets[id];
        let key =
            assign(declared, key)?.into_iter().map(|(var, text)| Ok((var, self.read_value(declared, var, text)?)));
        let key: Vec<(Var, Value)> = key.collect::<Result<_, Error>>()?;
        let spelled =
            key.iter().map(|(var, value)| format!("{} = {value}", quoted(&declared.variables[*var].name))).join(", ");
        let plan = self.plan(&[target], Errand::Why(id, key))?;
        engine::explain(&plan, options, target, spelled).map_err(|faults| self.error(faults))
    }

    fn read_value(&self, target: &Target, column: Var, text: &str) -> Result<Value, Error> {
        if text.is_empty() {
            return Ok(Value::Null);
        }
        let column = &target.variables[column];
        let ty = self.model.schema.type_of(column).unwrap_or(Type::Text);
        let value = Expr::text(text).cast(ty).evaluate(&|_| Value::Null).filter(|value| *value != Value::Null);
        value.ok_or_else(|| {
            let misfit = Diagnostic::error(format!("`{text}` does not fit `{}`, whose type is {ty}", column.name));
            Error::usage(misfit.help("to pick rows by another column, write `column=value`"))
        })
    }
}

/// Gives each value its column.
fn assign<'k>(target: &Target, key: &[&'k str]) -> Result<Vec<(Var, &'k str)>, Error> {
    let columns: Vec<Var> = (0..target.columns.len()).map(Var::new).collect();
    let name = |var: &Var| &target.variables[*var].name;
    let named = |word: &'k str| {
        let (column, value) = word.split_once('=')?;
        Some((*columns.iter().find(|var| name(var) == column)?, value))
    };
    let mut assigned: Vec<_> = key.iter().filter_map(|word| named(word)).collect();
    let picking = target.keys.first().map_or(&columns, |(key, _)| key);
    let free: Vec<Var> = picking.iter().copied().filter(|var| assigned.iter().all(|(own, _)| own != var)).collect();
    let plain: Vec<&str> = key.iter().copied().filter(|word| named(word).is_none()).collect();
    if plain.len() > free.len() || !assigned.iter().map(|(var, _)| var).all_unique() {
        let message = format!(
            "rows of `{}` are picked by {}, one value each, but the key has {}",
            target.name,
            ticked(picking.iter().map(name), "and"),
            counted(key.len(), "value")
        );
        let help = format!("any of {} can be named, as in `column=value`", ticked(columns.iter().map(name), "and"));
        return Err(Error::usage(Diagnostic::error(message).help(help)));
    }
    assigned.extend(free.into_iter().zip(plain));
    assigned.sort_unstable();
    Ok(assigned)
}
