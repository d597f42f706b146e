#!/usr/bin/env bash
# Walks a small graph through the three main commands, in a temporary folder.
# Usage: demo.sh PATH-TO-OMNIGRAPH
# shellcheck disable=SC2016  # Commands are quoted whole, to be shown as they would be typed.
set -euo pipefail

binary=$(realpath -e "${1:?usage: demo.sh PATH-TO-OMNIGRAPH}")
market=$(dirname "$(realpath "$0")")/market
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$market"/* "$scratch"
cd "$scratch"

omnigraph() { "$binary" "$@"; }
say() { printf '\n# %s\n' "$1"; }
show() {
  printf '$ %s\n' "$1"
  eval "$1"
}

echo "# To follow along, put $(dirname "$binary") on your PATH and work in a copy of $market."

say 'A store is one file, made from a schema.'
show 'cat schema.pg'
show 'export OMNIGRAPH_STORE=graph.omni'
show 'omnigraph init --schema schema.pg graph.omni'

say 'Each load is one commit.'
show 'omnigraph load --data week-1.jsonl --mode overwrite --as importer'

say '1. changes baseline: a snapshot, and the cursor of the feed that follows it.'
show 'omnigraph changes baseline --out snapshot.jsonl --cursor-out feed.cursor'
show 'cat snapshot.jsonl'

say 'A week later, a whole new dump. Only what differs is recorded.'
show 'omnigraph load --data week-2.jsonl --mode overwrite --as importer'

say '2. commit changes: what one commit did.'
show 'omnigraph commit changes HEAD'

say '3. changes poll: all that came after a cursor, here as JSON Lines.'
show 'omnigraph changes poll --cursor "$(cat feed.cursor)" --format jsonl --cursor-out feed.cursor'

say 'The new cursor is at the head, so the next poll is empty.'
show 'omnigraph changes poll --cursor "$(cat feed.cursor)"'

say 'Next: docs/tutorial.md, or omnigraph --help.'
