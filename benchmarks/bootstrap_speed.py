"""Kappa's bootstrap against a loop over scikit-learn: 10,000 resamples of 500 items."""

from time import process_time

import numpy as np
from sklearn.metrics import cohen_kappa_score

from personajudge.core.stats.agreement import kappa_estimate

ITEMS, LEVELS, DRAWS = 500, 5, 10_000


def main() -> None:
    random = np.random.default_rng(0)
    human, guess = random.integers(LEVELS, size=(2, ITEMS))
    judge = np.where(random.random(ITEMS) < 0.6, human, guess)

    started = process_time()
    resamples = (random.integers(ITEMS, size=ITEMS) for _ in range(DRAWS))
    kappas = [cohen_kappa_score(human[one], judge[one], labels=range(LEVELS)) for one in resamples]
    looped = process_time() - started
    print(f"cohen_kappa_score in a loop: {looped:.2f} CPU s, standard error {np.std(kappas):.4f}")

    # Each case is timed once and needs draws of its own, so none gains from an earlier one.
    for case, options in {
        "single items": {},
        "100 clusters": {"clusters": (np.arange(ITEMS) // 5).tolist()},
        "two sampling weights": {"weights": 1 + np.arange(ITEMS) % 2},
    }.items():
        started = process_time()
        kappa = kappa_estimate(human, judge, LEVELS, draws=DRAWS, **options)
        took = process_time() - started
        print(
            f"kappa_estimate, {case}: {took:.3f} CPU s, standard error "
            f"{kappa.standard_error:.4f}, {looped / took:.0f} times faster"
        )


if __name__ == "__main__":
    main()
