#include "lib/replica/postgres/rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::postgres {
namespace {

using replica::Column;
using replica::sql_name;
using replica::Table;

constexpr std::size_t send_at_bytes = std::size_t{64} << 10;
constexpr std::size_t most_unsent_bytes = std::size_t{8} << 20;
// A B-tree's limit for an entry. With its header, a somewhat shorter id may already be too long.
constexpr std::size_t max_index_entry = 2704;
constexpr std::size_t safe_id_bytes = max_index_entry - 64;
// A row must fit a page of 8 KB, in which a value takes at most this much: a larger one moves out.
constexpr std::size_t max_inline_bytes = 24;
constexpr std::size_t safe_columns = 8000 / max_inline_bytes - 8;

constexpr const char* start_over =
    "change that in the graph, or name only the other types with --type, and run it once with "
    "--rebaseline";

std::string entity_name(const Table& table, std::string_view id) {
  if (table.role == Table::Role::commits) return fmt::format("commit '{}'", id);
  return fmt::format("{} '{}'", table.type_name, excerpt(id));
}

std::size_t inline_bytes(std::string_view value, const ValueType& type) {
  if (value.empty()) return 0;
  if (type.is_array() || type.scalar == Scalar::string || type.scalar >= Scalar::blob)
    return std::min(value.size(), max_inline_bytes);
  return type.scalar == Scalar::boolean ? 1 : 8;
}

// The key and the columns, as a table and as its stage call them.
std::string own_columns(const Table& table) {
  return std::string{table.key()} + table.for_columns("{0}");
}
std::string staged_columns(const Table& table) {
  return "id" + table.for_columns("v{1}");
}

}  // namespace

BulkRows::PendingRows& BulkRows::pending_for(const Table& table) {
  PendingRows& pending = pending_[&table];
  if (!std::exchange(pending.active, true)) {
    pending.target = {&table};
    active_.push_back(&pending);
  }
  return pending;
}

void BulkRows::begin_refill(const Table& table, bool is_new) {
  pending_for(table).fill = is_new ? Fill::first : Fill::again;
}

void BulkRows::write(const replica::TypeTables& target, Op op, std::string_view id, Image image,
                     const replica::Stamp& stamp) try {
  PendingRows& pending = pending_for(*target.table);
  pending.target = target;
  const std::size_t before = pending.lines.size();
  append_row(pending, id, image);
  ++pending.rows;
  if (pending.fill == Fill::changes) {
    const bool versions = target.history != nullptr;
    fmt::format_to(std::back_inserter(pending.lines), "\t{}\t{}\t{}\t{}", pending.rows,
                   op == Op::remove, versions ? std::string_view{stamp.time} : "\\N",
                   versions ? std::string_view{stamp.commit_id} : "\\N");
    pending.has_deletes = pending.has_deletes || op == Op::remove;
  }
  pending.lines += '\n';
  unsent_bytes_ += pending.lines.size() - before;
  if (pending.lines.size() >= send_at_bytes) send(pending);
  if (unsent_bytes_ < most_unsent_bytes) return;
  for (PendingRows* waiting : active_) send(*waiting);
} catch (const ServerError& error) {
  explain(error);
}

void BulkRows::append_row(PendingRows& pending, std::string_view id, Image image) {
  const Table& table = *pending.target.table;
  check_id(table, id, "id", id);
  text_.append_text(pending.lines, id);
  fields_.split(image);
  for (const Column& column : table.columns) {
    const std::string_view value = fields_[column.slot.value_or(0)];
    if (column.property.empty() && !value.empty())
      check_id(table, id, column.name, unquote(value, scratch_));
    text_.append_value(pending.lines += '\t', value, column.type);
    if (text_.nuls > 0) note_nuls(table, id, column);
  }
  if (table.columns.size() <= safe_columns) return;
  std::size_t width = 0;
  const Column* past_limit = nullptr;
  for (const Column& column : table.columns) {
    if (width < 8000) past_limit = &column;
    width += inline_bytes(fields_[column.slot.value_or(0)], column.type);
  }
  if (width <= widest_row_.size) return;
  widest_row_ = {width,
                 fmt::format("{} has too many values for one row, from about property '{}' on",
                             entity_name(table, id), past_limit->property)};
}

