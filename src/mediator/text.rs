//! A design as a reader sees it.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::base::{counted, listed};
use crate::model::{quoted, quoted_table};

use super::{Counterexample, Design, HintKind, Mediator, Reason, Rule, Verdict, Warehoused, abridged};

const WIDTH: usize = 110;

impl Display for Design {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.targets.iter().format("\n\n"))
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Verdict::Equivalent => "equivalent",
            Verdict::Contained => "contained",
            Verdict::Empty => "empty",
            Verdict::Unknown => "unknown",
        })
    }
}

impl Display for Counterexample {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "  {}", self.sentence)?;
        writeln!(f, "    where    {}", self.facts.join(",\n             "))?;
        writeln!(f, "    missing  ({})", self.row.join(", "))
    }
}

impl Display for Mediator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.note.iter().flat_map(|note| note.lines()).try_for_each(|line| writeln!(f, "/// {line}"))?;
        let columns = self.columns.iter().map(|column| format!("{} :: {}", quoted(&column.name), column.domain));
        writeln!(f, "{})", filled(format!("target {}(", quoted_table(&self.name)), columns, "  "))?;

        if !self.rules.is_empty() {
            writeln!(f, "\nRewriting")?;
            self.rules.iter().try_for_each(|rule| write!(f, "{rule}"))?;
            writeln!(
                f,
                "\n{}",
                filled("  reads ".into(), self.tables.iter().map(|table| quoted_table(table)), "        ")
            )?;
            if self.flat_rules != "1" {
                writeln!(f, "  stands for {} flat rules (--expand lists them)", self.flat_rules)?;
            }
        }
        if let Some(Warehoused { tables, answered, remainder }) = &self.warehoused {
            writeln!(
                f,
                "  from the warehouse ({}): {}",
                tables.iter().map(|it| quoted_table(it)).join(", "),
                answered.join(" or ")
            )?;
            remainder.iter().try_for_each(|alternative| writeln!(f, "  from the sources: {alternative}"))?;
        }
        let meaning = match self.verdict {
            Verdict::Equivalent => "no row or value is missing if the tables hold all that they describe",
            Verdict::Contained => "every row is right, but rows can be missing",
            Verdict::Empty => "no row can be derived",
            Verdict::Unknown => "every row is right, but whether any is missing was not decided",
        };
        writeln!(f, "\nVerdict: {} ({meaning})", self.verdict)?;
        self.assumptions.iter().try_for_each(|assumption| writeln!(f, "  - assumes that {assumption}"))?;
        self.counterexample.iter().try_for_each(|counterexample| write!(f, "{counterexample}"))?;

        section(f, "Cannot be loaded", &self.refusals)?;
        section(f, "Limits", &self.caveats)?;
        self.write_unread(f)?;
        self.write_hints(f)?;
        self.write_merging(f)?;
        section(f, "Checks", &self.checks)
    }
}

impl Mediator {
    fn write_unread(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let by_reason = self.unread.iter().sorted_by_key(|unread| unread.reason).chunk_by(|unread| unread.reason);
        let lines = by_reason.into_iter().map(|(reason, group)| {
            let tables = abridged(group.map(|unread| quoted_table(&unread.table)).collect());
            format!("{}: {reason}", listed(tables, "and"))
        });
        section(f, "Not read", &lines.collect_vec())
    }

    fn write_hints(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.hints.is_empty() {
            writeln!(f, "\nHints")?;
        }
        for (number, hint) in (1..).zip(&self.hints) {
            write!(f, "  // {number}. ")?;
            hint.replaces.iter().try_for_each(|table| write!(f, "in place of {table}, "))?;
            if matches!(hint.kind, HintKind::Key | HintKind::Complete) {
                write!(f, "if it is true of the data, ")?;
            }
            if !hint.needs.is_empty() {
                write!(f, "with {}, ", listed(hint.needs.iter().map(|other| other + 1), "and"))?;
            }
            writeln!(f, "{}\n  {}", hint.gain, hint.declaration.replace('\n', "\n  "))?;
        }
        Ok(())
    }

    fn write_merging(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.merging.is_empty() || self.unexamined_pairs > 0 {
            writeln!(f, "\nMerging (only if rows that differ are really one)")?;
        }
        self.merging.iter().try_for_each(|template| writeln!(f, "  {}", template.declaration.replace('\n', "\n  ")))?;
        if self.unexamined_pairs > 0 {
            writeln!(f, "  // not examined: at least {} of alternatives", counted(self.unexamined_pairs, "more pair"))?;
        }
        Ok(())
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::NoConversion => "no conversion leads from the domain of a value",
            Reason::NoIdentifier => "no identifier in common with the other tables",
            Reason::Without => "left out by `without`",
            Reason::Conditions => "ruled out by what the target asks for",
            Reason::Warehouse => "the warehouse has those rows",
            Reason::Complete => "complete sources that score better have every row",
            Reason::NoRow => "can add no row",
        })
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.comment.iter().try_for_each(|comment| writeln!(f, "\n  // {}", comment.replace('\n', "\n  // ")))?;
        if let [only] = &self.alternatives[..] {
            let line = format!("  {} :- {};", self.head, only.join(", "));
            if line.chars().count() <= WIDTH {
                return writeln!(f, "{line}");
            }
        }
        write!(f, "  {}", self.head)?;
        for (place, literals) in self.alternatives.iter().enumerate() {
            write!(
                f,
                "\n{}",
                filled(if place == 0 { "    :- " } else { "    or " }.into(), literals.iter().cloned(), "       ")
            )?;
        }
        writeln!(f, ";")
    }
}

fn section(f: &mut Formatter<'_>, title: &str, items: &[String]) -> fmt::Result {
    if !items.is_empty() {
        writeln!(f, "\n{title}")?;
    }
    items.iter().try_for_each(|item| writeln!(f, "  - {item}"))
}

/// The items after `start`, with commas between them, on as many lines as they need.
fn filled(start: String, items: impl Iterator<Item = String>, indent: &str) -> String {
    let (mut used, mut text) = (start.chars().count(), start);
    for (place, item) in items.enumerate() {
        let length = item.chars().count();
        if place > 0 && used + length + 2 > WIDTH {
            text.extend([",\n", indent]);
            used = indent.len();
        } else if place > 0 {
            text.push_str(", ");
            used += 2;
        }
        text.push_str(&item);
        used += length;
    }
    text
}
