"""The preconditions of the assertive acts."""

import pytest

from tests.teams.support import team

STANCES = {
    2: "believes",
    1: "leans to",
    0: "has no idea of",
    -1: "leans against",
    -2: "disbelieves",
}


@pytest.mark.parametrize("view", STANCES)
@pytest.mark.parametrize("attitude", STANCES)
def test_at_most_one_assertive_is_feasible_and_tell_picks_it(attitude, view):
    def sends(step):
        text = f"""AGENT A
            ATTITUDES
            {STANCES[attitude]} ^[Fog].
            Believes B {STANCES[view]} ^[Fog].
            INITIAL ACTIONS
            [{step}.]
            AGENT B
            CHANNELS
            A to B."""
        return [subject.sentence for subject in team(text).run(1)[0].subjects("sent")]

    explicit = (
        "Inform B that ^[Fog]",
        "Confirm to B that ^[Fog]",
        "Disconfirm to B that ^[Fog] is false",
    )
    sent = [message for step in explicit for message in sends(step)]
    assert len(sent) == (attitude == 2 and view != 2)
    assert sends("Tell B that ^[Fog]") == sent
