//! A model as the files of a project: `.med` text and CSV.

use std::fmt::{self, Display};

use itertools::{Itertools, chain};

use super::body::{Atom, Literal, Operator, Sort, Term, VALUES, Value, Variable};
use super::domain::{self, cell};
use super::model::{
    Aggregate, Choice, Column, Conclusion, Count, Derivation, Function, Kind, Model, Predicate, Range, Row, Rule,
    Source,
};

pub const TARGET: &str = "wanted";

/// The name and the text of each file.
pub fn files(model: &Model) -> Vec<(String, String)> {
    let mut files = vec![("model.med".to_owned(), declarations(model))];
    files.extend(model.sources.iter().map(|source| (format!("{}.csv", source.name), table(source))));
    if converts(model) {
        files.extend(domain::lookups());
    }
    if model.derivation.as_ref().is_some_and(|derivation| derivation.by_lookup) {
        let lines = Derivation::pairs().map(|(given, derived)| format!("{given},{derived}\n"));
        files.push(("derived.csv".to_owned(), format!("given,derived\n{}", lines.format(""))));
    }
    files
}

fn converts(model: &Model) -> bool {
    let columns = model.sources.iter().flat_map(|source| &source.columns);
    columns.chain(&model.target.columns).any(|column| column.domain.is_some())
}

fn declarations(model: &Model) -> String {
    let declarations = chain!(
        model.predicates.iter().filter_map(|predicate| schema(model, predicate)),
        model.assertions.iter().map(assertion),
        model.derivation.iter().map(derivation),
        model.sources.iter().map(|each| source(model, each)),
        model.predicates.iter().filter_map(reconcile),
        [target(model)],
    );
    let domains = if converts(model) { domain::DECLARATIONS } else { "" };
    format!("{domains}{};\n", declarations.format(";\n"))
}

/// Nothing for an attribute, which is declared in its entity.
fn schema(model: &Model, predicate: &Predicate) -> Option<String> {
    let name = predicate.name;
    match &predicate.kind {
        Kind::Attribute { .. } => None,
        Kind::Entity { keys } => {
            let parent = predicate.ranges[0].entity.map(|parent| format!(" isa {parent}")).unwrap_or_default();
            let owned = model.predicates.iter().filter(|other| other.ranges[0].entity == Some(name));
            let keys = keys.iter().map(|key| format!("key ({})", key.join(", ")));
            let members = owned.filter_map(|other| attribute(model, other)).chain(keys).join(", ");
            Some(format!("entity {name}{parent} {{ {members} }}"))
        }
        Kind::Relationship { key } => {
            let roles = predicate.ranges.iter().enumerate().map(|(at, role)| format!("r{at}: {}", range(model, *role)));
            let key = key.map(|length| format!(" key ({})", (0..length).map(|at| format!("r{at}")).format(", ")));
            Some(format!("relationship {name}({}){}", roles.format(", "), key.unwrap_or_default()))
        }
    }
}

fn attribute(model: &Model, predicate: &Predicate) -> Option<String> {
    let separator = match predicate.count()? {
        Count::One => ":",
        Count::Optional => "?:",
        Count::Many => ": many",
    };
    Some(format!("{}{separator} {}", predicate.name, range(model, predicate.ranges[1])))
}

fn range(model: &Model, range: Range) -> &'static str {
    range.entity.unwrap_or(match (range.sort, converts(model)) {
        (Sort::Number, false) => "integer",
        (Sort::Number, true) => "Metre",
        (_, false) => "text",
        (_, true) => "Code",
    })
}

fn assertion(rule: &Rule) -> String {
    let conclusion = match &rule.conclusion {
        Conclusion::Atoms(atoms) => atoms.iter().join(", "),
        Conclusion::Equal(left, right) => format!("{left} = {right}"),
        Conclusion::False => "false".to_owned(),
    };
    format!("assert {} -> {conclusion}", rule.premise.iter().format(", "))
}

fn derivation(Derivation { from, to, by_lookup }: &Derivation) -> String {
    let program = if *by_lookup { "lookup 'derived.csv'".to_owned() } else { format!("(given + 1) % {VALUES}") };
    format!("convert derive([given], [derived]) :- Person(p) {{ {from}: given, {to}: derived }} through {program}")
}

fn reconcile(predicate: &Predicate) -> Option<String> {
    let choices = predicate.choices().iter().map(|choice| match choice {
        Choice::Prefer(tables) => format!("prefer({})", tables.join(", ")),
        Choice::Min => "min".to_owned(),
        Choice::Max => "max".to_owned(),
    });
    let entity = predicate.ranges[0].entity.filter(|_| !predicate.choices().is_empty())?;
    Some(format!("reconcile {entity}.{} by {}", predicate.name, choices.format(", ")))
}

