#!/usr/bin/env bash
# Takes two dumps of a CSV file through the three main commands, in a temporary folder.
# Usage: demo.sh PATH-TO-OMNIGRAPH
set -euo pipefail

binary=$(realpath -e "${1:?usage: demo.sh PATH-TO-OMNIGRAPH}")
market=$(dirname "$(realpath "$0")")/market
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$market"/* "$scratch"
cd "$scratch"
unset OMNIGRAPH_STORE

omnigraph() { "$binary" "$@"; }
say() { printf '\n# %s\n' "$1"; }
show() {
  printf '$ %s\n' "$1"
  eval "$1"
}

echo "# To follow along, put $(dirname "$binary") on your PATH and work in a copy of $market."

say 'A CSV file, as it comes. The store and the schema are made from it.'
show 'cat shops.csv'
show 'omnigraph import shops.csv'

say '1. changes baseline: a snapshot, and the cursor of the feed that follows it.'
show 'omnigraph changes baseline --out snapshot.jsonl --cursor-out feed.cursor'
show 'cat snapshot.jsonl'

say 'The next day, a whole new dump. Only what differs is recorded.'
show 'cp shops-tuesday.csv shops.csv'
show 'omnigraph import shops.csv'

say '2. commit changes: what one commit did.'
show 'omnigraph commit changes HEAD --format pretty'

say '3. changes poll: all that came after a cursor, here as JSON Lines.'
show 'omnigraph changes poll --cursor-out feed.cursor --format jsonl'

say 'The new cursor is at the head, so the next poll is empty.'
show 'omnigraph changes poll --cursor-out feed.cursor'

say 'Next: docs/tutorial.md, or omnigraph --help.'
