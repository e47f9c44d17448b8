//! Representations, their subsets, and the conditions that their values pass.

use itertools::Itertools;

use super::names::{Declared, id};
use super::scope::{Place, Scope};
use super::{Resolver, all};
use crate::base::{Diagnostic, Expr, Name, Op, Span, Type};
use crate::model::closure::reachable;
use crate::model::{Domain, DomainId};
use crate::syntax::{self, ExprKind, Ident};

fn blank(name: Name, span: Span, note: Option<String>) -> Domain {
    Domain {
        name,
        span,
        note,
        ancestors: Vec::new(),
        representation: None,
        ty: None,
        condition: None,
        declared_subset: None,
    }
}

fn mentioned(domain: &syntax::Domain) -> impl Iterator<Item = &Name> {
    let operands = domain.combination.iter().flat_map(|expr| expr.names()).map(|(name, _)| name);
    domain.parent.iter().map(|parent| &parent.text).chain(operands)
}

/// A combination of domains, as far as it has been read.
struct Combination {
    representation: DomainId,
    condition: Expr,
    declared_subset: Option<DomainId>,
    /// The named domains that hold all of its values.
    supersets: Vec<DomainId>,
}

impl Resolver<'_> {
    pub(super) fn domains(&mut self, declared: &[Declared<'_, syntax::Domain>]) {
        let blanks =
            declared.iter().map(|domain| blank(domain.name.text.clone(), domain.name.span, domain.note.clone()));
        self.model.schema.domains = blanks.collect();
        let uses = declared.iter().enumerate().flat_map(|(index, domain)| {
            mentioned(domain).filter_map(|name| id(&self.names.domains, name)).map(move |used| (index, used.index()))
        });
        let (names, uses) = (declared.iter().map(|domain| &domain.name).collect_vec(), uses.collect());
        let mut edges = Vec::new();
        for index in self.order(&names, uses, "domains") {
            let parents = match &declared[index].combination {
                Some(expr) => self.combined_domain(DomainId::new(index), expr),
                None => self.plain_domain(DomainId::new(index), &declared[index]),
            };
            match parents {
                Some(parents) => edges.extend(parents.into_iter().map(|parent| (index, parent.index()))),
                None => drop(self.names.failed.insert(names[index].text.clone())),
            }
        }
        for (domain, ancestors) in self.model.schema.domains.iter_mut().zip(reachable(declared.len(), edges)) {
            domain.ancestors = ancestors.into_iter().map(DomainId::new).collect();
        }
    }

    /// The domain that a type is on its own.
    pub(super) fn bare(&mut self, ty: Type) -> DomainId {
        let domains = &mut self.model.schema.domains;
        *self.bare_domains.entry(ty).or_insert_with(|| {
            let id = DomainId::new(domains.len());
            let domain = blank(ty.to_string().into(), Span::default(), None);
            domains.push(Domain { ancestors: vec![id], representation: Some(id), ty: Some(ty), ..domain });
            id
        })
    }

    /// The representation of a domain, unless it is abstract or a bare type.
    pub(super) fn named_representation(&self, domain: DomainId) -> Option<DomainId> {
        self.model.schema.domains[domain].representation.filter(|id| id.index() < self.names.domains.len())
    }

    fn domain(&mut self, name: &Ident) -> Option<DomainId> {
        self.find("domain", name, |names| &names.domains)
    }

    /// Fills in the domain, and gives its parents.
    fn plain_domain(&mut self, id: DomainId, declared: &syntax::Domain) -> Option<Vec<DomainId>> {
        let parent = match &declared.parent {
            Some(name) => Some(self.domain(name)?),
            None => None,
        };
        let mut domain = self.model.schema.domains[id].clone();
        let typed_parent = parent.map(|id| &self.model.schema.domains[id]).filter(|parent| parent.ty.is_some());
        match (typed_parent, declared.ty) {
            (Some(parent), Some((ty, span))) if parent.ty != Some(ty) => {
                let error = Diagnostic::error(format!(
                    "`{}` is a subset of `{}`, so it has its type",
                    domain.name, parent.name
                ));
                let help = format!("for representations of one kind of value, leave `{}` without a type", parent.name);
                return self.refuse(error.at(span, "another type").help(help));
            }
            (Some(parent), _) => {
                (domain.representation, domain.ty) = (parent.representation, parent.ty);
                domain.condition = parent.condition.clone();
                domain.declared_subset = if declared.condition.is_some() { parent.declared_subset } else { Some(id) };
            }
            (None, Some((ty, _))) => (domain.representation, domain.ty) = (Some(id), Some(ty)),
            (None, None) => {}
        }
        let inherited = domain.condition.clone();
        self.model.schema.domains[id] = domain;
        if let Some(expr) = &declared.condition {
            let own = self.value_condition(id, expr)?;
            self.model.schema.domains[id].condition = Some(Expr::all(inherited.into_iter().chain([own])));
        }
        Some(parent.into_iter().collect())
    }

    fn value_condition(&mut self, id: DomainId, expr: &syntax::Expr) -> Option<Expr> {
        let domain = &self.model.schema.domains[id];
        if domain.ty.is_none() {
            let error = Diagnostic::error(format!("`{}` has no type, so it cannot have a condition", domain.name));
            let help = format!("give it one, as in `domain {}: text where ...`", domain.name);
            return self.refuse(error.at(expr.span, "").help(help));
        }
        let mut scope = Scope::new(self, Place::Domain);
        scope.given("value".into(), expr.span, id);
        scope.condition(expr)
    }

    fn combined_domain(&mut self, id: DomainId, expr: &syntax::Expr) -> Option<Vec<DomainId>> {
        let Combination { representation, condition, declared_subset, mut supersets } = self.combination(expr)?;
        let root = &self.model.schema.domains[representation];
        let (ty, condition) = (root.ty, Expr::all(root.condition.clone().into_iter().chain([condition])));
        let condition = Some(self.within_limits(condition, expr.span)?).filter(|condition| *condition != Expr::TRUE);
        let domain = &mut self.model.schema.domains[id];
        *domain = Domain { representation: Some(representation), ty, condition, declared_subset, ..domain.clone() };
        supersets.push(representation);
        Some(supersets)
    }

    fn combination(&mut self, expr: &syntax::Expr) -> Option<Combination> {
        let op = match &expr.kind {
            ExprKind::Name(name) => return self.operand(&Ident { text: name.clone(), span: expr.span }),
            ExprKind::Operator(op @ (Op::And | Op::Or | Op::Not)) => op,
            _ => {
                let error = Diagnostic::error("a domain after `=` combines names with `and`, `or` and `not`");
                return self
                    .refuse(error.at(expr.span, "").help("for a condition, write `domain D isa Parent where ...`"));
            }
        };
        let parts = all(expr.args.iter().map(|arg| self.combination(arg)))?;
        let domains = &self.model.schema.domains;
        let representations = parts.iter().map(|part| part.representation).unique().collect_vec();
        if let [left, right, ..] = representations[..] {
            let (left, right) = (&domains[left].name, &domains[right].name);
            let error = Diagnostic::error(format!("`{left}` and `{right}` are different representations"));
            return self.refuse(error.at(expr.span, "only subsets of one domain can be combined"));
        }
        let subsets = parts.iter().filter_map(|part| part.declared_subset).unique().collect_vec();
        if let Some(&subset) = subsets.get(usize::from(*op == Op::And)) {
            let name = &domains[subset].name;
            let error = Diagnostic::error(format!("`{name}` has no `where`, so a value cannot be tested for it"));
            return self.refuse(error.at(expr.span, "").help(format!("say which values `{name}` holds, with `where`")));
        }
        let supersets = parts.iter().filter(|_| *op == Op::And).flat_map(|part| part.supersets.clone()).collect();
        let conditions = parts.into_iter().map(|part| part.condition);
        let condition = match op {
            Op::And => Expr::all(conditions),
            Op::Or => Expr::any(conditions),
            _ => Expr::all(conditions).negated(),
        };
        let representation = *representations.first()?;
        Some(Combination { representation, condition, declared_subset: subsets.first().copied(), supersets })
    }

    fn operand(&mut self, name: &Ident) -> Option<Combination> {
        let id = self.domain(name)?;
        let domains = &self.model.schema.domains;
        let Some(representation) = domains[id].representation else {
            let error = Diagnostic::error(format!("`{}` has no type, so it cannot be combined", name.text));
            return self.refuse(error.at(name.span, "").help("combine subsets of one typed domain"));
        };
        // What the whole representation passes is added once, outside any `not`.
        let shared = domains[representation].condition.as_ref().map_or(&[][..], Expr::conjuncts);
        let own = domains[id].condition.iter().flat_map(Expr::conjuncts).filter(|part| !shared.contains(part));
        let (condition, declared_subset) = (Expr::all(own.cloned()), domains[id].declared_subset);
        Some(Combination { representation, condition, declared_subset, supersets: vec![id] })
    }
}
