import unicodedata

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from fewparse import Tree, read_trees
from fewparse.text.english import is_english
from fewparse.text.tokenizer import Tokenizer, TokenStyle

ENGLISH = TokenStyle(english_clitics=True)


def tokens(line, style):
    return " ".join(line[start:end] for start, end in Tokenizer(style)(line))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("I don't know Mr. O’Neil’s dog.", "I do n't know Mr. O’Neil ’s dog ."),
        ('"We cannot," she said (twice)...', '" We can not , " she said ( twice ) ...'),
        ("It costs $3,000.50, i.e. 5% at 3:30.", "It costs $ 3,000.50 , i.e. 5 % at 3:30 ."),
        ("The U.S. Navy left. Then AT&T came!", "The U.S. Navy left . Then AT&T came !"),
        (
            "See https://example.org/a?b=1, or a@example.org.",
            "See https://example.org/a?b=1 , or a@example.org .",
        ),
        (
            "The boys' well-known and/or old dog--Rex",
            "The boys ' well-known and / or old dog -- Rex",
        ),
        ("cafe\u0301-bar बड़ा-सा", "cafe\u0301-bar बड़ा-सा"),
        ("😀 時間がない。", "😀 時間 が ない 。"),
        ("2020년에 CEO가 왔다.", "2020년에 CEO가 왔다 ."),
        ("\u200fשלום \u202bעולם\u202c.\u200f", "שלום עולם ."),
        ("ខ្ញុំ\u200bស្រលាញ់\u200bអ្នក", "ខ្ញុំ ស្រលាញ់ អ្នក"),
        ("\u200f", ""),
        ("Dr.\u200e Bell doesn't\u200e care. \u200f", "Dr. Bell does n't care ."),
        ("ฉันชอบกินข้าว 2 จาน", "ฉัน ชอบ กิน ข้าว 2 จาน"),
        (
            "I don´t know, he wouldn't've left.The end",
            "I do n´t know , he would n't 've left . The end",
        ),
        ("It´s Mr.Bell at example.org", "It ´s Mr. Bell at example.org"),
        ("我们买了 3 本书", "我们 买 了 3 本 书"),
    ],
)
def test_ordinary_text(line, expected):
    assert tokens(line, ENGLISH) == expected
    assert tokens(expected, ENGLISH) == expected


@pytest.mark.parametrize(
    "line", ["時 が 判定 を 下し て くれる だろう 。", "นักเรียน ไป โรงพยาบาล เมื่อวานนี้ กับ คุณแม่"]
)
def test_text_that_is_already_segmented_stays_so(line):
    assert tokens(line, TokenStyle()) == line


@pytest.mark.parametrize(
    ("tree", "line", "expected"),
    [
        ("(NP (NN sea) (HYPH -) (NN salt))", "well-known", "well - known"),
        ("(NP (NN sea) (: -) (NN salt))", "well-known", "well-known"),
        ("(S (D the) (V don't))", "it's", "it's"),
        ("(NP (D l') (N eau))", "d'abord qu’il", "d' abord qu’ il"),
        ("(IP (V 行く) (MD だろう))", "来るだろう", "来る だろう"),
    ],
)
def test_the_style_comes_from_the_trees(tree, line, expected):
    assert tokens(line, TokenStyle.of([Tree.from_string(tree)])) == expected


@given(st.text() | st.text("a'n t.-/&’:1@w渡\u200b\u200f"), st.booleans(), st.booleans())
def test_every_visible_character_is_in_one_token(line, clitics, elisions):
    offsets = Tokenizer(TokenStyle("-/", clitics, elisions, ("a.", "'n")))(line)
    assert all(start < end for start, end in offsets)
    covered = [index for start, end in offsets for index in range(start, end)]
    assert covered == sorted(set(covered))
    for index, letter in enumerate(line):
        if unicodedata.category(letter) != "Cf":
            assert (index in covered) != letter.isspace()


def test_english_is_recognised():
    assert is_english(tree.words for tree in read_trees(tiny.SAMPLE / "train.trees"))
    assert not is_english(
        [
            [
                "Het",
                "was",
                "in",
                "de",
                "tuin",
                ",",
                "en",
                "dat",
                "is",
                "waar",
                "we",
                "the",
                "Beatles",
                "zagen",
                "die",
                "dag",
                "in",
                "mei",
                "met",
                "haar",
                "broer",
            ]
        ]
    )
    assert not is_english([["時", "が"]])


@pytest.mark.parametrize("corpus", ["masc", "gum", "craft", "icepahc", "keyaki"])
def test_the_language_of_real_treebanks(shared, corpus):
    trees = read_trees(shared / "data" / corpus / "dev.trees")
    found = {
        is_english(tree.words for tree in trees[start : start + 400 : 20]) for start in range(20)
    }
    assert found == {corpus in ("masc", "gum", "craft")}
