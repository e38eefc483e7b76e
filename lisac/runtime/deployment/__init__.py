"""One member of a team in a process of its own, talking through an MQTT broker."""
