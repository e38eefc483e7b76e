"""Random tables and queries, against a search through every sub-conjunction."""

import operator
from itertools import combinations
from random import Random

from tests.teams.support import letters, team

COLUMNS = {
    "Hull": ("steel", "wood", "foam"),
    "Flag": ("red", "blue"),
    "Crew": range(5),
    "Cost": range(9),
}
RELATIONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def random_case(dice):
    rows = [
        {c: dice.choice(values) for c, values in COLUMNS.items()} for _ in range(dice.randint(1, 6))
    ]
    query = []
    for column in dice.choices(list(COLUMNS), k=dice.randint(1, 5)):
        wanted = dice.choice(COLUMNS[column])
        query.append(
            (column, dice.choice(list(RELATIONS)[: 2 if isinstance(wanted, str) else 4]), wanted)
        )
    return rows, list(dict.fromkeys(query))


def expected(rows, query):
    def meeting(part):
        return [row for row in rows if all(RELATIONS[r](row[c], v) for c, r, v in part)]

    def listed(found):
        return ", ".join("(" + ", ".join(map(str, row.values())) + ")" for row in found)

    if meeting(query):
        return "notify", listed(meeting(query))
    parts = [part for size in range(len(query) + 1) for part in combinations(query, size)]
    failing, met = [p for p in parts if not meeting(p)], [p for p in parts if meeting(p)]
    minimal = [p for p in failing if not any(set(other) < set(p) for other in failing)]
    nearest = []
    for part in (p for p in met if not any(set(p) < set(other) for other in met)):
        for column, _, wanted in set(query) - set(part):
            if isinstance(wanted, int):
                least = min(abs(row[column] - wanted) for row in meeting(part))
                nearest += [row for row in meeting(part) if abs(row[column] - wanted) == least]
    words = ["none with " + " and ".join(f"{c} {r} {v}" for c, r, v in part) for part in minimal]
    if not nearest:
        return "correction", "; ".join(words)
    return "suggestion", "; ".join([*words, "nearest " + listed(r for r in rows if r in nearest)])


def answered(rows, query):
    table = "\n".join(
        "{" + ", ".join(map(str, cells)) + "}" for cells in (COLUMNS, *map(dict.values, rows))
    )
    text = f"""
    QUERIES
    Boat. {{Fleet: {", ".join(f"{c} {r} {v}" for c, r, v in query)}}}
    AGENT Buyer
    INITIAL ACTIONS
    [Ask Yard for [Boat].]
    AGENT Yard
    PROTOCOLS
    Subscribes to SAP.
    TABLES
    Fleet. {table}
    CHANNELS
    Buyer and Yard.
    """
    answer = letters(team(text), 3)[1].message
    return answer.performative, answer.content.removeprefix("[Boat]: ")


def test_answers_agree_with_brute_force():
    kinds = set()
    for seed in range(80):
        case = random_case(Random(seed))
        assert answered(*case) == expected(*case), seed
        kinds.add(expected(*case)[0])
    assert kinds == {"notify", "correction", "suggestion"}


def test_a_word_that_a_row_nearly_has_gets_a_warning():
    def codes(word):
        text = f"""QUERIES
            Other. {{Boats: Colour != {word}}}
            AGENT Buyer
            INITIAL ACTIONS
            [Ask Yard for [Other].]
            AGENT Yard
            PROTOCOLS
            Subscribes to MCP.
            TABLES
            Boats. {{Colour}} {{red}} {{yellow}}
            CHANNELS
            Buyer and Yard."""
        return {each.code for each in team(text).findings}

    assert all("misspelt" in codes(word) for word in ("rde", "yelow"))
    assert not any("misspelt" in codes(word) for word in ("red", "green"))