void BulkRows::check_id(const Table& table, std::string_view id, std::string_view column,
                        std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error{ErrorKind::bad_request,
                fmt::format("the {} of {} has a NUL, which PostgreSQL cannot hold", column,
                            entity_name(table, printable(id))),
                fmt::format("--replace-nul could make two ids one, so {}", start_over)};
  }
  if (text.size() <= std::max(safe_id_bytes, std::min(longest_id_.size, max_index_entry))) return;
  longest_id_ = {text.size(),
                 fmt::format("the {} of {} has {} bytes, and an entry of PostgreSQL's indexes at "
                             "most {} with its header",
                             column, entity_name(table, id), text.size(), max_index_entry)};
  if (text.size() > max_index_entry)
    throw Error{ErrorKind::over_limit, std::exchange(longest_id_, {}).where, start_over};
}

void BulkRows::note_nuls(const Table& table, std::string_view id, const Column& column) {
  text_.nuls = 0;
  const std::string where =
      fmt::format("property '{}' of {}", column.property, entity_name(table, id));
  if (!replace_nul_) {
    throw Error{ErrorKind::bad_request, where + " has a NUL, which PostgreSQL cannot hold",
                "add --replace-nul to have U+FFFD written for it"};
  }
  if (replaced_values_++ == 0) first_replaced_ = where;
}

std::string BulkRows::take_replacements() {
  const std::uint64_t count = std::exchange(replaced_values_, 0);
  if (count == 0) return {};
  return fmt::format("wrote U+FFFD for NUL in {}, first in {}", counted(count, "value"),
                     first_replaced_);
}

void BulkRows::explain(const ServerError& error) const {
  if (error.kind == ErrorKind::busy) throw Error{error};
  const std::string_view message = error.what();
  const LargestEntity& culprit =
      message.find("index") != std::string_view::npos ? longest_id_ : widest_row_;
  // 54000 is any of the server's limits on size.
  if (error.state != "54000" || culprit.size == 0) throw BatchRefused{error};
  throw BatchRefused{
      {ErrorKind::over_limit, fmt::format("{} ({})", culprit.where, message), start_over}};
}

void BulkRows::make_stage(PendingRows& pending) {
  if (!pending.stage.empty()) return;
  std::string columns = "id text";
  for (const Column& column : pending.target.table->columns) {
    columns += fmt::format(", v{} {}", column.slot.value_or(0), dialect().column_type(column.type));
  }
  pending.stage = fmt::format("pg_temp._omnigraph_stage_{}", ++stages_);
  connection_.run(fmt::format(
      "CREATE TEMP TABLE {} ({}, step bigint, gone boolean, at timestamptz, commit_id text)"
      " ON COMMIT DROP",
      pending.stage, columns));
}

// A COPY stays open for as long as its table is the busy one, so the server works beside us.
void BulkRows::send(PendingRows& pending) {
  if (pending.lines.empty()) return;
  if (copying_ != &pending) {
    end_copy();
    const Table& table = *pending.target.table;
    if (pending.fill != Fill::first) make_stage(pending);
    connection_.begin_copy(
        pending.fill == Fill::first
            ? fmt::format("COPY {} ({}) FROM STDIN", db_.qualified(table.name), own_columns(table))
        : pending.fill == Fill::again
            ? fmt::format("COPY {} ({}) FROM STDIN", pending.stage, staged_columns(table))
            : fmt::format("COPY {} FROM STDIN", pending.stage));
    copying_ = &pending;
  }
  connection_.copy(pending.lines);
  unsent_bytes_ -= pending.lines.size();
  std::string{}.swap(pending.lines);
}

void BulkRows::end_copy() {
  if (std::exchange(copying_, nullptr) != nullptr) connection_.end_copy();
}

void BulkRows::flush() try {
  for (PendingRows* pending : active_) send(*pending);
  end_copy();
  for (PendingRows* pending : std::exchange(active_, {})) {
    if (pending->fill != Fill::first) {
      make_stage(*pending);
      apply(*pending);
    }
    *pending = {.stage = pending->stage};
  }
} catch (const ServerError& error) {
  explain(error);
}

