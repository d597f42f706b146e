#!/bin/sh
# Adds what is new to an export folder. Given an age, it then destroys the history that is older
# than that and that the folder no longer needs. A good run prints nothing, so cron mails only
# failures:
#   0 2 * * *  OMNIGRAPH_STORE=/srv/graph.omni /usr/local/bin/cron-export.sh /srv/exports
# Usage: cron-export.sh FOLDER [AGE-OF-HISTORY-TO-KEEP]
set -eu
folder=${1:?usage: cron-export.sh FOLDER [AGE]}

omnigraph changes consume --to-dir "$folder"
[ $# -gt 1 ] || exit 0
# It spares what this folder, or any other consumer on this machine, has yet to read.
omnigraph cleanup --older-than "$2" --confirm >/dev/null
