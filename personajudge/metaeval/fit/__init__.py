"""Refitting the embedded engine's layers to a user's labels, and the files that hold them."""
