//! Assertions, deriving conversions and object matches as rules.

use crate::base::{Diagnostic, Expr, Op, Set, Span, Var};
use crate::model::{
    Assertion, Atom, CorrespondenceId, CorrespondenceKind, EntityKind, Literal, Model, Pred, Schema, visit_literals,
};

use super::{Conjunction, Head, Logic, Origin, Rule};

/// The most cases that the `or`s of one side of a rule may spell out.
const MAX_CASES: usize = 4096;

/// One way through the `or`s of a body.
#[derive(Clone, Default)]
struct Case {
    holds: Conjunction,
    equal: Vec<(Var, Var)>,
    denied: Vec<Vec<Atom>>,
}

pub(super) fn add_rules(model: &Model, logic: &mut Logic) {
    for assertion in &model.assertions {
        match assertion_rules(assertion) {
            Ok(rules) => logic.rules.extend(rules),
            Err(refusal) => logic.refusals.push(refusal),
        }
    }
    for (id, _) in CorrespondenceId::enumerate(&model.correspondences) {
        match correspondence_rules(model, id) {
            Ok(rules) => logic.rules.extend(rules),
            Err(refusal) => logic.refusals.push(refusal),
        }
    }
}

fn assertion_rules(assertion: &Assertion) -> Result<Vec<Rule>, Diagnostic> {
    let span = assertion.span;
    let right = assertion.right.as_ref().map(|right| cases(right, span)).transpose()?;
    let mut rules = Vec::new();
    for body in bodies(&assertion.left, span)? {
        let parts = match right.as_deref() {
            None => vec![(body, Head::False)],
            Some([only]) => consequences(assertion, body, only.clone())?,
            Some(several) if several.iter().all(|case| case.equal.is_empty() && case.denied.is_empty()) => {
                vec![(body, Head::OneOf(several.iter().map(|case| case.holds.clone()).collect()))]
            }
            Some(_) => {
                return Err(Diagnostic::error(
                    "an assertion cannot offer `not` or `x = y` as one of several alternatives",
                )
                .at(span, "")
                .help("write `A -> B or not C` as `A, C -> B`, and give an equality an assertion of its own"));
            }
        };
        let rule =
            |(body, head)| Rule { origin: Origin::Assertion, span, variables: assertion.variables.clone(), body, head };
        rules.extend(parts.into_iter().map(rule));
    }
    Ok(rules)
}

/// Splits a right side with no `or` into what it adds, what it equates and what it forbids.
fn consequences(
    assertion: &Assertion,
    mut body: Conjunction,
    right: Case,
) -> Result<Vec<(Conjunction, Head)>, Diagnostic> {
    let Case { holds: mut head, equal, denied } = right;
    let mut given: Set<Var> = body.vars().into_iter().collect();
    given.extend(
        (0..assertion.variables.len()).map(Var::new).filter(|&var| assertion.variables[var].constant.is_some()),
    );
    let left = body.clone();

    // `-> total(o, t), t = a * b` gives t rather than inventing it.
    let mut pending = std::mem::take(&mut head.conditions);
    pending.extend(head.computed.drain(..).map(|(var, expr)| Expr::Var(var, expr.ty()).equals(expr)));
    while let Some((place, computed)) =
        pending.iter().enumerate().find_map(|(at, test)| Some((at, definition(test, &given)?)))
    {
        pending.remove(place);
        given.insert(computed.0);
        body.computed.push(computed);
    }
    head.conditions = pending;

    let invented: Set<Var> = head.vars().into_iter().filter(|var| !given.contains(var)).collect();
    let equated = equal.iter().flat_map(|&(one, other)| [one, other]);
    if equated.clone().any(|var| !given.contains(&var))
        || denied.iter().flatten().flat_map(|atom| &atom.args).any(|var| invented.contains(var))
    {
        return Err(Diagnostic::error(
            "`not` and `x = y` on the right of an assertion can only speak of its left side",
        )
        .at(assertion.span, "")
        .help("move the atom that introduces the variable to the left, in an assertion of its own"));
    }

    let mut parts: Vec<_> = equal.into_iter().map(|(one, other)| (left.clone(), Head::Equal(one, other))).collect();
    for atoms in denied {
        parts.push((Conjunction { atoms: [left.atoms.clone(), atoms].concat(), ..left.clone() }, Head::False));
    }
    for condition in head.conditions.iter().filter(|test| test.vars().iter().all(|var| given.contains(var))) {
        let mut breach = body.clone();
        breach.conditions.push(condition.clone().negated());
        parts.push((breach, Head::False));
    }
    if !head.atoms.is_empty() || !head.conditions.is_empty() {
        parts.push((body, Head::All(head)));
    }
    Ok(parts)
}

