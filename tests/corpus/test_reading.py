"""Plain text, encodings, folders, lists and limits."""

import gzip
import textwrap
import unicodedata

import pytest

from counterfoil.corpus.limits import MOST
from counterfoil.corpus.reading import read_corpus
from counterfoil.corpus.texts import Corpus
from counterfoil.errors import CounterfoilError

TEXTS = ["The café’s door was shut.", 'She said "no, thanks', "NA"]
CLEAN = "\n".join(TEXTS) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n \n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"".join(f"{text}\n".encode("utf-8-sig") for text in TEXTS),
        unicodedata.normalize("NFD", CLEAN),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_a_text_file_reads_the_same_however_it_was_saved(write, content):
    assert read_corpus(write("a.txt", content)).texts == TEXTS


@pytest.mark.parametrize(
    "text",
    [
        "床前明月光疑是地上霜",
        "the <unk> ate <eos> and </s>",
        "שלום עולם 👩‍🔧",
        "CC(=O)Oc1ccccc1C(=O)O",
        "only\x85three\u2028marks\x0bend\x0ca\x1cline",
        "1,a table's row,positive",
        "label\ttext",
        " ".join(["word"] * 2000),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_a_line_is_one_text_and_is_left_alone(write, text):
    assert read_corpus(write("a.txt", f"{text}\n{text}\n")).texts == [text, text]


def test_blank_lines_are_counted_or_kept(write):
    path = write("a.txt", "one\n\n  \ntwo\n\n")
    assert "skipped 3 blank texts" in read_corpus(path).describe()
    assert read_corpus(path, keep_blank=True).texts == ["one", "", "", "two", ""]


@pytest.mark.parametrize("encoding", ["windows-1252", "cp1252", "latin-1"])
def test_another_encoding_is_named_not_guessed(write, encoding):
    path = write("a.txt", ("plain\n" + CLEAN).encode("cp1252"))
    with pytest.raises(CounterfoilError, match=r"a\.txt: line 2 .*--encoding windows-1252"):
        read_corpus(path)
    assert read_corpus(path, encoding=encoding).texts[1:] == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", "", {}, "holds no text"),
        ("a.txt", "\n \n", {}, "holds no text"),
        ("a.txt", "hello".encode("utf-16-le"), {}, "--encoding utf-16le"),
        ("a.txt", "hello", {"encoding": "klingon"}, "--encoding klingon is not known"),
        ("a.txt.gz", gzip.compress(b"hello" * 99, mtime=0)[:-9], {}, "damaged"),
        ("a.txt", "a\tone\nb\ttwo\n", {"text_column": 2}, r"name it \.csv or \.tsv"),
        ("a.txt", "id,body\n1,one\n", {"text_column": "body"}, r"name it \.csv or \.tsv"),
        ("a.txt", "one\ntwo\n", {"label_column": "mood"}, "needs a table"),
        ("a.json", '["half \\ud83d"]', {}, "half of a character"),
    ],
)
def test_a_mistake_is_named(write, name, content, options, message):
    with pytest.raises(CounterfoilError, match=message):
        read_corpus(write(name, content), **options)


@pytest.mark.parametrize("name", ["nowhere.txt", "good=nowhere.txt", "", "x" * 5000])
def test_a_missing_file_is_named(name):
    with pytest.raises(CounterfoilError, match="is not a file"):
        read_corpus(name)


def test_a_text_column_meant_for_another_source_is_ignored(write):
    sources = write("a.txt", CLEAN), ["listed"], write("b.csv", "a,b\nfirst,second\n")
    assert read_corpus(*sources, text_column="b").texts == [*TEXTS, "listed", "second"]


def test_a_folder_gives_its_data_files_and_counts_the_rest(write, tmp_path):
    for name in ["b.TXT", "a/deep.txt", "README.txt", "photo.png", ".git/x.txt", "~$open.xlsx"]:
        write(name, f"from {name}\n")
    write("empty.txt", "")
    corpus = read_corpus(tmp_path)
    assert corpus.texts == ["from a/deep.txt", "from b.TXT"]
    assert "skipped 2 other files" in corpus.describe()


def test_a_folder_without_data_files_says_how_to_read_it(write, tmp_path):
    write("train.0", "one\n")
    with pytest.raises(CounterfoilError, match="name them"):
        read_corpus(tmp_path)


