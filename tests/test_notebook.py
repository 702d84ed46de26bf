from html.parser import HTMLParser

import counterfoil

HOSTILE = '<script>alert("x")</script>'


def parsed(result):
    """The tags with their attributes, and the text."""
    tags, texts, parser = {}, [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update({tag: dict(attributes)})
    parser.handle_data = texts.append
    parser.feed(result._repr_html_())
    return tags, " ".join(texts)


def test_results_are_tables_in_which_text_stays_text(sentences, tmp_path):
    corpus = counterfoil.read_corpus([HOSTILE, *sentences])
    run = counterfoil.train(corpus, tmp_path / "<b>", method="ngram")
    shown = {HOSTILE: corpus, "bits a character": run, "Self-BLEU": counterfoil.measure(sentences)}
    for expected, result in shown.items():
        tags, text = parsed(result)
        assert tags.keys() == {"table", "tr", "th", "td"}
        assert expected in text


def test_a_review_is_its_page_in_a_frame_that_runs_nothing(sentences):
    result = counterfoil.review([HOSTILE] * 50, train=sentences, quick=True)
    tags, _ = parsed(result)
    assert tags.keys() == {"iframe"}
    assert tags["iframe"]["sandbox"] is None
    assert result.subjects[0].headline in tags["iframe"]["srcdoc"]
    assert len(repr(result)) < 500
