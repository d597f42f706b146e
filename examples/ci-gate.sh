#!/usr/bin/env bash
# Loads a dump onto a branch, holds the branch to rules, and merges exactly what was checked.
# Exit 7 means that a guard said no: main is untouched, and a branch that failed the check stays
# for review. Delete it before the next run, or its commits are checked again.
# Usage: ci-gate.sh BRANCH DUMP
set -euo pipefail
branch=${1:?usage: ci-gate.sh BRANCH DUMP}
dump=${2:?usage: ci-gate.sh BRANCH DUMP}

# A dump that was cut short looks like a mass deletion.
omnigraph load --data "$dump" --mode overwrite --all-types --max-deletes 50% \
  --branch "$branch" --from main --as importer

checked=$(omnigraph commit show "$branch" --json | jq -r .graph_commit_id)
omnigraph commit check "main..$checked" --allow-actor importer --immutable Shop.opened

# Exit 4 if anything has landed on the branch since.
omnigraph branch merge "$branch" --if-source "$checked" --delete-branch --as ci
