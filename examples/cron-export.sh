#!/bin/sh
# Adds what is new to an export folder, then trims history that the folder no longer needs.
# A good run prints nothing, so cron mails only failures:
#   0 2 * * *  OMNIGRAPH_STORE=/srv/graph.omni /usr/local/bin/cron-export.sh /srv/exports
# Usage: cron-export.sh FOLDER [AGE-OF-HISTORY-TO-KEEP]
set -eu
folder=${1:?usage: cron-export.sh FOLDER [AGE]}

omnigraph changes consume --to-dir "$folder"
# Give every other consumer of the store a --protect of its own.
omnigraph cleanup --older-than "${2:-30d}" --protect "$folder" --confirm >/dev/null
