import math
import os
import subprocess
import sys

import numpy as np
import pytest

from personajudge.cache import Cache
from personajudge.core.models.embedded import EmbeddedModels, Inference, Layer
from personajudge.core.models.embedded.signals import backing_signals
from personajudge.core.models.embedded.weights import CHAT_ENTAILMENT, EMBEDDING, ENTAILMENT
from personajudge.core.models.settings import EngineSettings

DOG = ("Mina has a greyhound.", "Mina has a dog.")
# Contradiction, entailment and neutral, from the published model on torch.
REFERENCE = {
    DOG: [-3.885, 4.514, -0.928],
    ("Mina lives in Leeds.", "Mina does not live in Leeds."): [5.688, -3.131, -2.541],
    ("Mina plays chess on Sundays with her neighbour.", "Mina is a nurse."): [4.315, -4.393, 0.11],
    # Long enough to reach the logarithmic position buckets.
    ("Mina keeps bees. " + "The weather was mild that week. " * 40, "Mina keeps insects."): [
        -2.423,
        3.023,
        -0.55,
    ],
}


@pytest.mark.models
def test_the_shipped_graph_gives_the_published_models_logits(models):
    np.testing.assert_allclose(models.infer(list(REFERENCE)), list(REFERENCE.values()), atol=0.002)


@pytest.mark.models
def test_padding_a_batch_does_not_change_a_result(models):
    pairs = [("It rained. " * count + DOG[0], DOG[1]) for count in (20, 0, 5)]
    network = models._network(ENTAILMENT)
    [together] = network.outputs(pairs)
    for at, pair in enumerate(pairs):
        [alone] = network.outputs([pair])
        np.testing.assert_allclose(together[at], alone[0], atol=1e-4)


@pytest.mark.models
def test_a_vector_does_not_depend_on_its_neighbours(models):
    network = models._network(EMBEDDING)
    [alone] = network.outputs(["bees"])
    _, among_others = network.outputs(["The weather was mild. " * 9, "bees"])
    assert np.array_equal(alone[0], among_others[1])


@pytest.mark.models
def test_a_reading_in_eight_bits_does_not_depend_on_its_batch(models):
    pairs = [(f"User: I keep {count} hives.{' Yes.' * count}", "Keeps bees") for count in range(7)]
    network = models._network(CHAT_ENTAILMENT)
    together = {at: one for batch in network.outputs(pairs) for at, one in batch.items()}
    for at, pair in enumerate(pairs):
        [alone] = network.outputs([pair])
        np.testing.assert_allclose(together[at], alone[0], atol=1e-4)


@pytest.mark.models
def test_vectors_have_unit_length_and_follow_meaning(models):
    vectors = models.embed(["I keep bees.", "I am a beekeeper.", "The train was late.", ""])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.001)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


@pytest.mark.models
def test_results_follow_the_order_asked_with_repeats(models):
    forward, backward, again = models.infer([DOG, DOG[::-1], DOG])
    assert forward == again
    assert forward.entails > 0 > backward.entails


@pytest.mark.models
def test_cached_results_are_equal_and_load_no_network(models, real_cache, tmp_path):
    fresh = [models.embed(["only here"]).tolist(), models.infer([("Only here.", "Here.")])]
    code = """
import sys, pathlib
from personajudge.cache import Cache
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.settings import EngineSettings
models = EmbeddedModels(EngineSettings(model_dir="nowhere"), Cache(pathlib.Path(sys.argv[1])))
print([models.embed(["only here"]).tolist(), models.infer([("Only here.", "Here.")])])
print({"onnxruntime", "tokenizers", "huggingface_hub", "torch"} & set(sys.modules))
"""
    command = [sys.executable, "-c", code, os.fspath(real_cache.directory)]
    printed = subprocess.check_output(command, text=True, cwd=tmp_path)
    assert printed.splitlines() == [str(fresh), "set()"]


def test_asking_nothing_needs_no_model(tmp_path):
    with Cache() as cache:
        absent = EmbeddedModels(EngineSettings(model_dir=tmp_path), cache)
        assert absent.embed([]).shape == (0, 384)
        assert absent.infer([]) == absent.cosines([]) == []


@pytest.mark.parametrize("text", ["", " ", "cut \ud83d", "\x00", "成都 🐝", "[SEP]"], ids=ascii)
@pytest.mark.models
def test_odd_text_gives_finite_signals(models, text):
    for signals in backing_signals(models, [(text, "Mina keeps bees."), ("Bees.", text)]):
        assert all(map(math.isfinite, signals.values()))


@pytest.mark.models
def test_a_long_premise_is_cut_with_a_warning_and_the_hypothesis_is_kept(models, caplog):
    premise = "Mina lives in Leeds. " + "The weather was mild that week. " * 90
    [inference] = models.infer([(premise, "Mina does not live in Leeds.")])
    assert inference.contradicts > 0
    assert "1 text pair(s) were cut" in caplog.text


def test_the_signature_names_both_revisions(models):
    described = models.describe()
    assert described["entailment_model"] == "cross-encoder/nli-deberta-v3-small@fa2804872c3b"
    assert described["embedding_model"] == "Xenova/all-MiniLM-L6-v2@751bff37182d"


def test_log_odds_set_one_label_against_the_other_two():
    inference = Inference(*np.log([0.1, 0.6, 0.3]))
    assert inference.entails == pytest.approx(math.log(0.6 / 0.4))
    assert inference.contradicts == pytest.approx(math.log(0.1 / 0.9))


def test_a_layer_is_a_softmax_that_does_not_overflow_or_guess_a_missing_feature():
    layer = Layer(fitted_on="nothing", weights={"no": {}, "yes": {"bias": math.log(3), "x": 1}})
    assert layer.probabilities({"x": 0}) == pytest.approx({"no": 0.25, "yes": 0.75})
    assert layer.probabilities({"x": 1e6}) == {"no": 0, "yes": 1}
    with pytest.raises(KeyError):
        layer.probabilities({})


@pytest.mark.parametrize(
    ("available", "first"),
    [
        (["CoreMLExecutionProvider", "CPUExecutionProvider"], ("CPUExecutionProvider", {})),
        (
            ["TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"],
            ("CUDAExecutionProvider", {"use_tf32": "0"}),
        ),
    ],
)
def test_a_gpu_is_preferred_at_full_precision_with_the_cpu_behind_it(monkeypatch, available, first):
    from personajudge.core.models.embedded import runtime

    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: available)
    providers = runtime._providers()
    assert (providers[0], providers[-1][0]) == (first, "CPUExecutionProvider")
