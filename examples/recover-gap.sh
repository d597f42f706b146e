#!/usr/bin/env bash
# Runs a handler on main's feed. Where the feed cannot go on, it lists from the journal the commits
# that the handler will never see one by one, and then gives the handler a new baseline.
# Usage: recover-gap.sh CURSOR-FILE HANDLER
set -euo pipefail
cursor=${1:?usage: recover-gap.sh CURSOR-FILE HANDLER}
handler=${2:?usage: recover-gap.sh CURSOR-FILE HANDLER}

consume() { omnigraph changes consume --exec "$handler" --cursor-file "$cursor" "$@"; }

status=0
consume || status=$?
# 6 is a gap; 5 is a schema boundary or a renamed type.
[[ $status == [56] ]] || exit "$status"

# 'changes status' itself exits with 6 at a gap.
position=$(omnigraph changes status "$cursor" --json) || [[ $? == 6 ]]
omnigraph journal list --json | jq -r --argjson position "$position" '
  (.events[] | select(.graph_commit_id == $position.consumers[0].commit_id) | .seq) as $seen
  | .events[] | select(.seq > $seen and .kind == "mutation" and .branch == "main")
  | "missed \(.graph_commit_id): \(.tool) by \(.actor_id // "no actor"),"
    + " +\(.counts.insert) ~\(.counts.update) -\(.counts.delete)"'

consume --rebaseline
