//! Draws entities, attributes, keys and relationships.

use quickcheck::Gen;

use super::dice::Dice;
use super::profile::{Feature, Profile};
use crate::differential::body::{Name, Sort};
use crate::differential::model::{Count, Derivation, Kind, Model, Predicate, Range};

pub fn schema(dice: &mut Gen, profile: Profile) -> Model {
    let mut draft = Draft { dice, profile, model: Model::default() };
    let mut relationships = 2..=3;
    if profile.has(Feature::Entities) {
        draft.hierarchy(Sort::Person, "Person", &["Pupil", "Tutor"]);
        if draft.dice.chance(50) {
            draft.hierarchy(Sort::Club, "Club", &["Team"]);
        }
        relationships = 0..=2;
    }
    for _ in 0..draft.dice.one_of(relationships) {
        draft.relationship();
    }
    draft.model
}

struct Draft<'a> {
    dice: &'a mut Gen,
    profile: Profile,
    model: Model,
}

impl Draft<'_> {
    fn hierarchy(&mut self, sort: Sort, root: Name, children: &[Name]) {
        let position = self.model.predicates.len();
        let mut entities = Vec::new();
        for name in [root].iter().chain(children) {
            if entities.is_empty() || self.profile.has(Feature::Negation) || self.dice.chance(50) {
                let parent = self.dice.pick(&entities).copied().unwrap_or(Range { sort, entity: None });
                self.model.predicates.push(Predicate {
                    name,
                    ranges: vec![parent],
                    kind: Kind::Entity { keys: Vec::new() },
                });
                entities.push(Range { sort, entity: Some(name) });
            }
        }
        self.model.predicates[position].kind = Kind::Entity { keys: self.keys(entities[0]) };
        for _ in 0..self.dice.one_of(1..=3) {
            let owner = if self.dice.chance(70) { entities[0] } else { *self.dice.one_of(&entities) };
            let range = self.range(if self.profile.has(Feature::Cycles) { 50 } else { 25 });
            // An object that exists but that no source identifies could not be counted.
            let may_be_one = !(range.sort.is_object() && self.profile.has(Feature::Aggregates));
            let counts = [Count::One, Count::One, Count::Optional, Count::Optional, Count::Many];
            let count = self.dice.one_of(counts.into_iter().filter(|count| may_be_one || *count != Count::One));
            self.attribute("has", owner, range, count);
        }
    }

    fn keys(&mut self, entity: Range) -> Vec<Vec<Name>> {
        let is_person = entity.sort == Sort::Person;
        if self.profile.has(Feature::Identity) {
            if is_person && self.dice.chance(40) {
                self.model.identifier =
                    (0..self.dice.one_of(1..=2)).map(|_| self.identifier(entity, Count::One)).collect();
            }
            return (0..self.dice.one_of(1..=3)).map(|_| self.any_key(entity)).collect();
        }
        if is_person && self.profile.has(Feature::DerivedIdentifiers) && self.dice.chance(40) {
            let number = Range { sort: Sort::Number, entity: None };
            let [from, to] = [(); 2].map(|()| self.attribute("id", entity, number, Count::One));
            self.model.derivation = Some(Derivation { from, to, by_lookup: self.dice.chance(50) });
            return vec![vec![from], vec![to]];
        }
        let is_keyed = self.dice.chance(80) || (is_person && self.profile.has(Feature::Aggregates));
        is_keyed.then(|| vec![self.identifier(entity, Count::One)]).into_iter().collect()
    }

    fn any_key(&mut self, entity: Range) -> Vec<Name> {
        if entity.sort == Sort::Club && self.dice.chance(40) {
            let owner = Range { sort: Sort::Person, entity: Some("Person") };
            return vec![self.attribute("owner", entity, owner, Count::One), self.identifier(entity, Count::One)];
        }
        let counts = [Count::One, Count::Optional, Count::Many];
        let parts = (0..self.dice.one_of([1, 1, 1, 2])).map(|_| {
            let count = self.dice.one_of(counts);
            self.identifier(entity, count)
        });
        parts.collect()
    }

    fn identifier(&mut self, entity: Range, count: Count) -> Name {
        let range = self.range(0);
        self.attribute("id", entity, range, count)
    }

    fn attribute(&mut self, stem: &str, owner: Range, range: Range, count: Count) -> Name {
        self.declare(stem, vec![owner, range], Kind::Attribute { count, reconcile: Vec::new() })
    }

    fn relationship(&mut self) {
        let arity = self.dice.one_of([1, 2, 2, 2, 2, 3]);
        let ranges = (0..arity).map(|_| self.range(55)).collect();
        let key = self.dice.pick(1..arity).filter(|_| self.profile.has(Feature::Entities) && self.dice.chance(40));
        self.declare("Link", ranges, Kind::Relationship { key });
    }

    fn declare(&mut self, stem: &str, ranges: Vec<Range>, kind: Kind) -> Name {
        let name = format!("{stem}{}", self.model.predicates.len()).leak();
        self.model.predicates.push(Predicate { name, ranges, kind });
        name
    }

    fn range(&mut self, percent_objects: u8) -> Range {
        let entities = self.model.predicates.iter().filter(|predicate| predicate.is_entity());
        match self.dice.pick(entities).filter(|_| self.dice.chance(percent_objects)) {
            Some(entity) => Range { sort: entity.ranges[0].sort, entity: Some(entity.name) },
            None => Range { sort: if self.dice.chance(75) { Sort::Number } else { Sort::Text }, entity: None },
        }
    }
}
