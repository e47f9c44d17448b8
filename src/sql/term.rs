//! Pieces of SQL text that know when they need brackets. Users' text enters SQL only through here.

use std::fmt;

use itertools::Itertools;

/// Parsers and planners recurse once for each operand of a chain, so a longer one is bracketed into a tree.
const LONGEST_CHAIN: usize = 16;

/// How tightly a term holds together, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Connective,
    Operator,
    Atom,
}

/// It displays so that it can be any operator's operand.
#[derive(Clone)]
pub struct Term {
    text: String,
    binding: Binding,
}

impl Term {
    /// A name, a literal or a call.
    pub fn atom(text: impl Into<String>) -> Term {
        Term { text: text.into(), binding: Binding::Atom }
    }

    /// Anything with an operator at its top, other than `AND` and `OR`.
    pub fn operation(text: String) -> Term {
        Term { text, binding: Binding::Operator }
    }

    pub fn connect(word: &str, parts: &[Term]) -> Term {
        if let [only] = parts {
            return only.clone();
        }
        let bracketed =
            |part: &Term| if part.binding == Binding::Connective { part.to_string() } else { part.text.clone() };
        Term {
            text: chain(&parts.iter().map(bracketed).collect_vec(), &format!(" {word} ")),
            binding: Binding::Connective,
        }
    }

    pub fn text(text: &str) -> Term {
        Term::atom(format!("'{}'", text.replace('\'', "''")))
    }

    pub fn number(number: impl fmt::Display) -> Term {
        let text = number.to_string();
        if text.starts_with('-') { Term::operation(text) } else { Term::atom(text) }
    }

    pub fn call<'a>(name: &str, args: impl IntoIterator<Item = &'a Term>) -> Term {
        Term::atom(format!("{name}({})", list(args)))
    }

    pub fn cast(&self, ty: &str) -> Term {
        Term::atom(format!("CAST({} AS {ty})", self.text))
    }

    /// For places where nothing else binds, such as an argument.
    pub fn bare(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.binding == Binding::Atom { f.write_str(&self.text) } else { write!(f, "({})", self.text) }
    }
}

pub fn list<'a>(terms: impl IntoIterator<Item = &'a Term>) -> String {
    terms.into_iter().map(Term::bare).join(", ")
}

pub fn quote(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

/// Joins the operands of an associative operator.
pub fn chain(parts: &[String], operator: &str) -> String {
    if parts.len() <= LONGEST_CHAIN {
        return parts.join(operator);
    }
    let groups = parts.chunks(LONGEST_CHAIN).map(|group| format!("({})", group.join(operator)));
    chain(&groups.collect_vec(), operator)
}