/// `v = expr` or `expr = v`, where only v is not given.
fn definition(condition: &Expr, given: &Set<Var>) -> Option<(Var, Expr)> {
    let Expr::Call(Op::Equal, sides, _) = condition else { return None };
    [(&sides[0], &sides[1]), (&sides[1], &sides[0])].into_iter().find_map(|(side, value)| {
        let side = if let Expr::Call(Op::Cast, widened, _) = side { &widened[0] } else { side };
        let var = side.as_var().filter(|var| !given.contains(var))?;
        value.vars().iter().all(|var| given.contains(var)).then(|| (var, value.clone().cast(side.ty())))
    })
}

fn correspondence_rules(model: &Model, id: CorrespondenceId) -> Result<Vec<Rule>, Diagnostic> {
    let correspondence = &model.correspondences[id];
    let (origin, heads) = match &correspondence.kind {
        CorrespondenceKind::Derive(atoms) => {
            let atoms = atoms.iter().cloned().chain(identifications(&model.schema, atoms)).collect();
            (Origin::Conversion(id), vec![Head::All(Conjunction::of(atoms))])
        }
        CorrespondenceKind::Reconcile(atoms) => {
            let mut replaces = false;
            visit_literals(&correspondence.body, &mut |literal| {
                let (Literal::Atom(read) | Literal::StatedBy(read, _)) = literal else { return };
                replaces |= atoms.iter().any(|given| (given.pred, given.args[0]) == (read.pred, read.args[0]));
            });
            if !replaces {
                return Err(Diagnostic::error(format!(
                    "`{}` reads no value of the attribute that it gives, on the same object",
                    correspondence.name
                ))
                .at(correspondence.span, "")
                .help("to choose among objects, use `reconcile Entity.attribute by prefer(...)` or `latest(...)`"));
            }
            (Origin::Reconciliation(id), vec![Head::All(Conjunction::of(atoms.clone()))])
        }
        CorrespondenceKind::MatchObjects { objects, .. } => {
            (Origin::Match(id), objects.iter().skip(1).map(|&other| Head::Equal(objects[0], other)).collect())
        }
        _ => return Ok(Vec::new()),
    };
    let (span, mut rules) = (correspondence.span, Vec::new());
    for mut body in bodies(&correspondence.body, span)? {
        body.calls.push((id, correspondence.tuples.clone()));
        let variables = &correspondence.variables;
        let rule =
            |head: &Head| Rule { origin, span, variables: variables.clone(), body: body.clone(), head: head.clone() };
        rules.extend(heads.iter().map(rule));
    }
    Ok(rules)
}

/// An object for which a conversion derives an identifier is identified by it, as if a source had said so.
fn identifications(schema: &Schema, derived: &[Atom]) -> Set<Atom> {
    let identifiers = schema.keys.iter().filter(|key| schema.entities[key.entity].kind == EntityKind::Identified);
    identifiers
        .flat_map(|key| {
            let parts =
                derived.iter().filter(|atom| matches!(atom.pred, Pred::Attribute(id) if key.attributes.contains(&id)));
            parts.map(|atom| Atom::new(Pred::Entity(key.entity), [atom.args[0]]))
        })
        .collect()
}

/// The ways through a body that has no `not` and no `x = y`.
pub(super) fn bodies(body: &[Literal], span: Span) -> Result<Vec<Conjunction>, Diagnostic> {
    Ok(cases(body, span)?.into_iter().map(|case| case.holds).collect())
}

fn cases(body: &[Literal], span: Span) -> Result<Vec<Case>, Diagnostic> {
    let mut all = vec![Case::default()];
    extend_cases(&mut all, body, span)?;
    Ok(all)
}

fn extend_cases(all: &mut Vec<Case>, body: &[Literal], span: Span) -> Result<(), Diagnostic> {
    for literal in body {
        if let Literal::Or(alternatives) = literal {
            let before = std::mem::take(all);
            for alternative in alternatives {
                let mut branch = before.clone();
                extend_cases(&mut branch, alternative, span)?;
                all.extend(branch);
                if all.len() > MAX_CASES {
                    return Err(Diagnostic::error(format!("the alternatives here make more than {MAX_CASES} cases"))
                        .at(span, "")
                        .help(
                            "name a group of alternatives as an entity or relationship, with assertions of its own",
                        ));
                }
            }
            continue;
        }
        for case in all.iter_mut() {
            match literal {
                Literal::Atom(atom) => case.holds.atoms.push(atom.clone()),
                Literal::Condition(test, _) => case.holds.conditions.extend(test.conjuncts().iter().cloned()),
                Literal::Compute(var, expr, _) => case.holds.computed.push((*var, expr.clone())),
                Literal::Call(id, tuples) => case.holds.calls.push((*id, tuples.clone())),
                Literal::Equal(one, other) => case.equal.push((*one, *other)),
                Literal::Not(atoms, _) => case.denied.push(atoms.clone()),
                Literal::StatedBy(atom, table) => {
                    case.holds.atoms.push(atom.clone());
                    case.holds.stated_by.push((atom.clone(), *table));
                }
                Literal::Optional(_) | Literal::Split(..) | Literal::Or(_) => {
                    return Err(Diagnostic::error("`optional` and `split` have no meaning here").at(span, ""));
                }
            }
        }
    }
    Ok(())
}
