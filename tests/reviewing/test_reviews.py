import json
import os
from functools import partial
from html.parser import HTMLParser

import pytest

import counterfoil
from counterfoil.errors import CounterfoilError
from counterfoil.reviewing.plots import Plot, Series
from counterfoil.reviewing.report import render
from counterfoil.reviewing.subjects import Subject
from counterfoil.reviewing.tables import Table

review = partial(counterfoil.review, quick=True)
MARKUP = "<script>alert(1)</script> $x$ {value} {{ 7 * 7 }}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def saved(path, texts):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{text}\n" for text in texts), "utf-8")
    return path


def test_the_command_writes_the_report_and_sets_the_status(command, tmp_path, write):
    train = write(300, "train")
    arguments = [saved(tmp_path / "samples.txt", train[:100] + write(100, "fresh"))]
    arguments += ["--train", saved(tmp_path / "train.txt", train), "--out", tmp_path / "report"]
    assert "They copy real text." in command("review", "--quick", *arguments).stdout
    printed = json.loads(
        command("review", "--quick", *arguments, "--json", "--fail-on=fail", status=1).stdout
    )
    assert printed == json.loads((tmp_path / "report/review.json").read_text("utf-8"))
    (subject,) = printed["subjects"]
    assert subject["name"] == "samples.txt"
    assert {f["check"]: f["verdict"] for f in subject["findings"]}["copying"] == "fail"


def test_a_warning_stops_a_pipeline_only_when_asked(command, tmp_path, write):
    texts = write(1000, "fresh")
    arguments = [saved(tmp_path / "samples.txt", texts + texts[:40]), "--out", tmp_path]
    arguments += ["--test", saved(tmp_path / "test.txt", write(1000, "test"))]
    command("review", "--quick", *arguments, "--fail-on=fail")
    command("review", "--quick", *arguments, "--fail-on=warn", status=1)


def test_the_page_is_offline_and_keeps_text_as_text(write):
    page = Page(render(review(Subject(MARKUP, [MARKUP] * 20), train=[MARKUP, *write(50, 0)])))
    assert "svg" in page.tags
    assert "script" not in page.tags
    assert all(link.startswith("#") for link in page.links)
    assert page.text.count(MARKUP) > 20


def test_a_label_in_a_plot_is_text():
    page = Page(Plot("", "", "x", "y", [Series("a", [1], [1], 0, [MARKUP])]).svg())
    assert MARKUP in page.text
    assert "script" not in page.tags


def test_exported_cells_are_escaped():
    table = Table("", ["a|b", "<i>$x$"], [["[1]_\\", "50% &\nmore"]])
    assert table.markdown().splitlines() == [
        r"| a\|b | \<i\>\$x\$ |",
        "| --- | ---: |",
        r"| \[1\]\_\\ | 50% \& more |",
    ]
    assert r"{[}1{]}\_\textbackslash{} & 50\% \& more \\" in table.latex()


def test_the_seed_decides_everything(write):
    samples, train = write(100, "fresh"), write(200, "train")
    first, again, other = (review(samples, train=train, seed=seed) for seed in (1, 1, 2))
    assert render(first) == render(again)
    assert first.subjects[0].random_samples != other.subjects[0].random_samples


def test_each_cheat_fools_some_metrics_and_not_all(write):
    board = review(
        write(1000, "fresh"), train=write(2000, "train"), test=write(2000, "test")
    ).scores
    copy, repeat, shuffle = (set(row.fools) for row in board.rows if row.role == "cheat")
    assert copy == {"BLEU-4", "Self-BLEU-4", "Distinct-2", "Word distance"}
    assert repeat == {"BLEU-4"}
    assert shuffle == {"Self-BLEU-4", "Distinct-2", "Word distance", "Copies"}


@pytest.mark.parametrize("samples", [[""], ["one"], [""] * 10, ["a", "b", ""] * 4, ["a b c"] * 9])
@pytest.mark.parametrize(
    "real",
    [
        ["x"],
        ["a b c"] * 16,
        list("abcdefghijklmnop"),
        ["\u200b"] * 16,
        [f"a {n}" for n in range(50)],
    ],
)
def test_scraps_of_text_are_reviewed(samples, real):
    for sides in ({"train": real}, {"train": real, "test": real}):
        result = review(samples, **sides)
        assert result.subjects[0].size == len(samples)
        assert "only gross faults" in result.limitations
        json.dumps(result.to_dict(), allow_nan=False)


def test_a_page_needs_no_real_text():
    assert "Checks skipped" in render(review(["", "one"]))


def test_subjects_get_different_names(tmp_path):
    first, second = (saved(tmp_path / folder / "out.txt", ["a"]) for folder in "ab")
    names = [subject.name for subject in review(first, second, ["a"], ["b"]).subjects]
    assert names == [str(first), str(second), "samples", "samples (2)"]


@pytest.mark.parametrize("name", ["index.html", "review.json"])
def test_a_users_file_is_never_replaced(tmp_path, name):
    saved(tmp_path / name, ["mine"])
    with pytest.raises(CounterfoilError, match="not from an earlier review"):
        review(["a"], out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine\n"]


def test_keep_clean_drops_duplicates_and_copies_from_all_samples(tmp_path, write, monkeypatch):
    monkeypatch.setattr("counterfoil.reviewing.evidence.DRAWN", 20)
    monkeypatch.setattr("counterfoil.reviewing.sentences._BATCH", 30)
    train, fresh = write(100, "train"), write(100, "fresh")
    samples = [*fresh, "", fresh[0].upper(), train[0], max(train, key=len).replace(".", "!")]
    for _ in range(2):
        assert review(samples, train=train, keep_clean=tmp_path / "clean.txt").kept == 100
        assert (tmp_path / "clean.txt").read_text().splitlines() == fresh


def test_keep_clean_writes_through_a_link_or_into_a_pipe(tmp_path):
    (link := tmp_path / "link").symlink_to(tmp_path / "clean.txt")
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    for target in (link, pipe):
        review(["a", "a"], keep_clean=target)
    assert (tmp_path / "clean.txt").read_bytes() == os.read(reader, 9) == b"a\n"
    os.close(reader)


def test_keep_clean_spares_other_files(tmp_path):
    path = saved(tmp_path / "samples.txt", ["a", "a"])
    with pytest.raises(CounterfoilError, match="exists"):
        review(path, keep_clean=path)
    assert path.read_text() == "a\na\n"
    with pytest.raises(CounterfoilError, match="The report goes to"):
        review(path, out=tmp_path, keep_clean=tmp_path / "review.json")
    with pytest.raises(CounterfoilError, match="one set of samples"):
        review(path, path, keep_clean=tmp_path / "clean.txt")
