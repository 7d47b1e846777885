"""The cheap checks, which need only the line itself. Each fault is named as a cause for skipping it."""

import re

_LONGEST = 250  # words, in a side of a pair
RATIO = 4.0  # of the two sides' lengths. Some scripts spend three letters where others spend one
_SHORT = 12  # characters that are added to each side, so that "Yes." may have a long translation

_is_markup = re.compile(
    r"""
    ^\s*\|\s.*\s\| | ^\s*\|.*\|\s*$ | (\s\|\s[^|]{1,25}){3}$ | \t.*\t.*\t  # tables. A | can also be a stop, or a click
    | ^\s*(\{\||\|[-}+]) | [-=_*#]{5} | ^\s*(==.+==|```.*)\s*$  # their frames, rules, headings and fences
    | \{\{.*\}\} | \[\[.*\]\] | \]\(https?:  # wiki and Markdown
    | </?(?i:div|span|table|t[drh]|[uo]l|li|img|script|style|html|body|ref|a\s|!--)\b
    | (&\#?\w{2,7};.*){2} | \{[^{}]*:[^{}]*;\s*\}  # entities, and CSS
    """,
    re.VERBOSE,
).search
_may_be_markup = re.compile(r"[|\t={\[<&*#_`]|\]\(|--").search
# Bytes that were replaced, or UTF-8 that was read as Latin-1 and saved again.
is_garbled = re.compile(
    "[\ufffd\udc80-\udcff\x00]|â€[™œ\x9d“”˜¦]|(?<=[a-z])Ã[\x80-\xbf]|[ÐÑ][\x80-\xbf][ÐÑ][\x80-\xbf]"
).search


def is_markup(line: str) -> bool:
    # Its start is enough, and the patterns are not linear in length.
    return bool(_may_be_markup(line) and _is_markup(line[:600]))


def text_fault(line: str) -> str | None:
    if is_garbled(line):
        return "with garbled characters"
    return "as markup or tables" if is_markup(line) else None


def pair_fault(other: str, english: str, longest: int = _LONGEST, ratio: float = RATIO) -> str | None:
    return text_fault(other) or text_fault(english) or length_fault(other, english, longest, ratio)


def length_fault(other: str, english: str, longest: int, ratio: float) -> str | None:
    if max(other.count(" "), english.count(" ")) >= longest:
        return "as too long"
    shorter, longer = sorted([len(other) + _SHORT, len(english) + _SHORT])
    return "with sides of very unequal length" if longer > ratio * shorter else None
