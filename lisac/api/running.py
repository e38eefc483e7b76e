"""The methods that run an agent, and that read its logs."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lisac.diagnostics import refusal
from lisac.ir.nodes import Model
from lisac.pipeline import Origin, Pipeline, Progress
from lisac.runtime.deployment.broker import DEFAULT_URL, Broker

if TYPE_CHECKING:
    from lisac.analysis.fit.results import FitReport
    from lisac.analysis.steering.tables import Tables
    from lisac.runtime.agent import Agent
    from lisac.runtime.cycles import Cycle, Incident
    from lisac.runtime.deployment.member import Member
    from lisac.runtime.envelopes import Syntax
    from lisac.runtime.log import Log
    from lisac.runtime.policies import Policy, Selection
    from lisac.runtime.skills import Skills


class Running(Pipeline):
    def agent(
        self,
        *,
        seed: int | None = None,
        policy: "Policy | Selection | None" = None,
        skills: "Skills | None" = None,
        log: str | Path | None = None,
        report: "Callable[[Incident], None] | None" = None,
        maximize: str | None = None,
        minimize: str | None = None,
        progress: Progress | None = None,
    ) -> "Agent":
        """An agent to step or run. Whatever has no skill is simulated.

        The first one that has forecasts, or a property to choose plans by, solves the model.
        """
        from lisac.runtime.agent import Agent

        if self.model.forecasts or maximize is not None or minimize is not None:
            policy = self._steering(maximize, minimize, policy, progress)
        return Agent(
            self.model,
            seed=seed,
            policy=policy,
            skills=skills,
            log=log,
            report=report,
            source=self.source,
            options=self._compiled_with(),
        )

    def member(
        self,
        name: str,
        broker: Broker | str = DEFAULT_URL,
        *,
        team: str | None = None,
        syntax: "Syntax" = "kqml",
        wait: float | None = None,
        **options: Any,
    ) -> "Member":
        """One member of a team, connected to an MQTT broker, by default on this machine.

        `team` names its topics. The `options` are `seed`, `policy`, `skills`, `log` and `report`.
        """
        from lisac.passes.member import borrowers, member_model
        from lisac.runtime.deployment.connection import Connection
        from lisac.runtime.deployment.member import Member
        from lisac.runtime.deployment.post import Post
        from lisac.runtime.log import fingerprint

        model = member_model(self.model, name)
        assert model.team
        team = self.name if team is None else team
        post = Post(model.team, fingerprint(self.model), team, syntax)
        connect = partial(Connection, Broker(broker) if isinstance(broker, str) else broker)
        facts = {**self._compiled_with(), "member": model.team.alone}
        member = Member(model, post, connect, wait, source=self.source, options=facts, **options)
        member.warn_of(borrowers(model))
        return member

    def run(
        self,
        cycles: int,
        *,
        seed: int | None = None,
        maximize: str | None = None,
        minimize: str | None = None,
    ) -> list["Cycle"]:
        """Simulate so many cycles, and return them all."""
        with self.agent(seed=seed, maximize=maximize, minimize=minimize) as agent:
            return list(agent.cycles(cycles))

    def replay(self, log: str | Path) -> Iterator["Cycle"]:
        """The start and the cycles of a logged run, under the constants and selection it had."""
        from lisac.runtime.log import Log

        recorded = Log(log)
        return recorded.replay(self._model_of(recorded), self.source, self.digest)

    def fit(
        self,
        logs: str | Path | Sequence[str | Path],
        *,
        ran: "Running | None" = None,
        simulated: bool = False,
        confidence: float = 0.95,
        progress: Progress | None = None,
    ) -> "FitReport":
        """Estimate the annotations from logs, which the program `ran` wrote if this one did not."""
        from lisac.analysis.fit.pipeline import Writer, fit

        if not self.origin:
            raise refusal("a compiled agent no longer has annotations", "give its .lisa source")
        paths = [logs] if isinstance(logs, str | Path) else logs
        program, ran = self.origin.program, ran or self
        writer = Writer(ran._model_of, ran.digest)
        return fit(program, self.model, paths, writer, simulated, confidence, progress)

    def _compiled_with(self) -> dict[str, object]:
        if not self.origin:
            return {}
        from lisac.front.constants import exact_values

        constants = {name: str(v) for name, v in exact_values(self.origin.constants).items()}
        return {"text": self.digest, "constants": constants, "select": self.origin.select}

    def _steering(
        self,
        maximize: str | None,
        minimize: str | None,
        others: "Policy | Selection | None",
        progress: Progress | None,
    ) -> "Policy":
        from lisac.analysis.steering.pipeline import solve
        from lisac.analysis.steering.policy import Steering
        from lisac.runtime.policies import as_policy

        if maximize is not None and minimize is not None:
            raise refusal("--maximize and --minimize are both given", "keep one of them")
        if (maximize, minimize) not in self._tables:
            name = minimize if maximize is None else maximize
            tables = solve(self, name, "min" if maximize is None else "max", progress)
            self._tables[maximize, minimize] = tables
        return Steering(self._tables[maximize, minimize], as_policy(others))

    @cached_property
    def _tables(self) -> dict[tuple[str | None, str | None], "Tables"]:
        return {}

    def _model_of(self, log: "Log") -> Model:
        from lisac.passes.member import member_model
        from lisac.runtime.log import fingerprint

        model = self.model
        if self.origin and fingerprint(model) != log.program:
            model = Origin(self.origin.tree, log.constants, log.select).lower()
        return member_model(model, log.member) if log.member and model.team else model
