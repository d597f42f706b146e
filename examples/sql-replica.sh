#!/bin/sh
# Brings a SQLite replica up to date, and asks it who supplies whom.
# Usage: sql-replica.sh REPLICA
set -eu
replica=${1:?usage: sql-replica.sh REPLICA}

omnigraph changes consume --to-sqlite "$replica"

# Views and tables of your own survive every update and rebuild.
sqlite3 -bail -header "$replica" <<'SQL'
CREATE VIEW IF NOT EXISTS deliveries AS
  SELECT _from AS supplier, Shop.name AS customer, Shop.rating, price
  FROM Supplies JOIN Shop ON Shop._id = Supplies._to;
SELECT * FROM deliveries ORDER BY supplier, customer;
SQL
