#!/bin/sh
# Stands in for curl, and answers as Prometheus does. The file `metrics` holds the metric's three values.
read -r normal during after < metrics
case "$*" in
  *cpu*) value=0.93 ;;
  *offset*) value=$normal ;;
  *) if [ -e changes ]; then value=$after; else value=$during; fi ;;
esac
printf '{"data": {"result": [{"value": [1, "%s"]}]}}\n' "$value"
