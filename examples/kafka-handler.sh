#!/usr/bin/env bash
# A handler that produces each block to Kafka, with the topic PREFIX.TYPE for each type.
# Usage: omnigraph changes consume --format debezium --tombstones --cursor-file FILE \
#          --exec 'kafka-handler.sh BROKERS PREFIX [MAX_BYTES]'
set -euo pipefail
brokers=${1:?usage: kafka-handler.sh BROKERS PREFIX [MAX_BYTES]}
prefix=${2:?usage: kafka-handler.sh BROKERS PREFIX [MAX_BYTES]}
max_bytes=${3:-1000000}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir "$work/parts"

# A line begins {"type":"Shop". That is the type's first name, so a rename moves no entity.
# The size of the largest record, with its header and what kcat reads ahead, is noted by its key.
LC_ALL=C awk -F '"' -v parts="$work/parts" '
  $4 != type { close(file); type = $4; file = parts "/" type }
  { print >>file }
  length > most { most = length; key = substr($0, 1, index($0, "\t") - 1) }
  END { print most + 1200, key }' >"$work/largest"
read -r bytes key <"$work/largest"

explain_size() {
  echo "kafka-handler.sh: the record of $key needs $bytes bytes. Raise the topic's" \
    "max.message.bytes to that, and give the same number as MAX_BYTES after the prefix" >&2
}

# Before anything is sent, so that a block which cannot pass is not half repeated by every run.
if ((bytes > max_bytes)); then
  explain_size
  exit 1
fi

shopt -s nullglob
for part in "$work"/parts/*; do
  # -Z sends an empty value as null, which is what compaction takes for a delete. Idempotence keeps
  # a key's records in order when the producer retries.
  if ! kcat -P -b "$brokers" -t "$prefix.${part##*/}" -K '\t' -Z -X enable.idempotence=true \
    -X "message.max.bytes=$max_bytes" <"$part" 2>"$work/errors"; then
    cat "$work/errors" >&2
    if grep -qi 'too large' "$work/errors"; then explain_size; fi
    exit 1
  fi
done
