"""The random entries, steps and conditions of one member, or of one family of members."""

from tests.team_reference import structure as s
from tests.team_reference.performatives import BUILT_IN
from tests.team_reference.reading import claimed

_PICK, _LEVEL, _FUEL = s.Counter("Pick"), s.Counter("Level"), s.Counter("Fuel")
_COMMON = (
    "inform",
    "reply",
    "agree",
    "done",
    "refuse",
    "negative-reply",
    "ack",
    "timeout",
    "request",
)
_GIVEN = [name for name in BUILT_IN if name != "active-ask"]
_GIVEN += ["cancel", "agree", "done", "failure", "refuse", "inform", "request"] * 3


class Speaker:
    """`beliefs` and `counters` are those that it has so far, and so may read."""

    def __init__(self, dice, name):
        self.dice, self.name, self.names = dice, name, s.spellings(name)
        self.is_family = isinstance(name, s.Name)
        self.entries, self.hearers, self.topics, self.plans = [], [], [], []
        self.beliefs, self.counters, self.sourced = ["Dived", "Stuck"], ["Pick"], {"Dived", "Stuck"}
        self.own, self.tasks, self.has_table = ["Pick"], ["Dive", "Lift"], False
        self.stored, self.unacknowledged = [], []

    def member(self):
        file = self.dice.choices((None, "heading", "later"), (8, 2, 1))[0]
        return s.Member(self.name, self.entries, file)

    @property
    def others(self):
        return [each for each in self.dice.speakers if each is not self]

    @property
    def notes(self):
        return [name for name in self.beliefs if name not in self.sourced]

    def gain(self, content):
        names = self.counters if isinstance(content, s.Counter) else self.beliefs
        if not isinstance(content, s.Task):
            names += [name for name in s.spellings(content.name) if name not in names]

    # ---- Entries, in four rounds over the team

    def declare(self):
        dice, add = self.dice, self.entries.append
        start = s.Index("d") if self.is_family else dice.randint(1, 2)
        add(s.Range("Pick", 1, 2, "random" if dice.spends_coin(0.05) else start))
        for name, has in (("Level", dice.maybe(0.6)), ("Fuel", self.name == "Boat")):
            if has:
                high = dice.randint(1, 2)
                add(s.Range(name, 0, high, dice.randint(0, high)))
                self.own.append(name)
                self.gain(s.Counter(name))
        self._declare_beliefs()
        for fact in dice.facts:
            self.gain(fact)
        add(s.Action("Dive", *self._cases()))
        add(s.Action("Lift"))
        if dice.has("attention", 0.5):
            size = dice.choice((2, 2, 3))
            add(
                s.Memory(
                    size,
                    dice.choice((0, 1, 1, 2)),
                    dice.choice((None, 1, 2)) if size == 2 else None,
                )
            )
            self.stored = self.notes
            if self.notes and dice.maybe(0.7):
                self.stored = dice.some(self.notes)
                self.entries += [s.Stores(s.Belief(name)) for name in self.stored]

    def _declare_beliefs(self):
        dice, add = self.dice, self.entries.append
        if dice.maybe(0.15) or dice.has("choices", 0.15):
            on, off = dice.triple(dice.probability(0.1)), dice.triple(dice.choice((0, 1)), (2, 4))
            is_free = dice.has("choices", 0.5)
            add(s.Percept("Fog") if is_free else s.Percept("Fog", self._in_sight(), on, off))
            self.sourced.add("Fog")
        elif dice.maybe(0.4) or (self.name == "Boat" and s.Belief("Fog") in dice.facts):
            add(s.Initial("Fog", dice.probability(0.15, (0, 1, 1))))
        elif dice.maybe(0.7):
            add(s.Stance(dice.choice(s.ATTITUDES), s.Belief("Fog")))
        else:
            return
        self.beliefs.append("Fog")
        for name in dice.choice(self.others).names if dice.maybe(0.4) else ():
            add(s.Stance(dice.choice((2, 1, 1, -1, -1, -2)), s.Belief("Fog"), None, name))
        if dice.maybe(0.4):
            spot = s.Name("Spot", s.Index("k"))
            add(s.ForEach("k", s.Initial(spot, dice.choice((0, 1, 1)))))
            self.gain(s.Belief(spot))

    def _cases(self):
        def outcomes():
            p, triple = self.dice.probability(0.15, (0, 1, 1)), self.dice.triple
            return s.Outcomes((s.Feedback("Dived", triple(p)), s.Feedback("Stuck", triple(1 - p))))

        cases = (s.Case(self._in_sight(), outcomes()),) if self.dice.maybe(0.2) else None
        return cases, outcomes()

    def _in_sight(self):
        """A condition on the world alone, so that it also suits a member's own file."""
        storm, tide = s.Belief("Storm"), s.Op(s.Counter("Tide"), "<", self.dice.randint(1, 2))
        return self.dice.choice([storm, s.Not(storm), tide, s.Belief("Mine")])

    def observe(self):
        dice, add = self.dice, self.entries.append
        visible = [s.Belief("Mine"), s.Counter("Tide"), s.Counter("Wind")]
        if dice.has("sight", 0.6) or dice.has("information", 0.4):
            facts = dice.some(visible + ([] if self.name == "Boat" else [_FUEL]), 3)
            add(
                s.Sees(
                    facts,
                    dice.choice(
                        [None, self._in_sight(), dice.in_the_world(), s.Switch(0)][
                            : dice.randint(3, 4)
                        ]
                    ),
                )
            )
            for fact in facts:
                self.gain(fact)
        if dice.has("sight", 0.6) or dice.has("joint", 0.5):
            claims = [self.claim(), s.Counter(dice.choice(self.counters))]
            add(s.Needs(dice.choice(self.tasks), dice.some([each for each in claims if each])))
        if not dice.has("sight"):
            return
        if dice.maybe(0.7) and (claim := self.claim()):
            add(s.Makes("Dive", (claim,), dice.choice([None, s.Belief("Dived")])))
        if dice.maybe(0.5):
            add(s.Watches(self.teammate(), "Dive", dice.choice([None, self._in_sight()])))
        if dice.maybe(0.4):
            teammate = self.teammate()
            doers = [name for each in dice.speakers for name in each.names if name != teammate]
            add(
                s.Watches(
                    dice.choice(["me", *(n for n in doers if n not in self.names)]),
                    "Dive",
                    self.perhaps(),
                    teammate,
                )
            )
        facts = [each for each in visible if each.name in self.beliefs + self.counters]
        if dice.maybe(0.4) and facts:
            add(s.Sees(dice.some(facts), self.perhaps(), self.teammate()))
        if dice.maybe(0.2):
            evidence = dice.choice(("facts", "preconditions", "effects", "teammates"))
            add(s.Ignores(evidence, dice.choice([None, s.Switch(0), s.Switch(1)])))

    def begin(self):
        dice, add = self.dice, self.entries.append
        if dice.maybe(0.4):
            add(s.Procedure("Tour", self.body(dice.randint(1, 2))))
            self.tasks.append("Tour")
        if self.has_table or dice.has("requests", 0.8) or dice.has("asking", 0.8):
            self._subscribe()
        opening = self._opening() if self.hearers else ()
        if opening or dice.maybe(0.85):
            add(s.Start((*opening, *self.body(dice.randint(1, 4)))))

    def _opening(self):
        """Steps that belong together, and that chance alone would seldom put in a row."""
        dice, hearer = self.dice, self.dice.choice(self.hearers)
        to, fog, dive = dice.choice(hearer.names), s.Belief("Fog"), s.Task("Dive")
        pause = s.Step(s.Wait(False), dice.randint(1, 3))
        options = [()]
        if dice.has("requests"):
            request, cancel = (
                s.Act("request", to, "to", dive),
                s.Act("give", to, "of", dive, "cancel"),
            )
            options += [(request,), (request, *dice.some([pause, cancel, request], 3))]
        if "Fog" in self.notes:
            claim = dice.choice((fog, s.Denial("Fog")))
            options.append((s.Act("restate", to, "that", claim),))
            views = [
                e for e in self.entries if isinstance(e, s.Stance) and e.teammate in hearer.names
            ]
            for view in views:
                verb = dice.choice(("confirm", "disconfirm"))
                sure = s.Add(fog) if dice.maybe() else s.Revise(s.DISBELIEVES, fog)
                claim = fog if view.attitude > 0 else s.Denial("Fog")
                options.append((sure, s.Act(verb, view.teammate, "that", claim)))
            if dice.has("asking"):
                leaning = s.Revise(claimed(claim) // 2, fog)
                options.append((leaning, s.Act("ask", to, "to confirm", claim)))
                options.append((s.Revise(s.NO_IDEA, fog), s.Act("ask", to, "whether", fog)))
        return [each if each is pause else s.Step(each) for each in dice.choice(options)]

    def _subscribe(self):
        dice, add = self.dice, self.entries.append
        add(s.Subscribes(dice.choice([("MCP",), ("MCP", "CAP"), ("CAP",), ("SAP",)])))
        if dice.maybe(0.4) or (self.name == "Boat" and dice.has("forwarding")):
            add(s.Objects(dice.choice(["Dive", "Dive", *self.tasks]), self.perhaps()))
        if dice.maybe(0.5):
            add(
                s.Fails(dice.choice(self.tasks), dice.choice([s.Belief("Stuck"), self.condition()]))
            )
        if dice.maybe(0.4):
            add(s.Competent(dice.choice([self.belief(), s.Counter(dice.choice(self.counters))])))
        if len(self.others) + any(each.is_family for each in self.others) < 2:
            return
        for expert in [each for each in self.hearers if self in each.hearers][: dice.randint(1, 2)]:
            for content in dice.some([s.Task("Tour"), s.Task("Dive"), s.Belief("Fog"), _LEVEL], 4):
                if content.name in (*expert.tasks, *expert.beliefs, *expert.counters):
                    add(s.Competent(content, dice.choice(expert.names)))

    def react(self):
        dice, add = self.dice, self.entries.append
        has_array = {"Spot 1", "Spot 2"} <= {*self.notes} and dice.maybe(0.3)
        if has_array:  # Its condition reads nothing that another rule changes.
            spot = s.Belief(s.Name("Spot", _PICK))
            add(s.Rule(dice.choice([s.Belief("Dived"), self.hears() or True]), self.change(spot)))
        targets = [s.Belief(name) for name in self.notes if not (has_array and "Spot" in name)] + [
            s.Counter(n) for n in self.own if n != "Fuel" and not (has_array and n == "Pick")
        ]
        targets = list(dice.some([*targets, s.Belief("Alert")])) if dice.maybe(0.5) else []
        while targets:
            target = targets.pop()
            # Alert may be known already, from a teammate, but cannot be defined by itself.
            hidden = {each.name for each in targets} | {target.name} & {"Alert"}
            for _ in range(dice.randint(1, 2)):
                effect = target if target.name == "Alert" else self.change(target, hidden)
                add(s.Rule(self.condition(hidden), effect))
            if target.name == "Alert":
                self.gain(target)
                self.sourced.add("Alert")
        trigger = None
        for number in range(dice.randint(0, 3)):
            if not (trigger and dice.has("choices")):
                trigger = self.trigger()
            context = self.condition() if not trigger or dice.maybe(0.3) else True
            self.plans.append(f"Plan {number}")
            priority, uses = dice.choice((None, None, None, 1)), dice.choice((None, None, "Arm"))
            add(
                s.Plan(
                    self.plans[-1], trigger, context, self.body(dice.randint(1, 3)), priority, uses
                )
            )

    # ---- Conditions

    def teammate(self):
        return self.dice.choice(self.dice.choice(self.others).names)

    def belief(self, hidden=(), *, is_note=False):
        names = [
            n for n in (self.notes if is_note else self.beliefs + self.notes * 2) if n not in hidden
        ]
        return s.Belief(self.dice.choice(names)) if names else None

    def indexed(self, belief, hidden=()):
        """Perhaps the member of its array that a counter picks."""
        if (
            belief.name[:-2] == "Spot"
            and {"Spot 1", "Spot 2", "Pick"} <= {"Pick", *self.beliefs} - {*hidden}
            and self.dice.maybe()
        ):
            return s.Belief(s.Name("Spot", self.index(hidden)))
        return belief

    def index(self, hidden=()):
        counter = s.Counter(self.dice.choice([n for n in self.counters if n not in hidden]))
        return counter if counter == _PICK else s.Op(s.Op(counter, "mod", 2), "+", 1)

    def claim(self):
        belief = self.belief(is_note=True)
        return belief and self.dice.choice((s.Belief, s.Belief, s.Denial))(belief.name)

    def number(self, hidden=()):
        names = [name for name in self.counters if name not in hidden]
        return (
            s.Counter(self.dice.choice(names))
            if names and self.dice.maybe()
            else self.dice.randint(0, 2)
        )

    def perhaps(self):
        return self.condition() if self.dice.maybe(0.7) else None

    def hears(self):
        senders = [each for each in self.others if self in each.hearers]
        if not senders:
            return None
        dice = self.dice
        performative = dice.choice([*_COMMON, "inform", "reply", *dice.performatives])
        content = dice.choice(self.topics) if self.topics and dice.maybe() else None
        return s.Gives(dice.choice(dice.choice(senders).names), performative, content)

    def trigger(self):
        belief = self.belief()
        return self.dice.choice(
            [None, s.Add(belief), s.Add(belief), s.Remove(belief), self.hears(), self.hears()]
        )

    def condition(self, hidden=()):
        dice = self.dice
        if dice.maybe(0.25):
            return s.Op(
                self.condition(hidden), dice.choice(("and", "and", "or")), self.condition(hidden)
            )
        belief, number = self.belief(hidden), self.number(hidden)
        pair = dice.sample(["me", self.teammate()], 2)
        kind = dice.choice(("ack", "reply", "act", "propose-discharge", None))
        options = [
            self.indexed(belief, hidden),
            belief,
            s.Not(belief),
            s.Stance(dice.choice(s.ATTITUDES if belief.name in self.notes else (2, -2)), belief),
            s.Stance(dice.choice(s.ATTITUDES), belief, None, self.teammate()),
            s.Doing(dice.choice(self.tasks)),
            self.plans and s.Running(dice.choice(self.plans)),
            self.hears(),
            dice.choice([s.Owes(*pair, kind), s.Not(s.Owes(*pair, kind)), s.AnythingOwed()]),
        ]
        if isinstance(number, s.Counter):
            options += [s.Op(number, dice.choice(("=", "<", ">=")), dice.randint(1, 2))] * 3
            options.append(s.Stance(s.BELIEVES, number, None, self.teammate()))
            if number.name not in self.own:  # Or it may be constant, which switches things off.
                options.append(s.Stance(s.BELIEVES, number))
        if belief.name in self.stored:
            options.append(s.Salient(belief))
        return dice.choice([each for each in options if each])

    # ---- Statements

    def body(self, length):
        return tuple(self.statement() for _ in range(length))

    def statement(self):
        dice = self.dice
        if dice.maybe(0.1):
            condition = s.Switch(dice.randint(0, 1)) if dice.maybe(0.15) else self.condition()
            return s.When(condition, self.body(1), self.body(1) if dice.maybe() else None)
        if dice.maybe(0.07):
            return s.Repeat(
                (self.step(is_plain=True), *self.body(dice.randint(0, 1))), self.condition()
            )
        return self.step()

    def step(self, *, is_plain=False):
        dice, within = self.dice, None
        if self.hearers and dice.maybe(0.5):
            does = self.act(dice.choice(self.hearers))
        elif dice.has("joint", 0.4):
            does = self._bind() if dice.maybe(0.35) else self._have()
        elif dice.maybe(0.35):
            does = s.Task(dice.choice(["Dive", *self.tasks[: 2 if is_plain else 3]]))
        elif dice.maybe(0.25):
            does, within = s.Wait(dice.choice([False, self.condition()])), dice.randint(1, 4)
        else:
            does = self._inner_step()
        if does == s.Task("Tour"):
            return s.Step(does, None, s.Reward(1, per_cycle=True) if dice.maybe(0.3) else None)
        if isinstance(does, s.Task | s.Have) and dice.maybe(0.25):
            within = dice.randint(1, 3)
        reward = s.Reward(dice.randint(1, 3), dice.maybe() or None) if dice.maybe(0.3) else None
        return s.Step(does, within, reward)

    def _inner_step(self):
        dice, note, counter = (
            self.dice,
            self.belief(is_note=True),
            s.Counter(self.dice.choice(self.own)),
        )
        options = [self.change(counter)] * 2
        if note:
            note = self.indexed(note)
            options += [self.change(note)] * 2 + [s.Revise(dice.choice(s.ATTITUDES[1:]), note)] * 2
        if names := [name for name in self.counters if name != "Pick"]:
            options.append(s.Revise(s.NO_IDEA, s.Counter(dice.choice(names))))
        if self.plans:
            options.append(s.Stop(dice.choice(self.plans)))
        return dice.choice(options)

    def change(self, target, hidden=()):
        dice = self.dice
        if isinstance(target, s.Belief):
            return dice.choice((s.Add, s.Add, s.Remove))(target)
        amount = self.number(hidden)
        return dice.choice(
            [s.Assign(target, amount), s.Adjust(dice.choice("+-"), target, amount or 1)]
        )

    def _bind(self):
        dice, i = self.dice, s.Index("i")
        wheres = [None, s.Op(i, ">", self.number()), self.condition()]
        if "Spot 1" in self.beliefs and "Spot 2" in self.beliefs:
            wheres += [s.Belief(s.Name("Spot", i))] * 2
        if dice.maybe(0.3):
            return s.Bind(_PICK, dice.choice(wheres))
        measure = s.Op(s.Op(i, "+", self.number()), "mod", dice.randint(1, 3))
        return s.Bind(_PICK, dice.choice(wheres), dice.choice(("least", "most")), measure)

    def _have(self):
        dice, shares = self.dice, []
        for doer in dice.some(dice.speakers):
            task = dice.choice(doer.tasks)
            if doer.is_family and doer is not self and dice.maybe():
                shares.append(s.ForEach("k", s.Share(s.Name("Diver", s.Index("k")), task)))
            else:
                shares.append(s.Share("me" if doer is self else self.address(doer), task))
        # A deputy for a computed doer, so that the step can name one part in two places.
        computed = [it for it in shares if isinstance(getattr(it, "doer", None), s.Name)]
        shares += [s.Share(self._deputy(it), it.task) for it in computed]
        return s.Have(tuple(shares), dice.choice((None, "AND", "OR", "XOR")))

    def _deputy(self, share):
        is_constant = share.task == "Lift"
        return "Diver 1" if is_constant else s.Name("Diver", s.Op(3, "-", share.doer.index))

    def address(self, other):
        if other.is_family and self.dice.maybe():
            return s.Name("Diver", self.index())
        return self.dice.choice(other.names)

    def act(self, hearer):
        dice, performative = self.dice, None
        name = self.indexed(self.belief(is_note=dice.maybe(0.7)) or self.belief()).name
        if "Fog" in self.beliefs and dice.maybe(0.4):
            name = "Fog"
        belief, claim = s.Belief(name), dice.choice((s.Belief, s.Belief, s.Denial))(name)
        counter, task = (
            s.Counter(dice.choice(self.counters)),
            s.Task(dice.choice(["Dive", *hearer.tasks])),
        )
        options = [
            (dice.choice(("tell", "tell", "inform", "confirm", "disconfirm")), "that", claim),
            (dice.choice(("tell", "inform", "restate")), "whether", belief),
            ("restate", "that", claim),
            dice.choice(
                [("tell", None, counter), ("inform", "of", counter), ("restate", None, counter)]
            ),
        ]
        if dice.has("asking"):
            asked = dice.choice([_LEVEL, counter]) if "Level" in hearer.own else counter
            options += [
                ("ask", "whether", belief),
                ("ask", "to confirm", claim),
                ("ask", "for", asked),
            ] * 2
        if dice.has("requests"):
            options += [("request", "to", task)] * 6
        if dice.has("queries") and hearer.has_table:
            options += [("ask", "for", s.Task("Wanted"))] * 8
        if dice.has("giving"):
            options += [("give", "that", claim), ("give", "of", counter), ("give", "about", belief)]
            options += [("give", dice.choice(("of", "to", "for")), task)] * 4
        verb, link, content = dice.choice(options)
        if verb == "give":
            performative = dice.choice(_GIVEN + dice.performatives * 10)
            if (performative, content) == ("query-ref", task):  # That would need a query.
                performative = "request"
        address = self.address(hearer)
        if not hearer.is_family or isinstance(address, s.Name):
            hearer.gain(content)
        if verb == "ask":
            self.gain(content)
        topic = (s.Belief if isinstance(content, s.Denial) else type(content))(
            s.spellings(content.name)[0]
        )
        self.topics.append(topic)
        hearer.topics.append(topic)
        is_answered = verb in ("ask", "request") or hearer not in self.unacknowledged
        can_wait = (
            is_answered and self in hearer.hearers and performative not in ("ack", "nack", "salute")
        )
        timeout = dice.randint(1, 5) if can_wait and dice.maybe(0.25) else None
        return s.Act(verb, address, link, content, performative, timeout)
