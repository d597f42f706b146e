-- The tables of format 1. A new store gets these, and then each later format in turn.
-- docs/store-format.md explains the encodings inside the BLOB columns.

-- A branch is a lane of commits. A deleted branch keeps its row, so lanes are never used again.
CREATE TABLE branches (
  lane     INTEGER PRIMARY KEY,
  name     TEXT NOT NULL,
  lifetime TEXT NOT NULL,     -- tells apart two branches that had one name
  base     INTEGER NOT NULL,  -- the lane that it was created from, or 0
  fork     INTEGER NOT NULL,  -- the commit that it was created at; 0 for main
  head     INTEGER NOT NULL,
  live     INTEGER NOT NULL
);
CREATE UNIQUE INDEX branches_by_name ON branches (name) WHERE live;

CREATE TABLE commits (
  seq        INTEGER PRIMARY KEY,  -- greater than that of both parents
  id         TEXT NOT NULL UNIQUE,
  lane       INTEGER NOT NULL,
  parent     INTEGER NOT NULL,     -- 0 for the root
  merged     INTEGER NOT NULL,     -- 0 unless it is a merge
  version    INTEGER NOT NULL,
  catalog    INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  retention  INTEGER NOT NULL,
  actor      TEXT,
  message    TEXT,
  boundary   TEXT,                 -- a type whose shape this commit changes
  runs       BLOB NOT NULL         -- counts per type in log order, then the row's checksum
);
CREATE INDEX commits_by_lane ON commits (lane);
CREATE INDEX commits_by_suffix ON commits (substr(id, -6));

-- One row per schema, under the seq of the commit that set it.
CREATE TABLE catalogs (
  seq      INTEGER PRIMARY KEY,
  source   BLOB NOT NULL,
  lineages BLOB NOT NULL
);

-- Every change in output order, in chunks.
CREATE TABLE log (
  last    INTEGER PRIMARY KEY,  -- seq << 32 | ordinal, of the chunk's last change
  changes BLOB NOT NULL
);

-- Where each entity's changes are, newest first.
CREATE TABLE versions (
  type    INTEGER,
  id      BLOB,
  seq     INTEGER,
  lane    INTEGER,
  ordinal INTEGER,  -- complemented, and so negative, for a delete
  PRIMARY KEY (type, id, seq DESC)
) WITHOUT ROWID;

-- Changes written in format 1 whose after image may hold a given endpoint or @unique value.
CREATE TABLE lookups (
  hash     INTEGER,
  position INTEGER,
  PRIMARY KEY (hash, position)
) WITHOUT ROWID;

CREATE TABLE journal (
  seq            INTEGER PRIMARY KEY,
  kind           TEXT NOT NULL,
  tool           TEXT NOT NULL,
  branch         TEXT,
  actor          TEXT,
  at             INTEGER NOT NULL,
  commit_id      TEXT,
  tags           TEXT NOT NULL,  -- separated by spaces
  inserts        INTEGER NOT NULL,
  updates        INTEGER NOT NULL,
  deletes        INTEGER NOT NULL,
  changes_sha256 TEXT,
  witness        TEXT,
  prev_hash      TEXT NOT NULL,
  hash           TEXT NOT NULL
);
