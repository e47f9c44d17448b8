//! What the resolver makes of small models.
