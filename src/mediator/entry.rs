//! One row of one view, as the literals of a printed rule.

use itertools::Itertools;

use crate::base::{Expr, Map, Set, Var};
use crate::logic::{Computation, Guard, Origin};
use crate::model::{Atom, Notation, Pred, quoted, quoted_table};
use crate::rewrite::{
    Block, Catalog, Entry, Question, Rewriting, Scope, Supply, View, ViewId, ViewOrigin, Visibility, covers,
};

use super::names::Names;

pub(super) struct RowText<'a> {
    catalog: &'a Catalog<'a>,
    rewriting: &'a Rewriting,
    id: ViewId,
    view: &'a View,
    pub names: &'a mut Names,
    terms: Map<Var, String>,
    converted: Map<&'a Supply, String>,
    /// What comes after the view's own atom.
    literals: Set<String>,
}

impl<'a> RowText<'a> {
    pub fn new(catalog: &'a Catalog<'a>, rewriting: &'a Rewriting, id: ViewId, names: &'a mut Names) -> Self {
        Self {
            catalog,
            rewriting,
            id,
            view: &rewriting.views[id],
            names,
            terms: Map::default(),
            converted: Map::default(),
            literals: Set::default(),
        }
    }

    /// The literals that say `entry`, in the names of its question.
    pub fn entry(mut self, question: &Question, block: &Block, entry: &'a Entry) -> Vec<String> {
        let mut objects = Vec::new();
        for (var, supply) in &entry.bindings {
            let key =
                self.catalog.family_of(supply.term, self.view.atoms()).and_then(|family| self.rewriting.key(family));
            match key.and_then(|key| key.supplies.get(&(self.id, supply.term))).zip(self.names.keys.get(var).cloned()) {
                Some((parts, names)) => parts.iter().zip(names).for_each(|(part, name)| self.bind(part, name)),
                None => {
                    self.bind(supply, self.names.get(*var));
                    // A key's own rule says in its head how the object is identified.
                    let is_said = question.unmerged == Some(*var)
                        && block.calls.is_empty()
                        && block.atoms.iter().all(|atom| atom.args[0] == *var);
                    let is_exposed = self.view.term(supply.term).visibility == Visibility::Exposed;
                    objects.extend((is_exposed && !is_said).then_some(supply.term));
                }
            }
        }
        objects.into_iter().for_each(|object| self.identify(object));
        self.guard(&entry.guard, &entry.facts);
        entry.filters.iter().for_each(|test| self.test(test));
        let tests =
            entry.conditions.iter().filter_map(|&place| condition(question, self.names, &block.conditions[place]));
        self.literals.extend(tests.collect::<Vec<_>>());
        self.finish(&question.scope, &entry.guard)
    }

    fn bind(&mut self, supply: &'a Supply, name: String) {
        if supply.route.is_some() {
            self.value(supply, Some(name));
        } else if self.terms.contains_key(&supply.term) || self.view.variables[supply.term].constant.is_some() {
            let known = self.term(supply.term);
            self.literals.extend((known != name).then(|| format!("{name} = {known}")));
        } else {
            self.terms.insert(supply.term, name);
        }
    }

    pub fn term(&mut self, term: Var) -> String {
        let variable = &self.view.variables[term];
        match &variable.constant {
            Some(constant) => constant.to_string(),
            None => self
                .terms
                .entry(term)
                .or_insert_with(|| self.names.fresh(if variable.name == "_" { "x" } else { &variable.name }))
                .clone(),
        }
    }

    /// The name of a supplied value, after the literals that convert it.
    pub fn value(&mut self, supply: &'a Supply, wish: Option<String>) -> String {
        let Some(route) = &supply.route else { return self.term(supply.term) };
        if let Some(known) = self.converted.get(supply).filter(|_| wish.is_none()) {
            return known.clone();
        }
        let model = self.catalog.model;
        let input = self.term(supply.term);
        let result = wish.unwrap_or_else(|| match self.view.facts[supply.fact].atom.pred {
            Pred::Attribute(id) => self.names.fresh(&model.schema.attributes[id].name),
            _ => self.names.fresh(&self.view.variables[supply.term].name),
        });
        let mut chains = route.chains.iter().map(|chain| {
            let (hops, mut from) = ([&route.cleansers[..], chain].concat(), input.clone());
            let mut calls = hops.iter().enumerate().map(|(place, hop)| {
                let conversion = &model.correspondences[hop.conversion];
                let to = if place + 1 == hops.len() {
                    result.clone()
                } else {
                    self.names.fresh(&conversion.variables[hop.output].name)
                };
                format!("{}([{}], [{to}])", quoted(&conversion.name), std::mem::replace(&mut from, to.clone()))
            });
            calls.join(", ")
        });
        let chains = chains.join(" or ");
        self.literals.insert(if route.chains.len() > 1 { format!("({chains})") } else { chains });
        self.converted.insert(supply, result.clone());
        result
    }

