//! A design as a reader sees it.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::model::{quoted, quoted_table};

use super::{Counterexample, Design, Mediator, Rule, Verdict};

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
        let meaning = match self.verdict {
            Verdict::Equivalent => "no row or value is missing, provided that",
            Verdict::Contained => "every row is right, but rows can be missing",
            Verdict::Empty => "no row can be derived",
            Verdict::Unknown => "every row is right, but whether any is missing was not decided",
        };
        writeln!(f, "\nVerdict: {} ({meaning})", self.verdict)?;
        self.assumptions.iter().try_for_each(|assumption| writeln!(f, "  - {assumption}"))?;
        self.counterexample.iter().try_for_each(|counterexample| write!(f, "{counterexample}"))?;

        section(f, "Cannot be loaded", &self.refusals)?;
        section(f, "Limits", &self.caveats)?;
        if !self.hints.is_empty() {
            writeln!(f, "\nHints")?;
        }
        for hint in &self.hints {
            writeln!(f, "  // {}\n  {}", hint.gain, hint.declaration.replace('\n', "\n  "))?;
        }
        if !self.merging.is_empty() {
            writeln!(f, "\nMerging")?;
        }
        self.merging.iter().try_for_each(|template| writeln!(f, "  {}", template.declaration.replace('\n', "\n  ")))?;
        section(f, "Checks", &self.checks)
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
