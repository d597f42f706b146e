#include "lib/import/plan/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/import/plan/roles.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_suggested_keys = 8;
constexpr std::uint64_t rows_of_a_glance = 1000;

bool is_complete(const Table& table, const Column& column) {
  return column.role == Column::Role::property && column.filled == table.sound_rows() &&
         (column.shapes & (shape::structure | shape::blank)) == 0;
}

// Takes out of `columns` those in which two of the first rows agree and are not equal. It only
// feeds a hint, so hashes will do.
void drop_repeating(const Table& table, std::set<std::size_t>& columns, std::uint64_t rows) {
  const std::hash<std::string_view> hash;
  Sorter cells{std::size_t{64} << 20};
  std::string key;
  for (const Part& part : table.parts) {
    part.dump->each_row([&](const Row& row) {
      if (rows == 0 || !row.is_sound()) return rows > 0;
      std::string whole;
      append_fixed(whole, hash(row.text));
      for (const Cell& cell : row.cells) {
        if (!columns.contains(part.columns[cell.column])) continue;
        key.clear();
        append_fixed(key, part.columns[cell.column], 2);
        append_fixed(key, hash(cell.text));
        cells.add(key, whole);
      }
      return --rows > 0;
    });
  }
  key.clear();
  std::string row;
  for (auto reader = cells.read(); reader.next(); key = reader.key(), row = reader.value()) {
    if (reader.key() == key && reader.value() != row) columns.erase(ByteReader{key}.fixed(2));
  }
}

std::vector<std::string> possible_keys(const Table& table) {
  std::set<std::size_t> columns;
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    if (is_complete(table, table.columns[at])) columns.insert(at);
  }
  drop_repeating(table, columns, rows_of_a_glance);
  while (columns.size() > most_suggested_keys) columns.erase(std::prev(columns.end()));
  drop_repeating(table, columns, UINT64_MAX);
  std::vector<std::string> flags;
  flags.reserve(columns.size());
  for (const std::size_t at : columns)
    flags.push_back("--key " + shell_word(table.columns[at].name));
  return flags;
}

void guess_key(Table& table, const ImportRequest& request) {
  // Such as "404: Not Found", whose type would turn away every later version.
  if (request.is_history && table.columns.size() == 1 && table.rows() == 0)
    throw Error{ErrorKind::bad_request, fmt::format("{} is one line, and no table", table.files())};
  Column* column = table.find("id");
  if (column != nullptr && column->role != Column::Role::property) column = nullptr;
  // A column of that name is meant to be the key, so its faults are bad rows, if those may be.
  const bool trusted = column != nullptr && (request.rejects || request.is_history ||
                                             request.on_duplicate != OnDuplicate::reject);
  if (column == nullptr) {
    const auto first = std::ranges::find(table.columns, Column::Role::property, &Column::role);
    if (first == table.columns.end()) {
      throw Error{
          ErrorKind::bad_request,
          fmt::format("{} has no columns to make the type {} from", table.files(), table.name),
          "nothing was written; import a file that has rows first"};
    }
    column = &*first;
  }
  column->is_key = true;
  table.key_is_a_guess = !trusted;
  if (!trusted && !is_complete(table, *column))
    throw no_key_found(table, "lacks a plain value in some rows");
}

void find_stored_key(Table& table) {
  for (const Slot slot : table.stored->key) {
    const Property* property = table.stored->property_at(slot);
    if (property == nullptr || table.is_void()) continue;
    const auto column = std::ranges::find(table.columns, property, &Column::stored);
    if (column == table.columns.end() && table.find(property->name) != nullptr) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("the key '{}' of {} cannot be left out", property->name, table.name),
                  "nothing was written; take it out of --omit"};
    }
    if (column == table.columns.end() || column->missing_in != nullptr) {
      throw missing_column(table, fmt::format("the key of {}", table.name), property->name,
                           fmt::format("if it has a new name, say so with --rename {}",
                                       shell_word(property->name + "=NEW")));
    }
    column->is_key = true;
  }
}

// Returns whether `table` has `name` as a part of its key.
bool take_key(Table& table, std::string name) {
  if (name.starts_with(table.name + ".") && table.find(name) == nullptr)
    name.erase(0, table.name.size() + 1);
  Column* column = table.find(name);
  if (column == nullptr) {
    const Property* property =
        table.stored == nullptr ? nullptr : table.stored->find_property(name);
    return property != nullptr && std::ranges::count(table.stored->key, property->slot) > 0;
  }
  if (column->role == Column::Role::from || column->role == Column::Role::to) return true;
  if (table.stored == nullptr && column->role == Column::Role::property) column->is_key = true;
  return column->is_key;
}

Error other_key(const Table& table, const std::string& flag) {
  std::vector<std::string> names;
  for (const Slot slot : table.stored->key) {
    if (const Property* property = table.stored->property_at(slot)) names.push_back(property->name);
  }
  return {ErrorKind::bad_request,
          fmt::format("{} does not go with {}, {}", flag, table.name,
                      table.stored->key.empty() ? "which has no key"
                      : names.empty()           ? "whose key is its ends"
                                                : "whose key is " + joined(names, ", ")),
          "a key never changes; leave the flag out, or name a new type with --type"};
}

}  // namespace

void find_keys(std::vector<Table>& tables, const ImportRequest& request) {
  for (Table& table : tables) {
    if (table.stored != nullptr) find_stored_key(table);
  }
  const Table& first = tables.front();
  for (const std::string& name : request.key) {
    bool taken = false;
    for (Table& table : tables) taken = take_key(table, name) || taken;
    if (taken) continue;
    if (tables.size() == 1 && first.stored != nullptr) throw other_key(first, "--key " + name);
    throw missing_column(first, "named by --key", name, "name one that is not omitted");
  }
  if (request.no_key && tables.size() == 1 && first.stored != nullptr && !first.stored->key.empty())
    throw other_key(first, "--no-key");
  for (Table& table : tables) {
    if (table.stored == nullptr && table.kind == Kind::node && !request.no_key &&
        std::ranges::none_of(table.columns, &Column::is_key)) {
      guess_key(table, request);
    }
  }
}

Error no_key_found(const Table& table, std::string_view fault) {
  const std::vector<std::string> flags = possible_keys(table);
  return {
      ErrorKind::bad_request,
      fmt::format("{} has no obvious key: the column '{}' {}", table.files(),
                  std::ranges::find_if(table.columns, &Column::is_key)->name, fault),
      fmt::format("nothing was written; {}; --key may be repeated, and --no-key matches whole rows",
                  flags.empty() ? "no single column is complete and unique"
                                : "these would do: " + joined(flags, ", "))};
}

}  // namespace omnigraph::importing
