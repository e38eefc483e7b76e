"""The team's cycle: that of one agent, with hearing after stage 1 and speaking after stage 3."""

from collections.abc import Iterator
from dataclasses import replace

from lisac.front.program import Act, Program, act_name, steps
from lisac.front.teams.program import Teamwork, Turn, ended, full_name
from lisac.front.teams.strata import Targets, strata
from lisac.ir.expressions import Expr, Ref, references
from lisac.ir.nodes import Earn, Model, Stage, Subject
from lisac.ir.teams import Team
from lisac.lower import Select
from lisac.lower.cycle import Cycle
from lisac.lower.plans import under_way
from lisac.lower.subjects import subject
from lisac.lower.teams.channels import Queue
from lisac.lower.teams.store import TeamStore
from lisac.lower.teams.turns import Turns


class TeamCycle(Cycle):
    def __init__(self, program: Program, team: Teamwork, select: Select | None) -> None:
        super().__init__(program, select)
        self.team = team
        self.store: TeamStore = TeamStore(self.code, program, self.before, team.doubts)
        self.queues = [Queue(self.code, link) for link in team.links]
        for timer in team.timers:
            self.code.declare(timer)
        by_message = {message: queue for queue in self.queues for message in queue.codes}
        self.turns = Turns(self.code, self.store, team, by_message)
        self.acts = [
            (plan, step, step.effect)
            for plan in program.plans
            for step in steps(plan.body)
            if isinstance(step.effect, Act)
        ]

    def model(self) -> Model:
        model, team = super().model(), self.team
        channels = tuple(link.channel for link in team.links)
        return replace(
            model,
            subjects=(*model.subjects, *self._subjects()),
            stages=tuple(
                replace(stage, statements=(*stage.statements, *self._shares(stage)))
                for stage in model.stages
            ),
            rewards=(*model.rewards, *(full_name(*share) for share in team.shares)),
            team=Team(tuple(team.members), channels, team.commitments),
        )

    def _shares(self, stage: Stage) -> Iterator[Earn]:
        """A member's share of a reward is what it earns itself, and what the world does."""
        channels = [link.channel for link in self.team.links]
        senders = {channel.name: channel.sender for channel in channels}
        senders |= {m.name: m.sender for channel in channels for m in channel.messages}
        for earn in (each for each in stage.statements if isinstance(each, Earn)):
            earner = senders.get(earn.subject) or self.team.owner(earn.subject)
            for member, reward in self.team.shares:
                if reward == earn.reward and earner in ("", member):
                    yield replace(earn, reward=full_name(member, reward))

    def _subjects(self) -> Iterator[Subject]:
        for channel, carrying, *_ in self.team.links:
            yield subject(self.program, channel.name, "channel", channel.name, carrying.span)
            for message in channel.messages:
                sentence = f"{message.performative} {message.content}"
                yield Subject(message.name, "message", sentence, agent=message.sender)
        for plan, step, act in self.acts:
            if act.speaks:
                yield subject(self.program, act_name(plan, step), "act", "", step.span)

    def _sense(self) -> None:
        super()._sense()
        for action, execution in self.executions.items():
            self.turns.arrivals[ended(action).name] = execution.ended
        for queue in self.queues:
            self.turns.arrivals.update(queue.sense(self.before))

    def _think(self) -> Iterator[Stage]:
        code, team = self.code, self.team
        for turn in team.hearing:
            self._take(turn)
        yield code.stage("hear")
        self._take_notes()
        for plan, step, act in self.acts:
            if not act.speaks:
                self._take(act.turn, under_way(plan, step))
                for term in references(act.until):  # Stage 5 reads it.
                    self.store.put(term, self.turns.read(term))
        yield code.stage("take notes")
        early, late = strata(self.program.rules, team.observing)
        self._reason(early)
        for turn in team.observing:
            self._take(turn)
        self._reason(late)
        yield code.stage("reason")
        self._speak()
        self._keep()
        yield code.stage("speak")

    def _take(self, turn: Turn, active: Expr = 1, act: str = "") -> None:
        self.turns.work_out(turn, active)
        self.turns.take(turn, active, act)

    def _reason(self, targets: Targets) -> None:
        self.store.reason(targets)

    def _speak(self) -> None:
        for turn in self.team.preparing:
            self._take(turn)
        for plan, step, act in self.acts:
            if act.speaks:
                self._take(act.turn, under_way(plan, step), act_name(plan, step))
        for turn in self.team.speaking:
            self._take(turn)
        for queue in self.queues:
            overflows = queue.close()
            if queue.link.overflow:
                self.store.put(queue.link.overflow, overflows)

    def _keep(self) -> None:
        super()._keep()
        records = [b.name for b in self.program.beliefs if b.kind in ("heard", "commitment")]
        for name in (*records, *(timer.name for timer in self.team.timers)):
            self.code.assign(Ref(name), self.store.read(name))
