"""Meta-evaluation: what checks a judge, and makes up for its errors.

The commands are `audit`, `compare`, `correct`, `fit`, `label` and `stress`. The steps that they
share: `labels` reads people's and judges' labels, `scales` orders them, `pairing` matches the two
item by item, and `grouping` finds each item's cluster and weight. `logistic` is what `fit` fits.
"""
