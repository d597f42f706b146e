#!/usr/bin/env bash
# Runs a handler on main's feed. Where the feed cannot go on, the handler gets a baseline of the first
# state from which it is whole, and then every later commit. Before each such baseline, this lists
# from the journal the commits that the handler will never see one by one.
# Usage: recover-gap.sh CURSOR-FILE HANDLER
set -euo pipefail
export cursor=${1:?usage: recover-gap.sh CURSOR-FILE HANDLER}
export handler=${2:?usage: recover-gap.sh CURSOR-FILE HANDLER}

if [[ ${3:-} != --deliver ]]; then
  # shellcheck disable=SC2016 # The consumer's shell expands these.
  self=$0 exec omnigraph changes consume --on-gap baseline --cursor-file "$cursor" \
    --exec 'exec bash "$self" "$cursor" "$handler" --deliver'
fi

if [[ $OMNIGRAPH_EVENT == baseline && -e $cursor ]]; then
  # 'changes status' exits with 6 at a gap, 5 at a boundary or a rename, and 7 after a failed run.
  position=$(omnigraph changes status "$cursor" --json) || [[ $? == [567] ]]
  omnigraph journal list --json | jq -r --argjson position "$position" '
    def seq_of($id): first(.events[] | select(.graph_commit_id == $id) | .seq);
    seq_of($position.consumers[0].commit_id) as $seen | seq_of(env.OMNIGRAPH_COMMIT_ID) as $baseline
    | .events[] | select(.seq > $seen and .seq <= $baseline and .kind == "mutation" and .branch == "main")
    | "missed \(.graph_commit_id): \(.tool) by \(.actor_id // "no actor"),"
      + " +\(.counts.insert) ~\(.counts.update) -\(.counts.delete)"'
fi
exec bash --posix -O xpg_echo -o pipefail -c "$handler"
