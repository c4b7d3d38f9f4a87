"""Pure statistics: no files, no models."""
