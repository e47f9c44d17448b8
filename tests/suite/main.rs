//! The one integration test binary, so that the engine is linked once.

mod cases;
mod command_line;
#[cfg(feature = "engine")]
mod differential;
mod generate;
mod layers;
#[cfg(feature = "engine")]
mod loads;
#[cfg(feature = "engine")]
mod manual;
mod minicon;
mod models;
mod support;
mod wide;
mod wording;
