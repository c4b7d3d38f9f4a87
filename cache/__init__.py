"""The store of model results."""

from personajudge.cache.store import Cache, CacheError, default_directory, digest

__all__ = ["Cache", "CacheError", "default_directory", "digest"]
