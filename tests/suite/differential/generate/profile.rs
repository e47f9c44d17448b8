//! The features of the language that a case may use, in sets that each test one area.

use Feature::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    /// With ISA, attributes and keys, on relationships too.
    Entities,
    /// `optional` in sources and targets.
    Optionals,
    /// `where`, and alternatives that a column decides.
    Tags,
    /// Alternatives in sources that no column decides.
    OpenAlternatives,
    Conversions,
    DerivedIdentifiers,
    Comparisons,
    /// One-atom, joining and recursive assertions, and functional dependencies.
    Assertions,
    /// One-atom assertions and mandatory attributes that invent objects without end.
    Cycles,
    /// Disjointness, and `not` in sources and targets.
    Negation,
    /// Several keys, of all kinds, and `identify`.
    Identity,
    Reconciliation,
    Aggregates,
}

#[derive(Clone, Copy, Debug)]
pub struct Profile(&'static [Feature]);

impl Profile {
    pub const RELATIONSHIPS: Profile = Profile(&[]);
    pub const ENTITIES: Profile = Profile(&[Entities, Optionals, Tags]);
    pub const OPEN_ALTERNATIVES: Profile = Profile(&[Entities, OpenAlternatives]);
    pub const CONVERSIONS: Profile = Profile(&[Entities, Optionals, Conversions, DerivedIdentifiers]);
    pub const COMPARISONS: Profile = Profile(&[Entities, Comparisons]);
    pub const VALUE_ASSERTIONS: Profile = Profile(&[Assertions]);
    pub const ENTITY_ASSERTIONS: Profile = Profile(&[Entities, Assertions]);
    pub const CYCLES: Profile = Profile(&[Entities, Cycles]);
    pub const NEGATION: Profile = Profile(&[Entities, Tags, Negation]);
    pub const IDENTITY: Profile = Profile(&[Entities, Optionals, Identity]);
    pub const RECONCILIATION: Profile = Profile(&[Entities, Optionals, Reconciliation]);
    pub const AGGREGATES: Profile = Profile(&[Entities, Aggregates]);
    pub const MIXED: Profile = Profile(&[Entities, Optionals, Tags, Conversions, Comparisons, Assertions, Identity]);

    pub const ALL: [Profile; 13] = [
        Profile::RELATIONSHIPS,
        Profile::ENTITIES,
        Profile::OPEN_ALTERNATIVES,
        Profile::CONVERSIONS,
        Profile::COMPARISONS,
        Profile::VALUE_ASSERTIONS,
        Profile::ENTITY_ASSERTIONS,
        Profile::CYCLES,
        Profile::NEGATION,
        Profile::IDENTITY,
        Profile::RECONCILIATION,
        Profile::AGGREGATES,
        Profile::MIXED,
    ];

    pub fn has(self, feature: Feature) -> bool {
        self.0.contains(&feature)
    }
}
