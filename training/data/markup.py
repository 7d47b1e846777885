"""Translation memories (TMX) and FieldWorks lexicons (LIFT). A row's cell is empty where the file lacks it."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from .files import File, Line, at_most, open_bytes
from .records import is_english

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_FORMATTING = "bpt", "ept", "it", "ph", "ut"  # these hold the original document's codes
_is_transcription = re.compile(r"fonipa|-x-(audio|etic|emic)", re.I).search


def read_tmx(path: File, language: str, limit: int) -> list[Line]:
    units = at_most(map(_unit, _elements(path, "tu")), limit, path)
    others = {code for _, texts in units for code in texts if not is_english(_main(code))}
    exact, related = (
        {language.lower().replace("_", "-")} & others,
        {code for code in others if _main(code) == _main(language)},
    )
    wanted = exact or related or others
    if len(set(map(_main, wanted))) > 1:
        raise ValueError(f"{path} has {', '.join(sorted(others))}, but no {language}.")
    tests = wanted.__contains__, lambda code: is_english(_main(code))
    return [
        Line(number, [next((texts[code] for code in texts if test(code)), "") for test in tests])
        for number, texts in units
    ]


def _unit(unit: Any) -> tuple[int, dict[str, str]]:
    etree.strip_elements(unit, *(f"{{*}}{tag}" for tag in _FORMATTING), with_tail=False)
    variants = unit.iterfind("{*}tuv")
    return unit.sourceline, {
        (each.get(_LANGUAGE) or each.get("lang", "")).lower(): _text(each.find("{*}seg")) for each in variants
    }


def read_lift(path: File, examples: bool) -> Iterator[Line]:
    """Each form of each entry with its English glosses, or else the example sentences."""
    for entry in _elements(path, "entry"):
        if examples:
            for example in entry.iter("example"):
                yield Line(example.sourceline, [_form(example), "".join(_english(example, "translation/form")[:1])])
        elif not entry.get("dateDeleted") and not _is_affix(entry):
            senses = entry.iter("sense", "subsense")
            glosses = [
                text for sense in senses for text in _english(sense, "gloss") or _english(sense, "definition/form")
            ]
            forms = dict.fromkeys(filter(None, map(_form, entry.xpath("lexical-unit | citation | variant"))))
            yield from (Line(entry.sourceline, [form, "; ".join(glosses)]) for form in forms or [""])


def _elements(path: File, tag: str) -> Iterator[Any]:
    with open_bytes(path) as file:
        try:
            for _, element in etree.iterparse(file, tag=f"{{*}}{tag}", resolve_entities=False):
                yield element
                element.clear()
        except etree.XMLSyntaxError as error:
            raise ValueError(f"{path}, line {error.lineno}: this is not well-formed XML ({error.msg}).") from error


def _is_affix(entry: Any) -> bool:
    """Listed alone, the suffix -a would be taken for the word a."""
    return any(kind.endswith("fix") for kind in entry.xpath("trait[@name='morph-type']/@value"))


def _form(parent: Any) -> str:
    spelt = (form for form in parent.iterfind("form") if not _is_transcription(form.get("lang", "")))
    return _text(next(spelt, parent.find("form")), "text")


def _english(parent: Any, place: str) -> list[str]:
    return [_text(each, "text") for each in parent.iterfind(place) if is_english(_main(each.get("lang", "")))]


def _text(element: Any, child: str = ".") -> str:
    found = None if element is None else element.find(child)
    return "" if found is None else " ".join("".join(found.itertext()).split())


def _main(code: str) -> str:
    return re.split("[-_]", code)[0].lower()
