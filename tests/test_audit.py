import json
from random import Random

import pytest

from benchmarks.audit import measure
from lexgraft.cli import main
from lexgraft.training.cleaning.checks import text_fault
from lexgraft.training.data.files import read_lines


def prose(lines, seed=0):
    """Sentences of a made-up language whose words follow Zipf's law."""
    random = Random(seed)
    words = [
        "".join(random.choice("ptkmnslw") + random.choice("aeiou") for _ in range(1 + min(rank // 15, 2)))
        for rank in range(3000)
    ]
    weights = [1 / (rank + 1) for rank in range(len(words))]
    return list(
        dict.fromkeys(
            " ".join(random.choices(words, weights, k=random.randint(4, 25))).capitalize() + "." for _ in range(lines)
        )
    )


@pytest.fixture
def audit(tmp_path, capsys):
    def audit(name, lines, *options):
        (tmp_path / name).write_bytes(b"\n".join(line if isinstance(line, bytes) else line.encode() for line in lines))
        out = tmp_path / f"clean-{name}.gz"
        assert main(["audit", str(tmp_path / name), "--json", "--out", str(out), *options]) == 0
        figures = json.loads(capsys.readouterr().out)
        assert figures["lines"] == len(lines)
        return {kind: round(share * len(lines)) for kind, share in figures["shares"].items() if share}, list(
            read_lines(out)
        )

    return audit


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 0.9])
def test_planted_templates_are_discovered(share):
    found, mistaken, *_ = measure(prose(3000), share)
    assert found >= 0.95 * bool(share) and mistaken < 0.02


def test_planted_templates_are_discovered_in_real_text(data):
    found, _, flagged, _ = measure(list(dict.fromkeys(read_lines(data / "new/is/text.txt.xz"))), 0.16)
    assert found >= 0.95 and flagged < 0.02


@pytest.mark.parametrize(("frame", "expected"), [("{} ne {} pas {}.", 0), ("{} lies near {} {}.", 40)])
def test_a_construction_of_the_language_is_no_template(audit, frame, expected):
    clean, random = prose(500), Random(0)
    framed = [frame.format(*random.sample(" ".join(clean).replace(".", "").split(), 3)) for _ in range(40)]
    assert audit("text.txt", clean + framed)[0].get("templated", 0) == expected


def test_each_fault_is_counted_and_removed(audit):
    clean = prose(1000)
    faults = {
        "duplicate": clean[:3],
        "markup": ["| a | b | c |", '<div class="x">pa</div>', "{{Infobox|name=pa}}", "== Tika =="],
        "invalid_utf8": [b"pa \xff ti", "re\ufffdn", "itâ€™s"],
        "wrong_script": ["Это совсем другой язык."],
        "wrong_language": [
            "This sentence was plainly written in the English language.",
            "Dieser Satz ist in einer ganz anderen Sprache geschrieben.",
        ],
        "empty": [" "],
    }
    counts, kept = audit(
        "text.txt", [*clean[:500], *(line for lines in faults.values() for line in lines), *clean[500:]]
    )
    assert counts == {kind: len(lines) for kind, lines in faults.items()} | {"clean": len(clean)}
    assert kept == clean


def test_pairs_are_filtered_by_length_score_and_overlap(audit, tmp_path):
    (tmp_path / "test").write_text("It rains.\none two three four five six seven eight nine ten eleven\n")
    good = ["Ja.\tYes, indeed.\t0.9", "Dit is koud.\tIt is cold.\t0.5"]
    bad = [
        "Ja.\tYes, indeed.\t0.8",
        f"Nee.\t{'no ' * 30}\t1",
        "Hy eet.\tShe sleeps.\t0.1",
        "Dit reën.\tit rains\t1",
        "Alleen.\t\t1",
    ]
    bad.append("Twee drie vier vyf ses sewe agt.\tSo, two three four five six seven eight nine ten eleven.\t1")
    counts, kept = audit("pairs.tsv", good + bad, "--score-column", "3", "--test", str(tmp_path / "test"))
    assert counts == {"duplicate": 1, "length": 1, "low_score": 1, "test_overlap": 2, "empty": 1, "clean": 2}
    assert kept == good


@pytest.mark.parametrize("line", ["मैं घर गया | वह आया | हम खाए |", "|Khi ge ||gam-e ra |khi"])
def test_a_bar_can_be_a_stop_or_a_letter(line):
    assert text_fault(line) is None


def test_a_missing_score_is_named_and_nothing_is_written(tmp_path, capsys):
    (tmp_path / "a.tsv").write_text("a\tb\t1\nc\td\n")
    assert main(["audit", str(tmp_path / "a.tsv"), "--score-column", "3", "--out", str(tmp_path / "b.tsv")]) == 1
    assert "a.tsv, line 2: column 3 holds no score" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["a.tsv"]
