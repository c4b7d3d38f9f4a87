"""Train a low-rank adapter (LoRA) of an entailment model for chat. Needs torch.

usage: fine_tune.py english|multilingual|companion|character [--bfloat16]

The last two start from the English adapter. The network is written out here, as in
build_graphs.py, since the published code scores all 512 relative positions of every batch.
It trains on the CPU; bfloat16 is quicker only on one that has instructions for it.
"""

import math
import random
import sys
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import reply_pairs
import torch
from safetensors import safe_open
from safetensors.torch import load, save_file
from tokenizers import Tokenizer
from torch.nn import functional
from training_pairs import Example, finishing_set, held_back_set, training_set

from personajudge.core.models.embedded.models import HEADS
from personajudge.core.models.embedded.weights import (
    CHARACTER,
    CHAT_ENTAILMENT,
    COMPANION,
    MULTILINGUAL_ENTAILMENT,
    adapter_of,
    locate,
)

TARGET = Path(__file__).parents[2] / "personajudge/core/models/embedded" / "adapters"
SEED, RANK, SCALE, RATE, BATCH_TOKENS, MOST_TOKENS = 0, 16, 2.0, 4e-4, 1300, 128
# The half of each update that starts at zero learns quicker (LoRA+).
UP_RATE = 4
LAYERS, FROZEN, ATTENTION_HEADS, WIDTH = 12, 4, 12, 768
# An adapter that starts from the English one leaves more layers as they are.
FROZEN_LATER = 6
MODELS = {
    one.adapter: one for one in (CHAT_ENTAILMENT, MULTILINGUAL_ENTAILMENT, COMPANION, CHARACTER)
}
FLOATS = torch.bfloat16 if "--bfloat16" in sys.argv else torch.float32
EPOCHS = 2
# Each label starts as a mix of entailment, neutral and contradiction.
FIRST_GUESS = {
    **dict.fromkeys(["said", "same"], (1, 0, 0)),
    **dict.fromkeys(["partly", "shown", "main", "partial", "held"], (0.4, 0.6, 0)),
    **dict.fromkeys(["ended", "over", "other", "unrelated"], (0, 0.6, 0.4)),
    **dict.fromkeys(["denied", "conflict"], (0, 0, 1)),
    "none": (0, 1, 0),
    "trait": (0, 0, 0),
}
# Of a later adapter's labels, these start as one of the English adapter's, and the rest at zero.
INHERITED = {
    **{label: label for label in ("said", "partly", "denied", "ended", "other", "none")},
    **{"fits": "shown", "consistent": "none", "contradicts": "denied"},
}


