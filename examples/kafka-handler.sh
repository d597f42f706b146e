#!/usr/bin/env bash
# A handler that produces each block to Kafka, with the topic PREFIX.TYPE for each type.
# Usage: omnigraph changes consume --format debezium --tombstones --cursor-file FILE \
#          --exec 'kafka-handler.sh BROKERS PREFIX'
set -euo pipefail
brokers=${1:?usage: kafka-handler.sh BROKERS PREFIX}
prefix=${2:?usage: kafka-handler.sh BROKERS PREFIX}
parts=$(mktemp -d)
trap 'rm -r "$parts"' EXIT

# A line begins {"type":"Shop". That is the type's first name, so a rename moves no entity.
awk -F '"' -v parts="$parts" '$4 != type { close(file); type = $4; file = parts "/" type }
                              { print >>file }'

shopt -s nullglob
for part in "$parts"/*; do
  # -Z sends an empty value as null, which is what compaction takes for a delete. Idempotence keeps
  # a key's records in order when the producer retries.
  kcat -P -b "$brokers" -t "$prefix.${part##*/}" -K '\t' -Z -X enable.idempotence=true <"$part"
done