fn source(model: &Model, source: &Source) -> String {
    let (objects, values): (Vec<&Column>, Vec<_>) =
        source.columns.iter().partition(|each| each.variable.sort.is_object());
    let (status, filter) = if source.ignored.is_empty() { ("", "") } else { (", status", " where status <> 'void'") };
    let by_row = objects.iter().map(|object| format!("identify(row, {})", object.variable));
    let by_value = model.identified(source).into_iter();
    let by_value = by_value.map(|(object, columns)| format!("identify([{}], {object})", columns.iter().format(", ")));
    let adornments = by_row.chain(by_value).join(", ");
    let bar = if adornments.is_empty() { "" } else { " | " };
    let body = body(&source.body, &source.columns);
    format!("source {}({}{status}){filter} :- {body}{bar}{adornments}", source.name, values.iter().format(", "))
}

fn target(model: &Model) -> String {
    let target = &model.target;
    let aggregates = target.aggregates.iter().enumerate().map(|(at, each)| aggregate(model, at, each));
    let columns = target.columns.iter().map(Column::to_string).chain(aggregates);
    format!("target {TARGET}({}) :- {}", columns.format(", "), body(&target.body, &target.columns))
}

fn aggregate(model: &Model, position: usize, Aggregate { function, variable, per }: &Aggregate) -> String {
    let result = match function {
        Function::Count => "integer",
        Function::Avg => "decimal(10, 2)",
        Function::Sum | Function::Min | Function::Max => range(model, Range { sort: variable.sort, entity: None }),
    };
    let per = per.map(|object| format!(" per {object}")).unwrap_or_default();
    format!("total{position} :: {result} = {}({variable}{per})", format!("{function:?}").to_lowercase())
}

fn body(literals: &[Literal], columns: &[Column]) -> String {
    let union = |alternatives: &[Vec<Literal>]| alternatives.iter().map(|inner| body(inner, columns)).join(" or ");
    let print = |literal: &Literal| match literal {
        Literal::Atom(atom) => atom.to_string(),
        Literal::Not(atom) => format!("not {atom}"),
        Literal::Compare(left, operator, Term::Constant(right)) => {
            // A condition on a column is in that column's domain.
            let domain = columns.iter().find(|column| column.variable == *left).and_then(|column| column.domain);
            format!("{left} {operator} {}", cell(*right, domain, 0))
        }
        Literal::Compare(left, operator, right) => format!("{left} {operator} {right}"),
        Literal::Optional(inner) => format!("optional ({})", body(inner, columns)),
        Literal::Either(alternatives) if literals.len() == 1 => union(alternatives),
        Literal::Either(alternatives) => format!("({})", union(alternatives)),
    };
    literals.iter().map(print).join(", ")
}

fn table(source: &Source) -> String {
    let stored = || source.columns.iter().enumerate().filter(|(_, column)| !column.variable.sort.is_object());
    let line = |cells: Vec<String>, status: &str| {
        let status = (!source.ignored.is_empty()).then(|| status.to_owned());
        format!("{}\n", cells.into_iter().chain(status).format(","))
    };
    let cells = |(number, row): (usize, &Row)| {
        stored()
            .map(|(at, column)| row[at].map(|value| cell(value, column.domain, number)).unwrap_or_default())
            .collect()
    };
    chain!(
        [line(stored().map(|(_, column)| column.variable.to_string()).collect(), "status")],
        source.ignored.iter().enumerate().map(|row| line(cells(row), "void")),
        source.rows.iter().enumerate().map(|row| line(cells(row), "live")),
    )
    .collect()
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Number(number) => write!(out, "{number}"),
            Value::Text(letter) => write!(out, "'{letter}'"),
            Value::Object(sort, index) => write!(out, "{sort:?}#{index}"),
            Value::Unknown(label) => write!(out, "?{label}"),
        }
    }
}

impl Display for Variable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let initial = match self.sort {
            Sort::Number => 'n',
            Sort::Text => 't',
            Sort::Person => 'p',
            Sort::Club => 'c',
        };
        write!(out, "{initial}{}", self.index)
    }
}

impl Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Term::Variable(variable) => variable.fmt(out),
            Term::Constant(value) => value.fmt(out),
        }
    }
}

impl Display for Atom {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}({})", self.predicate, self.terms.iter().format(", "))
    }
}

impl Display for Operator {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Operator::Equal => "=",
            Operator::Unequal => "<>",
            Operator::Less => "<",
            Operator::AtMost => "<=",
            Operator::Greater => ">",
            Operator::AtLeast => ">=",
        })
    }
}

impl Display for Column {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.domain {
            Some(domain) => write!(out, "{} :: {domain:?}", self.variable),
            None => self.variable.fmt(out),
        }
    }
}
