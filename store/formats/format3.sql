-- Turns format 2 into format 3. It reads the commits, for their indexes, and no other row.

-- The first commit that changes a type has no rows in versions. Its changes are in id order in the
-- log, and a row here for every few kilobytes of them says where to start reading.
CREATE TABLE signposts (
  type    INTEGER,
  id      BLOB,  -- empty for the first change
  seq     INTEGER NOT NULL,
  lane    INTEGER NOT NULL,
  ordinal INTEGER NOT NULL,  -- as in versions
  PRIMARY KEY (type, id)
) WITHOUT ROWID;

CREATE INDEX commits_by_time ON commits (lane, created_at);
CREATE INDEX commits_reclaimed ON commits (lane) WHERE retention > 0;

PRAGMA user_version = 3;
