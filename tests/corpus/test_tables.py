"""Tables in every format, as people save them."""

import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from counterfoil.corpus.delimited import read_delimited
from counterfoil.corpus.limits import MOST
from counterfoil.corpus.reading import read_corpus
from counterfoil.errors import CounterfoilError

TEXTS = [
    "The café was warm, and the staff were kind.",
    '"Never again" was all she said.',
    "NA",
    "We waited an hour; nobody came.",
    "Best bread in town.\nGo early.",
    "I would go back tomorrow.",
]
LABELS = ["good", "bad", "bad", "bad", "good", "good"]
HEADER = ["id", "text", "label"]
ROWS = [[number, *cells] for number, cells in enumerate(zip(TEXTS, LABELS, strict=True), 1)]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)

LAYOUTS = {
    "clean": [HEADER, *ROWS],
    "capitals and spaces": [["ID ", "Text ", " LABEL"], *ROWS],
    "another language": [["Nr", "Satz", "label"], *ROWS],
    "a question as a name": [["id", "What did you think of us?", "label"], *ROWS],
    "reversed": [row[::-1] for row in [HEADER, *ROWS]],
    "title": [["Reviews of the bakery"], [], HEADER, *ROWS],
    "padded title": [["Review", "", ""], HEADER, *ROWS],
    "export details": [["Exported", "2024-05-01"], ["By", "Ana"], [], HEADER, *ROWS],
    "two header rows": [["About", "About", "Result"], HEADER, *ROWS],
    "empty rows": [[], HEADER, *ROWS[:2], [], ["", "", ""], *ROWS[2:], ["", "", ""]],
    "empty columns": [["", *row, ""] for row in [HEADER, *ROWS]],
    "two files joined": [HEADER, *ROWS[:3], HEADER, *ROWS[3:]],
    "no header": [row[1:] for row in ROWS],
}


