import random

import pytest

from counterfoil.corpus.reading import read_corpus
from counterfoil.corpus.splits import split_corpus
from counterfoil.reviewing.checks.registry import checks_for
from counterfoil.reviewing.evidence import Evidence
from counterfoil.reviewing.reviews import review
from counterfoil.reviewing.subjects import Subject


@pytest.fixture(scope="module")
def evidence(write):
    return Evidence(write(3000, "train"), write(1500, "test"))


def examine(texts, evidence):
    samples = evidence.prepare(Subject("samples", texts))
    checks, level = checks_for([samples], evidence)
    checks = [check for check in checks if check.name != "baseline"]  # It needs a full review.
    return {check.name: check.run(samples, evidence, level) for check in checks}


def verdicts(findings):
    return {name: finding.verdict for name, finding in findings.items()}


def figure_verdict(finding, name):
    return next(verdict for figure, verdict in finding.figures if figure.name.startswith(name))


def edited(texts, edit):
    lists = [text.split() for text in texts]
    return [" ".join(edit(words)) for words in lists]


@pytest.mark.parametrize("size", [10, 200, 1500])
def test_real_text_passes(evidence, write, size):
    assert set(verdicts(examine(write(size, "fresh"), evidence)).values()) == {"pass"}


def test_case_and_spacing_decide_nothing(evidence, write):
    texts = write(500, "fresh") + evidence.train.texts[:100]
    plain = examine(texts, evidence)
    restyled = examine([text.upper().replace(" .", ".") for text in texts], evidence)
    for name, finding in plain.items():
        assert finding.figures == restyled[name].figures


def test_copies_are_found_and_shown_beside_their_source(evidence, write):
    findings = examine(write(900, "fresh") + evidence.train.texts[:100], evidence)
    assert findings["copying"].verdict == "fail"
    assert findings["copying"].figures[0][0].value.value == 0.1
    assert findings["copying"].examples[0].text == findings["copying"].examples[0].beside
    assert findings["collapse"].verdict == "pass"


def test_copies_of_the_test_text_are_found(evidence, write):
    finding = examine(write(900, "fresh") + evidence.test.texts[:100], evidence)["copying"]
    assert figure_verdict(finding, "Exact copies of test") == "fail"


def test_a_changed_word_does_not_hide_a_copy(evidence, write):
    copies = edited(evidence.train.texts[:100], lambda words: [*words[:3], "other", *words[4:]])
    finding = examine(write(900, "fresh") + copies, evidence)["copying"]
    assert figure_verdict(finding, "Exact") == "pass"
    assert figure_verdict(finding, "Near") == "fail"


def test_a_span_inside_new_text_is_a_copy(evidence, write):
    copies = [f"{a} {b}" for a, b in zip(evidence.train.texts, write(150, "tail"), strict=False)]
    finding = examine(write(850, "fresh") + copies, evidence)["copying"]
    assert figure_verdict(finding, "Copied spans") == "fail"


def test_copying_is_relative_to_how_real_text_repeats(write):
    stock = write(20, "stock phrases")

    def repetitive(seed):
        return write(800, seed) + random.Random(seed).choices(stock, k=200)

    splits = split_corpus(read_corpus(repetitive(1) + repetitive(2) + repetitive(3)))
    findings = examine(repetitive(4), Evidence(splits.train.texts, splits.test.texts))
    assert findings["copying"].figures[0][0].value.value > 0.15
    assert set(verdicts(findings).values()) == {"pass"}


def test_stock_phrases_do_not_hide_copies(write):
    once = write(1600, "train")
    evidence = Evidence(once + write(20, "stock phrases") * 20, [])
    finding = examine(write(900, "fresh") + once[:100], evidence)["copying"]
    assert figure_verdict(finding, "Exact copies") == "pass"
    assert figure_verdict(finding, "Exact copies of one-off") == "fail"


def test_repeating_a_corpus_of_one_line_is_copying():
    line = "the same line , again and again ."
    findings = examine([line] * 500, Evidence([line] * 80, []))
    assert findings["copying"].figures[0][0].real.value == 1
    assert findings["copying"].verdict == "fail"


def test_templates_are_collapse(evidence, write):
    chance = random.Random(0)
    filled = edited(
        write(20, "templates") * 10,
        lambda words: [
            word if n % 4 != 2 else f"x{chance.random()}"[::2] for n, word in enumerate(words)
        ],
    )
    finding = examine(write(800, "fresh") + filled, evidence)["collapse"]
    assert figure_verdict(finding, "Templates") == "fail"