    /// The attributes by which other rows can meet `object`, each with the name of its value.
    pub fn identifiers(&mut self, object: Var) -> Vec<(&'a Atom, String)> {
        let (view, rewriting) = (self.view, self.rewriting);
        let Some(family) = self.catalog.family_of(object, view.atoms()) else { return Vec::new() };
        let parts: Vec<(&Atom, String)> = match rewriting
            .key(family)
            .and_then(|key| key.supplies.get(&(self.id, object)))
        {
            Some(supplies) => {
                supplies.iter().map(|supply| (&view.facts[supply.fact].atom, self.value(supply, None))).collect()
            }
            None => {
                let links = rewriting.links.iter().filter(|link| link.family == family);
                let read: Set<Pred> =
                    links.flat_map(|link| rewriting.questions[link.question].atoms()).map(|atom| atom.pred).collect();
                let own = view.atoms().filter(|atom| {
                    matches!(atom.pred, Pred::Attribute(_)) && atom.args[0] == object && !view.is_hidden(atom.args[1])
                });
                let (linked, others): (Vec<_>, Vec<_>) = own.partition(|atom| read.contains(&atom.pred));
                let keys = &self.catalog.model.schema.keys;
                let is_keyed = |atom: &&Atom| {
                    keys.iter().any(|key| key.attributes.iter().any(|&id| atom.pred == Pred::Attribute(id)))
                };
                linked
                    .into_iter()
                    .chain(others.into_iter().filter(is_keyed))
                    .map(|atom| (atom, self.term(atom.args[1])))
                    .collect()
            }
        };
        let inner = parts
            .iter()
            .map(|(atom, _)| atom.args[1])
            .filter(|&term| view.term(term).visibility == Visibility::Exposed && term != object);
        inner.for_each(|inner| self.identify(inner));
        parts
    }

    pub fn identify(&mut self, object: Var) {
        let name = self.term(object);
        // Objects may identify each other, so this one is marked before its parts are.
        let mark = format!("identify(row, {name})");
        if self
            .literals
            .iter()
            .any(|literal| literal.starts_with("identify(") && literal.ends_with(&format!(", {name})")))
        {
            return;
        }
        self.literals.insert(mark.clone());
        let parts = self.identifiers(object);
        if !parts.is_empty() {
            self.literals.shift_remove(&mark);
            self.literals
                .insert(format!("identify([{}], {name})", parts.into_iter().map(|(_, value)| value).join(", ")));
        }
    }

    /// Says the guard, but for the tests that the facts' own values are there.
    pub fn guard(&mut self, guard: &Guard, facts: &[usize]) {
        for test in self.extra_tests(guard, facts) {
            self.test(&test);
        }
    }

    pub fn extra_tests(&self, guard: &Guard, facts: &[usize]) -> Vec<Expr> {
        let Some(source) = self.view.source() else { return Vec::new() };
        let is_own = |test: &Expr| match test.vars()[..] {
            [term] => {
                facts.iter().any(|&fact| self.view.facts[fact].atom.args.contains(&term)) && *test == self.present(term)
            }
            _ => false,
        };
        let tests = Expr::all(self.catalog.logic.description(source).tests(guard));
        tests.conjuncts().iter().filter(|test| !is_own(test)).cloned().collect()
    }

    fn present(&self, term: Var) -> Expr {
        self.catalog
            .model
            .schema
            .type_of(&self.view.variables[term])
            .map_or(Expr::TRUE, |ty| Expr::Var(term, ty).present())
    }

    pub fn test(&mut self, test: &Expr) {
        let text = self.expr(test);
        self.literals.insert(bracketed(test, text));
    }

    fn expr(&mut self, expr: &Expr) -> String {
        let names: Map<Var, String> = expr.vars().into_iter().map(|term| (term, self.term(term))).collect();
        expr.display(&|term| names[&term].clone())
    }