def delimited(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def workbook(*sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def is_the_table(corpus):
    return (corpus.texts, corpus.labels) == (TEXTS, {"label": LABELS})


WRITERS = {
    "commas.csv": delimited,
    "semicolons.CSV": lambda rows: delimited(rows, ";"),
    "tabs.csv": lambda rows: delimited(rows, "\t"),
    "declared.csv": lambda rows: "sep=|\r\n" + delimited(rows, "|"),
    "quoted.csv": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "marked.csv": lambda rows: delimited(rows).encode("utf-8-sig"),
    "packed.csv.gz": lambda rows: gzip.compress(delimited(rows).encode()),
    "tabs.tsv": lambda rows: delimited(rows, "\t"),
    "quoted.tsv": lambda rows: delimited(rows, "\t", quoting=csv.QUOTE_NONNUMERIC),
    "wide.tsv": lambda rows: delimited(rows, "\t").encode("utf-16"),
    "book.xlsx": workbook,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", WRITERS)
def test_a_table_reads_the_same_however_it_was_saved(write, name, layout):
    assert is_the_table(read_corpus(write(name, WRITERS[name](LAYOUTS[layout]))))


DOCUMENTS = {
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "array.json": json.dumps(RECORDS, indent=2),
    "array.jsonl": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "rows.json": json.dumps([HEADER, *ROWS]),
    "columns.json": json.dumps(FRAME.to_dict("list")),
    "pandas.json": FRAME.to_json(),
    "by-row.json": FRAME.to_json(orient="index"),
    "indexed.csv": FRAME.to_csv(),
    "table.parquet": FRAME.assign(vector=[[0.5, 1.0]] * 6).to_parquet(),
    "notes-first.xlsx": workbook([["Read me first"]], [HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_format_gives_the_same_corpus(write, name):
    assert is_the_table(read_corpus(write(name, DOCUMENTS[name])))


@pytest.mark.parametrize("source", [FRAME, FRAME.convert_dtypes(), FRAME.to_dict("list"), RECORDS])
def test_a_table_in_memory_is_a_source(source):
    assert is_the_table(read_corpus(source))


def test_missing_values_are_not_words():
    frame = pd.DataFrame({"text": ["a", None, "nan", "c"], "label": [1, 2, None, 1]})
    for source in (frame, frame.convert_dtypes()):
        corpus = read_corpus(source)
        assert (corpus.texts, corpus.labels) == (["a", "nan", "c"], {"label": ["1", None, "1"]})


def test_squad_gives_its_questions(write):
    paragraph = {"context": "Bees hum.", "qas": [{"question": "Who hums?"}, {"question": "Why?"}]}
    path = write("a.json", json.dumps({"data": [{"title": "Bees", "paragraphs": [paragraph]}]}))
    assert read_corpus(path).texts == ["Who hums?", "Why?"]


def test_what_is_left_out_is_counted(write):
    rows = [["Reviews of the bakery"], HEADER, *ROWS, HEADER, [7, " ", "bad"]]
    (origin,) = read_corpus(write("a.xlsx", workbook(rows, [["Notes"]]))).sources
    kinds = ["smaller sheet", "title row", "repeated header", "blank text"]
    assert origin.skipped == dict.fromkeys(kinds, 1)


@pytest.mark.parametrize(
    "texts",
    [
        ['"It never closes', "and so on", "and on"],
        ['"It opens here', "is not swallowed", 'and closes here"'],
        ['"A whole quotation"', "a plain one", "and another"],
        ['"Well, a whole quotation"', "a plain one, too", "and another"],
        ['"Half" of it is quoted', '"a, b"', " spaces stay "],
    ],
)
def test_quotes_in_an_unquoted_tsv_are_text(write, texts):
    path = write("a.tsv", "".join(f"ham\t{text}\n" for text in texts))
    assert read_corpus(path, text_column=2).texts == texts


def test_excel_s_quotes_round_commas_are_not_text(write):
    path = write("a.tsv", 'id\ttext\r\n1\t"Well, yes"\r\n2\tNo\r\n3\tMaybe\r\n')
    assert read_corpus(path).texts == ["Well, yes", "No", "Maybe"]


@pytest.mark.parametrize(("separator", "usual"), [(",", ","), (";", ","), ("\t", "\t")])
@given(st.lists(st.text('ab,;" \n').map(lambda text: f"a{text}"), min_size=1))
@example(["a;"])
@example(["a,\n,;", "a,\n,;"])
def test_whatever_a_csv_writer_writes_is_read_back(separator, usual, texts):
    rows = [("id", "text"), *((str(number), text) for number, text in enumerate(texts))]
    assert read_delimited(delimited(rows, separator, lineterminator="\n"), usual) == rows


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "text\nWell, yes\nNo\nMaybe\n", ["Well, yes", "No", "Maybe"]),
        ("a.csv", 'id, text\n1, "Well, yes"\n2, No\n', ["Well, yes", "No"]),
        ("a.csv", "It rained all day.\nWe left.\n", ["It rained all day.", "We left."]),
        ("a.csv", "0\nIt rained.\nWe left.\n", ["It rained.", "We left."]),
        ("a.csv", "Our reviews, all of them\n\ntext\nfine\n", ["fine"]),
        ("a.csv", "id,smiles\n1,CCO\n2,CCN\n", ["CCO", "CCN"]),
        ("a.csv", "text,label\n" + "We left.,a\n" * 80, ["We left."] * 80),
        ("a.tsv", "Well, it rained.\nSo, we left.\n", ["Well, it rained.", "So, we left."]),
        ("a.tsv", "question\tWhy\nquestion\tHow so?\nquestion\tWho?\n", ["Why", "How so?", "Who?"]),
        (
            "a.tsv",
            "1\t床前明月光疑是地上霜\n2\t举头望明月\n",
            ["床前明月光疑是地上霜", "举头望明月"],
        ),
        ("a.json", '["one", "two"]', ["one", "two"]),
        ("a.json", '{"text": "one", "tags": ["a"]}', ["one"]),
        ("a.jsonl", '{"prompt": "one", "tags": ["a"]}', ["one"]),
        ("a.csv", 'text\nWell, yes\n"No; never"\nMaybe\n', ["Well, yes", "No; never", "Maybe"]),
    ],
)
def test_the_first_row_is_neither_lost_nor_a_header_read_as_text(write, name, content, texts):
    assert read_corpus(write(name, content)).texts == texts


def test_a_first_row_that_could_be_either_is_asked_about(write):
    path = write("a.csv", "Vorname\nAna\nBen\n")
    with pytest.raises(CounterfoilError, match=r"whether row 1 \('Vorname'\) is a header"):
        read_corpus(path)
    assert read_corpus(path, text_column="vorname").texts == ["Ana", "Ben"]
    assert read_corpus(path, text_column=1).texts == ["Vorname", "Ana", "Ben"]


def test_a_numbered_column_still_leaves_out_a_plain_header(write):
    path = write("a.csv", delimited([HEADER, *ROWS]))
    assert is_the_table(read_corpus(path, text_column=2, label_column=3))


def test_label_columns_are_chosen_by_name_or_number_and_may_have_gaps(write):
    path = write("a.csv", "text,Mood,tense\none,glad,past\ntwo,,future\nthree,sad\n")
    assert read_corpus(path).labels == {}
    labels = read_corpus(path, label_column=["mood", 3]).labels
    assert labels == {"mood": ["glad", None, "sad"], "tense": ["past", "future", None]}


def test_labels_that_were_not_asked_for_are_announced_and_can_be_refused():
    assert "labels in column label; --label-column none" in read_corpus(FRAME).describe()
    assert read_corpus(FRAME, label_column="none").labels == {}


@pytest.mark.parametrize(
    "content",
    [
        "text,label,category\n" + "It rained.,a,b\n" * 4,
        "It rained.,0.25\nWe left.,0.5\n" * 4,
        "".join(f"{number},It rained {number} times.\n" for number in range(8)),
        "a,x,It rained.\nb,y,We left.\n" * 4,
    ],
)
def test_doubtful_labels_are_not_taken(write, content):
    assert read_corpus(write("a.csv", content)).labels == {}


def test_labels_that_differ_in_case_or_spacing_are_one():
    spellings = ["Very Good", "very good", " very  good ", "very good", "1", "1.0", "10", "1.5"]
    corpus = read_corpus({"text": list("abcdefgh"), "label": spellings})
    assert corpus.labels["label"] == ["very good"] * 4 + ["1", "1", "10", "1.5"]


PAIRS = "id,before,after\n1,It rained all day long.,It was dry all day long.\n"


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", PAIRS, {}, r"(?s)--text-column.*1  id.*2  before: 'It rained.*3  after"),
        ("a.csv", PAIRS, {"text_column": "body"}, r"(?s)no column body.*before"),
        ("a.csv", PAIRS, {"text_column": 0}, "no column 0"),
        ("a.csv", PAIRS, {"text_column": 2, "label_column": "before"}, "both text and label"),
        ("a.csv", "id,label\n1,a\n2,b\n", {}, "which column is the text"),
        ("a.csv", "text,Text\na,b\n", {"text_column": "text"}, "several columns"),
        ("a.csv", "id,text\n", {}, "holds no text"),
        ("a.csv", "id,text\n1,fine\n2,well, no\n", {}, "row 3 has 3 cells"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,"open\n3,fine\n', {}, "quotation mark on line 4"),
        ("a.jsonl", '{"text": "a"}\n{"text": }\n', {}, "line 2"),
        ("a.jsonl", '{"text": "a"}\n"b"\n', {}, "item 2"),
        ("a.jsonl", '{"text": ["a", "b"]}\n' * 2, {}, "lists or objects"),
        ("a.json", '{"train": [{"text": "a"}], "test": [{"text": "b"}]}', {}, "train, test"),
        ("a.json", "[" * 5000, {}, "not valid JSON"),
        ("a.parquet", "id,text\n", {}, "not a readable Parquet file"),
        ("a.xlsx", "id,text\n", {}, "not a readable workbook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_table_s_fault_is_named(write, name, content, options, message):
    with pytest.raises(CounterfoilError, match=message) as error:
        read_corpus(write(name, content), **options)
    assert name in str(error.value)


def test_packed_formats_are_measured_unpacked(write, tmp_path, monkeypatch):
    texts = ["word " * 200] * 200
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    book = write("a.xlsx", workbook([[f"{text}{row}"] for row, text in enumerate(texts)]))
    monkeypatch.setitem(MOST, "bytes", 50_000)
    for path in (tmp_path / "a.parquet", book):
        with pytest.raises(CounterfoilError, match="decompressed file is over the limit"):
            read_corpus(path)


@pytest.mark.parametrize(
    ("pattern", "column", "named"),
    [
        ("sms_spam/*.tsv", 2, False),
        ("cola/*.tsv", 4, False),
        ("query_wellformedness/*.tsv", 1, False),
        ("sst/*.tsv", 2, False),
        ("trec/*.tsv", 2, False),
        ("yahoo_topics/*.tsv", 2, False),
        ("tense_styleptb/*.tsv", 2, True),
        ("yelp/*.tsv", 3, True),
    ],
)
def test_public_tsv_files_give_exactly_their_rows(data, pattern, column, named):
    paths = sorted(data.glob(pattern))
    assert paths
    for path in paths:
        lines = path.read_bytes().decode().split("\n")[pattern.startswith("yelp") : -1]
        corpus = read_corpus(path, text_column=column if named else None)
        assert corpus.texts == [line.split("\t")[column - 1] for line in lines]


def test_sms_spam_has_its_published_counts(data):
    labels = read_corpus(data / "sms_spam/sms.tsv").labels["label"]
    assert (len(labels), labels.count("spam")) == (5574, 747)
