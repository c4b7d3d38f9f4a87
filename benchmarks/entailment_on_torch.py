"""The entailment model as its card shows it. Reads pairs as JSON; prints seconds and logits."""

import json
import sys
from time import perf_counter

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

BATCH = 32

repository, revision, pairs = json.load(sys.stdin)
tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
model = AutoModelForSequenceClassification.from_pretrained(repository, revision=revision).eval()


def logits(batch):
    premises, hypotheses = map(list, zip(*batch, strict=True))
    inputs = tokenizer(premises, hypotheses, padding=True, truncation=True, return_tensors="pt")
    with torch.inference_mode():
        return model(**inputs).logits.tolist()


logits(pairs[:BATCH])
started = perf_counter()
found = [row for at in range(0, len(pairs), BATCH) for row in logits(pairs[at : at + BATCH])]
print(json.dumps([perf_counter() - started, found]))
