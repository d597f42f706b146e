#!/usr/bin/env bash
# Writes one type as a Parquet file, through DuckDB. The columns get their types from the schema:
# left to guess, DuckDB takes a text like "2026-03-01" for a date, and rounds a large U64.
# Usage: to-parquet.sh TYPE FILE
set -euo pipefail
type=${1:?usage: to-parquet.sh TYPE FILE}
export file=${2:?usage: to-parquet.sh TYPE FILE}

# A Blob stays the text that export prints.
query=$(omnigraph schema show --types --json | jq -r --arg type "$type" --arg q "'" '
  def text: $q + gsub($q; $q + $q) + $q;
  def scalar: {Bool: "BOOLEAN", I32: "INTEGER", I64: "BIGINT", U32: "UINTEGER", U64: "UBIGINT",
               F32: "FLOAT", F64: "DOUBLE", Date: "DATE", DateTime: "TIMESTAMPTZ", Json: "JSON"}[.]
              // "VARCHAR";
  def column: rtrimstr("?")
    | if startswith("Vector") then "FLOAT[]" elif startswith("[") then (.[1:-1] | scalar) + "[]"
      else scalar end;
  first(.types[] | select(.name == $type)) // error("no type \($type)")
  | [(if .key == [] then "_id" else empty end, if .kind == "edge" then "_from", "_to" else empty end
      | {name: ., type: "String"}), .properties[] | "\(.name | text): \(.type | column | text)"]
  | "COPY (FROM read_json(\("/dev/stdin" | text), format = \("newline_delimited" | text),"
    + " columns = {\(join(", "))})) TO \(env.file + ".tmp" | text) (FORMAT parquet)"')

trap 'rm -f "$file.tmp"' EXIT
omnigraph export --type "$type" --format rows | duckdb -bail -c "$query"
mv "$file.tmp" "$file"
