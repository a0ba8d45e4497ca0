#!/bin/sh
# Starts Mosquitto with the configuration in $1, and the one login that the environment gives.
set -eu
umask 077
rm -f /tmp/passwords
mosquitto_passwd -b -c /tmp/passwords "${VOWELSTREAM_MQTT_USERNAME:?}" "${VOWELSTREAM_MQTT_PASSWORD:?}"
exec mosquitto -c "$1"
