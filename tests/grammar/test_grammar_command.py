import json

import pytest


@pytest.fixture
def grammar(tmp_path):
    (path := tmp_path / "pets.gr").write_text("1 ROOT N ran\n1 N cats\n1 N old dogs\n1 X y\n")
    return path


def test_check_keeps_the_count_and_order_of_lines(command, grammar):
    lines = "cats ran\n\nran cats\nowls ran\nold dogs ran\n\n"
    result = command("grammar", "check", grammar, input=lines)
    assert result.stdout == "1\t-0.693147\n0\t\n0\t\n0\t\n1\t-0.693147\n0\t\n"
    assert "2 of 6 lines parse; 1 hold" in result.stderr
    found = json.loads(command("grammar", "check", grammar, "--json", input="ran\n").stdout)
    assert found == {"accepted": [False], "log_probabilities": [None]}


def test_sample_and_audit(command, grammar):
    assert command("grammar", "sample", grammar, "-n", 2, "--length", 2).stdout == "cats ran\n" * 2
    table = command("grammar", "audit", grammar).stdout
    assert "3 from ROOT: 1 structural, 2 lexical" in table
    assert "1 (line 4)" in table


def test_a_mistake_names_its_file_and_line(command, grammar):
    grammar.write_text("1 ROOT a\nheavy ROOT b\n")
    assert "pets.gr: line 2" in command("grammar", "audit", grammar, status=2).stderr


def test_most_of_the_holy_grail_is_out_of_reach(command, data):
    found = json.loads(command("grammar", "audit", data / "grammars/holygrail.gr", "--json").stdout)
    kinds = ["rules", "reachable_rules", "structural_rules", "lexical_rules"]
    assert [found[kind] for kind in kinds] == [248, 65, 7, 58]


def test_an_induced_grammar_parses_its_own_samples_and_new_words(command, data, tmp_path):
    induced = command("grammar", "induce", data / "treebank_gum/dev.ptb", "--vocabulary", 200)
    (path := tmp_path / "induced.gr").write_text(induced.stdout, encoding="utf-8")
    samples = command("grammar", "sample", path, "-n", 20, "--length", 7, "--seed", 0).stdout
    result = command("grammar", "check", path, input=f"{samples}The wug was blicking .\n")
    assert [line[0] for line in result.stdout.splitlines()] == ["1"] * 21
