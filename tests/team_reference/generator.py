"""Small random teams. All members draw on a few sentences, so that the features meet."""

from fractions import Fraction
from random import Random

from tests.team_reference import structure as s
from tests.team_reference.phrases import Speaker

_FEATURES = {
    "asking": 0.45,
    "forwarding": 0.3,
    "requests": 0.55,
    "giving": 0.35,
    "queries": 0.15,
    "sight": 0.5,
    "information": 0.5,
    "joint": 0.4,
    "attention": 0.3,
    "choices": 0.25,
}
_DIVER = s.Name("Diver", s.Index("d"))


def random_team(seed):
    return Generator(seed).team()


class Generator(Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.features = {name for name, p in _FEATURES.items() if self.maybe(p)}
        self.coins = self.choice((1, 2, 2, 3))
        """How many more things may be random, as each multiplies the states."""
        names = self.choice(
            [["Boat", "Diver"]] * 2
            + [["Boat", "Base", "Diver"]] * 2
            + [["Boat", _DIVER], [_DIVER, "Boat", "Base"]]
        )
        if self.has("forwarding"):
            self.features |= {"asking", "requests"}
            names = self.choice([["Boat", "Base", "Diver"], [_DIVER, "Boat", "Base"]])
        self.common, self.performatives, self.facts = [], [], []
        self.speakers = [Speaker(self, name) for name in names]

    def maybe(self, p=0.5):
        return self.random() < p

    def has(self, feature, p=1):
        return feature in self.features and self.maybe(p)

    def some(self, items, most=2):
        return tuple(self.sample(items, self.randint(1, min(most, len(items)))))

    def spends_coin(self, p):
        spends = self.coins > 0 and self.maybe(p)
        self.coins -= spends
        return spends

    def probability(self, p, certain=(1,)):
        return Fraction(self.randint(1, 4), 5) if self.spends_coin(p) else self.choice(certain)

    def triple(self, probability, means=(1, 1, 2, 3)):
        mean = self.choice(means)
        return s.Triple(probability, mean, int(mean > 1 and self.spends_coin(0.1)))

    def team(self):
        self._channels()
        world = self._world()
        self._information()
        self._performatives()
        self._query()
        for phase in (Speaker.declare, Speaker.observe, Speaker.begin, Speaker.react):
            for speaker in self.speakers:
                phase(speaker)
        return s.Team([world, *(speaker.member() for speaker in self.speakers)], self.common)

    def _world(self):
        entries = [
            s.Initial("Mine", self.probability(0.2, (0, 1, 1))),
            s.Range("Tide", 0, 2, "random" if self.spends_coin(0.05) else self.randint(0, 2)),
            s.Range("Wind", 0, 1, 0),
            s.Percept(
                "Storm",
                True,
                self.triple(self.probability(0.05), (1, 2, 3, 5)),
                self.triple(self.choice((0, 1, 1)), (1, 2, 4)),
                s.Reward(self.randint(0, 1)),
            ),
        ]
        for effect in self.some(
            [
                self.choice((s.Add, s.Remove))(s.Belief("Mine")),
                s.Assign(s.Counter("Tide"), s.Op(s.Op(s.Counter("Tide"), "+", 1), "mod", 3)),
                s.Adjust(self.choice("+-"), s.Counter("Tide"), 1),
                s.Assign(s.Counter("Wind"), 1),
            ],
            3,
        ):
            entries.append(s.Rule(self.in_the_world(), effect))
        return s.Member(s.WORLD, entries)

    def in_the_world(self):
        """A condition that no member's rule or observation can change."""
        doer = self.choice(self.choice(self.speakers).names)
        storm = s.Belief("Storm")
        return self.choice(
            [storm, storm, s.Not(storm), s.Belief("Dived", doer), s.Doing("Lift", doer)]
        )

    def _channels(self):
        channels = []
        for at, one in enumerate(self.speakers):
            for other in self.speakers[:at]:
                ways = self.choices(
                    [
                        [(one, "and", other)],
                        [(other, "to", one), (one, "to", other)],
                        [(one, "to", other)],
                        [(other, "to", one)],
                    ],
                    (1, 1, 0, 0) if self.has("forwarding") else (5, 5, 1, 1),
                )[0]
                channels += [self._channel(*way) for way in ways]
        for speaker in self.speakers:
            if speaker.is_family and self.maybe(0.3):  # Only generated messages use these.
                twin = s.Name("Diver", s.Op(3, "-", s.Index("d")))
                channels.append(s.ForEach("d", s.Channel(_DIVER, "to", twin)))
        self.shuffle(channels)
        self.common += channels

    def _channel(self, sender, way, receiver):
        def delivery():
            return self.triple(self.probability(0.3, [1] * 19 + [0]), (1, 1, 1, 2, 2, 3))

        cases = None
        if self.maybe(0.25):
            talker = self.choice(sender.names)
            busy = s.Op(s.Counter("Pick", talker), "=", 1)
            condition = self.choice([self.in_the_world(), busy, s.Switch(self.randint(0, 1))])
            cases = (s.Case(condition, self.choice([delivery(), s.Triple(0, 1, 0)])),)
        channel = s.Channel(
            sender.name,
            way,
            receiver.name,
            cases,
            delivery() if cases or self.maybe(0.8) else None,
            self.choice((None, 1, 2, 3)),
            self.maybe(0.15) or None,
        )
        for one, other in [(sender, receiver), (receiver, sender)][: 1 + (way == "and")]:
            one.hearers.append(other)
            if channel.unacknowledged:
                one.unacknowledged.append(other)
        return s.ForEach("d", channel) if _DIVER in (sender.name, receiver.name) else channel

    def _information(self):
        if not self.has("information"):
            return
        tide, wind = s.Counter("Tide"), s.Counter("Wind")
        facts = self.some(
            [(s.Belief("Mine"),), self.choice([(tide,), (tide, wind)]), (s.Belief("Fog"),)]
        )
        self.facts = [part for parts in facts for part in parts]
        self.common += [s.Fact(self.choice(("static", "dynamic")), parts) for parts in facts]
        self.common.append(s.Ages(self.randint(1, 5)))
        if self.maybe(0.9):
            self.common.append(
                s.Proactive(self.choice([None] * 7 + [s.Switch(1)] * 2 + [s.Switch(0)]))
            )
        if self.maybe(0.7):
            self.common.append(s.Repeats(self.randint(1, 4)))

    def _performatives(self):
        if not self.has("giving", 0.5):
            return
        self.performatives = ["order", "salute"]
        self.common += [
            s.Kind("order", self.choice([("request",), ("request", "propagate"), ("inform",)])),
            s.Kind("salute", self.choice([("ack",), ("reply",), ("agree",), ("inform",)])),
            s.Policy(self.choice(("order", "inform")), "adds", "receiver", "sender", "salute"),
            s.Policy(self.choice(("salute", "reply")), "deletes", "sender", "receiver", "salute"),
        ]

    def _query(self):
        if not self.has("queries"):
            return
        columns = {"Colour": ("red", "blue"), "Price": (1, 2, 4, 5), "Depth": (0, 3, 6)}
        constraints = [
            s.Constraint(
                name,
                self.choice(("=", "!=") if name == "Colour" else ("=", "<", "<=", ">", ">=", "!=")),
                self.choice(columns[name]),
            )
            for name in self.some(list(columns), 3)
        ]
        self.common.append(s.Query("Wanted", "Boats", tuple(constraints)))
        for speaker in self.some(self.speakers):
            rows = [tuple(map(self.choice, columns.values())) for _ in range(self.randint(1, 4))]
            speaker.entries.append(s.Table("Boats", tuple(map(s.Row, [tuple(columns), *rows]))))
            speaker.has_table = True
