#!/bin/sh
# Writes the newest commit as FOLDER/index.html, and the newest twenty as FOLDER/feed.atom, for any
# web server to serve at URL. A good run prints nothing, so cron mails only failures:
#   30 2 * * *  OMNIGRAPH_STORE=/srv/graph.omni publish-report.sh /srv/www https://example.org/
# Usage: publish-report.sh FOLDER URL
set -eu
folder=${1:?usage: publish-report.sh FOLDER URL}
url=${2:?usage: publish-report.sh FOLDER URL}

# A reader sees the old file or the new one, and never half of one.
mkdir -p "$folder"
drafts=$(mktemp -d "$folder/.drafts.XXXXXX")
trap 'rm -rf "$drafts"' EXIT
omnigraph show --format html --max-rows 500 >"$drafts/index.html"
omnigraph log --format atom --link "$url" >"$drafts/feed.atom"
mv "$drafts/index.html" "$drafts/feed.atom" "$folder"
