//! What a target seems to lack, and the proposals that might supply each thing.

use itertools::Itertools;

use crate::base::{Map, Set};
use crate::logic::{Head, Origin};
use crate::mediator::holdings::{Field, Holding};
use crate::mediator::{Designer, Reason, Study};
use crate::model::{
    Atom, AttributeId, CorrespondenceKind, DomainId, Literal, Pred, SourceId, Variables, visit_literals,
};

use super::proposal::{Proposal, stem};

const MAX_NEEDS: usize = 12;
const MAX_OPTIONS: usize = 7;
/// How many different holdings are looked at, of the tables that are read and again of those that are not.
const MAX_HOLDINGS: usize = 8;

/// Proposals that would each supply one thing, the likeliest first.
pub(super) struct Need {
    pub options: Vec<Proposal>,
    /// Those of them that nothing in the model suggests anyone could write.
    pub guesses: Vec<Proposal>,
}

pub(super) struct Survey<'a> {
    pub designer: &'a Designer<'a>,
    pub study: &'a Study,
    /// The tables that are read, and those that something might bring in.
    tables: Vec<SourceId>,
    pub holdings: Vec<Holding>,
    /// Each position that the target, or a conversion that serves it, reads, with the domain that it is read in.
    asked: Map<(Pred, usize), Option<DomainId>>,
    /// What some conversion derives.
    derived: Set<Pred>,
    negations: Vec<&'a [Atom]>,
}

