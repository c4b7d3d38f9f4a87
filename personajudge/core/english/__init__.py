"""Rules of English that the embedded engine applies before and beside its models."""
