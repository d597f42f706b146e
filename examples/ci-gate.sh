#!/usr/bin/env bash
# Loads a dump onto a branch, holds the branch to rules, and merges exactly what was checked.
# It writes the verdict and the changes as Markdown to REPORT, or else prints them; for a pull
# request, follow it with `gh pr comment --body-file REPORT`.
# Exit 7 means that a guard said no: main is untouched, and a branch that failed the check stays
# for review. Delete it before the next run, or its commits are checked again.
# Usage: ci-gate.sh BRANCH DUMP [REPORT]
set -euo pipefail
branch=${1:?usage: ci-gate.sh BRANCH DUMP [REPORT]}
dump=${2:?usage: ci-gate.sh BRANCH DUMP [REPORT]}
if [ $# -gt 2 ]; then exec 3>"$3"; else exec 3>&1; fi

# A dump that was cut short looks like a mass deletion.
omnigraph load --data "$dump" --mode overwrite --all-types --max-deletes 50% \
  --branch "$branch" --from main --as importer

checked=$(omnigraph commit show "$branch" --json | jq -r .graph_commit_id)
verdict=0
omnigraph commit check "main..$checked" --allow-actor importer --immutable Shop.opened \
  --format markdown >&3 || verdict=$?
# A reviewer needs the changes most when the check has failed.
echo >&3
omnigraph diff "main...$checked" --schema-changes --format markdown >&3
[ "$verdict" = 0 ] || exit "$verdict"

# Exit 4 if anything has landed on the branch since.
omnigraph branch merge "$branch" --if-source "$checked" --delete-branch --as ci
