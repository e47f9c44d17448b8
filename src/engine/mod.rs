//! Runs plans on files.

mod functions;
