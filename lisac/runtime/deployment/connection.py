"""The MQTT 5 connection. paho's own thread serves it, and reconnects.

paho may hold its locks while it calls `_on_publish` or `_on_disconnect`, so those two must not wait
for the post office's lock, whose holder may be publishing.
"""

from contextlib import suppress
from ssl import SSLCertVerificationError
from threading import Event
from typing import Any

from lisac.diagnostics import LisaError, refusal
from lisac.extras import require
from lisac.runtime.deployment.broker import PASSWORD_VARIABLE, Broker
from lisac.runtime.deployment.peer import MESSAGES_KEPT
from lisac.runtime.deployment.post import Post
from lisac.runtime.envelopes import LARGEST_ENVELOPE

LARGEST_PACKET = 16 * LARGEST_ENVELOPE
"""The broker is asked to discard larger ones, which paho would hold whole."""

_AT_LEAST_ONCE = 1
_MOST_UNCONFIRMED = 30 * MESSAGES_KEPT
_KEEP_ALIVE, _ANSWER_SECONDS, _PARTING_SECONDS = 10, 10, 2
_FIRST_RETRY, _LONGEST_RETRY = 0.1, 5


class Connection:
    """Returns once it is subscribed, or raises `LisaError`. Later troubles are only reported."""

    def __init__(self, broker: Broker, post: Post) -> None:
        mqtt = require("paho.mqtt.client", "mqtt", "running a member alone")
        self._post, self._address = post, broker.address
        self._settled, self._failure = Event(), ""
        self._client = client = mqtt.Client(
            mqtt.CallbackAPIVersion.VERSION2, f"lisac{post.me.run}", protocol=mqtt.MQTTv5
        )
        self._queue_is_full = mqtt.MQTT_ERR_QUEUE_SIZE
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_subscribe, client.on_publish = self._on_subscribe, self._on_publish
        client.on_message = self._on_message
        client.max_queued_messages_set(_MOST_UNCONFIRMED)
        client.reconnect_delay_set(_FIRST_RETRY, _LONGEST_RETRY)
        client.will_set(*post.farewell, qos=_AT_LEAST_ONCE)
        if self._address.user:
            client.username_pw_set(self._address.user, broker.password())
        if self._address.secure:
            client.tls_set_context(broker.tls())
        limits = mqtt.Properties(mqtt.PacketTypes.CONNECT)
        limits.MaximumPacketSize = LARGEST_PACKET
        self._connect(limits)

    def close(self) -> None:
        """The broker confirms in order, so once it has the farewell it has everything."""
        is_confirmed = self._post.publish is None
        with suppress(RuntimeError, ValueError):  # paho's ways to say that it could not send.
            if not is_confirmed:
                receipt = self._client.publish(*self._post.farewell, qos=_AT_LEAST_ONCE)
                receipt.wait_for_publish(_PARTING_SECONDS)
                is_confirmed = receipt.is_published()
        if not is_confirmed:
            message = "the broker did not confirm the last messages, so they may be lost"
            self._post.reports.add("undelivered", "", message)
        self._stop()

    def _connect(self, properties: Any) -> None:
        host, port, *_ = self._address
        try:
            self._client.connect(host, port, _KEEP_ALIVE, clean_start=True, properties=properties)
        except SSLCertVerificationError as error:
            title = f"the broker at {self._address} is not trusted: {error.verify_message}"
            hint = "give its authority with --ca-file, and use the name in its certificate"
            raise refusal(title, hint) from None
        except OSError as error:
            raise self._refusal(error.strerror or str(error)) from None
        self._client.loop_start()
        try:
            if not self._settled.wait(_ANSWER_SECONDS) or self._failure:
                raise self._refusal(self._failure or "it does not answer")
        except BaseException:
            self._stop()
            raise

    def _refusal(self, reason: str) -> LisaError:
        hint = (
            "check that an MQTT 5 broker runs there, and whether it needs mqtts:// or --cert-file"
        )
        if reason.startswith("it refuses"):
            hint = f"check the USER@ in the URL, {PASSWORD_VARIABLE}, and the broker's access rules"
        return refusal(f"cannot use the broker at {self._address}: {reason}", hint)

    def _stop(self) -> None:
        self._post.publish = None
        self._client.disconnect()
        with suppress(AttributeError):  # paho forgets its thread if that ends at this very moment.
            self._client.loop_stop()

    def _publish(self, topic: str, payload: bytes) -> None:
        if self._client.publish(topic, payload, _AT_LEAST_ONCE).rc == self._queue_is_full:
            message = f"a message on {topic} is lost: the broker is not keeping up"
            self._post.reports.add("undelivered", "", message)

    def _on_connect(self, client: Any, _: None, __: Any, reason: Any, ___: Any) -> None:
        if reason.is_failure:
            self._fail(f"it refuses the connection ({reason})")
        else:
            client.subscribe([(topic, _AT_LEAST_ONCE) for topic in self._post.subscriptions])

    def _on_subscribe(self, _: Any, __: None, ___: int, reasons: Any, ____: Any) -> None:
        if failures := [reason for reason in reasons if reason.is_failure]:
            self._fail(f"it refuses a subscription ({failures[0]})")
            return
        if self._settled.is_set():
            self._post.reports.add("connection", "", f"the broker at {self._address} is back")
        self._post.connected(self._publish)
        self._settled.set()

    def _on_message(self, _: Any, __: None, message: Any) -> None:
        self._post.receive(message.topic, message.payload, message.retain)

    def _on_publish(self, _: Any, __: None, ___: int, reason: Any, ____: Any) -> None:
        if reason.is_failure:
            self._post.reports.add("undelivered", "", f"the broker refuses a message ({reason})")

    def _on_disconnect(self, *_: Any) -> None:
        if self._post.publish or not self._settled.is_set():
            self._post.publish = None
            self._fail("it closed the connection")

    def _fail(self, reason: str) -> None:
        if self._settled.is_set():
            message = f"the broker at {self._address} is away: {reason}; messages are kept"
            self._post.reports.add("connection", "", message)
        else:
            self._failure = reason
            self._settled.set()
