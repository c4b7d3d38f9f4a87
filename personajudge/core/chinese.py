"""How firmly a Chinese text commits itself, and its characters that carry meaning."""

import re

from personajudge.core.english.words import FUNCTION_WORDS, stem, words
from personajudge.core.language import is_english
from personajudge.core.text import memoized, plain

_HAN = "\u3400-\u9fff"
_KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7af]")
_FUNCTION_CHARACTERS = frozenset(
    "的了着是在和与及你您我他她它们們这這那个個吗嗎呢吧啊呀哦啦就也都还還很有叫为為"
)
_NOT = "(?:不|没有?|沒有?|未|无法|無法|没法)(?:太|大|能|曾|被|明确|直接|具体|跟我|和我|对我){0,2}"
_TELLING = "提[到及过過起供]?|[说說讲][过過明]|告[诉訴]|透露|记载"
_INFORMATION = "信息|資訊|资料|記錄|记录|线索|印象|答案"
_DECLINES = re.compile(
    rf"{_NOT}(?:知道|清楚|[确確]定|[记記]得|了解|得知|判[断斷]|回答|确认|{_TELLING})"
    rf"|(?:[没沒]有?|无|無|找不到|查不到|缺少)[^,。;!?]{{0,12}}(?:{_INFORMATION})"
    r"|[记記]不[清得起住]|想不起|[说說]不[准好上]|信息不足|^(?:未知|不详|不詳)\W*$"
)
_NO_ANSWER = re.compile(
    r"(?:(?:对话|聊天|记录|记忆|文中|用户|你|我|他|她|中|里|从|并|该|此|这|一?点|信息){0,6}"
    rf"(?:{_NOT}(?:知道|清楚|[确確]定|得知|判[断斷]|回答|{_TELLING})[过過]?(?:相关|此|这件|事|信息)*"
    rf"|(?:[没沒]有?|无|無)(?:相[关關]|足够)?的?(?:{_INFORMATION}))|信息不足|未知|不详|不詳)(?:\W.*)?"
)
_GUESS = "可能|也[许許]|或[许許]|大概|好像|估[计計]|要[么麼]|我猜"
_GUESSES_ANYWAY = re.compile(rf"(?:但|不[过過])[^。]{{0,12}}(?:{_GUESS}|[应應][该該])|我猜")
_ALTERNATIVES = re.compile(
    rf"或(?![许許])|之一|不是[^。]{{1,12}}就是|(?:{_GUESS})[^。]{{1,20}}(?:{_GUESS}|[还還]是)"
)
_VAGUE = re.compile(
    "某|一些|有些|一[种種]|之[类類]|[几幾][个個天年次]|各[种種]|[东東]西|相[关關]|方面|一段|左右"
)
_POLARITY = re.compile(
    r"(?:很?可能|[应應][该該]|大概|[当當]然|肯定)?(?:(?P<no>否|不|[没沒])?"
    r"(?:是|[对對]|有|[会會]|能|可以|喜[欢歡])的?|(?P<not>否|不|[没沒])|[没沒][错錯]|嗯|[当當]然)[啊呀哦]?(?!\w)"
)


@memoized
def is_chinese(text: str) -> bool:
    """English may quote a Chinese name, and Chinese an English one. Japanese has kana."""
    han = re.findall(f"[{_HAN}]", text)
    english = sum(word in FUNCTION_WORDS for word in words(text))
    has_grammar = "不" in han or not _FUNCTION_CHARACTERS.isdisjoint(han)
    is_mostly = len(han) > 2 * english and (has_grammar or not is_english(text))
    return is_mostly and not is_japanese_or_korean(text)


def is_japanese_or_korean(text: str) -> bool:
    return _KANA_OR_HANGUL.search(text) is not None


@memoized
def terms(text: str) -> tuple[str, ...]:
    """Characters, numbers, and the stems of words in other scripts."""
    found = words(re.sub(f"[{_HAN}]", r" \g<0> ", text))
    return tuple(
        stem(one) for one in found if one not in _FUNCTION_CHARACTERS and one not in FUNCTION_WORDS
    )


def declines(text: str) -> bool:
    return _DECLINES.search(plain(text)) is not None


def says_there_is_no_answer(reference: str) -> bool:
    return _NO_ANSWER.fullmatch(plain(reference)) is not None


def guesses_anyway(text: str) -> bool:
    return _GUESSES_ANYWAY.search(text) is not None


def lists_guesses(text: str) -> bool:
    return _ALTERNATIVES.search(text) is not None


def vague_words(text: str) -> set[str]:
    return set(_VAGUE.findall(text))


def polarity(text: str) -> bool | None:
    """True for an answer that opens with yes, False for no, and otherwise None."""
    found = _POLARITY.match(plain(text))
    return None if found is None else not (found["no"] or found["not"])


def after_polarity(text: str) -> str:
    found = _POLARITY.match(plain(text))
    return plain(text)[found.end() :] if found else text
