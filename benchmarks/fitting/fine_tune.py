"""Train a low-rank adapter (LoRA) of an entailment model for chat. Needs torch.

usage: fine_tune.py english|multilingual

The network is written out here, as in build_graphs.py, since the published code scores all 512
relative positions of every batch. It trains in bfloat16, on the CPU.
"""

import math
import random
import sys
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch.nn import functional
from training_pairs import Example, finishing_set, held_back_set, training_set

from personajudge.core.models.embedded.models import MATCH, OUTPUTS, SUPPORT
from personajudge.core.models.embedded.weights import (
    CHAT_ENTAILMENT,
    MULTILINGUAL_ENTAILMENT,
    locate,
)

TARGET = Path(__file__).parents[2] / "personajudge/core/models/embedded" / "adapters"
SEED, RANK, SCALE, RATE, BATCH_TOKENS, MOST_TOKENS = 0, 16, 2.0, 4e-4, 1300, 128
# The half of each update that starts at zero learns quicker (LoRA+).
UP_RATE = 4
LAYERS, FROZEN, HEADS, WIDTH = 12, 4, 12, 768
MODELS = {"english": CHAT_ENTAILMENT, "multilingual": MULTILINGUAL_ENTAILMENT}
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


class Network:
    def __init__(self, language: str) -> None:
        paths = locate(MODELS[language], None)
        self.tokenizer = Tokenizer.from_file(str(paths["tokenizer.json"]))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MOST_TOKENS)
        with safe_open(paths["model.safetensors"], "pt") as file:
            self.fixed = {name: file.get_tensor(name).bfloat16() for name in file.keys()}  # noqa: SIM118
        mix = torch.tensor([FIRST_GUESS[label] for label in OUTPUTS]) * 0.5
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

    def linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        flat = x.reshape(-1, x.shape[-1])
        y = functional.linear(flat, self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"])
        if f"{name}.weight.up" in self.trained:
            down, up = (self.trained[f"{name}.weight.{part}"].bfloat16() for part in ("down", "up"))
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
            return projected.unflatten(-1, (HEADS, -1)).permute(2, 0, 1, 3).contiguous()

        def by_position(content: torch.Tensor, part: str, index: torch.Tensor) -> torch.Tensor:
            scores = content.flatten(1, 2) @ heads(relative, part)[:, 0].mT
            scores = scores.unflatten(1, content.shape[1:3])
            return scores.gather(-1, index.expand(*content.shape[:2], -1, -1))

        asking = x[:, :1] if number == LAYERS - 1 else x
        query, key, value = heads(asking, "query"), heads(x, "key"), heads(x, "value")
        index = torch.arange(asking.shape[1])[:, None] - torch.arange(length) + length - 1
        scores = query @ key.mT + by_position(query, "key", index)
        scores = scores + by_position(key, "query", index.T).mT
        attention = (scores / math.sqrt(3 * WIDTH / HEADS) + padding).softmax(-1)
        mixed = (attention @ value).permute(1, 2, 0, 3).flatten(2)
        x = self.linear(mixed, f"{name}.attention.output.dense") + asking
        x = self.norm(x, f"{name}.attention.output.LayerNorm")
        inner = functional.gelu(self.linear(x, f"{name}.intermediate.dense"))
        return self.norm(self.linear(inner, f"{name}.output.dense") + x, f"{name}.output.LayerNorm")

    def logits(self, batch: list[list[int]]) -> torch.Tensor:
        # Few distinct shapes, since the matrix library compiles a kernel for each.
        length = min(MOST_TOKENS, -(-max(map(len, batch)) // 4) * 4)
        ids = torch.tensor([one + [0] * (length - len(one)) for one in batch])
        padding = ((ids == 0) * -1e4).bfloat16()[None, :, None, :]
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


def head_of(example: Example) -> tuple[str, ...]:
    return SUPPORT if example.labels[0] in SUPPORT else MATCH


def among(logits: torch.Tensor, labels: list[tuple[str, ...]]) -> torch.Tensor:
    allowed = torch.tensor([[label in own for label in OUTPUTS] for own in labels])
    return logits.masked_fill(~allowed, -1e4)


def loss_of(logits: torch.Tensor, examples: list[Example]) -> torch.Tensor:
    every = among(logits, [*map(head_of, examples)]).logsumexp(1)
    right = among(logits, [one.labels for one in examples]).logsumexp(1)
    told = torch.tensor([one.trait is not None for one in examples])
    traits = torch.tensor([float(bool(one.trait)) for one in examples])
    of_traits = functional.binary_cross_entropy_with_logits(logits[:, -1], traits, reduction="none")
    return (every - right + 0.5 * told * of_traits).mean()


@torch.no_grad()
def report(network: Network, examples: list[Example]) -> None:
    right, seen = Counter(), Counter()
    for batch in network.batches(examples, random.Random(SEED)):
        ids, own = zip(*batch, strict=True)
        guesses = among(network.logits(list(ids)), [*map(head_of, own)]).argmax(1)
        for example, guess in zip(own, guesses.tolist(), strict=True):
            seen[example.labels[0]] += 1
            right[example.labels[0]] += OUTPUTS[guess] in example.labels
    shares = " ".join(f"{one} {right[one] / seen[one]:.2f}" for one in OUTPUTS if seen[one])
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
        loss = loss_of(network.logits(list(ids)), list(examples))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.trained.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        recent.append(loss.item())
        if schedule.last_epoch % 50 == 0:
            seconds, mean = time.monotonic() - started, sum(recent[-50:]) / 50
            print(f"step {schedule.last_epoch} of {steps}, {seconds:.0f} s: loss {mean:.3f}")


def finish(network: Network, draw: random.Random) -> None:
    unfinished = {name: weight.detach().clone() for name, weight in network.trained.items()}
    train(network, (finishing_set(draw) for _ in range(EPOCHS)), RATE / 2, draw)
    # Halfway back does better on real chats than the end (WiSE-FT, Wortsman et al. 2022).
    for name, weight in network.trained.items():
        weight.detach().lerp_(unfinished[name], 0.5)


def main(language: str) -> None:
    torch.manual_seed(SEED)
    draw = random.Random(SEED)
    network = Network(language)
    train(network, (training_set(language, draw) for _ in range(EPOCHS)), RATE, draw)
    # The multilingual model only gets worse on real chats by it.
    if language == "english":
        finish(network, random.Random(SEED))
    report(network, held_back_set(language))
    network.save(TARGET / f"{language}.safetensors")


if __name__ == "__main__":
    main(sys.argv[1])
