"""The log of a run: a header, a line of JSON for the start and for each cycle, and an end mark."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, get_args

from lisac.diagnostics import LisaError, Source, refusal
from lisac.ir.nodes import Model, Signal
from lisac.ir.storage import check_format, dump_nodes
from lisac.runtime.cycles import Cycle, Decision, Incident, IncidentKind, Narrator
from lisac.runtime.interpreter import Interpreter, Point, Situation
from lisac.runtime.matching import LoggedPoint, Matcher, has_same_annotations, warn
from lisac.runtime.trace import decision_json
from lisac.runtime.witness import Follower

FORMAT, VERSION = "lisac-log", 2
LONGEST_LINE = 32 * 2**20

_compact = json.JSONEncoder(separators=(",", ":")).encode
_OPENING = _compact({"format": FORMAT})[:-1].encode()


def fingerprint(model: Model) -> str:
    """Changes with the program's behaviour, but not with its comments, layout or properties."""
    variables = [(variable.name, variable.low, variable.high) for variable in model.variables]
    code = [each for each in (*model.init, *model.cycle) if not isinstance(each, Signal)]
    return hashlib.sha256(dump_nodes([model.constants, variables, code]).encode()).hexdigest()


class LogWriter:
    """Each line goes to the operating system at once, so a crash loses at most the last one."""

    def __init__(
        self,
        path: Path,
        interpreter: Interpreter,
        real: Collection[str],
        facts: Mapping[str, object],
    ) -> None:
        self._path = path
        with self._writing():
            _require_replaceable(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("w", encoding="utf-8", buffering=1)
        model = interpreter.model
        points = [point.statement for point in interpreter.cycle.points]
        self._line(
            {
                "format": FORMAT,
                "version": VERSION,
                "source": model.source,
                "program": fingerprint(model),
                "text": None,
                **facts,
                "real": sorted(real),
                "points": [{"subject": each.subject, "outcomes": each.outcomes} for each in points],
            }
        )

    def write(
        self,
        number: int,
        outcomes: Sequence[int],
        decisions: Sequence[Decision],
        incidents: Sequence[Incident],
    ) -> None:
        record: dict[str, object] = {"cycle": number, "outcomes": outcomes}
        if decisions:
            record["decisions"] = [decision_json(decision) for decision in decisions]
        if incidents:
            record["incidents"] = [asdict(incident) for incident in incidents]
        self._line(record)

    def close(self) -> None:
        with self._writing(), self._file:
            self._line({"end": True})

    def _line(self, record: Mapping[str, object]) -> None:
        with self._writing():
            self._file.write(_compact(record) + "\n")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            hint = "choose a place that you can write to"
            raise refusal(f"cannot write {self._path}: {error.strerror}", hint) from error


@dataclass(frozen=True, slots=True)
class Record:
    number: int
    outcomes: tuple[int, ...]
    """In the order of the header's points. The start has those of `init` instead."""
    decisions: tuple[Decision, ...]
    incidents: tuple[Incident, ...]


class Log:
    """A log on disk, read a line at a time."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.cut_short = False
        """Known once the records have been read: the run died before it could finish its log."""
        self._line_number = 1
        with self._reading() as file:
            header = json.loads(file.readline(LONGEST_LINE))
            check_format(header, FORMAT, VERSION, path)
            self.program = _of(str, header["program"])
            self._knows_text = header["version"] > 1
            self._text = header["text"] if self._knows_text else None
            self._points = [
                LoggedPoint(_of(str, it["subject"]), tuple(_of(str, n) for n in it["outcomes"]))
                for it in header["points"]
            ]
            self.real = frozenset(_of(str, name) for name in header["real"])
            constants = _of(dict, header.get("constants", {}))
            self.constants = {name: _of(str, value) for name, value in constants.items()}
            self.member = _of(str, header.get("member", ""))
            self.select = header.get("select")
            if self.select not in (None, "first", "uniform"):
                raise ValueError("its way to select plans is unknown")
            self.header: dict[str, Any] = header

    def records(self) -> Iterator[Record]:
        with self._reading() as file:
            file.readline(LONGEST_LINE)
            self._line_number, number = 1, 0
            while line := file.readline(LONGEST_LINE):
                self._line_number += 1
                if line.isspace():
                    continue
                try:
                    entry = json.loads(line)
                except ValueError:
                    if line.endswith(b"\n") or len(line) == LONGEST_LINE:
                        raise
                    break
                if entry == {"end": True}:
                    if file.read(LONGEST_LINE).strip():
                        raise ValueError("more follows its end mark")
                    return
                if entry["cycle"] != number:
                    raise ValueError(f"cycle {number} is missing")
                yield _record(number, entry)
                number += 1
        self.cut_short = True
        warn(f"{self.path} was cut short: its run did not shut down, or is still going")

    def can_be_of(self, model: Model, text: str | None) -> bool:
        """Whether the program may be the one that ran. `text` is its source's digest, if known."""
        if fingerprint(model) == self.program:
            return True
        if self._knows_text and (text is None or text != self._text):
            return False
        return has_same_annotations(self._points, model)

    def replay(
        self, model: Model, source: Source | None = None, text: str | None = None
    ) -> Iterator[Cycle]:
        """The start and the cycles, as they were. No skill or policy is called."""
        if not self.can_be_of(model, text):
            hint = "replay it on the program as it was then"
            raise refusal(f"{self.path} is the log of a different program", hint)
        follower = Follower(Narrator(Interpreter(model), live=bool(self.real)), source)
        if fingerprint(model) == self.program:
            return (_told(self._by_position(follower, each), each) for each in self.records())
        cause = (
            "another version of lisac compiled this program differently"
            if self._knows_text
            else "either it is the log of a different program, or lisac 0.1.0 compiled it otherwise"
        )
        warn(
            f"{self.path} does not match the compiled program: {cause}."
            " Its outcomes are followed by name, so the beliefs may differ from those of the run"
        )
        return self._by_name(follower, Matcher(self.path, self._points, self.real, model))

    def _by_position(self, follower: Follower, record: Record) -> Cycle:
        outcomes = iter(record.outcomes)

        def resolve(point: Point, situation: Situation) -> int:
            outcome, statement = next(outcomes, -1), point.statement
            is_real = statement.subject in self.real
            if outcome in (range(len(statement.outcomes)) if is_real else point.chances(situation)):
                return outcome
            raise self._misfit(record)

        cycle = follower.follow(resolve)
        if next(outcomes, None) is not None:
            raise self._misfit(record)
        return cycle

    def _by_name(self, follower: Follower, matcher: Matcher) -> Iterator[Cycle]:
        for record in self.records():
            if record.number == 0:  # The header does not name the start's points.
                cycle = self._by_position(follower, record)
            else:
                pairs = list(zip(record.outcomes, self._points, strict=False))
                fitting = sum(0 <= outcome < len(point.outcomes) for outcome, point in pairs)
                if fitting < len(record.outcomes):
                    raise self._misfit(record)
                cycle = follower.follow(partial(matcher.resolve, record.number, record.outcomes))
            matcher.note(cycle)
            yield _told(cycle, record)

    def _misfit(self, record: Record) -> LisaError:
        return refusal(f"{self.path} is damaged: cycle {record.number} does not fit the program")

    @contextmanager
    def _reading(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise refusal(f"cannot read {self.path}: {error.strerror}") from error
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            reason = error if type(error) is ValueError else "it is not a record of a run"
            title = f"{self.path} is not a usable log: at line {self._line_number}, {reason}"
            raise refusal(title, "give a file that `lisac run --log` wrote") from error


def _told(cycle: Cycle, record: Record) -> Cycle:
    cycle.decisions, cycle.incidents = list(record.decisions), list(record.incidents)
    return cycle


def _require_replaceable(path: Path) -> None:
    with suppress(FileNotFoundError):
        if path.stat().st_size:
            with path.open("rb") as file:
                if file.read(len(_OPENING)) != _OPENING:
                    title = f"{path} exists and is not a log, so it is not overwritten"
                    raise refusal(title, "give the log a new name, such as run.jsonl")


def _record(number: int, entry: Any) -> Record:
    decisions = tuple(
        Decision(
            _of(str, each["subject"]),
            tuple(_of(str, name) for name in each["candidates"]),
            _of(str, each["chosen"]),
            {name: float(value) for name, value in _of(dict, each["values"]).items()},
            tuple(_of(str, note) for note in each["notes"]),
        )
        for each in entry.get("decisions", ())
    )
    incidents = tuple(
        Incident(each["kind"], _of(str, each["subject"]), _of(str, each["message"]))
        for each in entry.get("incidents", ())
    )
    if any(incident.kind not in get_args(IncidentKind) for incident in incidents):
        raise ValueError("an incident is of an unknown kind")
    return Record(number, tuple(_of(int, each) for each in entry["outcomes"]), decisions, incidents)


def _of(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError
    return value
