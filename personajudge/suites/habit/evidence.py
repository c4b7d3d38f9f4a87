"""One probe's evidence scores, each under the official key of its mean."""

from collections.abc import Collection, Sequence
from math import log2
from statistics import fmean
from typing import Literal

from personajudge.suites.habit.layouts import Key
from personajudge.suites.systems import rank_scores

Mode = Literal["ranked", "context", "none"]

RANKS = 5
_MODES: dict[str, Mode] = {
    "no_memory": "none",
    "oracle_state": "none",
    "oracle_habit_state": "none",
    "full_memory": "context",
    "full_history": "context",
}


def mode_of(method: str) -> Mode:
    """Officially the method's name decides whether its ids are a ranking."""
    return _MODES.get(method.replace("-", "_"), "ranked")


def counted_ids(cited: Sequence[str], mode: Mode) -> list[str]:
    """Unknown, future and other users' ids stay, and so use up a rank."""
    return list(dict.fromkeys(cited))[: RANKS if mode == "ranked" else None]


def evidence_scores(key: Key, cited: Sequence[str], correct: bool, mode: Mode) -> dict[str, float]:
    if key.evidence is None or mode == "none":
        return {}
    ids, gold = counted_ids(cited, mode), set(key.evidence)
    scores = (_ranked if mode == "ranked" else _in_context)(key, ids, gold, correct)
    suffix = "at_5" if mode == "ranked" else "in_context"
    if shares := [_share(ids, group) for group in key.required_component_groups]:
        scores[f"component_hit_coverage_{suffix}"] = fmean(one > 0 for one in shares)
        scores[f"component_complete_coverage_{suffix}"] = fmean(one == 1 for one in shares)
        scores[f"complete_chain_rate_{suffix}"] = min(shares) == 1
    if key.temporal_context_session_ids:
        scores[f"temporal_context_recall_{suffix}"] = _share(ids, key.temporal_context_session_ids)
    return {name: float(value) for name, value in scores.items()}


def _ranked(key: Key, ids: list[str], gold: set[str], correct: bool) -> dict[str, float]:
    found = rank_scores(ids, gold)
    hits, room = len(gold.intersection(ids)), min(RANKS, len(gold))
    gains = [1 / log2(rank + 1) for rank in range(1, RANKS + 1)]
    gained = sum(gain for gain, one in zip(gains, ids, strict=False) if one in gold)
    scores = {
        "evidence_hit_rate_at_5": found.hit,
        "evidence_recall_at_5_macro": found.recall,
        "evidence_precision_at_5": hits / RANKS,
        "evidence_coverage_efficiency_at_5": hits / room,
        "evidence_mrr_at_5": found.reciprocal_rank,
        "evidence_ndcg_at_5": gained / sum(gains[:room]),
        "full_evidence_rate_at_5": found.recall == 1,
        "joint_answer_evidence_hit_rate_at_5": correct and hits > 0,
        "joint_answer_full_evidence_rate_at_5": correct and found.recall == 1,
    }
    if key.nonbinding_evidence_session_ids:
        decoys = len(set(ids).intersection(key.nonbinding_evidence_session_ids))
        scores["nonbinding_intrusion_rate_at_5"] = decoys / RANKS
        scores["clean_evidence_hit_rate_at_5"] = hits > 0 and not decoys
        scores["clean_grounded_answer_rate_at_5"] = correct and hits > 0 and not decoys
    return scores


def _in_context(key: Key, ids: list[str], gold: set[str], correct: bool) -> dict[str, float]:
    recall = _share(ids, gold)
    scores = {
        "context_evidence_recall_macro": recall,
        "context_full_evidence_rate": recall == 1,
        "joint_answer_context_evidence_hit_rate": correct and recall > 0,
    }
    if key.nonbinding_evidence_session_ids:
        scores["nonbinding_context_exposure"] = _share(ids, key.nonbinding_evidence_session_ids)
    return scores


def _share(ids: Sequence[str], wanted: Collection[str]) -> float:
    return rank_scores(ids, wanted).recall
