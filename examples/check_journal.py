#!/usr/bin/env python3
"""Checks the journal's hash chain without trusting the store, and prints its head.

Usage: omnigraph journal list --json | check_journal.py
"""

import hashlib
import json
import sys
from typing import Any


def event_hash(event: dict[str, Any]) -> str:
    counts = event.get("counts", {})
    fields = [
        *(event.get(key) for key in ("prev_hash", "seq", "kind", "tool", "branch", "actor_id")),
        event["at"],
        event.get("graph_commit_id"),
        " ".join(event.get("tags", [])),
        *(counts.get(op, 0) for op in ("insert", "update", "delete")),
        event.get("changes_sha256"),
        event.get("witness"),
    ]
    texts = [b"" if field is None else str(field).encode() for field in fields]
    return hashlib.sha256(b"".join(b"%d:%s," % (len(text), text) for text in texts)).hexdigest()


def main() -> None:
    events = json.load(sys.stdin.buffer)["events"]
    if not events:
        sys.exit("the list has no events")
    previous = "0" * 64
    for seq, event in enumerate(events, start=1):
        if (event["seq"], event["prev_hash"], event["hash"]) != (seq, previous, event_hash(event)):
            sys.exit(f"the chain breaks at event {seq}")
        previous = event["hash"]
    print(f"{len(events)}:{previous}")


if __name__ == "__main__":
    main()
