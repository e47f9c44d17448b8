//! What each name stands for, and what to say when it stands for nothing or for two things.

use std::ops::Deref;

use hashbrown::{HashMap, HashSet};

use super::{Resolver, all};
use crate::base::{Diagnostic, Map, Name, Span, nearest};
use crate::model::{AttributeId, CorrespondenceId, DomainId, EntityId, Range, RelationshipId, SourceId, TargetId};
use crate::syntax::{self, Declaration, Ident, Item, TYPE_NAMES};

/// Looking for the nearest name reads all names, so it stops after this many diagnostics.
const MAX_SUGGESTIONS: usize = 200;

/// Each name with its meaning and its place.
type Namespace<T> = Map<Name, (T, Span)>;

#[derive(Default)]
pub struct Names {
    pub domains: Namespace<DomainId>,
    pub entities: Namespace<EntityId>,
    pub relationships: Namespace<RelationshipId>,
    pub sources: Namespace<SourceId>,
    pub targets: Namespace<TargetId>,
    pub correspondences: Namespace<CorrespondenceId>,
    pub attributes: Map<Name, Vec<AttributeId>>,
    pub members: HashMap<(EntityId, Name), AttributeId>,
    /// Their declarations have an error, so whatever uses them fails in silence.
    pub failed: HashSet<Name>,
}

pub struct Declared<'s, T> {
    pub span: Span,
    pub note: &'s Option<String>,
    pub item: &'s T,
}

impl<T> Deref for Declared<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.item
    }
}

/// The declarations of each kind, without duplicates. A position is an id.
#[derive(Default)]
pub struct Declarations<'s> {
    pub domains: Vec<Declared<'s, syntax::Domain>>,
    pub entities: Vec<Declared<'s, syntax::Entity>>,
    pub relationships: Vec<Declared<'s, syntax::Relationship>>,
    pub assertions: Vec<Declared<'s, syntax::Assertion>>,
    pub sources: Vec<Declared<'s, syntax::Source>>,
    pub targets: Vec<Declared<'s, syntax::View>>,
    pub correspondences: Vec<Declared<'s, syntax::Correspondence>>,
    pub preferences: Vec<Declared<'s, syntax::Preference>>,
    pub mergings: Vec<Declared<'s, syntax::Merging>>,
}

pub fn id<T: Copy>(namespace: &Namespace<T>, name: &str) -> Option<T> {
    namespace.get(name).map(|(id, _)| *id)
}

pub fn words<T>(map: &Map<Name, T>) -> impl Iterator<Item = &str> {
    map.keys().map(Name::as_str)
}

fn place<T>(namespace: &Namespace<T>, name: &Ident) -> Option<Span> {
    namespace.get(&name.text).map(|(_, span)| *span)
}

fn enter<T>(namespace: &mut Namespace<T>, name: &Ident, new: fn(usize) -> T) {
    namespace.insert(name.text.clone(), (new(namespace.len()), name.span));
}

fn add<'s, T>(list: &mut Vec<Declared<'s, T>>, declaration: &'s Declaration, item: &'s T) {
    list.push(Declared { span: declaration.span, note: &declaration.note, item });
}

pub fn twice(what: &str, name: &Ident, first: Span) -> Diagnostic {
    let error = Diagnostic::error(format!("`{}` is {what} twice", name.text));
    error.at(name.span, "again here").at(first, "first here")
}

impl Names {
    /// Enters the declared name, or gives it with the place of one that it clashes with.
    fn claim<'s>(&mut self, item: &'s Item) -> Result<(), (&'s Ident, Span)> {
        let free = |name, places: &[Option<Span>]| places.iter().flatten().next().map_or(Ok(()), |at| Err((name, *at)));
        match item {
            Item::Domain(syntax::Domain { name, .. }) => {
                free(name, &[place(&self.domains, name), place(&self.entities, name)])?;
                enter(&mut self.domains, name, DomainId::new);
            }
            Item::Entity(syntax::Entity { name, .. }) => {
                free(
                    name,
                    &[place(&self.domains, name), place(&self.entities, name), place(&self.relationships, name)],
                )?;
                enter(&mut self.entities, name, EntityId::new);
            }
            Item::Relationship(syntax::Relationship { name, .. }) => {
                free(name, &[place(&self.entities, name), place(&self.relationships, name)])?;
                enter(&mut self.relationships, name, RelationshipId::new);
            }
            Item::Source(syntax::Source { view: syntax::View { name, .. }, .. }) => {
                free(name, &[place(&self.sources, name), place(&self.targets, name)])?;
                enter(&mut self.sources, name, SourceId::new);
            }
            Item::Target(syntax::View { name, .. }) => {
                free(name, &[place(&self.sources, name), place(&self.targets, name)])?;
                enter(&mut self.targets, name, TargetId::new);
            }
            Item::Correspondence(syntax::Correspondence { name, .. }) => {
                free(name, &[place(&self.correspondences, name)])?;
                enter(&mut self.correspondences, name, CorrespondenceId::new);
            }
            Item::Assertion(_) | Item::Preference(_) | Item::Merging(_) | Item::Broken(_) => {}
        }
        Ok(())
    }

    /// As in "a domain", for a name that is used where something else is needed.
    fn kind_of(&self, name: &str) -> Option<&'static str> {
        let kinds = [
            (self.domains.contains_key(name), "a domain"),
            (self.entities.contains_key(name), "an entity"),
            (self.relationships.contains_key(name), "a relationship"),
            (self.sources.contains_key(name), "a source"),
            (self.targets.contains_key(name), "a target"),
            (self.correspondences.contains_key(name), "a correspondence"),
            (TYPE_NAMES.contains(&name), "a type"),
        ];
        kinds.into_iter().find_map(|(is, kind)| is.then_some(kind))
    }

    /// Makes uses of an entity and of its attributes fail in silence.
    pub fn abandon(&mut self, entity: &syntax::Entity) {
        self.failed.insert(entity.name.text.clone());
        self.failed.extend(entity.attributes().map(|attribute| attribute.name.text.clone()));
    }
}

