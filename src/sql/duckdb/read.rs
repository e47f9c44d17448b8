//! Gives the columns of a database table their declared types, whatever types they have there.

use itertools::Itertools;

use super::{Refusal, formats, parse, string};
use crate::base::{ReadOptions, Type, Width};
use crate::plan::{Table, TableColumn};
use crate::sql::term::{Term, quote};

/// `names` are those of the stage's columns, in the order that [`Table`] describes.
pub fn select(table: &Table, names: &[String]) -> Result<String, Refusal> {
    let options = &table.file.options;
    let (mut cells, mut values, mut reasons) = (Vec::new(), Vec::new(), Vec::new());
    let mut reason_names = names.iter().skip(1 + table.columns.len());
    for (column, name) in table.columns.iter().zip(&names[1..]) {
        // No name of a stage's column has a space, so this one differs from them all.
        let (text, name) = (Term::atom(quote(&format!("{name} as text"))), quote(name));
        cells.push(format!("{} AS {text}", cell(column, options)));
        values.push(format!("{} AS {name}", typed(&text, column.ty, options.round)?));
        if column.ty != Type::Text {
            let (fault, reason) = (string(&format!("' does not fit {}", column.ty)), reason_names.next());
            reasons.extend(reason.map(|reason| {
                format!("CASE WHEN {name} IS NULL THEN '''' || {text} || {fault} END AS {}", quote(reason))
            }));
        }
    }
    let number = format!("row_number() OVER () AS {}", quote(&names[0]));
    let columns = [number].into_iter().chain(values).chain(reasons).join(",\n  ");
    Ok(format!(
        "SELECT\n  {columns}\nFROM (\n  SELECT\n    {}\n  FROM {} AS stored\n)",
        cells.join(",\n    "),
        qualified(&table.name)
    ))
}

/// A name with a dot is a schema and a table.
pub fn qualified(name: &str) -> String {
    name.splitn(2, '.').map(quote).join(".")
}

/// The cell as text in the standard notation. The options of its file serve a column that holds the file's text.
fn cell(column: &TableColumn, options: &ReadOptions) -> Term {
    let stored = Term::atom(format!("stored.{}", quote(&column.name)));
    let mut text = stored.cast("VARCHAR");
    if options.trim {
        text = Term::call("mediant_trim", [&text]);
    }
    let empty = (options.trim || column.ty != Type::Text).then_some("");
    for null in empty.into_iter().chain(options.null.as_deref()) {
        text = Term::call("nullif", [&text, &string(null)]);
    }
    if column.ty == Type::Text {
        return text;
    }
    let dated = options.date_format.as_ref().filter(|_| matches!(column.ty, Type::Date | Type::Timestamp));
    // Without the format only ISO dates fit, so leaving out one that DuckDB lacks misreads nothing.
    if let Some(Ok(moment)) = dated.map(|format| formats::read(&text, format)) {
        let declared = format!("CASE WHEN typeof({stored}) NOT SIMILAR TO 'DATE|TIMESTAMP.*' THEN {moment} END");
        text = Term::call("coalesce", [&Term::atom(declared).cast("VARCHAR"), &text]);
    }
    if column.ty.is_number() && options.decimal == Some(',') {
        text = Term::atom(format!(
            "translate({text}, ',.', CASE WHEN typeof({stored}) = 'VARCHAR' THEN '.,' ELSE ',.' END)"
        ));
    }
    Term::call("mediant_trim", [&text])
}

/// Null unless the type holds all that the text says.
fn typed(text: &Term, ty: Type, round: bool) -> Result<Term, Refusal> {
    let value = parse(text, ty)?;
    let lost_decimals = |text: &Term, scale| format!(r"regexp_matches({text}, '\.\d{{{scale}}}0*[1-9]')");
    let loss = match (ty, Width::of_type(ty)) {
        (Type::Date, _) => format!("regexp_matches(substring({text}, 11), '[1-9]')"),
        (Type::Timestamp, _) => lost_decimals(text, 6),
        (_, Some(width)) if !round => lost_decimals(&Term::call("mediant_plain", [text]), width.scale),
        _ => return Ok(value),
    };
    Ok(Term::atom(format!("CASE WHEN NOT {loss} THEN {value} END")))
}
