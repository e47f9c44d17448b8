//! What an aggregate counts once, and whether the sources can tell those things apart.

use itertools::Itertools;

use crate::base::{Diagnostic, Expr, Map, Set, Value, Var};
use crate::model::{Aggregate, Literal, SourceId, Target, quoted_table, visit_literals};
use crate::reason::Reasoner;

use super::{Block, Occurrence, Question, Rewriter, Step, Visibility};

/// The variables for each combination of which the aggregate takes its value once.
pub fn grain(target: &Target, aggregate: &Aggregate) -> Set<Var> {
    let (expr, per) = match aggregate {
        Aggregate::Count(var) => return Set::from_iter([*var]),
        Aggregate::Min(expr) | Aggregate::Max(expr) => return expr.vars().into_iter().collect(),
        Aggregate::Sum(expr, per) | Aggregate::Avg(expr, per) => (expr, per),
    };
    if let Some(per) = per {
        return expr.vars().into_iter().chain([*per]).collect();
    }
    let values = values_behind(target, expr);
    let mut grain = values.clone();
    visit_literals(&target.body, &mut |literal| match literal {
        Literal::Atom(atom) if atom.args.iter().any(|var| values.contains(var)) => grain.extend(&atom.args),
        _ => {}
    });
    grain.retain(|&var| target.variables[var].constant.is_none());
    grain
}

/// The expression's variables, and those that they are computed from.
pub fn values_behind(target: &Target, expr: &Expr) -> Set<Var> {
    let mut computed: Vec<(Var, &Expr)> = Vec::new();
    visit_literals(&target.body, &mut |literal| {
        if let Literal::Compute(var, expr, _) | Literal::Split(var, expr, _) = literal {
            computed.push((*var, expr));
        }
    });
    let (mut values, mut next): (Set<Var>, _) = (expr.vars().into_iter().collect(), 0);
    while let Some(&value) = values.get_index(next) {
        values.extend(computed.iter().filter(|(var, _)| *var == value).flat_map(|(_, expr)| expr.vars()));
        next += 1;
    }
    values
}

/// The outputs of a target's question, and those of them that only tell facts apart.
pub(super) fn outputs(target: &Target) -> (Vec<Var>, Vec<Var>) {
    let plain = (0..).map(Var).zip(&target.columns).filter(|(_, aggregate)| aggregate.is_none()).map(|(var, _)| var);
    let mut read: Set<Var> = plain.collect();
    for aggregate in target.columns.iter().flatten() {
        read.extend(match aggregate {
            Aggregate::Count(var) => vec![*var],
            Aggregate::Min(expr) | Aggregate::Max(expr) => expr.vars(),
            Aggregate::Sum(expr, per) | Aggregate::Avg(expr, per) => expr.vars().into_iter().chain(*per).collect(),
        });
    }
    let all: Set<Var> = read
        .iter()
        .copied()
        .chain(target.columns.iter().flatten().flat_map(|aggregate| grain(target, aggregate)))
        .collect();
    let telling = all.difference(&read).copied().filter(|&var| target.variables[var].domain.is_some()).collect();
    (all.into_iter().collect(), telling)
}

