import json as json_module
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

import typer

from lisac.cli import deployment, options
from lisac.cli.output import progress
from lisac.diagnostics import printable, refusal
from lisac.runtime.skills import load_skills

if TYPE_CHECKING:
    from lisac.ir.nodes import Model
    from lisac.runtime.agent import Agent
    from lisac.runtime.cycles import Cycle
    from lisac.runtime.envelopes import Syntax
    from lisac.runtime.sequence import Style

Lines = Callable[[Iterable["Cycle"]], Iterator[str]]

_DEFAULT_CYCLES = 100
_NAMES_SHOWN = 5


def run(
    file: options.File,
    cycles: Annotated[
        int | None,
        typer.Option(
            min=0, help=f"[default: {_DEFAULT_CYCLES}, or until Ctrl-C with --rate or --agent]"
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The same seed gives the same run.")
    ] = None,
    const: options.Constants = None,
    select: options.Select = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    skills: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A Python file that defines `skills`.")
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(
            metavar="HZ", help="Cycles a second.  [default: as fast as possible; 10 with --agent]"
        ),
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record the run, for `lisac replay`.")
    ] = None,
    json: options.Json = False,
    sequence: Annotated[
        Literal["text", "mermaid"] | None,
        typer.Option(help="Print a team's messages as a sequence diagram, in place of the trace."),
    ] = None,
    envelopes: Annotated[
        Literal["kqml", "xml"] | None,
        typer.Option(help="Print the envelope of each message sent, in place of the trace."),
    ] = None,
    member: deployment.Name = None,
    broker: deployment.Url = None,
    team: deployment.Team = None,
    wait: deployment.Wait = None,
    syntax: deployment.Syntax = None,
    ca_file: deployment.CaFile = None,
    cert_file: deployment.CertFile = None,
    key_file: deployment.KeyFile = None,
    password_file: deployment.PasswordFile = None,
) -> None:
    """Run the agent and print what happens. Whatever has no skill is simulated."""
    from lisac.runtime.agent import period_of
    from lisac.runtime.deployment.member import DEFAULT_RATE

    period_of(rate)  # A bad rate is refused before an earlier log is replaced.
    link = deployment.Link(broker, team, wait, syntax, ca_file, cert_file, key_file, password_file)
    deployment.check(member, link, sequence=sequence, maximize=maximize, minimize=minimize)
    if member is not None and rate is None:
        rate = DEFAULT_RATE
    compilation = options.open_program(file, const, select)
    talk = sequence or envelopes
    if json + bool(sequence) + bool(envelopes) > 1:
        raise refusal("--json, --sequence and --envelopes each replace the trace", "give only one")
    if talk and not compilation.model.team:
        raise refusal(f"{file} is one agent, so it sends no messages", "leave that option out")
    if cycles is None and rate is None:
        cycles = _DEFAULT_CYCLES
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    out = sys.stdout
    with redirect_stdout(sys.stderr):  # What skills print is no part of the trace.
        bound = load_skills(skills) if skills else None
        lines = _talk(compilation.model, sequence, envelopes) if talk else None
        agent: Agent
        if member is not None:
            agent = link.join(compilation, member, seed=seed, skills=bound, log=log)
            lines = partial(agent.envelope_lines, syntax=envelopes) if envelopes else None
        else:
            with progress() as show:
                agent = compilation.agent(
                    seed=seed,
                    skills=bound,
                    log=log,
                    maximize=maximize,
                    minimize=minimize,
                    progress=show,
                )
        with agent:
            print(_heading(agent), file=sys.stderr if json or talk else out)
            everything = chain([agent.now], agent.cycles(cycles, rate))
            if json:
                facts = run_facts(agent.seed, agent.real, agent.policy.description)
                lines = partial(json_lines, facts=facts, notes=agent.notes)
            print_cycles(everything, out, bool(rate or bound), lines)


def _talk(model: "Model", sequence: "Style | None", envelopes: "Syntax | None") -> Lines:
    from lisac.runtime.envelopes import envelope_lines
    from lisac.runtime.sequence import diagram

    assert model.team
    if envelopes:
        return partial(envelope_lines, model.team, syntax=envelopes)
    return partial(diagram, model.team, style=sequence or "text")


def run_facts(seed: int | None, real: Iterable[str], choices: str | None) -> dict[str, object]:
    return {"seed": seed, "real": sorted(real), "choices": choices}


def json_lines(
    cycles: Iterable["Cycle"], facts: dict[str, object], notes: Sequence[str] = ()
) -> Iterator[str]:
    """The first line also tells of the run as a whole."""
    from lisac.runtime.trace import json_records

    for record in json_records(cycles):
        whole = {"run": facts, "notes": notes} if "start" in record else {}
        yield json_module.dumps(record | whole)


def print_cycles(
    cycles: Iterable["Cycle"], out: TextIO, flush: bool = False, lines: Lines | None = None
) -> None:
    from lisac.runtime.trace import trace

    interruptions = []

    def until_interrupted() -> Iterator["Cycle"]:
        try:
            yield from cycles
        except KeyboardInterrupt as interruption:  # The quiet cycles before it are yet to print.
            interruptions.append(interruption)

    for line in (lines or trace)(until_interrupted()):
        print(line, file=out, flush=flush)
    if interruptions:
        raise interruptions[0]


def _heading(agent: "Agent") -> str:
    parts = [f"Seed {agent.seed}."]
    if agent.real:
        parts.append(f"Real: {_some(sorted(agent.real))}.")
    if choices := agent.open_choices:
        parts.append(f"Open choices ({_some(choices)}) are resolved {agent.policy.description}.")
    return printable(" ".join(parts))


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
