-- Turns format 1 into format 2. Nothing here reads or rewrites a row, so it takes no longer on a
-- large store than on an empty one.

ALTER TABLE log ADD COLUMN codec INTEGER;  -- null as it is, 1 zstd
ALTER TABLE catalogs ADD COLUMN retypings BLOB;

CREATE TABLE tags (
  name       TEXT PRIMARY KEY,
  seq        INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  actor      TEXT
) WITHOUT ROWID;

-- From which commit of a lane to which an entity held an endpoint or a @unique value.
CREATE TABLE holders (
  hash  INTEGER,
  lane  INTEGER,
  until BLOB,  -- a seq, or while it is held '', which takes no room and sorts after every number
  type  INTEGER,
  id    BLOB,
  since INTEGER,
  PRIMARY KEY (hash, lane, until, type, id)
) WITHOUT ROWID;

-- What the store remembers outside its history.
CREATE TABLE memos (
  key   TEXT PRIMARY KEY,
  value BLOB NOT NULL
) WITHOUT ROWID;

-- The rest only saves time, and any row of it may be deleted.

-- Where a type's entities were in the log at one commit.
CREATE TABLE live_sets (
  type      INTEGER,
  lane      INTEGER,
  seq       INTEGER,
  positions BLOB NOT NULL,
  PRIMARY KEY (type, lane, seq)
);

-- How many edges under @card leave a node that has many, at a lane's head.
CREATE TABLE degrees (
  lane    INTEGER,
  type    INTEGER,
  source  BLOB,
  catalog INTEGER NOT NULL,  -- the count is void under any other
  edges   INTEGER NOT NULL,
  PRIMARY KEY (lane, type, source)
) WITHOUT ROWID;

PRAGMA user_version = 2;
