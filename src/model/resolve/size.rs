//! Refuses declarations that are larger than anything later is built for.

use crate::base::{Diagnostic, Set, Span};
use crate::model::closure::dependency_order;
use crate::model::{Literal, Model, Pred, Variables, visit_literals};

const MAX_LITERALS: usize = 10_000;
/// Objects and relationship atoms: each is a join.
const MAX_JOINS: usize = 500;
const MAX_COMPUTED: usize = 1_000;
/// Of targets that read targets, and of correspondences that call correspondences.
const MAX_CHAIN: usize = 100;

pub(super) fn check(model: &Model) -> Vec<Diagnostic> {
    let sources = model.sources.iter().map(|it| (&it.body, &it.variables, it.span));
    let targets = || model.targets.iter().map(|it| (&it.body, &it.variables, it.span));
    let correspondences = || model.correspondences.iter().map(|it| (&it.body, &it.variables, it.span));
    let assertions = model
        .assertions
        .iter()
        .flat_map(|it| it.right.iter().chain([&it.left]).map(|side| (side, &it.variables, it.span)));
    let bodies = sources.chain(targets()).chain(correspondences()).chain(assertions);
    let mut errors: Vec<Diagnostic> =
        bodies.filter_map(|(body, variables, span)| check_body(body, variables, span)).collect();
    errors.extend(check_chain("targets read", targets().map(|(body, _, span)| (&body[..], span)).collect()));
    errors.extend(check_chain(
        "correspondences call",
        correspondences().map(|(body, _, span)| (&body[..], span)).collect(),
    ));
    errors
}

fn check_body(body: &[Literal], variables: &Variables, span: Span) -> Option<Diagnostic> {
    let (mut literals, mut computed) = (0, 0);
    let mut joins = variables.iter().filter(|variable| variable.domain.is_none()).count();
    visit_literals(body, &mut |literal| {
        literals += 1;
        computed += usize::from(matches!(literal, Literal::Compute(..) | Literal::Split(..)));
        joins += usize::from(
            matches!(literal, Literal::Atom(atom) if matches!(atom.pred, Pred::Relationship(_) | Pred::Target(_))),
        );
    });
    let counts = [
        (literals, MAX_LITERALS, "literals and fields"),
        (joins, MAX_JOINS, "objects and relationship atoms"),
        (computed, MAX_COMPUTED, "computed variables"),
    ];
    let (count, most, what) = counts.into_iter().find(|(count, most, _)| count > most)?;
    Some(
        Diagnostic::error(format!("this body has {count} {what}, and the most is {most}"))
            .at(span, "")
            .help("split it into several declarations"),
    )
}

fn check_chain(what: &str, bodies: Vec<(&[Literal], Span)>) -> Option<Diagnostic> {
    let mut uses: Vec<Set<usize>> = vec![Set::default(); bodies.len()];
    for ((body, _), uses) in bodies.iter().zip(&mut uses) {
        visit_literals(body, &mut |literal| match literal {
            Literal::Call(id, _) => _ = uses.insert(id.index()),
            Literal::Atom(atom) => uses.extend(if let Pred::Target(id) = atom.pred { Some(id.index()) } else { None }),
            Literal::Not(atoms, _) => uses.extend(
                atoms.iter().filter_map(|it| if let Pred::Target(id) = it.pred { Some(id.index()) } else { None }),
            ),
            _ => {}
        });
    }
    let edges = uses.iter().enumerate().flat_map(|(user, used)| used.iter().map(move |&used| (user, used)));
    let mut lengths = vec![0; bodies.len()];
    let last = dependency_order(bodies.len(), edges).nodes.into_iter().find(|&node| {
        lengths[node] = 1 + uses[node].iter().map(|&used| lengths[used]).max().unwrap_or(0);
        lengths[node] > MAX_CHAIN
    })?;
    Some(
        Diagnostic::error(format!("more than {MAX_CHAIN} {what} one another in a row"))
            .at(bodies[last].1, "")
            .help("fold some steps of the chain into one"),
    )
}
