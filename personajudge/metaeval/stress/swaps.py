"""Joined with `metaeval.stress.wrong_answers`."""

from personajudge.metaeval.stress.wrong_answers import wrong_numbers as wrong_numbers