    /// The view's atom, then all that was said of its terms.
    pub fn finish(mut self, scope: &Scope, guard: &Guard) -> Vec<String> {
        let model = self.catalog.model;
        let (name, columns): (String, Vec<Var>) = match self.view.origin {
            ViewOrigin::Source(source) => {
                let said = std::mem::take(&mut self.literals);
                model.sources[source].filter.iter().for_each(|filter| self.test(filter));
                self.computations(&self.catalog.logic.description(source).computed, guard);
                self.literals.extend(said);
                (
                    quoted_table(&model.sources[source].name),
                    (0..model.sources[source].columns.len()).map(Var::new).collect(),
                )
            }
            ViewOrigin::Target(target) => (
                quoted_table(&model.targets[target].name),
                (0..model.targets[target].columns.len()).map(Var::new).collect(),
            ),
            ViewOrigin::Rule(_) => {
                let question = self.rewriting.derivations[&(self.id, scope.clone())];
                (
                    derived_name(self.catalog, self.rewriting, self.id, question),
                    self.rewriting.questions[question].outputs.clone(),
                )
            }
        };
        let arguments = columns.iter().map(|term| self.terms.get(term).map_or("_", String::as_str)).join(", ");
        std::iter::once(format!("{name}({arguments})")).chain(self.literals).collect()
    }

    fn computations(&mut self, computed: &[(Guard, Var, Computation)], guard: &Guard) {
        let mut said = Vec::new();
        for (own, var, how) in computed.iter().rev() {
            let is_only = computed.iter().filter(|(_, other, _)| other == var).count() == 1;
            if self.terms.contains_key(var) && (is_only || covers(own, guard)) {
                let (name, value) = (self.term(*var), self.expr(how.expr()));
                said.push(match how {
                    Computation::Expr(_) => format!("{name} = {value}"),
                    Computation::Split(_, separator) => {
                        format!("{name} in split({value}, {})", crate::base::Value::Text(separator.clone()))
                    }
                });
            }
        }
        self.literals.extend(said.into_iter().rev());
    }

    /// Atoms over names that are given as text, for the head of a rule.
    pub fn head(&self, atoms: Vec<(Pred, Vec<String>, bool)>) -> String {
        let names: Set<String> = atoms.iter().flat_map(|(_, args, _)| args).cloned().collect();
        let atom = |(pred, args, _): &(Pred, Vec<String>, bool)| {
            Atom::new(*pred, args.iter().filter_map(|name| names.get_index_of(name)).map(Var::new))
        };
        let (optional, required): (Vec<_>, Vec<_>) = atoms.iter().partition(|(.., optional)| *optional);
        let required: Vec<Atom> = required.into_iter().map(atom).unique().collect();
        let optional: Vec<Atom> =
            optional.into_iter().map(atom).filter(|it| !required.contains(it) && it.args.len() > 1).collect();
        Notation::with_names(self.catalog.model, |var| names[var.index()].clone())
            .atoms_and_optionals(&required, &optional)
            .join(", ")
    }
}

/// A condition as a literal. One that only says what a constant is has nothing to add.
pub(super) fn condition(question: &Question, names: &Names, test: &Expr) -> Option<String> {
    let vars = test.vars();
    let is_constant = !vars.is_empty() && vars.iter().all(|&var| question.variables[var].constant.is_some());
    (!is_constant).then(|| bracketed(test, test.display(&|var| names.get(var))))
}

fn bracketed(test: &Expr, text: String) -> String {
    if matches!(test, Expr::Call(crate::base::Op::Or, ..)) { format!("({text})") } else { text }
}

/// The name under which the rows of a rule are printed.
pub(super) fn derived_name(
    catalog: &Catalog,
    rewriting: &Rewriting,
    view: ViewId,
    question: crate::rewrite::QuestionId,
) -> String {
    let stem = |view: ViewId| match rewriting.views[view].origin {
        ViewOrigin::Rule(rule) => match catalog.logic.rules[rule].origin {
            Origin::Conversion(id) | Origin::Reconciliation(id) => {
                format!("by_{}", catalog.model.correspondences[id].name)
            }
            _ => "asserted".to_owned(),
        },
        _ => String::new(),
    };
    let own = stem(view);
    let namesakes: Set<_> = rewriting
        .derivations
        .iter()
        .filter(|((other, _), _)| stem(*other) == own)
        .map(|(_, &question)| question)
        .collect();
    quoted(&match namesakes.get_index_of(&question).filter(|_| namesakes.len() > 1) {
        Some(place) => format!("{own}{}", place + 1),
        None => own,
    })
}
