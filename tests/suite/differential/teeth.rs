//! Tests of the test: the reference is true to the world, and the cases catch an evaluator that is wrong.

use itertools::Itertools;
use quickcheck::Arbitrary;

use super::body::{Literal, Term, atoms, leaves};
use super::case::Case;
use super::generate::Profile;
use super::model::shown;
use super::property::{Fault, Load, Outcome, Pass, expected, judge};
use super::search::{dice, search};

fn reference(case: &Case) -> Outcome {
    Ok(Load { rows: Some(expected(case).rows.into_iter().collect()), ..Load::default() })
}

/// The reference, except that an atom whose predicate came before shares no hidden variable with the others.
fn loses_a_join(case: &Case) -> Outcome {
    let mut case = case.clone();
    let columns = shown(&case.model.target.columns);
    let mut seen = Vec::new();
    for literal in &mut case.model.target.body {
        let Literal::Atom(atom) = literal else { continue };
        for term in atom.terms.iter_mut().filter(|_| seen.contains(&atom.predicate)) {
            if let Some(hidden) = term.variable().filter(|variable| !columns.contains(variable)) {
                *term = Term::Variable(hidden.sort.variable(100 + hidden.index));
            }
        }
        seen.push(atom.predicate);
    }
    reference(&case)
}

#[test]
fn the_reference_is_true_to_the_world_and_mostly_has_rows() {
    let cases = super::seeds().map(|seed| Case::arbitrary(&mut dice(seed))).collect_vec();
    for case in &cases {
        assert_eq!(judge(case, &reference(case)), Ok(Pass::Exact), "{case:?}");
    }
    super::assert_rare("have no rows", cases.iter().filter(|case| !expected(case).matched).count(), cases.len());
}

#[test]
fn a_join_lost_on_a_repeated_predicate_is_caught_and_shrunk() {
    let failure = search(Profile::RELATIONSHIPS, 0..30, loses_a_join).expect_err("the fault went unnoticed");
    let model = &failure.case.model;
    let predicates = atoms(leaves(&model.target.body)).map(|atom| atom.predicate).collect_vec();
    assert!(matches!(failure.fault, Fault::FalseRow | Fault::UncertainRow), "{failure}");
    assert!(predicates.len() <= 3 && !predicates.iter().all_unique(), "{failure}");
    assert!(model.sources.iter().map(|source| source.rows.len()).sum::<usize>() <= 3, "{failure}");
}
