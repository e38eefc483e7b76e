"""A working memory in one cycle: what is stored, how the pointer walks, and what searches cost.

The state has no cell for each place, and no pointer: only each copy's offset from the pointer.
"""

from collections.abc import Hashable, Mapping

from lisac.front.teams.program import Memory, salience_name
from lisac.ir.expressions import Expr, Ref, any_of, both, choose_if, either, negate, op, total
from lisac.ir.nodes import Variable
from lisac.ir.quantities import ONE
from lisac.ir.teams import RETRIEVALS
from lisac.lower.code import Code, View
from lisac.lower.store import Store
from lisac.lower.teams.torus import AXES, POINTER, Place, Torus, place_if


def starting_values(code: Code, memory: Memory, values: Mapping[str, Expr]) -> dict[str, Expr]:
    """The initial notes have been stored in order, so the last one is at the pointer."""
    torus, name = Torus(memory.size, memory.radius), memory.name
    held = {note: _is_held(memory, note, values.__getitem__) for note in memory.notes}
    initial = [note for note, is_held in held.items() if is_held != 0]
    followed = set(memory.followed)
    starts: dict[str, Expr] = {}
    while initial and initial[0] not in followed:
        del initial[0]
    place = POINTER
    for note in reversed(initial):
        if note in followed:
            own = place_if(code, note, held[note], place, POINTER)
            salient, distance = _nearest(code, torus, note, [own], held[note])
            starts |= {salience_name(note): salient, _distance_name(note): distance}
            for copy in range(memory.copies):
                starts |= zip(_offset_names(note, copy), own, strict=True)
        if note != initial[0]:
            # Nothing can tell directions apart, so one step needs no draw. That saves states.
            step = (1, 0, 0) if note == initial[-1] else torus.step(code, name, 1)
            place = torus.moved(code, name, place, place_if(code, name, held[note], step, POINTER))
    return {_distance_name(note): torus.reach for note in followed} | starts


class WorkingMemory:
    def __init__(self, code: Code, store: Store, memory: Memory) -> None:
        self._code, self._store, self.memory = code, store, memory
        self._torus = Torus(memory.size, memory.radius)
        self._distances = {
            note: code.declare(Variable(_distance_name(note), 0, self._torus.reach, note))
            for note in memory.followed
        }
        """How far a search for each note would go now."""
        self._stores: dict[Hashable, dict[str, Expr]] = {}
        self._searches: dict[str, dict[Expr, list[Expr]]] = {}

    def store(self, source: Hashable, note: str, when: Expr) -> None:
        """One source stores one note at most in a cycle, so it needs only one draw."""
        code, flag = self._code, salience_name(note)
        if (when := code.let(f"{note} stored", when)) == 0:
            return
        notes = self._stores.setdefault(source, {})
        notes[note] = either(notes.get(note, 0), when)
        if note in self._distances:
            self._store.put(flag, either(self._store.read(flag), when))
            distance = choose_if(when, 0, self._distances[note])
            self._distances[note] = code.let(f"{note} distance now", distance)

    def search(self, note: str, when: Expr) -> None:
        self._searches.setdefault(note, {}).setdefault(self._distances[note], []).append(when)

    def pay(self) -> None:
        """For the first search for each note since the last payment, which is its longest."""
        for note, searches in self._searches.items():
            shells = (choose_if(any_of(when), total([far, 1]), 0) for far, when in searches.items())
            searched = self._code.let(f"{note} search", op("max", *shells))
            self._code.earn(RETRIEVALS, op("pick", searched, 0, *self._torus.volumes), ONE, note)
        self._searches.clear()

    def walk(self) -> None:
        """Take this cycle's steps, from the last back: a copy is moved by those after it."""
        code, torus, name = self._code, self._torus, self.memory.name
        fresh: dict[str, list[tuple[Expr, Place]]] = {}
        place = POINTER
        for notes in reversed(self._stores.values()):
            for note, when in notes.items():
                fresh.setdefault(note, []).insert(0, (when, place))
            if self._distances and torus.size > 1:
                taken = code.let(f"{name} steps", any_of(notes.values()))
                place = torus.moved(code, name, place, torus.step(code, name, taken))
        for note, copies in fresh.items():
            code.signal("stored", note, any_of(when for when, _ in copies))
        for note in self._distances:
            self._keep(note, self._copies(note, place, fresh.get(note, [])))

    def _copies(self, note: str, moved: Place, fresh: list[tuple[Expr, Place]]) -> list[Place]:
        """Newest first. The first store fills them all, so no copy needs a mark for being empty."""
        code, name = self._code, f"{note} copy"
        copies = []
        for copy in range(self.memory.copies if fresh else 1):
            high = self._torus.size - 1
            old = (code.declare(Variable(it, 0, high, note)) for it in _offset_names(note, copy))
            copies.append(self._torus.moved(code, name, tuple(old), moved))
        is_held = _is_held(self.memory, note, Ref)
        for when, place in fresh:
            older = [place_if(code, name, is_held, copy, place) for copy in copies[:-1]]
            pairs = zip([place, *older], copies, strict=True)
            copies = [place_if(code, name, when, new, old) for new, old in pairs]
            is_held = code.let(f"{note} has copies", either(is_held, when))
        return copies

    def _keep(self, note: str, copies: list[Place]) -> None:
        code, flag = self._code, Ref(salience_name(note))
        is_held = code.let(f"{note} held", _is_held(self.memory, note, self._store.read))
        for copy, place in enumerate(copies):
            for name, offset in zip(_offset_names(note, copy), place, strict=True):
                code.assign(Ref(name), choose_if(is_held, offset, 0))
        salient, self._distances[note] = _nearest(code, self._torus, note, copies, is_held)
        code.assign(Ref(_distance_name(note)), self._distances[note])
        was_salient = self._store.read(flag.name)
        code.signal("forgotten", note, both(was_salient, is_held, negate(salient)))
        code.signal("recalled", note, both(negate(was_salient), salient))
        self._store.put(flag.name, salient)


def _nearest(
    code: Code, torus: Torus, note: str, copies: list[Place], is_held: Expr
) -> tuple[Expr, Expr]:
    """Whether the note is salient, and how far a search for it goes."""
    nearest = code.let(f"{note} nearest", op("min", *map(torus.distance, copies)))
    is_near = 1 if torus.covers_all else op("<=", nearest, torus.reach)
    far = choose_if(is_held, op("min", nearest, torus.reach), torus.reach)
    return code.let(f"{note} in reach", both(is_held, is_near)), code.let(f"{note} search", far)


def _is_held(memory: Memory, note: str, view: View) -> Expr:
    """The member has some attitude to it, salient or not."""
    doubt = memory.notes[note]
    return either(view(note), op("!=", view(doubt), 0) if doubt else 0)


def _distance_name(note: str) -> str:
    return f"{note} distance"


def _offset_names(note: str, copy: int) -> list[str]:
    return [f"{note} copy {copy + 1} {axis}" for axis in AXES]
