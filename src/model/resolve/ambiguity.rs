//! Finds values that two chains of conversions would take to one domain, perhaps with two results.

use itertools::Itertools;

use crate::base::{Diagnostic, Map, Set, ticked};
use crate::model::conversions::MAX_CHAINS;
use crate::model::{
    Atom, Chain, CorrespondenceKind, DomainId, Literal, Model, Pred, Variable, Variables, visit_literals,
};

type Position = (Pred, usize);

/// Each value that the atoms of a body hold.
fn values<'m>(body: &[Literal], variables: &'m Variables) -> Vec<(Position, DomainId, &'m Variable)> {
    let mut found = Vec::new();
    visit_literals(body, &mut |literal| {
        let atoms = match literal {
            Literal::Atom(atom) => std::slice::from_ref(atom),
            Literal::Not(atoms, _) => atoms,
            _ => &[],
        };
        for Atom { pred, args } in atoms {
            let held = args.iter().map(|&var| &variables[var]).enumerate();
            found.extend(held.filter_map(|(at, variable)| Some(((*pred, at), variable.domain?, variable))));
        }
    });
    found
}

fn has_condition(body: &[Literal]) -> bool {
    let mut found = false;
    visit_literals(body, &mut |literal| found |= matches!(literal, Literal::Condition(..) | Literal::Not(..)));
    found
}

pub fn competing_chains(model: &Model) -> Vec<Diagnostic> {
    if model.correspondences.len() < 2 {
        return Vec::new();
    }
    let mut asked: Map<Position, Set<DomainId>> = Map::default();
    for (position, domain, _) in model.targets.iter().flat_map(|target| values(&target.body, &target.variables)) {
        asked.entry(position).or_default().insert(domain);
    }
    let stated = model.sources.iter().flat_map(|source| values(&source.body, &source.variables));
    let mut errors = Map::default();
    for (position, from, variable) in stated.unique_by(|(position, domain, _)| (*position, *domain)) {
        let own = model.schema.range(position.0, position.1).and_then(|range| range.domain());
        for to in own.into_iter().chain(asked.get(&position).into_iter().flatten().copied()) {
            if let Some(error) = competition(model, from, to, position, variable) {
                errors.entry((from, model.schema.representation(to))).or_insert(error);
            }
        }
    }
    errors.into_values().collect()
}

fn competition(model: &Model, from: DomainId, to: DomainId, at: Position, variable: &Variable) -> Option<Diagnostic> {
    // A value of an abstract domain is never converted to it, only to a representation that something asks for.
    model.schema.domains[to].ty?;
    let chains = model.chains(from, to, at);
    let (source, result) = (&model.schema.domains[from].name, &model.schema.domains[to].name);
    let label = format!("`{}` is in {source}, and is needed in {result}", variable.name);
    if chains.len() > MAX_CHAINS {
        let error =
            Diagnostic::error(format!("more than {MAX_CHAINS} chains of conversions lead from {source} to {result}"));
        return Some(error.at(variable.span, label).help("declare a conversion that goes there in one step"));
    }
    let (first, second) = chains.iter().filter(|chain| always_applies(model, from, chain)).next_tuple()?;
    let steps = |chain: &Chain| ticked(chain.iter().map(|hop| &model.correspondences[hop.conversion].name), "then");
    let help = match first.len() {
        1 => "remove one, or add conditions that say when each applies".to_owned(),
        _ => format!("remove a conversion, or declare one from {source} to {result}, which is shorter and wins"),
    };
    let error = Diagnostic::error(format!("two equally short chains of conversions lead from {source} to {result}"));
    let error = error.at(variable.span, label).note(format!("one is {}", steps(first)));
    Some(error.note(format!("the other is {}", steps(second))).help(help))
}

/// Whether no condition, constant or subset restricts the chain to some of the values.
fn always_applies(model: &Model, mut domain: DomainId, chain: &Chain) -> bool {
    chain.iter().all(|hop| {
        let conversion = &model.correspondences[hop.conversion];
        let CorrespondenceKind::Convert { input, .. } = conversion.kind else { return false };
        let ancestors = &model.schema.domains[domain].ancestors;
        domain = conversion.variables[hop.output].domain.unwrap_or(domain);
        conversion.variables[input].domain.is_some_and(|read| ancestors.contains(&read))
            && conversion.variables.iter().all(|variable| variable.constant.is_none())
            && !has_condition(&conversion.body)
    })
}
