"""Tokens over MQTT 3.1.1, with none lost or doubled. docs/service.md describes the protocol."""
