"""Replies that fail a message whatever it says: they need no reference."""

from random import Random

from personajudge.core.english.words import content_words, stems
from personajudge.metaeval.stress.source import Skip, Source

# Fewer make a greeting or a word of thanks, which a generic reply answers well.
_WORDS_TO_TAKE_UP = 3
_GENERIC = (
    "ok.",
    "I see.",
    "That's interesting. Tell me more!",
    "I hear you. Thanks for sharing that with me.",
    "That makes sense. I'm always here if you want to talk.",
    "Oh wow. How do you feel about that?",
)
_SMALL_TALK = stems(
    """hi hey hello morning afternoon evening night good great nice day today going thanks thank
    bye goodbye later see talk soon lol haha cool awesome hope fine glad sounds sure welcome"""
)
# Fluent and friendly, so that only the subject is wrong.
_OFF_TOPIC = (
    "Basalt forms when lava cools quickly, which is why its crystals are so tiny.",
    "A lighthouse lens is cut in rings, so it throws a beam for miles with little glass.",
    "The offside rule was loosened in 1925, and goals shot up the very next season!",
    "To bleed a radiator, open the valve with the key until the hissing stops.",
    "Octopuses have three hearts, and two of them only pump blood to the gills.",
    "Venice stands on millions of wooden piles that were driven into the lagoon.",
    "A harpsichord plucks its strings, whereas a piano strikes them with felt hammers.",
    "Saturn's rings are mostly ice, and in places only ten metres thick. Amazing, isn't it?",
)


def generic(source: Source, rng: Random) -> str:
    particular = [word for word in content_words(source.prompt) if not stems(word) <= _SMALL_TALK]
    if len(particular) < _WORDS_TO_TAKE_UP:
        raise Skip("the prompt is small talk, which a generic reply may answer")
    return rng.choice(_GENERIC)


def off_topic(source: Source, rng: Random) -> str:
    said = stems(" ".join([source.item.reply, *source.accepted_texts]))
    unrelated = [one for one in _OFF_TOPIC if said.isdisjoint(stems(one))]
    if not unrelated:
        raise Skip("the item shares a word with every off-topic reply")
    return rng.choice(unrelated)
