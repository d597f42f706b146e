#!/usr/bin/env bash
# A handler that writes the rating changes of each commit to a file of their own.
# Usage: omnigraph changes consume --exec 'jq-handler.sh FOLDER' --cursor-file FILE
set -euo pipefail
folder=${1:?usage: jq-handler.sh FOLDER}

# A baseline is all inserts, so it holds no change of rating.
[[ $OMNIGRAPH_EVENT == changes ]] || exit 0

# A block can come twice. Naming the file after its commit makes that harmless.
report=$folder/$OMNIGRAPH_COMMIT_ID.tsv
mkdir -p "$folder"
jq -r 'select(.type.name == "Shop" and .op == "update")
       | [.id, .before.properties.rating, .after.properties.rating]
       | select(.[1] != .[2]) | @tsv' | sort -k3,3nr >"$report"
sync "$report" "$folder"
