//! Assertions, one for each direction.

use super::Resolver;
use super::names::Declared;
use super::scope::{Place, Scope};
use crate::base::Span;
use crate::model::Assertion;
use crate::syntax::{self, Body};

impl Resolver<'_> {
    pub(super) fn assertion(&mut self, declared: &Declared<'_, syntax::Assertion>) {
        let forward = self.implication(declared.span, &declared.left, declared.right.as_ref());
        self.model.assertions.extend(forward);
        if let Some(right) = declared.right.as_ref().filter(|_| declared.both_ways) {
            let backward = self.implication(declared.span, right, Some(&declared.left));
            self.model.assertions.extend(backward);
        }
    }

    fn implication(&mut self, span: Span, left: &Body, right: Option<&Body>) -> Option<Assertion> {
        let mut scope = Scope::new(self, Place::Premise);
        let left = scope.draft(left);
        let on_the_left = scope.slots.len();
        scope.place = Place::Conclusion;
        let right = right.map(|right| scope.draft(right));
        scope.infer_domains();

        let mut bindings = scope.bindings([]);
        let left = scope.schedule(left, &mut bindings);
        if let Some(right) = &right {
            scope.require_shared(right, on_the_left, &bindings);
        }
        let right = right.map(|right| scope.schedule(right, &mut bindings));
        scope.infer_computed(left.iter().chain(right.iter().flatten()));

        let right = right.map(|right| scope.build(&right));
        scope.place = Place::Premise;
        let left = scope.build(&left);
        Some(Assertion { span, variables: scope.finish()?, left, right })
    }
}