def test_files_take_labels_from_their_argument(write):
    good, bad = write("good.txt", "a\nb\n"), write("bad.csv", "text,label\nc,x\n")
    corpus = read_corpus(f"Good={good}", f"bad={bad}", f"good={write('x=y.txt', 'd')}", ["e"])
    assert corpus.texts == list("abcde")
    assert corpus.labels == {"label": ["Good", "Good", "bad", "Good", None]}


def test_a_file_name_may_hold_an_equals_sign(write):
    corpus = read_corpus(str(write("year=2024/a.txt", "one\n")))
    assert (corpus.texts, corpus.labels) == (["one"], {})


def test_lists_and_corpora_are_sources():
    assert read_corpus([" a ", "", None, "b\nc"]).texts == ["a", "b\nc"]
    corpus = Corpus(["a", "b"], {"mood": ["x", None]})
    assert read_corpus(corpus) is corpus
    assert read_corpus(corpus.select([1, 0]), ["c"]).labels == {"mood": [None, "x", None]}


SENTENCES = [
    "Dr. Okafor opened the surgery at nine, although nobody in the village was awake yet.",
    "Was it worth it?",
    "She thought so, and told Mr. Lindqvist as much when he came by with the post from London.",
    "It rained for the rest of the week.",
]


@pytest.mark.parametrize("width", [30, 47, 72, 80, 1000])
def test_prose_is_cut_into_sentences_whatever_its_margin(write, width):
    paragraph = textwrap.fill(" ".join(SENTENCES), width)
    path = write("a.txt", f"Chapter One\n{paragraph}\n\n{paragraph}\n")
    corpus = read_corpus(path, split_sentences=True)
    assert corpus.texts == ["Chapter One", *SENTENCES, *SENTENCES]


def test_lines_without_full_stops_are_not_run_together(write):
    lines = ["so tired", "anyone up for lunch at the new place on the corner", "rain again", "ok"]
    assert read_corpus(write("a.txt", "\n".join(lines)), split_sentences=True).texts == lines


def test_wrapped_chinese_is_joined_without_spaces(write):
    path = write("a.txt", "今天天气很好。我们\n一起去公园散步吧！\n")
    texts = read_corpus(path, split_sentences=True).texts
    assert texts == ["今天天气很好。", "我们一起去公园散步吧！"]


def test_sentences_keep_their_row_s_label(write):
    path = write("a.csv", "text,label\nIt rained. We left.,bad\nIt was fine.,good\n")
    corpus = read_corpus(path, split_sentences=True)
    assert corpus.texts == ["It rained.", "We left.", "It was fine."]
    assert corpus.labels == {"label": ["bad", "bad", "good"]}
    assert "2 rows cut into 3 sentences" in corpus.describe()


def test_a_text_past_the_limit_is_refused_unless_it_is_cut(write):
    path = write("a.csv", "id,text\n1," + "It rained today. " * 10_000)
    with pytest.raises(CounterfoilError, match=r"100,000 characters.*--split-sentences"):
        read_corpus(path)
    assert len(read_corpus(path, split_sentences=True)) == 10_000


def test_too_many_labels_are_refused():
    table = {"text": ["a"] * 1001, "label": range(1001)}
    assert read_corpus(table).labels == {}
    with pytest.raises(CounterfoilError, match="1,000 labels"):
        read_corpus(table, label_column="label")


@pytest.mark.parametrize(
    ("unit", "name", "content"),
    [
        ("bytes", "a.csv", "a" * 101),
        ("bytes", "a.csv.gz", gzip.compress(b"a" * 101, mtime=0)),
        ("bytes of plain text", "a.txt", "a" * 101),
        ("bytes of plain text", "a.txt.gz", gzip.compress(b"a" * 101, mtime=0)),
        ("lines", "a.txt", "a\n" * 101),
        ("cells", "a.csv", "a,b\n" * 101),
        ("cells", "a.jsonl", "".join(f'{{"key{n}": "a"}}\n' for n in range(11))),
    ],
    ids=lambda value: str(value)[:8],
)
def test_a_file_past_a_limit_is_refused(write, monkeypatch, unit, name, content):
    monkeypatch.setitem(MOST, unit, 100)
    with pytest.raises(CounterfoilError, match=f"limit of 100 {unit}"):
        read_corpus(write(name, content))