impl<'a> Survey<'a> {
    pub fn new(designer: &'a Designer<'a>, study: &'a Study, unread: &Map<SourceId, Reason>) -> Self {
        let open = unread.iter().filter(|(_, reason)| reason.may_be_mended()).map(|(&table, _)| table).collect_vec();
        let tables = [&study.reach.tables[..], &open];
        let holdings = |tables: &'_ [SourceId]| {
            tables.iter().flat_map(|&table| designer.holdings(table)).unique().take(MAX_HOLDINGS).collect_vec()
        };
        let holdings = tables.into_iter().flat_map(holdings).unique().collect();
        let (asked, derived, negations) = Default::default();
        let mut survey = Self { designer, study, tables: tables.concat(), holdings, asked, derived, negations };
        for target in study.derivations.iter().rev().map(|it| &designer.model.targets[it.target]) {
            visit_literals(&target.body, &mut |literal| match literal {
                Literal::Atom(atom) => survey.ask(atom, &target.variables),
                Literal::Not(atoms, _) => survey.negations.push(atoms),
                _ => {}
            });
        }
        survey.follow_conversions();
        survey
    }

    fn ask(&mut self, atom: &Atom, variables: &Variables) {
        for (position, &var) in atom.args.iter().enumerate() {
            self.asked.entry((atom.pred, position)).or_insert(variables[var].domain);
        }
    }

    fn follow_conversions(&mut self) {
        let rules = &self.designer.catalog.logic.rules;
        let conversions = rules.iter().filter_map(|rule| match (&rule.head, rule.origin) {
            (Head::All(head), Origin::Conversion(_)) => Some((rule, &head.atoms)),
            _ => None,
        });
        let mut pending = conversions.collect_vec();
        self.derived.extend(pending.iter().flat_map(|(_, results)| *results).map(|atom| atom.pred));
        while let Some(place) = pending.iter().position(|(_, results)| results.iter().any(|it| self.is_asked(it.pred)))
        {
            let (rule, _) = pending.swap_remove(place);
            rule.body.atoms.iter().for_each(|atom| self.ask(atom, &rule.variables));
        }
    }

    fn is_asked(&self, pred: Pred) -> bool {
        self.asked.contains_key(&(pred, 0))
    }

    /// Whether a table shows this value although nothing reads it, which suggests that it is there to be matched.
    pub fn is_spare(&self, field: &Field) -> bool {
        field.1.is_some() && !self.wants(field.0)
    }

    pub fn wants(&self, attribute: AttributeId) -> bool {
        self.is_asked(Pred::Attribute(attribute))
    }

    pub fn needs(&self) -> Vec<Need> {
        let likely = self.conversions().into_iter().chain(self.marks()).chain(self.links());
        let needs = likely.map(|options| Need { options, guesses: Vec::new() }).chain(self.derivations());
        let mut seen = Set::default();
        let needs = needs.filter_map(|mut need| {
            need.options.truncate(MAX_OPTIONS);
            need.options.retain(|option| seen.insert(option.clone()));
            (!need.options.is_empty()).then_some(need)
        });
        needs.take(MAX_NEEDS).collect()
    }

    /// For each domain that a value cannot leave: the direct conversion, a step that completes a chain, the way back.
    fn conversions(&self) -> Vec<Vec<Proposal>> {
        let model = self.designer.model;
        let met = self.study.derivations.iter().flat_map(|it| &it.rewriting.gaps).map(|gap| (gap.from, gap.to));
        let steps = model.correspondences.iter().filter_map(|conversion| {
            let CorrespondenceKind::Convert { input, .. } = conversion.kind else { return None };
            conversion.variables[input].domain.zip(conversion.variables[*conversion.outputs().first()?].domain)
        });
        let steps = steps.map(|step| self.representations(step)).collect_vec();
        let options = |(from, to)| {
            let first = steps.iter().filter(|step| step.1 == to).map(|step| (from, step.0));
            let last = steps.iter().filter(|step| step.0 == from).map(|step| (step.1, to));
            let all = std::iter::once((from, to)).chain(last.interleave(first)).chain([(to, from)]);
            all.filter(|step| step.0 != step.1 && !steps.contains(step))
                .map(|(from, to)| Proposal::Convert(from, to))
                .collect()
        };
        let gaps = met.chain(self.tables.iter().flat_map(|&table| self.unconverted(table)));
        gaps.map(|gap| self.representations(gap)).unique().take(MAX_NEEDS).map(options).collect()
    }

    fn representations(&self, (from, to): (DomainId, DomainId)) -> (DomainId, DomainId) {
        let schema = &self.designer.model.schema;
        (schema.representation(from), schema.representation(to))
    }

    /// A rewriting meets these only once everything else is in place.
    fn unconverted(&self, table: SourceId) -> impl Iterator<Item = (DomainId, DomainId)> {
        let (model, description) = (self.designer.model, self.designer.catalog.logic.description(table));
        let atoms = description.facts.iter().map(|fact| &fact.atom);
        let cells =
            atoms.flat_map(|atom| atom.args.iter().enumerate().map(|(position, &var)| ((atom.pred, position), var)));
        cells.filter(|(_, var)| description.shown[var.index()]).filter_map(move |(at, var)| {
            let (from, to) = model.sources[table].variables[var].domain.zip(*self.asked.get(&at)?)?;
            (model.schema.domains[to].ty.is_some() && model.chains(from, to, at).is_empty()).then_some((from, to))
        })
    }

    fn marks(&self) -> impl Iterator<Item = Vec<Proposal>> {
        self.negations.iter().map(|atoms| {
            let tables = self.designer.stating(atoms).into_iter();
            tables.filter(|&id| !self.designer.model.sources[id].complete).map(Proposal::Complete).collect()
        })
    }

    /// For each attribute that is asked for, conversions from what the tables that lack it have instead.
    fn derivations(&self) -> impl Iterator<Item = Need> {
        let asked = self.asked.iter().filter_map(|(at, &domain)| match at {
            (Pred::Attribute(id), 1) if domain.is_some() => Some((*id, domain)),
            _ => None,
        });
        asked.map(|wanted| self.derivation(wanted)).sorted_by_key(|need| need.options.len() == need.guesses.len())
    }

    fn derivation(&self, wanted: Field) -> Need {
        let (catalog, pred) = (&self.designer.catalog, Pred::Attribute(wanted.0));
        let family = catalog.family_at(pred, 0);
        let lacking = self.holdings.iter().filter(|it| Some(it.family) == family && it.field(wanted.0).is_none());
        let is_given = self.derived.contains(&pred) || self.tables.iter().any(|&table| self.shows(table, wanted.0));
        let (mut related, mut guessed) = (Vec::new(), Vec::new());
        for holding in lacking {
            let values = holding.fields.iter().copied().filter(|field| field.1.is_some());
            let akin =
                values.clone().filter(|field| (!is_given || self.is_spare(field)) && self.are_akin(*field, wanted));
            related.push(akin.collect_vec());
            if !is_given {
                guessed.extend(self.identifiers(holding));
                let is_idle =
                    |field: &Field| self.is_spare(field) && !holding.keys.iter().any(|key| key.contains(&field.0));
                guessed.push(values.filter(is_idle).collect());
            }
        }
        let proposals = |inputs: Vec<Vec<Field>>| {
            let inputs = inputs.into_iter().filter(|inputs| !inputs.is_empty()).unique();
            inputs.map(|inputs| Proposal::Derive(inputs, vec![wanted])).collect_vec()
        };
        let (likely, mut guesses) = (proposals(related), proposals(guessed));
        guesses.retain(|guess| !likely.contains(guess));
        Need { options: [likely, guesses.clone()].concat(), guesses }
    }

    fn shows(&self, table: SourceId, attribute: AttributeId) -> bool {
        let description = self.designer.catalog.logic.description(table);
        let mut atoms = description.facts.iter().map(|fact| &fact.atom);
        atoms.any(|atom| atom.pred == Pred::Attribute(attribute) && description.shown[atom.args[1].index()])
    }

    /// Whether the names of two attributes have a word in common, as `first_name` and `full_name` do.
    fn are_akin(&self, one: Field, other: Field) -> bool {
        let [one, other] = [one, other].map(|field| stem(&self.designer.model.schema.attributes[field.0].name));
        one.split('_').any(|word| other.split('_').contains(&word))
    }

    /// The keys of a holding that consist of values.
    pub fn identifiers(&self, holding: &Holding) -> Vec<Vec<Field>> {
        let value = |&part: &AttributeId| holding.field(part).filter(|field| field.1.is_some());
        holding.keys.iter().filter_map(|parts| parts.iter().map(value).collect()).collect()
    }
}