impl Rewriter<'_> {
    /// Refuses a total that would be a guess.
    pub(super) fn check_totals(&self, reasoner: &Reasoner, target: &Target, question: &Question) -> Vec<Diagnostic> {
        let mut refusals = Vec::new();
        for &var in question.outputs.iter().filter(|&&var| question.is_object(var)) {
            let entries = question.all_blocks().flat_map(|block| block.cover.entries());
            let met = entries.flat_map(|entry| {
                entry.bindings.iter().filter(|(bound, _)| *bound == var).map(|(_, supply)| (entry.view, supply.term))
            });
            let met: Set<Occurrence> = met.collect();
            let Some(identity) =
                self.catalog.family_of(var, question.atoms()).and_then(|family| self.identities.get(&family))
            else {
                continue;
            };
            let classes: Set<_> = met
                .iter()
                .filter(|(view, term)| self.setting.views[*view].term(*term).visibility == Visibility::Given)
                .flat_map(|&term| self.classes.of(term))
                .collect();
            let is_counted = |term: &&Occurrence| {
                met.contains(*term) || self.classes.of(**term).any(|class| classes.contains(&class))
            };
            let counted: Vec<Occurrence> = identity.occurrences.iter().filter(is_counted).copied().collect();
            let vague = counted.iter().filter(|term| !identity.identified.contains_key(*term));
            let vague: Vec<Diagnostic> = vague.map(|&term| self.unidentified(target, term)).collect();
            if vague.is_empty() {
                refusals.extend(self.unlinked(reasoner, target, &counted));
            }
            refusals.extend(vague);
        }
        for (column, aggregate) in target.variables.iter().zip(&target.columns) {
            let Some(Aggregate::Sum(expr, None) | Aggregate::Avg(expr, None)) = aggregate else { continue };
            let values = values_behind(target, expr);
            let is_constant = |block: &Block| {
                let gives_value = |step: &Step| matches!(step, Step::Compute(var, value) if values.contains(var) && !matches!(value, Expr::Const(Value::Null, _)));
                let has_facts = block.nested().iter().flat_map(|it| it.atom_vars()).any(|var| values.contains(&var));
                !has_facts && (values.is_empty() || block.nested().iter().flat_map(|it| &it.steps).any(gives_value))
            };
            if question.blocks.iter().any(is_constant) {
                refusals.push(
                    Diagnostic::error(format!(
                        "`{}.{}` totals a constant, and does not say how often it counts",
                        target.name, column.name
                    ))
                    .at(column.span, "no fact is behind this value")
                    .help("say what it counts once for, as in `sum(points per game)`"),
                );
            }
        }
        for (block, &var) in question.all_blocks().cartesian_product(&question.soft) {
            for node in block.cover.nodes.iter().filter(|node| node.exports.contains(&var)) {
                let super::NodeKind::Bucket(entries) = &node.kind else { continue };
                let hiding = entries
                    .iter()
                    .filter(|entry| entry.supply(var).is_none())
                    .filter_map(|entry| self.setting.views[entry.view].source());
                refusals.extend(hiding.map(|source| {
                    let source = &self.catalog.model.sources[source];
                    Diagnostic::error(format!(
                        "`{}` cannot total the facts of {}",
                        target.name,
                        quoted_table(&source.name)
                    ))
                    .at(source.span, "this hides a role of them, so equal rows may be one fact or several")
                    .at(question.variables[var].span, "the role")
                    .help("show that role as a column, or make the fact an entity and add `| identify(row, ...)`")
                }));
            }
        }
        refusals.into_iter().unique_by(|refusal| refusal.message.clone()).collect()
    }

    fn unidentified(&self, target: &Target, (view, term): Occurrence) -> Diagnostic {
        let view = &self.setting.views[view];
        let variable = &view.variables[term];
        let who = view
            .source()
            .map_or("an assertion".into(), |source| quoted_table(&self.catalog.model.sources[source].name));
        Diagnostic::error(format!("`{}` would be a guess: {who} does not say which of its objects are the same", target.name))
            .at(variable.span, "these objects are counted or summed over")
            .help(format!(
                "give them a key, or add `| identify([column, ...], {0})` to the source, or `| identify(row, {0})` if each row is another one",
                variable.name
            ))
    }

    fn unlinked(&self, reasoner: &Reasoner, target: &Target, counted: &[Occurrence]) -> Option<Diagnostic> {
        let sources = &self.catalog.model.sources;
        let mut by_class: Map<_, Vec<(SourceId, Var)>> = Map::default();
        for &(view, term) in counted {
            let source =
                self.setting.views[view].source().filter(|&source| !sources[source].row_objects.contains(&term));
            by_class
                .entry(self.classes.of((view, term)).next())
                .or_default()
                .extend(source.map(|source| (source, term)));
        }
        let mut pairs =
            by_class.values().array_combinations().flat_map(|[ones, others]| ones.iter().cartesian_product(others));
        let is_own = |(source, term): (SourceId, Var)| term.index() < sources[source].variables.len();
        let (one, other) =
            pairs.find(|(one, other)| !(is_own(**one) && is_own(**other) && reasoner.disjoint(**one, **other)))?;
        let (one, other) = (&sources[one.0], &sources[other.0]);
        Some(
            Diagnostic::error(format!(
                "`{}` would be a guess: {} and {} may hold the same objects",
                target.name,
                quoted_table(&one.name),
                quoted_table(&other.name)
            ))
            .at(one.span, "nothing links the identifiers of this table")
            .at(other.span, "to those of this one")
            .help("add a source or a conversion that links them, or assert that the two are disjoint"),
        )
    }
}
