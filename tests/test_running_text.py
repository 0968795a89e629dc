import json

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from fewparse import InputError, load, split_sentences
from fewparse.text import running_text

PROSE = (
    "The Harbour\n\n  Dr. Bell missed the\nferry.  Gulls (grey 😀) followed!\n\n\n時\n間だ。犬だ。"
)
SENTENCES = [
    "The Harbour",
    "Dr. Bell missed the ferry.",
    "Gulls (grey 😀) followed!",
    "時間だ。",
    "犬だ。",
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_offsets_index_the_file_as_it_is_written(run, model, write, line_end):
    prose = PROSE.replace("\n", line_end)
    path = write("prose.txt", "\ufeff" + prose)
    assert run("sentences", path).stdout.splitlines() == SENTENCES
    output = run("parse", model, path, "--split-sentences", "--to", "jsonl").stdout
    rows = list(map(json.loads, output.splitlines()))
    assert rows[3]["words"] == ["時間", "だ", "。"]
    assert [(row["offsets"][0][0], row["offsets"][-1][1]) for row in rows] == split_sentences(prose)
    for row, tree in zip(rows, load(model).pipe([prose], split_sentences=True), strict=True):
        spelled = [prose[start:end].replace(line_end, "") for start, end in row["offsets"]]
        assert spelled == row["words"] == list(tree.words)


@pytest.mark.parametrize(
    "marked",
    [
        "Am 4. Mai kam sie. |Sie wohnt im 6. Stock. |Hr. Meier nicht.",
        "He was 4. |Nobody came.",
        "Hann kom 4. maí. |Þá fór hún.",
        '"Is it far?" Mira asked. |"Where to?" she asked. |"Home." |Nobody moved.',
        '"Is it far?" |Mira said, "No."',
        "They sailed up the Po. |Nobody came.",
        "He left.|The end came.",
        "See https://a.org/find?Q=1 now. |J. R. Smith of the U.S. Navy saw Fig. 2.",
        '"I go. |You stay," he said. |(It rained.) |It was so.[17] |2. A list',
        "„Geh.“ |Er ging. |« Viens. » |Il va.",
        "「誰？」と僕は言った。|1988年に開業。",
        "यह है। |वह है।",
        "J.\u00a0R. Smith came.\u2029|Gulls left.",
    ],
)
@pytest.mark.parametrize("space", [" ", "\r\n"])
def test_where_sentences_end(marked, space):
    marked = marked.replace(" ", space)
    text = marked.replace("|", "")
    found = [text[start:end] for start, end in split_sentences(text)]
    assert found == [sentence.strip() for sentence in marked.split("|")]


@given(st.text() | st.text('aB1 .?"()\r\n\u2029\xa0。猫…\ud800'))
def test_no_letter_is_lost_or_repeated(text):
    found = "".join(text[start:end] for start, end in split_sentences(text))
    assert list(filter(str.isalnum, found)) == list(filter(str.isalnum, text))


def test_a_line_of_invisible_marks_is_blank():
    assert split_sentences("Gulls\n\u200f\nTerns\n\n\u200b\n") == [(0, 7), (8, 13)]


def test_a_long_paragraph_is_split_in_pieces_like_a_short_one(monkeypatch):
    text = " ".join(tiny.TEXT.read_text("utf-8").splitlines())
    whole = split_sentences(text)
    monkeypatch.setattr(running_text, "_PIECE", 97)
    assert split_sentences(text) == whole
    assert len(whole) > 250


def test_text_without_sentence_ends_costs_only_itself(model):
    text = "One.\n\n" + "word " * 50_000 + "\n\nTwo."
    with pytest.raises(InputError, match="<text>:3: no sentence ends"):
        split_sentences(text)
    [document] = load(model).pipe_documents([text])
    assert [tree.words[0] for tree in document.trees] == ["One", "Two"]
    assert len(document.errors) == 1


def test_a_paragraph_on_one_line_is_noticed_once(run, model, write):
    result = run("parse", model, write("a", "Dr. Bell left.\n" + "Go on. Gulls follow.\n" * 2))
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 3)
    assert "a:2: " in result.stderr
    assert result.stderr.count("--split-sentences") == 1
