//! Date formats. DuckDB's `strptime` is stricter in some ways and looser in others, so a pattern picks out the fields.

use itertools::Itertools;

use super::{Refusal, string, type_name};
use crate::base::scalar::calendar::pieces;
use crate::base::{Expr, Op, Type, Value};
use crate::sql::term::{Term, list};

/// A replacement can name no more groups than this.
const MOST_FIELDS: usize = 9;

pub fn call(op: &Op, value: &Term, format: &Expr, ty: Type) -> Result<Term, Refusal> {
    match format {
        Expr::Const(Value::Text(format), _) if *op == Op::FormatDate => write(value, format),
        Expr::Const(Value::Text(format), _) => Ok(read(value, format)?.cast(&type_name(ty)?)),
        _ => Err(format!("`{}` with a format that is not a constant", op.name())),
    }
}

fn spelled_out(format: &str) -> Vec<&str> {
    let long = |piece| match piece {
        "%F" => "%Y-%m-%d",
        "%D" => "%m/%d/%y",
        "%T" => "%H:%M:%S",
        "%R" => "%H:%M",
        other => other,
    };
    pieces(format).map(long).flat_map(pieces).collect()
}

fn write(moment: &Term, format: &str) -> Result<Term, Refusal> {
    let pieces = spelled_out(format);
    let is_missing = |piece: &&&str| {
        **piece == "%e" || piece.starts_with("%-") && !piece.ends_with(|field| "dmyHIMSj".contains(field))
    };
    match pieces.iter().find(is_missing) {
        Some(piece) => Err(format!("`{piece}` in `format_date`")),
        None => Ok(Term::call("strftime", [moment, &string(&pieces.concat())])),
    }
}

/// A timestamp, or null.
pub fn read(text: &Term, format: &str) -> Result<Term, Refusal> {
    let pieces = spelled_out(format);
    let (mut shape, mut fields) = (String::new(), Vec::new());
    for (position, piece) in pieces.iter().enumerate() {
        let next = pieces.get(position + 1).copied().unwrap_or_default();
        if let Some(field) = piece.strip_prefix('%').filter(|field| *field != "%") {
            // A number takes as many digits as it can, even if that leaves the next one none.
            let is_packed = next.starts_with('%') && next.ends_with(|field| "YymdejHIMSf".contains(field));
            let follows_point = position > 0 && pieces[position - 1] == ".";
            let found = field_shape(field.trim_start_matches('-'), is_packed, follows_point);
            let (pattern, spellings) = found.ok_or_else(|| format!("`{piece}` in a format that dates are read in"))?;
            shape.push_str(&pattern);
            fields.push(spellings);
        } else if piece.trim().is_empty() {
            shape.push_str(r"\s*");
        } else if (*piece, next) != (".", "%f") {
            shape.push_str(&regex::escape(piece.strip_prefix('%').unwrap_or(piece)));
        }
    }
    let has = |field: &str| fields.iter().any(|spellings| spellings[0] == field);
    if fields.len() > MOST_FIELDS || !fields.iter().all_unique() || has("%I") != has("%p") {
        return Err(format!("reading dates in the format '{format}'"));
    }
    let groups = (1..=fields.len()).map(|group| format!(r"\{group}")).join("|");
    let formats =
        fields.into_iter().multi_cartesian_product().map(|fields| Term::text(&fields.join("|"))).collect_vec();
    let formats = Term::atom(format!("[{}]", list(&formats)));
    Ok(Term::call("mediant_strptime", [text, &string(&format!("^{shape}$")), &Term::text(&groups), &formats]))
}

/// A pattern with one group, and the fields of `strptime` that may read that group.
fn field_shape(field: &str, is_packed: bool, follows_point: bool) -> Option<(String, Vec<String>)> {
    let number = |most: usize| format!(r"\s*(\d{{{},{most}}})", if is_packed { most } else { 1 });
    let (pattern, spellings): (String, &[&str]) = match field {
        "Y" => (r"\s*([1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])".into(), &["%Y"]),
        "e" => (number(2), &["%d"]),
        "j" => (number(3), &["%j"]),
        "y" | "m" | "d" | "H" | "I" | "M" | "S" => return Some((number(2), vec![format!("%{field}")])),
        "b" | "h" => ("([A-Za-z]{3})".into(), &["%b"]),
        "B" => ("([A-Za-z]+)".into(), &["%B", "%b"]),
        "p" => ("([AaPp][Mm])".into(), &["%p"]),
        "f" if follows_point => (r"(?:\.(\d{1,6})\d*)?".into(), &["%f", ""]),
        "f" => (r"(\d{6})".into(), &["%f"]),
        _ => return None,
    };
    Some((pattern, spellings.iter().map(|spelling| (*spelling).to_owned()).collect()))
}
