"""Meta-evaluation: what checks a judge, and makes up for its errors.

Each package is one command, whose function is in its `__init__`. The modules beside them are the
steps that they share: `labels` reads people's and judges' labels, `scales` orders them, `pairing`
matches the two item by item, and `grouping` finds each item's cluster and weight.
"""