impl Resolver<'_> {
    pub(super) fn declare<'s>(&mut self, parsed: &'s [Declaration]) -> Declarations<'s> {
        let mut found = Declarations::default();
        for declaration in parsed {
            if let Err((name, first)) = self.names.claim(&declaration.item) {
                self.report(twice("declared", name, first).help("rename one of them"));
                self.names.failed.insert(name.text.clone());
                if let Item::Entity(entity) = &declaration.item {
                    self.names.abandon(entity);
                }
                continue;
            }
            match &declaration.item {
                Item::Domain(item) => add(&mut found.domains, declaration, item),
                Item::Entity(item) => add(&mut found.entities, declaration, item),
                Item::Relationship(item) => add(&mut found.relationships, declaration, item),
                Item::Assertion(item) => add(&mut found.assertions, declaration, item),
                Item::Source(item) => add(&mut found.sources, declaration, item),
                Item::Target(item) => add(&mut found.targets, declaration, item),
                Item::Correspondence(item) => add(&mut found.correspondences, declaration, item),
                Item::Preference(item) => add(&mut found.preferences, declaration, item),
                Item::Merging(item) => add(&mut found.mergings, declaration, item),
                Item::Broken(names) => self.names.failed.extend(names.iter().cloned()),
            }
        }
        found
    }

    /// `None` if the name's declaration has failed.
    pub(super) fn sound(&mut self, name: &str) -> Option<()> {
        if self.names.failed.contains(name) { self.give_up() } else { Some(()) }
    }

    pub(super) fn suggest<'c>(&self, name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<String> {
        let found = (self.diagnostics.len() < MAX_SUGGESTIONS).then(|| nearest(name, candidates)).flatten();
        found.map(|found| format!("did you mean `{found}`?"))
    }

    pub(super) fn unknown<'c>(&self, what: &str, name: &Ident, known: impl IntoIterator<Item = &'c str>) -> Diagnostic {
        let error = Diagnostic::error(format!("there is no {what} named `{}`", name.text));
        match self.names.kind_of(&name.text) {
            Some(kind) => error.at(name.span, format!("this is {kind}")),
            None => Diagnostic { help: self.suggest(&name.text, known), ..error.at(name.span, "") },
        }
    }

    pub(super) fn find<T: Copy>(&mut self, what: &str, name: &Ident, of: fn(&Names) -> &Namespace<T>) -> Option<T> {
        self.sound(&name.text)?;
        id(of(&self.names), &name.text).or_else(|| self.refuse(self.unknown(what, name, words(of(&self.names)))))
    }

    pub(super) fn entity(&mut self, name: &Ident) -> Option<EntityId> {
        self.find("entity", name, |names| &names.entities)
    }

    pub(super) fn table(&mut self, name: &Ident) -> Option<SourceId> {
        self.find("source", name, |names| &names.sources)
    }

    pub(super) fn tables(&mut self, names: &[Ident]) -> Option<Vec<SourceId>> {
        self.distinct("listed", names);
        all(names.iter().map(|name| self.table(name)))
    }

    pub(super) fn range(&mut self, range: &syntax::Range) -> Option<Range> {
        let name = match range {
            syntax::Range::Bare(ty, _) => return Some(Range::Value(self.bare(*ty))),
            syntax::Range::Named(name) => name,
        };
        self.sound(&name.text)?;
        let domain = id(&self.names.domains, &name.text).map(Range::Value);
        domain.or_else(|| id(&self.names.entities, &name.text).map(Range::Object)).or_else(|| {
            let known = TYPE_NAMES.into_iter().chain(words(&self.names.domains)).chain(words(&self.names.entities));
            let mut error = self.unknown("type, domain or entity", name, known);
            error.help.get_or_insert_with(|| format!("the types are {}", crate::base::ticked(TYPE_NAMES, "and")));
            self.refuse(error)
        })
    }

    /// Reports each name that comes twice.
    pub(super) fn distinct<'s>(&mut self, what: &str, names: impl IntoIterator<Item = &'s Ident>) {
        let mut seen = HashMap::new();
        for name in names {
            if let Some(first) = seen.insert(&name.text, name.span) {
                self.report(twice(what, name, first));
            }
        }
    }
}
