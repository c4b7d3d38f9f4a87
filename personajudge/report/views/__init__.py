"""A view is a function from a result to its blocks. `kinds.py` lists them."""