void BulkRows::apply(const PendingRows& pending) {
  const Table& table = *pending.target.table;
  const std::string name = db_.qualified(table.name);
  // Nothing else gathers statistics on a temporary table.
  if (pending.rows > 1000) connection_.run(fmt::format("ANALYZE {} (id)", pending.stage));
  if (pending.fill == Fill::again) {
    // Only what differs is written. TRUNCATE would show an empty table to an older snapshot.
    connection_.run(
        fmt::format("DELETE FROM {} AS t WHERE NOT EXISTS (SELECT FROM {} AS s WHERE s.id = t._id)",
                    name, pending.stage));
    put_rows(table, fmt::format("{} AS s WHERE NOT EXISTS (SELECT FROM {} AS t WHERE t._id = s.id "
                                "AND (t._id{}) IS NOT DISTINCT FROM (s.id{}))",
                                pending.stage, name, table.for_columns("t.{0}"),
                                table.for_columns("s.v{1}")));
  } else {
    const std::string last = fmt::format(
        R"((SELECT DISTINCT ON (id COLLATE "C") * FROM {} ORDER BY id COLLATE "C", step DESC) AS s)",
        pending.stage);
    if (pending.has_deletes) {
      connection_.run(
          fmt::format("DELETE FROM {} WHERE _id IN (SELECT id FROM {} WHERE gone)", name, last));
    }
    put_rows(table, last + " WHERE NOT gone");
    if (pending.target.history != nullptr) write_versions(pending);
  }
  connection_.run("TRUNCATE " + pending.stage);
}

// `source` is what follows FROM, and gives each id once.
void BulkRows::put_rows(const Table& table, const std::string& source) {
  const std::string name = db_.qualified(table.name);
  const std::string upsert = fmt::format(
      "INSERT INTO {0} ({1}) SELECT {2} FROM {3} ON CONFLICT ({4}) DO UPDATE SET "
      "{4} = excluded.{4}{5}",
      name, own_columns(table), staged_columns(table), source, table.key(),
      table.for_columns("{0} = excluded.{0}"));
  try {
    connection_.run(fmt::format("SAVEPOINT put; {}; RELEASE put", upsert));
    return;
  } catch (const ServerError& error) {
    if (error.state != "23505" && error.state != "23P01") throw;
  }
  // A unique index is checked at each row, while the value's old holder may be later in line. So
  // all the rows first give up their values: by leaving, or where a foreign key would take that
  // for a delete, by becoming null.
  std::vector<std::string> nulls;
  for (const Column& column : table.columns) {
    if (!column.property.empty()) nulls.push_back(sql_name(column.name) + " = NULL");
  }
  const bool referenced =
      !connection_
           .run(fmt::format("ROLLBACK TO put; RELEASE put;"
                            "SELECT 1 FROM pg_constraint WHERE confrelid = {}::regclass",
                            replica::sql_text(name)))
           .empty();
  const std::string rows = fmt::format("WHERE {} IN (SELECT id FROM {})", table.key(), source);
  if (!referenced) {
    connection_.run(fmt::format("DELETE FROM {} {}", name, rows));
  } else if (!nulls.empty()) {
    connection_.run(fmt::format("UPDATE {} SET {} {}", name, joined(nulls, ", "), rows));
  }
  connection_.run(upsert);
}

// An entity's first change closes its open version, and each later one the version before it.
void BulkRows::write_versions(const PendingRows& pending) {
  const Table& history = *pending.target.history;
  connection_.run(fmt::format(
      R"(UPDATE {0} AS h SET _valid_to = s.at, _commit_to = s.commit_id
         FROM (SELECT DISTINCT ON (id COLLATE "C") id, at, commit_id FROM {1}
               ORDER BY id COLLATE "C", step) AS s
         WHERE h._id = s.id AND h._commit_to IS NULL;
         INSERT INTO {0} ({2}, _valid_from, _valid_to, _commit_from, _commit_to)
         SELECT {3}, at, lead_at, commit_id, lead_commit_id
         FROM (SELECT *, lead(at) OVER w AS lead_at, lead(commit_id) OVER w AS lead_commit_id
               FROM {1} WINDOW w AS (PARTITION BY id COLLATE "C" ORDER BY step)) AS s
         WHERE NOT gone)",
      db_.qualified(history.name), pending.stage, own_columns(history), staged_columns(history)));
}

void BulkRows::forget_tables() noexcept {
  pending_.clear();
  active_.clear();
  copying_ = nullptr;
  unsent_bytes_ = 0;
}

void BulkRows::forget_batch() noexcept {
  forget_tables();
  stages_ = 0;
  text_.nuls = replaced_values_ = longest_id_.size = widest_row_.size = 0;
}

}  // namespace omnigraph::postgres
