#include "lib/import/read/table_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/read/column_names.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_offered_tables = 30;
constexpr std::uint64_t most_table_bytes_in_memory = std::uint64_t{16} << 20;

// One page of notes must not keep the other tables out.
void offer_to_leave_out(InputTable& table, const std::string& choice) {
  table.rows = [rows = std::move(table.rows), choice](const Layout& layout) {
    try {
      return rows(layout);
    } catch (Error& error) {
      error.other_hints.push_back(choice);
      throw;
    }
  };
}

}  // namespace

bool TableList::wants(const std::string& member) {
  if (offered_.size() < most_offered_tables && std::ranges::count(offered_, member) == 0)
    offered_.push_back(member);
  bool wanted = picked_.empty();
  for (const std::string& name : picked_) {
    if (folded_name(name) != folded_name(member)) continue;
    found_.insert(name);
    wanted = true;
  }
  return wanted;
}

void TableList::add(InputTable table, StoredText bytes) {
  if (tables_.size() == max_tables) {
    throw over_limit("tables", max_tables, max_tables + 1,
                     fmt::format("{} is one table too many; pick some with --table or --sheet, or "
                                 "give --file-per-row if each file is one row",
                                 table.name));
  }
  bytes_ += bytes.size();
  if (bytes_ > most_table_bytes_in_memory) bytes.spill();
  tables_.push_back(std::move(table));
}

std::vector<InputTable> TableList::finish(const std::string& name) {
  const std::string words = joined(vector_of(offered_, shell_word), ", ");
  for (const std::string& wanted : picked_) {
    if (offered_.empty() || found_.contains(wanted)) continue;
    throw unreadable(fmt::format("{} has no sheet or table '{}'{}", name, wanted,
                                 did_you_mean(wanted, offered_)),
                     "it has " + words);
  }
  if (tables_.empty()) {
    throw unreadable(fmt::format("{} holds no table", name),
                     "only its CSV, JSON, .xlsx and SQLite files are read, and any "
                     "other needs --convert COMMAND, in a folder or by itself");
  }
  if (tables_.size() > 1) {
    const std::string choice =
        "or pick only some of its tables, with --table or --sheet for each: " + words;
    for (InputTable& table : tables_) offer_to_leave_out(table, choice);
  }
  return std::move(tables_);
}

}  // namespace omnigraph::importing
