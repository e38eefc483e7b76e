"""Where the broker is, and how to trust it and log in. Nothing here touches the network."""

import os
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn
from urllib.parse import unquote, urlsplit

from lisac.diagnostics import refusal

if TYPE_CHECKING:
    from ssl import SSLContext

DEFAULT_URL = "mqtt://localhost"
PASSWORD_VARIABLE = "LISAC_BROKER_PASSWORD"

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_LONGEST_CREDENTIAL = 65_535
"""In bytes: MQTT's own limit."""


class Address(NamedTuple):
    host: str
    port: int
    secure: bool
    user: str

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        with suppress(ValueError):
            return ip_address(self.host).is_loopback
        return self.host == "localhost"


@dataclass(frozen=True)
class Broker:
    """`mqtt://HOST[:PORT]`, or `mqtts://` for TLS, with `USER@` before the host to log in.

    The password is in `password_file`, or else in the variable LISAC_BROKER_PASSWORD. `ca_file`
    replaces the system's authorities. `cert_file` and `key_file` identify this client.
    """

    url: str = DEFAULT_URL
    ca_file: str | Path | None = None
    cert_file: str | Path | None = None
    key_file: str | Path | None = None
    password_file: str | Path | None = None

    def __post_init__(self) -> None:
        address = self.address
        if not address.secure and (self.ca_file or self.cert_file or self.key_file):
            raise refusal("certificates are given, but mqtt:// has no TLS", "write mqtts://")
        if self.key_file and not self.cert_file:
            raise refusal("a key is given without its certificate", "add --cert-file")
        if self.password_file and not address.user:
            raise refusal("a password is given without a user", "write mqtts://USER@HOST")
        self.password()

    @property
    def address(self) -> Address:
        """No error quotes the URL, which a password may have been typed into."""
        form = "write mqtt://HOST[:PORT], or mqtts://[USER@]HOST[:PORT] for TLS"
        try:
            parts = urlsplit(self.url.strip() if "://" in self.url else f"mqtt://{self.url}")
            host, port, user = parts.hostname or "", parts.port, unquote(parts.username or "")
            is_sendable = host.encode("idna") and len(user.encode()) <= _LONGEST_CREDENTIAL
        except ValueError:
            raise refusal("the broker's URL has a bad host or port", form) from None
        if parts.password is not None:
            hint = f"put it in {PASSWORD_VARIABLE}, or give --password-file"
            raise refusal("the broker's URL holds a password, which others could see", hint)
        has_more = parts.path.strip("/") or parts.query or parts.fragment
        if parts.scheme not in _PORTS or not is_sendable or has_more or port == 0:
            raise refusal("this is not a broker's URL", form)
        return Address(host, port or _PORTS[parts.scheme], parts.scheme == "mqtts", user)

    def password(self) -> bytes | None:
        address = self.address
        if not address.user:
            return None
        if self.password_file:
            password = _first_line(Path(self.password_file))
        else:
            password = os.fsencode(os.environ.get(PASSWORD_VARIABLE, ""))
        if len(password) > _LONGEST_CREDENTIAL:
            raise refusal(f"the password is longer than the limit of {_LONGEST_CREDENTIAL:,} bytes")
        if password and not (address.secure or address.is_loopback):
            raise refusal(f"the password would travel in clear to {address}", "write mqtts://")
        return password or None

    def tls(self) -> "SSLContext":
        """It verifies the broker's certificate and host name."""
        import ssl

        path = self.ca_file
        try:
            context = ssl.create_default_context(cafile=path)
            if self.cert_file:
                path = " with ".join(str(each) for each in (self.cert_file, self.key_file) if each)
                context.load_cert_chain(self.cert_file, self.key_file, _refuse_passphrase)
        except OSError as error:
            hint = "give PEM files; a certificate needs its own key, in it or in --key-file"
            raise refusal(f"cannot use {path}: {error.strerror}", hint) from None
        return context


def _first_line(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            line = file.readline(2 * _LONGEST_CREDENTIAL)
    except OSError as error:  # Its name is left out, in case the password was typed for it.
        raise refusal(f"cannot read the password file: {error.strerror}") from None
    if b"\0" in line or not (password := line.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")):
        raise refusal(f"{path} holds no password", "put it on the first line, and save as UTF-8")
    return password


def _refuse_passphrase() -> NoReturn:
    raise refusal("the client's key is encrypted", "give a copy without a passphrase")
