"""The matcher beside plain transformers on torch, on the same candidate pairs.

python benchmarks/entailment_speed.py PYTHON

PYTHON is the interpreter of a venv with torch and transformers. It scores each candidate pair both
ways, which is what the layer reads. Our time also holds embedding, search and every feature.
Loading the models is left out on both sides. The claims are a real system's memories and HaluMem's
gold points, from chat sessions that were not in view when the early exits were set.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

import numpy as np
from score_halumem import SESSIONS_SEEN, sessions

from personajudge.cache import Cache
from personajudge.core.models.embedded import EmbeddedModels, shipped_layer
from personajudge.core.models.embedded.weights import ENTAILMENT
from personajudge.core.models.settings import EngineSettings
from personajudge.core.records import Claim
from personajudge.reconstruction.aliases import person_aliases
from personajudge.reconstruction.embedded.candidates import candidate_pairs
from personajudge.reconstruction.embedded.judge import EmbeddedClaimJudge
from personajudge.reconstruction.embedded.relations import relate
from personajudge.reconstruction.statements import state

SESSIONS = 6


def sides():
    chosen = sessions()[SESSIONS_SEEN : SESSIONS_SEEN + SESSIONS]
    gold = [Claim(value=p["memory_content"]) for one in chosen for p in one["memory_points"]]
    predicted = [Claim(value=text) for one in chosen for text in one["extracted_memories"]]
    aliases = person_aliases(None, gold, predicted)
    return [[state(claim, aliases) for claim in side] for side in (gold, predicted)]


@contextmanager
def loaded_models():
    with tempfile.TemporaryDirectory() as folder, Cache(Path(folder)) as cache:
        models = EmbeddedModels(EngineSettings(), cache)
        models.embed(["Warming up."])
        models.infer([("Warming up.", "Warm.")])
        yield models, lambda: sum(key.startswith("entailment") for key, *_ in cache.rows()) - 1


def on_torch(python, texts):
    script = Path(__file__).with_name("entailment_on_torch.py")
    given = json.dumps([ENTAILMENT.repository, ENTAILMENT.revision, texts])
    return json.loads(subprocess.check_output([python, script], input=given, text=True))


def main(python):
    gold, predicted = sides()
    with loaded_models() as (models, pairs_asked):
        started = perf_counter()
        links = asyncio.run(EmbeddedClaimJudge(models).link(gold, predicted))
        matcher, asked = perf_counter() - started, pairs_asked()
        candidates = candidate_pairs(models, gold, predicted)
    pairs = [(gold[g], predicted[p]) for g, p in candidates]
    texts = [way for a, b in pairs for way in ((a.text, b.text), (b.text, a.text))]
    torch, expected = on_torch(python, texts)
    with loaded_models() as (models, _):
        started = perf_counter()
        logits = models.infer(texts)
        network = perf_counter() - started
        in_full = relate(models, {"match": shipped_layer("match")}, pairs, None)
    early = {(one.gold, at): one.relation for at, own in enumerate(links) for one in own}
    moved = sum(early[at] != one.relation for at, one in zip(candidates, in_full, strict=True))
    print(f"{len(gold)} gold claims, {len(predicted)} predictions, {len(pairs)} candidates")
    print(f"torch: {len(texts)} pairs in {torch:.1f} s")
    print(f"our network, the same pairs: {network:.1f} s ({torch / network:.2f}x)")
    print(f"  largest difference in a logit: {np.abs(np.subtract(logits, expected)).max():.4f}")
    print(f"the matcher: {asked} pairs in {matcher:.1f} s ({torch / matcher:.2f}x)")
    print(f"  relations that the early exits change: {moved} of {len(pairs)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
