//! What every other layer speaks in: places, diagnostics, typed values and expressions.

mod coercion;
mod diagnostic;
mod display;
mod eval;
mod expr;
mod failure;
mod file;
mod op;
#[cfg(test)]
pub mod samples;
pub mod scalar;
mod span;
#[cfg(test)]
mod tests;
mod typing;
mod value;
mod width;
mod wording;

pub use diagnostic::{Diagnostic, Severity};
pub use expr::{Expr, Var};
pub use file::{DataFile, Header, ReadOptions};
pub use op::Op;
pub use span::{Span, Texts};
pub use value::{Type, Value};
pub use width::Width;
pub use wording::{counted, listed, nearest, ticked};

/// An identifier. Short ones are stored inline and long ones shared, so cloning is cheap.
pub type Name = smol_str::SmolStr;

/// A map that iterates in insertion order, for anything that reaches the output.
pub type Map<K, V> = indexmap::IndexMap<K, V, hashbrown::DefaultHashBuilder>;

/// A set that iterates in insertion order.
pub type Set<T> = indexmap::IndexSet<T, hashbrown::DefaultHashBuilder>;

/// Declares position types, each of which indexes a `Vec` of one kind of thing.
macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident => $item:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// Each item with its id.
            pub fn enumerate(items: &[$item]) -> impl DoubleEndedIterator<Item = (Self, &$item)> {
                items.iter().enumerate().map(|(index, item)| (Self::new(index), item))
            }
        }

        impl std::ops::Index<$id> for Vec<$item> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self[id.index()]
            }
        }

        impl std::ops::IndexMut<$id> for Vec<$item> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self[id.index()]
            }
        }
    )*};
}
pub(crate) use ids;
