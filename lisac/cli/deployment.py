"""The options with which `run` starts one member of a team."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from lisac.api import Compilation
from lisac.diagnostics import refusal
from lisac.runtime.deployment.broker import DEFAULT_URL, PASSWORD_VARIABLE, Broker

if TYPE_CHECKING:
    from lisac.runtime.deployment.member import Member

Name = Annotated[
    str | None,
    typer.Option("--agent", metavar="NAME", help="Run only this member, through an MQTT broker."),
]
Url = Annotated[
    str | None,
    typer.Option(metavar="URL", help=f"mqtt[s]://[USER@]HOST[:PORT]  [default: {DEFAULT_URL}]"),
]
Team = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The team's name at the broker.  [default: the file's]"),
]
Wait = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="For teammates; 0 starts without them.  [default: 60]"),
]
Syntax = Annotated[
    Literal["kqml", "xml"] | None,
    typer.Option(help="Of the envelopes that it publishes.  [default: kqml]"),
]
CaFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Trust this authority, not the system's.")
]
CertFile = Annotated[Path | None, typer.Option(metavar="FILE", help="The client's certificate.")]
KeyFile = Annotated[Path | None, typer.Option(metavar="FILE", help="That certificate's key.")]
PasswordFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help=f"The user's password.  [default: ${PASSWORD_VARIABLE}]"),
]

_TEAM_ONLY = {
    "sequence": "shows both ends of each message",
    "maximize": "needs the state of the whole team",
    "minimize": "needs the state of the whole team",
}


class Link(NamedTuple):
    broker: str | None
    team: str | None
    wait: float | None
    syntax: Syntax
    ca_file: Path | None
    cert_file: Path | None
    key_file: Path | None
    password_file: Path | None

    def join(self, compilation: Compilation, name: str, **options: Any) -> "Member":
        url = DEFAULT_URL if self.broker is None else self.broker
        broker = Broker(url, self.ca_file, self.cert_file, self.key_file, self.password_file)
        return compilation.member(
            name, broker, team=self.team, syntax=self.syntax or "kqml", wait=self.wait, **options
        )


def check(member: str | None, link: Link, **team_only: str | None) -> None:
    """Refuse an option that does not go with `--agent`, or that needs it."""
    for option, value in (link._asdict() if member is None else team_only).items():
        if value is None:
            continue
        if member is None:
            title = f"--{option.replace('_', '-')} is for one member of a team"
            raise refusal(title, "say which with --agent NAME")
        title = f"a member alone cannot use --{option}, which {_TEAM_ONLY[option]}"
        raise refusal(title, "leave it out, or run the whole team without --agent")
