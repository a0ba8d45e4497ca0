"""The listening service: a cohort fed over MQTT, and readable over MQTT."""