def test_one_opening_is_collapse(evidence, write):
    texts = [f"as a language model {text}" for text in write(300, "a")] + write(700, "b")
    assert figure_verdict(examine(texts, evidence)["collapse"], "Repeated openings") == "fail"


def test_loops_are_collapse(evidence, write):
    texts = edited(write(100, "a"), lambda words: words[:3] * 4) + write(900, "b")
    assert figure_verdict(examine(texts, evidence)["collapse"], "Loops") == "fail"


def test_a_missing_topic_is_named(evidence, write):
    finding = examine(write(1000, "fresh", topics=["sea"]), evidence)["coverage"]
    assert figure_verdict(finding, "Kinds of sentence lacking") == "fail"
    assert "town" in finding.summary


def test_only_short_sentences(evidence, write):
    findings = examine(sorted(write(2000, "fresh"), key=lambda t: t.count(" "))[:1000], evidence)
    assert figure_verdict(findings["coverage"], "Lengths lacking") == "fail"
    assert figure_verdict(findings["setup"], "Words a sentence") in ("warn", "fail")


def test_swapped_neighbours_give_samples_away(evidence, write):
    swapped = edited(write(300, "a"), lambda words: [words[0], words[2], words[1], *words[3:]])
    findings = examine(swapped + write(700, "b"), evidence)
    assert findings["distinguishable"].verdict == "warn"
    assert any("wrong way round" in e.text for e in findings["distinguishable"].examples)


def test_words_in_any_order_are_not_fluent(evidence, write):
    shuffled = edited(write(500, "fresh"), lambda words: random.Random(0).sample(words, len(words)))
    assert examine(shuffled, evidence)["fluency"].verdict == "fail"


def test_empty_samples_and_unknown_markers_are_counted(evidence, write):
    texts = [""] * 100 + [f"<unk> {text}" for text in write(200, "a")] + write(700, "b")
    finding = examine(texts, evidence)["setup"]
    assert figure_verdict(finding, "Empty") == figure_verdict(finding, "Samples with") == "fail"


@pytest.mark.parametrize("imitated", ["sea", "town"])
def test_a_shift_is_reported_and_not_blamed_on_the_samples(write, imitated):
    train, test = write(2000, "train", ["sea"]), write(1000, "test", ["town"])
    result = review(write(1000, "fresh", [imitated]), train=train, test=test, quick=True)
    found = [finding.verdict for finding in result.subjects[0].findings]
    assert found == ["warn", *["pass"] * 5, "skipped"]
    assert result.subjects[0].verdict == "pass"
    assert "test and training texts differ" in result.cautions[0]


def test_leakage_is_reported_and_not_blamed_on_the_samples(write):
    train = write(2000, "train")
    result = review(write(1000, "fresh"), train=train, test=train[:1000], quick=True)
    assert result.subjects[0].verdict == "pass"
    assert result.cautions[0].startswith("100.0% of the test sentences are also training")


def test_without_real_text_collapse_still_shows(write):
    nothing = Evidence([], [])
    skipped = dict.fromkeys(["copying", "coverage", "fluency", "distinguishable"], "skipped")
    for texts, collapse in ((write(500, 0), "pass"), (write(10, 0) * 50, "fail")):
        findings = examine(texts, nothing)
        assert verdicts(findings) == {"setup": "pass", "collapse": collapse, **skipped}
        assert all("--train" in findings[name].summary for name in skipped)


@pytest.mark.parametrize("size", [3, 50])
def test_a_handful_of_real_lines_does_not_excuse_collapse(write, size):
    assert examine(write(500, 0) * 4, Evidence(write(size, 1), []))["collapse"].verdict == "fail"


def test_chinese_without_spaces():
    chance = random.Random(0)
    lines = ["".join(chr(0x4E00 + chance.randrange(300)) for _ in range(20)) for _ in range(1500)]
    evidence = Evidence(lines[:1000], [])
    assert set(verdicts(examine(lines[1000:], evidence)).values()) == {"pass"}
    changed = [line[:9] + "龍" + line[10:] for line in lines[:100]]
    assert examine(lines[1000:] + changed, evidence)["copying"].verdict == "fail"


def test_released_gan_samples(data):
    files = [data / "gan_samples" / name for name in ("mle.txt", "textgan.txt")]
    result = review(*files, train=data / "coco/train.txt", test=data / "coco/test.txt", quick=True)
    mle, textgan = result.subjects
    assert mle.verdict == "warn"
    assert textgan["collapse"].verdict == "fail"
    assert len(result.cautions) == 1
