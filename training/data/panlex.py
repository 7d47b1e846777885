"""PanLex extracts, which list each language's words (`txt`) under the ids of their meanings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from .files import File, Line
from .records import Record, is_dataset, read_records

_ENGLISH = "eng"


def is_panlex(record: Record) -> bool:
    return {"meaning", "txt", "langvar_uid"} <= set(record)


def read_panlex(name: File, records: Iterable[Record]) -> Iterator[Line]:
    """English comes from the same file, or from the `eng` configuration of the same dataset."""
    words, glosses, languages = [], defaultdict(list), set()
    for number, record in enumerate(records, 1):
        if (language := str(record["langvar_uid"]).partition("-")[0]) == _ENGLISH:
            glosses[record["meaning"]].append(record["txt"])
        else:
            words.append((number, record["txt"], record["meaning"]))
            languages.add(language)
    if len(languages) > 1:
        raise ValueError(f"{name} has {len(languages)} languages beside English. Extract one.")
    if not glosses and is_dataset(name):
        wanted = {meaning for _, _, meaning in words}
        for record in read_records(f"{str(name).partition(':')[0]}:{_ENGLISH}"):
            if record["meaning"] in wanted:
                glosses[record["meaning"]].append(record["txt"])
    for number, word, meaning in words:
        yield Line(number, [str(word or ""), "; ".join(str(gloss) for gloss in glosses[meaning] if gloss)])
