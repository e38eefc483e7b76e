import random

import pytest
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String, Text

from lisac.front.sections import TEAM_HEADINGS
from tests.editor.support import PROGRAMS, ROOT


def tokens(text):
    return {word: kind for kind, word in get_lexer_by_name("lisa").get_tokens(text)}


def test_a_word_is_a_keyword_only_where_the_parser_takes_it_for_one():
    found = tokens(
        "ACTIONS // what it does\nWait until dawn. {If ready [1,2,0]}\nEXECUTABLE PLANS\n"
        '@[Rest] Whenever #[Naps] < max and ^~[If ready] then [Nap.]\nPROPERTIES\n"a // b": true'
    )
    assert {
        "ACTIONS": Keyword.Namespace,
        "// what it does": Comment.Single,
        "Wait until dawn": Name.Function,
        "If ready": Name.Variable,
        "2": Number,
        "[Rest]": Name.Decorator,
        "Whenever": Keyword,
        "[Naps]": Name.Attribute,
        "max": Name,
        "[If ready]": Name.Variable,
        "[Nap.]": Name.Function,
        '"a // b"': String.Double,
    }.items() <= found.items()


def test_the_keywords_of_teams_are_coloured():
    found = tokens((ROOT / "tests/teams/everything.lisa").read_text("utf-8"))
    words = "Sees Stores salient radius owes gives jointly bind holds Subscribes Dynamic Restate"
    assert {found[word] for word in words.split()} == {Keyword}
    assert {found[heading] for heading in TEAM_HEADINGS} == {Keyword.Namespace}


def test_a_fragment_is_coloured_too():
    found = tokens("If ^[Fog] then [Dock.] within 3")
    expected = [Keyword, Name.Variable, Name.Function, Keyword, Number]
    assert [found[word] for word in ("If", "[Fog]", "[Dock.]", "within", "3")] == expected


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_the_tokens_make_up_the_text_even_if_it_is_damaged(path):
    dice, whole = random.Random(path.name), path.read_text("utf-8")
    cut = dice.randrange(len(whole))
    for text in (whole, whole[:cut] + dice.choice('["{<\u200b') + whole[cut + 9 :]):
        found = list(get_lexer_for_filename(path.name).get_tokens_unprocessed(text))
        assert "".join(word for _, _, word in found) == text
        assert not any(word.strip(" \n\u200b") for _, kind, word in found if kind is Text)