class Network:
    def __init__(self, adapter: str) -> None:
        self.heads = HEADS[MODELS[adapter]]
        self.outputs = [label for head in self.heads for label in head]
        paths = locate(MODELS[adapter], None)
        self.tokenizer = Tokenizer.from_file(str(paths["tokenizer.json"]))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MOST_TOKENS)
        with safe_open(paths["model.safetensors"], "pt") as file:
            self.fixed = {name: file.get_tensor(name).to(FLOATS) for name in file.keys()}  # noqa: SIM118
        if adapter in ("english", "multilingual"):
            self._start_anew()
        else:
            self._start_from_english()

    def _start_anew(self) -> None:
        mix = torch.tensor([FIRST_GUESS[label] for label in self.outputs]) * 0.5
        self.trained = {
            f"classifier.{part}": mix @ self.fixed[f"classifier.{part}"].float()
            for part in ("weight", "bias")
        }
        adapted = (*(f"deberta.encoder.layer.{at}." for at in range(FROZEN, LAYERS)), "pooler")
        for name, weight in self.fixed.items():
            if name.startswith(adapted) and weight.ndim == 2:
                outputs, inputs = weight.shape
                self.trained[f"{name}.down"] = torch.randn(RANK, inputs) / math.sqrt(3 * inputs)
                self.trained[f"{name}.up"] = torch.zeros(outputs, RANK)
        for weight in self.trained.values():
            weight.requires_grad_()

    def _start_from_english(self) -> None:
        english = [label for head in HEADS[CHAT_ENTAILMENT] for label in head]
        mix = torch.tensor([[INHERITED.get(new) == old for old in english] for new in self.outputs])
        frozen = tuple(f"deberta.encoder.layer.{at}." for at in range(FROZEN_LATER))
        self.trained = {}
        for name, saved in load(adapter_of(CHAT_ENTAILMENT)).items():
            weight = saved.float() / (SCALE if name.endswith(".up") else 1)
            weight = mix.float() @ weight if name.startswith("classifier") else weight
            self.trained[name] = weight.requires_grad_(not name.startswith(frozen))

    def linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        flat = x.reshape(-1, x.shape[-1])
        y = functional.linear(flat, self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"])
        if f"{name}.weight.up" in self.trained:
            down, up = (self.trained[f"{name}.weight.{part}"].to(FLOATS) for part in ("down", "up"))
            y = y.addmm_(flat @ down.T, up.T, alpha=SCALE)
        return y.view(*x.shape[:-1], -1)

    def norm(self, x: torch.Tensor, name: str) -> torch.Tensor:
        scale, bias = self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"]
        return functional.layer_norm(x, (WIDTH,), scale, bias, 1e-7)

    def layer(
        self, x: torch.Tensor, relative: torch.Tensor, padding: torch.Tensor, number: int
    ) -> torch.Tensor:
        name, length = f"deberta.encoder.layer.{number}", x.shape[1]

        def heads(vectors: torch.Tensor, part: str) -> torch.Tensor:
            projected = self.linear(vectors, f"{name}.attention.self.{part}_proj")
            return projected.unflatten(-1, (ATTENTION_HEADS, -1)).permute(2, 0, 1, 3).contiguous()

        def by_position(content: torch.Tensor, part: str, index: torch.Tensor) -> torch.Tensor:
            scores = content.flatten(1, 2) @ heads(relative, part)[:, 0].mT
            scores = scores.unflatten(1, content.shape[1:3])
            return scores.gather(-1, index.expand(*content.shape[:2], -1, -1))

        asking = x[:, :1] if number == LAYERS - 1 else x
        query, key, value = heads(asking, "query"), heads(x, "key"), heads(x, "value")
        index = torch.arange(asking.shape[1])[:, None] - torch.arange(length) + length - 1
        scores = query @ key.mT + by_position(query, "key", index)
        scores = scores + by_position(key, "query", index.T).mT
        attention = (scores / math.sqrt(3 * WIDTH / ATTENTION_HEADS) + padding).softmax(-1)
        mixed = (attention @ value).permute(1, 2, 0, 3).flatten(2)
        x = self.linear(mixed, f"{name}.attention.output.dense") + asking
        x = self.norm(x, f"{name}.attention.output.LayerNorm")
        inner = functional.gelu(self.linear(x, f"{name}.intermediate.dense"))
        return self.norm(self.linear(inner, f"{name}.output.dense") + x, f"{name}.output.LayerNorm")

    def logits(self, batch: list[list[int]]) -> torch.Tensor:
        # Few distinct shapes, since the matrix library compiles a kernel for each.
        length = min(MOST_TOKENS, -(-max(map(len, batch)) // 4) * 4)
        ids = torch.tensor([one + [0] * (length - len(one)) for one in batch])
        padding = ((ids == 0) * -1e4).to(FLOATS)[None, :, None, :]
        x = self.fixed["deberta.embeddings.word_embeddings.weight"][ids]
        x = self.norm(x, "deberta.embeddings.LayerNorm")
        table = self.fixed["deberta.encoder.rel_embeddings.weight"][257 - length : 256 + length]
        relative = self.norm(table[None], "deberta.encoder.LayerNorm")
        for number in range(LAYERS):
            x = self.layer(x, relative, padding, number)
        pooled = functional.gelu(self.linear(x[:, 0], "pooler.dense")).float()
        return pooled @ self.trained["classifier.weight"].T + self.trained["classifier.bias"]

    def batches(self, examples: list[Example], draw: random.Random) -> list[list[tuple]]:
        encoded = self.tokenizer.encode_batch([one[:2] for one in examples])
        rows = [(one.ids, example) for one, example in zip(encoded, examples, strict=True)]
        draw.shuffle(rows)
        found: list[list[tuple]] = [[]]
        for row in sorted(rows, key=lambda row: -(-len(row[0]) // 4)):
            if (len(found[-1]) + 1) * -(-len(row[0]) // 4) * 4 > BATCH_TOKENS:
                found.append([])
            found[-1].append(row)
        draw.shuffle(found)
        return found

    def save(self, path: Path) -> None:
        """At load, `up @ down` is added to the weight that they name."""
        scaled = {
            name: (weight.detach() * (SCALE if name.endswith(".up") else 1)).half()
            for name, weight in self.trained.items()
        }
        save_file(scaled, path)

    def head_of(self, example: Example) -> tuple[str, ...]:
        return next(head for head in self.heads if example.labels[0] in head)

    def among(self, logits: torch.Tensor, labels: list[tuple[str, ...]]) -> torch.Tensor:
        allowed = torch.tensor([[label in own for label in self.outputs] for own in labels])
        return logits.masked_fill(~allowed, -1e4)

    def loss(self, ids: list[list[int]], examples: list[Example]) -> torch.Tensor:
        logits = self.logits(ids)
        every = self.among(logits, [*map(self.head_of, examples)]).logsumexp(1)
        right = self.among(logits, [one.labels for one in examples]).logsumexp(1)
        told = torch.tensor([one.flag is not None for one in examples])
        flags = torch.tensor([float(bool(one.flag)) for one in examples])
        of_flags = functional.binary_cross_entropy_with_logits(
            logits[:, -1], flags, reduction="none"
        )
        return (every - right + 0.5 * told * of_flags).mean()


@torch.no_grad()
def report(network: Network, examples: list[Example]) -> None:
    right, seen = Counter(), Counter()
    for batch in network.batches(examples, random.Random(SEED)):
        ids, own = zip(*batch, strict=True)
        guesses = network.among(network.logits(list(ids)), [*map(network.head_of, own)]).argmax(1)
        for example, guess in zip(own, guesses.tolist(), strict=True):
            seen[example.labels[0]] += 1
            right[example.labels[0]] += network.outputs[guess] in example.labels
    shares = " ".join(f"{one} {right[one] / seen[one]:.2f}" for one in sorted(seen))
    print(f"held back, {seen.total()} pairs: {right.total() / seen.total():.3f} ({shares})")


def train(
    network: Network, sets: Iterable[list[Example]], rate: float, draw: random.Random
) -> None:
    batches = [batch for one in sets for batch in network.batches(one, draw)]
    steps, started, recent = len(batches), time.monotonic(), []
    groups = [
        {"params": [weight], "lr": rate * (UP_RATE if name.endswith(".up") else 1)}
        for name, weight in network.trained.items()
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 50, 1, 2 * (1 - step / steps))
    )
    for batch in batches:
        ids, examples = zip(*batch, strict=True)
        loss = network.loss(list(ids), list(examples))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.trained.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        recent.append(loss.item())
        if schedule.last_epoch % 50 == 0:
            seconds, mean = time.monotonic() - started, sum(recent[-50:]) / 50
            print(f"step {schedule.last_epoch} of {steps}, {seconds:.0f} s: loss {mean:.3f}")


def finish(
    network: Network, sets: Iterable[list[Example]], rate: float, draw: random.Random
) -> None:
    unfinished = {name: weight.detach().clone() for name, weight in network.trained.items()}
    train(network, sets, rate, draw)
    # Halfway back does better on real chats than the end (WiSE-FT, Wortsman et al. 2022).
    for name, weight in network.trained.items():
        weight.detach().lerp_(unfinished[name], 0.5)


def main(adapter: str) -> None:
    torch.manual_seed(SEED)
    draw = random.Random(SEED)
    network = Network(adapter)
    if adapter in reply_pairs.SETS:
        pairs = reply_pairs.SETS[adapter]
        train(network, [pairs(draw, held_back=False)], RATE, draw)
        if adapter == "companion":
            train(network, [reply_pairs.companion_finish(draw)], RATE * 0.75, draw)
            finish(network, [reply_pairs.companion_last(draw)], RATE * 0.75, draw)
        held_back = pairs(draw, held_back=True)
    else:
        train(network, (training_set(adapter, draw) for _ in range(EPOCHS)), RATE, draw)
        held_back = held_back_set(adapter)
    # The multilingual model only gets worse on real chats by it.
    if adapter == "english":
        draw = random.Random(SEED)
        finish(network, (finishing_set(draw) for _ in range(EPOCHS)), RATE / 2, draw)
    network.save(TARGET / f"{adapter}.safetensors")
    report(network, held_back)


if __name__ == "__main__":
    main(sys.argv[1])
