"""Any script, in any format and encoding that people's tools write, is the same corpus."""

import csv
import io
import json
import unicodedata

import openpyxl
import pytest

import counterfoil
from counterfoil import CounterfoilError

TEXTS = {
    "accents": ["Ça coûte déjà très cher, Zoë.", "Mañana será otro día, señor.", "Où est l’été ?"],
    "right to left": [
        "שלום, מה שלומך היום?",
        "\u200fمرحبا، كيف حالك اليوم؟",
        "می\u200cخواهم به خانه بروم.",
    ],
    "emoji": ["So good 👩‍👩‍👧 🇫🇷 today!", "Never again 👎🏿, really.", "1️⃣ ❤️ it all, yes."],
    "molecules": ["CC(=O)Oc1ccccc1C(=O)O", "C/C=C\\[N+](=O)[O-]", "N#C[C@@H]1CC1.[Na+]"],
    "names": ["O'Brien", "NA", "null", "Nan", "TRUE", "José-María", "007"],
}
LABELS = ["Good", " good", "GOOD ", "Good", "not  good", "not good", "not good"]


def delimited(rows, separator):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows([("Text", "Label"), *rows])
    return file.getvalue()


WRITERS = {
    "txt": lambda rows: "".join(f"{text}\r\n" for text, _ in rows),
    "csv": lambda rows: delimited(rows, ";"),
    "tsv": lambda rows: delimited(rows, "\t"),
    "json": lambda rows: json.dumps([{"text": t, "label": n} for t, n in rows], ensure_ascii=False),
    "jsonl": lambda rows: "\n".join(json.dumps({"text": t, "label": n}) for t, n in rows),
}


def check(corpus, texts):
    assert corpus.texts == texts * 7
    assert corpus.labels in ({}, {"label": (["Good"] * 4 + ["not good"] * 3) * len(texts)})
    assert corpus.labels or corpus.sources[0].format == "plain text"


def rows_of(texts, form="NFC"):
    spelled = [unicodedata.normalize(form, text) for text in texts]
    return list(zip(spelled * 7, LABELS * len(texts), strict=True))


@pytest.mark.parametrize("texts", TEXTS.values(), ids=TEXTS)
@pytest.mark.parametrize("suffix", WRITERS)
def test_notepads_utf_16_and_decomposed_accents(tmp_path, suffix, texts):
    for encoding, form in (("utf-16", "NFC"), ("utf-8-sig", "NFD")):
        path = tmp_path / f"TEXTS.{suffix.upper()}"
        path.write_bytes(WRITERS[suffix](rows_of(texts, form)).encode(encoding))
        check(counterfoil.read_corpus(path), texts)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl"])
def test_a_markdown_fence_is_no_text(tmp_path, suffix):
    content = WRITERS[suffix](rows_of(TEXTS["accents"])).strip()
    (path := tmp_path / f"pasted.{suffix}").write_bytes(f"```{suffix}\n{content}\n```\n".encode())
    check(counterfoil.read_corpus(path), TEXTS["accents"])


@pytest.mark.parametrize("texts", TEXTS.values(), ids=TEXTS)
def test_a_workbook(tmp_path, texts):
    book = openpyxl.Workbook()
    for row in [("My survey",), (), ("Text", "Label"), *rows_of(texts, "NFD")]:
        book.active.append(row)
    book.save(tmp_path / "survey.xlsx")
    check(counterfoil.read_corpus(tmp_path / "survey.xlsx"), texts)


@pytest.mark.parametrize("suffix", ["txt", "csv", "tsv", "json"])
def test_excels_windows_1252_needs_its_name(tmp_path, suffix):
    path = tmp_path / f"texts.{suffix}"
    path.write_bytes(WRITERS[suffix](rows_of(TEXTS["accents"])).encode("windows-1252"))
    with pytest.raises(CounterfoilError, match="--encoding windows-1252"):
        counterfoil.read_corpus(path)
    check(counterfoil.read_corpus(path, encoding="windows-1252"), TEXTS["accents"])


@pytest.mark.parametrize("texts", TEXTS.values(), ids=TEXTS)
@pytest.mark.parametrize("tokens", ["bpe", "word", "char"])
def test_samples_are_spelled_as_the_corpus_is(tmp_path, texts, tokens):
    options = {"method": "ngram", "tokens": tokens, "settings": {"order": 12}}
    counterfoil.train(texts * 60, tmp_path, valid=["v"], test=["t"], **options)
    samples = counterfoil.load(tmp_path).sample(200, seed=0, temperature=0.5)
    assert set(samples) >= set(texts)
    assert sum(text in texts for text in samples) > 190


@pytest.mark.parametrize("near", [True, False])
def test_a_cell_in_a_sheets_far_corner_is_refused(tmp_path, near):
    book = openpyxl.Workbook()
    book.active["XFD1048576"] = "Left behind"
    book.active["A1" if near else "XFD1048575"] = "A text"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(CounterfoilError, match="cells"):
        counterfoil.read_corpus(tmp_path / "far.xlsx")
