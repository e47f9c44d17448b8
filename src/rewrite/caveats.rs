//! Says where a rewriting may not be maximal, or may be slow.

use itertools::Itertools;

use crate::base::{Expr, Op, Set, Var};
use crate::logic::{Conjunction, Head, Origin};
use crate::model::{Atom, Literal, Notation, Pred, Target, quoted_table, visit_literals};

use super::template::{Cut, MAX_INVENTIONS};
use super::{Block, Catalog, Question, Rewriter, Rewriting, Step, View, ViewOrigin};

pub(super) fn caveats(rewriter: &Rewriter, question: &Question) -> Set<String> {
    let (model, views) = (rewriter.catalog.model, &rewriter.setting.views);
    let who = |origin| match origin {
        ViewOrigin::Source(source) => quoted_table(&model.sources[source].name),
        _ => "an assertion".to_owned(),
    };
    let mut caveats = Set::default();
    for view in views {
        if view.source().is_some_and(|source| rewriter.catalog.logic.description(source).undecided) {
            caveats.insert(format!(
                "a row of {} may fit several alternatives, and then gives only what they all imply",
                who(view.origin)
            ));
        }
        caveats.extend(view.cut.map(|cut| match cut {
            Cut::Depth(depth) => {
                format!("objects that a cycle of assertions invents are followed to a depth of {depth}")
            }
            Cut::Size => {
                format!("assertions invent more than {MAX_INVENTIONS} objects from one fact; the rest are not followed")
            }
        }));
    }
    if !rewriter.shortfall.endless.is_empty() {
        caveats.insert(
            "objects that a cycle invents from the result of a join are not followed into another join or key"
                .to_owned(),
        );
    }
    for &(view, term) in &rewriter.shortfall.values {
        caveats.insert(format!(
            "{} hides the value `{}`, which is not followed from one row to another",
            who(views[view].origin),
            views[view].variables[term].name
        ));
    }
    if question.all_blocks().any(|block| compares_bounded_value(rewriter, block)) {
        caveats.insert(
            "a bound on a hidden value is compared only with constants and with values of its own row".to_owned(),
        );
    }
    caveats.extend(coverings(rewriter, question));
    if question.all_blocks().filter(|block| tests_hidden_value(rewriter, block)).count() > 1 {
        caveats.insert(
            "a row is not found if only a case split over a hidden value shows that one of the alternatives holds"
                .to_owned(),
        );
    }
    caveats
}

/// `not` of a single-valued attribute is certain where the object has another value, but objects are not told apart.
pub(super) fn denied_objects(catalog: &Catalog, target: &Target) -> Option<String> {
    let mut found = None;
    visit_literals(&target.body, &mut |literal| {
        let Literal::Not(atoms, _) = literal else { return };
        let is_open = |atom: &&Atom| {
            catalog.model.schema.is_single(atom.pred)
                && catalog.family_at(atom.pred, 1).is_some()
                && target.variables[atom.args[1]].name != "_"
        };
        found = found.or(atoms.iter().find(is_open).map(|atom| atom.pred));
    });
    let name = Notation::new(catalog.model, &target.variables).pred(found?);
    Some(format!("`not` is not concluded from {name} being another object"))
}

/// The coverings of which each alternative would add something that the question asks for.
fn coverings(rewriter: &Rewriter, question: &Question) -> Vec<String> {
    let catalog = rewriter.catalog;
    let closed = |part: &Conjunction| -> Set<Pred> {
        part.atoms.iter().flat_map(|atom| catalog.implied(atom).map(|it| it.pred).chain([atom.pred])).collect()
    };
    let asked: Set<Pred> = question
        .atoms()
        .chain(rewriter.setting.derivations.values().flat_map(Question::atoms))
        .map(|atom| atom.pred)
        .collect();
    let mut found = Vec::new();
    for rule in &catalog.logic.rules {
        let Head::OneOf(alternatives) = &rule.head else { continue };
        let useful = catalog.leading_to(&(&asked - &closed(&rule.body)));
        if alternatives
            .iter()
            .all(|part| part.atoms.is_empty() || !(&closed(part) - &closed(&rule.body)).is_disjoint(&useful))
        {
            let notation = Notation::new(catalog.model, &rule.variables);
            let say = |part: &Conjunction| {
                itertools::join(
                    notation
                        .atoms(&part.atoms)
                        .into_iter()
                        .chain(part.conditions.iter().map(|test| notation.expr(test))),
                    ", ",
                )
            };
            found.push(format!(
                "a row is not found if it takes a case split over {}",
                itertools::join(alternatives.iter().map(say), " or ")
            ));
        }
    }
    found
}

fn tests_hidden_value(rewriter: &Rewriter, block: &Block) -> bool {
    hides_any(rewriter, block, &block.conditions.iter().flat_map(Expr::vars).collect(), &|_, _| true)
}

fn compares_bounded_value(rewriter: &Rewriter, block: &Block) -> bool {
    let compared = block.conditions.iter().map(Expr::vars).filter(|vars| !vars.iter().all_equal()).flatten().collect();
    hides_any(rewriter, block, &compared, &|view, term| {
        view.bounds.iter().any(|(_, bound)| bound.vars().contains(&term))
    })
}

/// Whether a view hides one of these variables, which need not be known, in a term that `counts`.
fn hides_any(rewriter: &Rewriter, block: &Block, vars: &Set<Var>, counts: &dyn Fn(&View, Var) -> bool) -> bool {
    block.atoms.iter().any(|atom| {
        rewriter.setting.facts_of(atom.pred).iter().any(|&(view, fact)| {
            let view = &rewriter.setting.views[view];
            let mut pairs = atom.args.iter().zip(&view.facts[fact].atom.args);
            pairs.any(|(var, &term)| {
                vars.contains(var) && !block.needed.contains(var) && view.is_hidden(term) && counts(view, term)
            })
        })
    })
}

/// The matches in which no equality leads from one object to the other, so that nothing narrows the pairs to compare.
pub(super) fn quadratic_matches(catalog: &Catalog, rewriting: &Rewriting) -> Set<String> {
    let mut found = Set::default();
    for link in &rewriting.links {
        let (question, Origin::Match(id)) =
            (&rewriting.questions[link.question], catalog.logic.rules[link.rule].origin)
        else {
            continue;
        };
        let is_blocked = |block: &Block| {
            let tests = block.conditions.iter().chain(
                block.steps.iter().filter_map(|step| if let Step::Filter(test) = step { Some(test) } else { None }),
            );
            let equalities = tests
                .flat_map(Expr::conjuncts)
                .filter(|test| matches!(test, Expr::Call(Op::Equal, ..)))
                .map(Expr::vars);
            let derived =
                block.steps.iter().filter(|step| step.expr().is_some_and(|expr| expr.vars().iter().all_equal()));
            let atoms = block
                .atoms
                .iter()
                .map(|atom| atom.args.to_vec())
                .chain(block.lookups.iter().map(|(_, columns)| columns.clone()));
            let mut ties: Vec<Vec<Var>> = atoms.chain(equalities).chain(derived.map(Step::vars)).collect();
            let mut reached = Set::from_iter([question.outputs[0]]);
            while let Some(place) = ties.iter().position(|tie| tie.iter().any(|var| reached.contains(var))) {
                reached.extend(ties.swap_remove(place));
            }
            reached.contains(&question.outputs[1])
        };
        if !question.blocks.iter().all(is_blocked) {
            let name = &catalog.model.correspondences[id].name;
            found.insert(format!(
                "`{name}` must compare all pairs of objects; an equality, such as a shared postcode, would narrow them"
            ));
        }
    }
    found
}
