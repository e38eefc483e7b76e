"""A channel in one cycle: its front message may end, and then new ones join the rest."""

from collections.abc import Iterator, Mapping, Sequence

from lisac.front.teams.program import Link, cargo_name
from lisac.ir.expressions import Expr, Ref, both, choose_if, equals, op, total
from lisac.ir.nodes import Let, Variable
from lisac.ir.quantities import ONE
from lisac.ir.teams import DELIVERED, LOST, MESSAGES
from lisac.lower.code import Code, View
from lisac.lower.sensing import sense_action


class Queue:
    def __init__(self, code: Code, link: Link) -> None:
        self._code, self.link, self._channel = code, link, link.channel
        self.codes = {message.name: at for at, message in enumerate(link.channel.messages, 1)}
        labels = ("empty", *(f"{m.performative} {m.content}" for m in link.channel.messages))
        self._slots = [
            code.declare(Variable(slot, 0, len(self.codes), link.channel.name, labels, hidden=True))
            for slot in link.channel.slots
        ]
        self._cargo = [
            [
                code.declare(Variable(cargo_name(slot, at), *room, link.channel.name, hidden=True))
                for slot in link.channel.slots
            ]
            for at, room in enumerate(link.cargo)
        ]
        self._length: Expr = 0
        self._joining: list[tuple[Expr, Expr, Sequence[Expr]]] = []
        """Each code that is sent, or 0, with the length of the queue it meets, and its cargo."""

    def sense(self, before: View) -> Iterator[tuple[str, Expr]]:
        """Each message, with when it is delivered, and the cargo at the front."""
        code, name, front = self._code, self._channel.name, self._slots[0]
        carrying = sense_action(code, self.link.carrying, op("!=", front, 0), before, hidden=True)
        carrying.carry_on(code, 1)
        arrival = Ref(self._channel.arrival)
        # Always a `Let` of this name, so that a transport can stand in for it.
        code.statements.append(Let(arrival.name, choose_if(carrying.feedback[DELIVERED], front, 0)))
        code.ranges[arrival.name] = 0, len(self.codes)
        length = total(op("!=", slot, 0) for slot in self._slots)
        self._length = code.let(f"{name} length", op("-", length, carrying.ended))
        yield from ((cargo_name(name, at), row[0]) for at, row in enumerate(self._cargo))
        self._slots, *self._cargo = (
            [
                code.let(f"{name} moved up", op("if", carrying.ended, behind, slot))
                for slot, behind in zip(row, [*row[1:], 0], strict=True)
            ]
            for row in (self._slots, *self._cargo)
        )
        for message, number in self.codes.items():
            code.signal("delivered", message, equals(arrival, number))
            code.signal("lost", message, both(carrying.feedback[LOST], equals(front, number)))
            yield message, equals(arrival, number)

    def send(self, messages: Mapping[str, Expr], cargo: Mapping[str, Sequence[Expr]]) -> None:
        """At most one of them is sent."""
        code, name = self._code, self._channel.name
        numbers = (choose_if(when, self.codes[message], 0) for message, when in messages.items())
        number = code.let(f"{name} sent", op("max", *numbers))
        sends = op("!=", number, 0)
        is_full = op(">=", self._length, len(self._slots))
        for message, when in messages.items():
            code.signal("sent", message, when)
            code.signal("overflowed", message, both(when, is_full))
        code.earn(MESSAGES, sends, ONE, name)
        loads: list[Expr] = [0] * len(self._cargo)
        for message, values in cargo.items():
            for at, value in enumerate(values):
                loads[at] = code.let(f"{name} load", op("if", messages[message], value, loads[at]))
        self._joining.append((number, self._length, loads))
        self._length = code.let(f"{name} length", total([self._length, sends]))

    def close(self) -> Expr:
        """Assign the slots, and return whether a message was dropped."""
        for place, (name, kept) in enumerate(zip(self._channel.slots, self._slots, strict=True)):
            joins = (choose_if(equals(met, place), number, 0) for number, met, _ in self._joining)
            self._code.assign(Ref(name), op("max", kept, *joins))
            for at, row in enumerate(self._cargo):
                load = row[place]
                for number, met, loads in self._joining:
                    if loads[at] != 0:
                        is_here = both(op("!=", number, 0), equals(met, place))
                        load = self._code.let(f"{name} loaded", op("if", is_here, loads[at], load))
                self._code.assign(Ref(cargo_name(name, at)), load)
        return op(">", self._length, len(self._slots))
