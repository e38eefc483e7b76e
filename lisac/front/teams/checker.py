"""From a team's syntax tree to one checked program, whose names are qualified by member."""

from collections.abc import Iterator
from dataclasses import replace

from lisac.front.beliefs import Beliefs
from lisac.front.checker import Checker
from lisac.front.entries import Entries
from lisac.front.plans import Plans
from lisac.front.program import Program
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.channels import Channels
from lisac.front.teams.dialect import COMMON
from lisac.front.teams.features import FEATURES
from lisac.front.teams.ledgers import Ledgers
from lisac.front.teams.members import Members
from lisac.front.teams.messages import Said
from lisac.front.teams.parser import parse_team
from lisac.front.teams.program import Option, Teamwork, Turn
from lisac.front.teams.rewriting import substituted
from lisac.front.teams.strata import keeping_strata
from lisac.front.teams.symbols import TeamSymbols
from lisac.front.teams.team import Team
from lisac.ir.teams import MESSAGES


class TeamChecker(Checker):
    _parse = staticmethod(parse_team)
    _symbols: TeamSymbols

    def _new_symbols(self) -> TeamSymbols:
        self._problems.part_is_lost = self._tree.lacks_file
        return TeamSymbols(self._problems, self._tree.member_files)

    def _entries(self) -> Entries:
        self._quantities.build_in(MESSAGES)
        self._members = members = Members(
            self._tree, self._expressions, self._quantities, self._symbols
        )
        return Entries(self._tree, self._expressions, lambda s: members.owners(s, s.kind in COMMON))

    def _declare_more(self, entries: Entries, planner: Plans, beliefs: Beliefs) -> None:
        checkers = self._expressions, self._quantities, planner
        self._team = team = Team(self._program, self._members, self._symbols, entries, *checkers)
        team.features = {feature: feature(team) for feature in FEATURES}
        for feature in team.features.values():
            feature.declare()
        team.beliefs |= {note.name: note for note in beliefs.declare_postponed()}

    def _starts_at_random(self) -> bool:
        return super()._starts_at_random() or self._team.starts_at_random

    def _completed(self, program: Program) -> Program:
        team = self._team
        team.program, features = program, team.features.values()
        for feature in features:
            feature.check()
        done = self._react(0)
        for feature in features:
            feature.derive()
        self._react(done)
        on_sending = {
            said.name: tuple(change for feature in features for change in feature.sent(said))
            for said in team.messages
        }
        hearing = list(self._hearing())
        for feature in features:
            feature.finish()
        channels = {ends: position for position, ends in enumerate(team[Channels].traffic())}
        causes = sorted(team.answers, key=lambda key: (channels[key[0], key[1]], len(key)))
        answers = [Turn(tuple(team.answers[key])) for key in causes]
        last_words = [Turn(tuple(options)) for options in team.last_words.values()]
        teamwork = Teamwork(
            members=self._members.spans,
            links=team[Channels].links(),
            hearing=(*team.before_hearing, *hearing, *team.after_hearing),
            speaking=(*answers, *team.volunteering, *last_words),
            observing=tuple(team.observing),
            preparing=tuple(team.preparing),
            on_sending=on_sending,
            commitments=tuple(team[Ledgers].commitments.values()),
            timers=tuple(team.timers.values()),
            doubts=team[Attitudes].minds.kept_doubts(),
            shares=tuple(self._symbols.shares),
        )
        order = {member: position for position, member in enumerate(self._members.spans)}
        plans = sorted([*program.plans, *team.plans], key=lambda p: (order[p.agent], p.number))
        program = replace(
            program,
            beliefs=tuple(team.beliefs.values()),
            counters=tuple(team.counters.values()),
            rules=keeping_strata(program.rules),
            plans=tuple(plans),
            team=teamwork,
        )
        program = substituted(program, substituted(team.aliases, team.aliases))
        for feature in features:
            program = feature.completed(program)
        return program

    def _react(self, done: int) -> int:
        """Follow up all but the first `done` messages, and return how many there are then."""
        features = self._team.features.values()
        while True:
            for feature in features:
                feature.plan()
            if not (fresh := list(self._team.messages)[done:]):
                return done
            done += len(fresh)
            for said in fresh:
                for feature in features:
                    feature.react(said)

    def _hearing(self) -> Iterator[Turn]:
        """A turn for each channel, since it delivers one message at a time."""
        features = self._team.features.values()

        def option(said: Said) -> Option:
            return Option(said.arrives, tuple(c for each in features for c in each.heard(said)))

        for messages in self._team[Channels].traffic().values():
            yield Turn(tuple(map(option, messages)))
