//! Visits everything in a body, however deep.

use crate::base::Var;

use super::Literal;

/// Calls `visit` on each literal, and on those inside it.
pub fn visit_literals<'a>(body: &'a [Literal], visit: &mut dyn FnMut(&'a Literal)) {
    for literal in body {
        visit(literal);
        match literal {
            Literal::Optional(part) => visit_literals(part, visit),
            Literal::Or(parts) => parts.iter().for_each(|part| visit_literals(part, visit)),
            _ => {}
        }
    }
}

/// Calls `visit` on each use of a variable.
pub fn visit_vars(body: &[Literal], visit: &mut dyn FnMut(Var)) {
    visit_literals(body, &mut |literal| match literal {
        Literal::Atom(atom) | Literal::StatedBy(atom, _) => atom.args.iter().for_each(|&var| visit(var)),
        Literal::Not(atoms, _) => atoms.iter().flat_map(|atom| &atom.args).for_each(|&var| visit(var)),
        Literal::Condition(test, _) => test.vars().into_iter().for_each(&mut *visit),
        Literal::Compute(var, expr, _) | Literal::Split(var, expr, _) => {
            expr.vars().into_iter().chain([*var]).for_each(&mut *visit);
        }
        Literal::Call(_, tuples) => tuples.iter().flatten().for_each(|&var| visit(var)),
        Literal::Equal(one, other) => [*one, *other].into_iter().for_each(&mut *visit),
        Literal::Optional(_) | Literal::Or(_) => {}
    });
}
