#include "lib/import/plan/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "lib/import/plan/names.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/import/read/csv_layout.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_sampled_cells = 3;

// Lines the part's columns up with those of the parts before it, and adds the rest.
void join_columns(Table& table, Part& part) {
  std::vector<ColumnName> own;
  std::vector<std::string> names;
  names.reserve(part.dump->column_count());
  for (std::size_t at = 0; at < part.dump->column_count(); ++at)
    names.push_back(own.emplace_back(part.dump->column(at)).name);
  const auto namesakes = pair_names(names, table.column_names());

  std::vector<std::size_t> order(own.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t at) { return own[at].position; });
  part.columns.resize(own.size());
  part.decimal_marks.resize(own.size());
  for (const std::size_t at : order) {
    part.columns[at] = namesakes[at].value_or(table.columns.size());
    if (!namesakes[at]) table.columns.push_back({std::move(own[at])});
  }
  if (table.columns.size() > max_columns) {
    throw part.source->past_limit(0, "columns", max_columns, table.columns.size(),
                                  "the files have too many different columns");
  }
}

void note_missing_columns(Table& table, const Part& part) {
  std::vector<bool> present(table.columns.size());
  for (const std::size_t column : part.columns) present[column] = true;
  for (std::size_t at = 0; at < present.size(); ++at) {
    if (!present[at]) table.columns[at].missing_in = part.source;
  }
}

// A type's notes describe the layout of its dumps, and not that of its exports. Only --skip with
// --header may have been meant for such a first line, as where a line of units follows it.
Settings settings_for(const Table& table, const Source& source, const ImportRequest& request) {
  Settings settings = table.settings;
  if (table.stored == nullptr) return settings;
  std::vector<Setting> kept;
  for (const Setting setting : {Setting::delimiter, Setting::skip, Setting::header}) {
    if (settings.contains(setting) && !request.settings.contains(setting)) kept.push_back(setting);
  }
  if (kept.empty() || !begins_as_export(source, *table.stored)) return settings;
  const auto header = value_of(settings, Setting::header);
  if (!header || parse_count(value_of(settings, Setting::skip).value_or("")).value_or(0) == 0) {
    for (const Setting setting : kept) settings.erase(setting);
  } else if (!request.settings.contains(Setting::header) && !begins_with_header(source, *header)) {
    throw source.fault(
        0,
        fmt::format(
            "the columns of {} are here in another order than in the --header that it keeps",
            table.name),
        "give that --header again, or --skip '' --header '' to go by this line");
  }
  return settings;
}

}  // namespace

bool Table::is_csv() const {
  return std::ranges::any_of(parts, [](const Part& part) { return part.dump->separator() != 0; });
}

std::uint64_t Table::rows() const {
  std::uint64_t count = 0;
  for (const Part& part : parts) count += part.census.rows;
  return count;
}

std::uint64_t Table::sound_rows() const {
  std::uint64_t count = 0;
  for (const Part& part : parts) count += part.census.sound_rows;
  return count;
}

std::string Table::files() const {
  const std::string& first = parts.front().source->name;
  return parts.size() == 1 ? first
                           : fmt::format("{} (and {})", first, counted(parts.size() - 1, "other"));
}

std::vector<std::string> Table::column_names() const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

Column* Table::find(std::string_view wanted) {
  if (const auto at = pair_names({tidy_name(wanted)}, column_names())[0]) return &columns[*at];
  // A reserved name may be given as its property has it.
  const auto named = std::ranges::find(columns, wanted.substr(0, wanted.size() - 1), &Column::name);
  const bool reserved = named != columns.end() && !fault_of_name(kind, named->name).empty();
  return reserved && wanted.ends_with('_') ? &*named : nullptr;
}

void survey(Table& table, const ImportRequest& request, Remarks& remarks) {
  for (Part& part : table.parts) {
    part.dump = open_dump(*part.source, {request.format, settings_for(table, *part.source, request),
                                         request.pad, table.stored, table.usual_records,
                                         states(request.settings, Setting::records)});
    part.census = take_census(*part.dump);
    join_columns(table, part);
    std::ranges::copy(part.dump->remarks(), std::back_inserter(remarks));
    if (const Sightings& headers = part.census.repeated_headers; headers.count > 0) {
      remarks.push_back({"headers", fmt::format("skipped {}; the first is {}",
                                                counted(headers.count, "repeated header"),
                                                part.source->place(headers.first))});
    }
  }
  for (const Part& part : table.parts) {
    if (part.dump->separator() != 0) note_missing_columns(table, part);
  }
  sum_censuses(table);
}

void survey_keyed_rows(Table& table) {
  for (Part& part : table.parts) {
    bool complete = true;
    for (std::uint32_t at = 0; at < part.columns.size(); ++at) {
      const Census::Column& own = part.census.columns[at];
      if (!table.columns[part.columns[at]].is_key ||
          (own.filled == part.census.sound_rows && (own.shapes & shape::blank) == 0)) {
        continue;
      }
      part.dump->require_key(at);
      complete = false;
    }
    if (!complete) part.census = take_census(*part.dump);
  }
  sum_censuses(table);
}

void sum_censuses(Table& table) {
  for (Census::Column& sum : table.columns) sum = {};
  for (const Part& part : table.parts) {
    for (std::size_t at = 0; at < part.columns.size(); ++at)
      table.columns[part.columns[at]].add(part.census.columns[at]);
  }
}

std::vector<std::string> sample_cells(const Table& table, const Column& column,
                                      const std::function<bool(Shapes)>& is_wanted) {
  std::vector<std::string> samples;
  std::string scratch;
  for (const Part& part : table.parts) {
    part.dump->each_row([&](const Row& row) {
      if (!row.is_sound()) return true;
      for (const Cell& cell : row.cells) {
        if (samples.size() < most_sampled_cells &&
            &table.columns[part.columns[cell.column]] == &column &&
            is_wanted(meaning_of(cell, part.dump->separator(), table.spelling_of(part, cell.column),
                                 scratch)
                          .shapes)) {
          samples.push_back(
              fmt::format("{}: '{}'", part.source->place(row.offset), excerpt(cell.text, 40)));
        }
      }
      return samples.size() < most_sampled_cells;
    });
  }
  return samples;
}

}  // namespace omnigraph::importing
