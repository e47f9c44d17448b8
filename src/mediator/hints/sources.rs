//! A table that would hold what no other does.

use itertools::Itertools;

use crate::base::{Name, Set, Value, Var};
use crate::mediator::Designer;
use crate::mediator::names::Names;
use crate::model::{Atom, DomainId, EntityKind, Notation, Pred, TargetId, Variable, Variables};
use crate::reason::Gap;

use super::needs::Survey;
use super::proposal::{Proposal, stem};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct NewSource {
    target: TargetId,
    complete: bool,
    /// The name, the domain and the constant of each variable.
    variables: Vec<(Name, Option<DomainId>, Option<Value>)>,
    /// What is missing, then what ties it to the other tables.
    atoms: Vec<Atom>,
    missing: usize,
    columns: Vec<Var>,
    /// Objects, each with the columns that identify it although no key says so.
    identified: Vec<(Var, Vec<Var>)>,
}

impl Survey<'_> {
    /// One for just what is missing, then one that needs no other table.
    pub fn sources(&self) -> Vec<Proposal> {
        let Some(gap) = self.designer.gap(self.study) else { return Vec::new() };
        let holding_values = gap.found.iter().filter(|atom| atom.args.iter().any(|var| gap.values.contains(var)));
        let missing = gap.atoms.iter().chain(holding_values).cloned().collect_vec();
        let denied = gap.negations.iter().map(|atoms| self.source(&gap, atoms, true));
        let stated = [missing, [&gap.found[..], &gap.atoms].concat()].map(|atoms| self.source(&gap, &atoms, false));
        denied.chain(stated).filter(|it| !it.columns.is_empty()).map(Proposal::Source).unique().collect()
    }

    fn source(&self, gap: &Gap, missing: &[Atom], complete: bool) -> NewSource {
        let schema = &self.designer.model.schema;
        let mut variables = Variables::clone(&gap.variables);
        let mut atoms = missing.iter().filter(|atom| !schema.is_bookkeeping(atom.pred)).cloned().collect_vec();
        let (count, mut identified) = (atoms.len(), Vec::new());
        let outside = gap.found.iter().chain(&gap.atoms).filter(|atom| !missing.contains(atom));
        let joined: Set<Var> = outside.flat_map(|atom| atom.args.iter().copied()).collect();
        for object in
            vars(&atoms).into_iter().filter(|var| gap.variables[*var].domain.is_none() && joined.contains(var))
        {
            let family = self.designer.catalog.family_of(object, &atoms);
            let holdings = self.holdings.iter().filter(|holding| Some(holding.family) == family);
            let mut identifiers = holdings.flat_map(|holding| self.identifiers(holding));
            let Some(identifier) = identifiers.next() else { continue };
            let mut parts = Vec::new();
            for &(id, domain) in &identifier {
                let own = atoms.iter().find(|atom| atom.pred == Pred::Attribute(id) && atom.args[0] == object);
                let part = own.map_or(Var::new(variables.len()), |atom| atom.args[1]);
                if own.is_none() {
                    let attribute = &schema.attributes[id];
                    variables.push(Variable {
                        name: attribute.name.clone(),
                        span: attribute.span,
                        domain,
                        constant: None,
                    });
                    atoms.push(Atom::new(Pred::Attribute(id), [object, part]));
                }
                parts.push(part);
            }
            let mut declared =
                schema.keys.iter().filter(|key| schema.entities[key.entity].kind == EntityKind::Declared);
            if !declared.any(|key| key.attributes.iter().eq(identifier.iter().map(|field| &field.0))) {
                identified.push((object, parts));
            }
        }
        let is_column = |var: &Var| {
            let variable = &variables[*var];
            schema.type_of(variable).is_some() && variable.constant.is_none() && variable.name != "_"
        };
        let columns = vars(&atoms[count..]).into_iter().chain(vars(&atoms)).unique().filter(is_column).collect();
        let variables = variables.into_iter().map(|it| (it.name, it.domain, it.constant)).collect();
        NewSource {
            target: self.study.derivation().target,
            complete,
            variables,
            atoms,
            missing: count,
            columns,
            identified,
        }
    }
}

impl NewSource {
    pub fn gives(&self, designer: &Designer) -> Vec<String> {
        let notation = Notation::with_names(designer.model, |_| String::new());
        self.atoms[..self.missing].iter().map(|atom| notation.pred(atom.pred)).unique().collect()
    }

    pub fn text(&self, designer: &Designer) -> String {
        let model = designer.model;
        let mut names = Names::default();
        let uses = self.atoms.iter().flat_map(|atom| &atom.args).counts();
        let spell = |(var, (name, _, constant)): (Var, &(Name, _, Option<Value>))| match (constant, uses.get(&var)) {
            (Some(constant), _) => constant.to_string(),
            (None, Some(2..)) if name == "_" => names.fresh("x"),
            (None, Some(_)) if name != "_" => names.fresh(name),
            (None, _) => "_".to_owned(),
        };
        let spelled = (0..).map(Var).zip(&self.variables).map(spell).collect_vec();
        let notation = Notation::with_names(model, |var| spelled[var.index()].clone());
        let column = |&var: &Var| {
            let filled = self
                .atoms
                .iter()
                .find_map(|atom| model.schema.range(atom.pred, atom.args.iter().position(|&it| it == var)?));
            match self.variables[var.index()].1.filter(|&domain| filled.and_then(|it| it.domain()) != Some(domain)) {
                Some(domain) => format!("{} :: {}", notation.var(var), designer.spelled_domain(domain)),
                None => notation.var(var),
            }
        };
        let identify = |(object, parts): &(Var, Vec<Var>)| {
            format!("identify([{}], {})", notation.vars(parts), notation.var(*object))
        };
        let adornments = self.identified.iter().map(identify).join(", ");
        let tables = model.sources.iter().map(|it| &it.name).chain(model.targets.iter().map(|it| &it.name));
        let wish = format!("for_{}", stem(&model.targets[self.target].name));
        format!(
            "{}source {}({})\n  :- {}{};",
            if self.complete { "complete " } else { "" },
            Names::avoiding(tables.map(Name::to_string)).fresh(&wish),
            self.columns.iter().map(column).join(", "),
            notation.atoms(&self.atoms).join(", "),
            if adornments.is_empty() { adornments } else { format!(" | {adornments}") },
        )
    }
}

fn vars(atoms: &[Atom]) -> Set<Var> {
    atoms.iter().flat_map(|atom| atom.args.iter().copied()).collect()
}
