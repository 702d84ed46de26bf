import json
import os

TABLE = 'id,text,label\n1,[red]One fish,a\n2,"two\nfish",b\n3,TWO  fish,\n4,,a\n5,old blue fish,a\n'


def test_the_summary_counts_what_was_read_and_skipped(command, write):
    path = write("a.csv", TABLE)
    summary = json.loads(command("corpus", path, "--json").stdout)
    (source,) = summary["sources"]
    assert (source["format"], source["text_column"], source["rows"]) == ("CSV", "text", 4)
    assert (source["label_columns"], source["skipped"]) == (["label"], {"blank text": 1})
    assert (summary["texts"], summary["distinct"], summary["repeats"]) == (4, 3, 1)
    assert (summary["labels"], summary["unlabelled"]) == ({"label": {"a": 2, "b": 1}}, {"label": 1})
    assert summary["words"] == {"shortest": 2, "median": 2, "mean": 2.25, "longest": 3}
    assert sum(summary["splits"].values()) == 4
    assert "label: a (2), b (1), 1 without" in command("corpus", path).stdout


def test_dump_prints_one_text_a_line_without_importing_torch(command, write):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = command("corpus", write("a.csv", TABLE), "--dump", env=environment)
    assert result.stdout == "[red]One fish\ntwo fish\nTWO  fish\nold blue fish\n"
    assert "skipped 1 blank text" in result.stderr
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert "torch" not in imported


def test_standard_input_is_lines_unless_it_has_the_column_asked_for(command):
    table = "id,body\n1,one\n"
    assert command("corpus", "-", "--dump", input=table).stdout == table
    assert command("corpus", "-", "--dump", "--text-column", "body", input=table).stdout == "one\n"


def test_a_mistake_is_status_2_and_a_message(command, write):
    result = command("corpus", write("a.csv", TABLE), "--text-column", "body", status=2)
    assert "no column body" in result.stderr
    assert result.stdout == ""
