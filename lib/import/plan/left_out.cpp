#include "lib/import/plan/left_out.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "lib/import/kept_flags.hpp"
#include "lib/import/row_reader.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph::importing {
namespace {

// It has `left_out_counts`, and then the `opening_of` each line.
std::string memo_of_left_out(const Type& type) {
  return "import/left-out/" + type.id;
}

std::string left_out_counts(const SurveyedTable& table) {
  return fmt::format("{},{}:", value_of(table.settings, Setting::skip).value_or(""),
                     value_of(table.settings, Setting::skip_last).value_or(""));
}

// What stays the same in a title or a footer: its first cell, up to any digit. Only a hash is kept,
// since `rewrite --forget` does not reach a memo.
std::string opening_of(const Row& row) {
  if (row.cells.empty()) return "";
  const Cell& first = row.cells[0];
  const std::string_view words = first.text.substr(0, first.text.find_first_of("0123456789"));
  return fmt::format(" {:016x}", hash64(lowered(trimmed(words)), first.column));
}

// Visits the lines that --skip and --skip-last leave out of `part`, each with its flag.
void each_left_out(const SurveyedTable& table, const Part& part,
                   const std::function<void(const Row&, Setting)>& visit) {
  const std::vector<Piece>& pieces = part.source->pieces();
  RowSource::Cursor cursor{*part.source};
  for (const Piece& lines : part.source->left_out()) {
    const bool is_top = pieces.empty() ? lines.begin == 0 : lines.begin < pieces[0].begin;
    const Setting setting = is_top ? Setting::skip : Setting::skip_last;
    if (!states(table.settings, setting)) continue;
    cursor.go_to(lines);
    while (const Row* row = cursor.next()) visit(*row, setting);
  }
}

bool has_entity(State& state, const Type& type, const std::function<bool(Image)>& fits) {
  for (State::Scan scan{state, type}; scan.next();) {
    if (fits(scan.image())) return true;
  }
  return false;
}

// Any line of the right width reads as text, so only a value of another type tells a row.
bool has_typed_value(const Type& type, const Fields& fields) {
  return std::ranges::any_of(type.properties, [&](const Property& one) {
    const Scalar scalar = one.type.scalar;
    return scalar != Scalar::string && scalar != Scalar::json && !fields[one.slot].empty();
  });
}

// On a night when its title or its totals are missing, --skip or --skip-last takes a row.
void check_hidden_rows(PlannedTable& draft, const Part& part, State& stored, bool follows) {
  const SurveyedTable& table = draft.table;
  const Type& type = *table.stored;
  const std::string known = stored.tx().recall(memo_of_left_out(type)).value_or("");
  const bool is_known = known.starts_with(left_out_counts(table));
  const Settings kept = settings_in(type.notes);
  RowReader reader{draft, table.place_of(part), stored.catalog(), type};
  std::map<std::string, std::vector<std::uint64_t>> like_rows;  // Offsets, by flag.
  each_left_out(table, part, [&](const Row& row, Setting setting) {
    // Whoever changes the flag may mean to be rid of that row.
    if (!row.is_sound() ||
        (type.evolving() && value_of(table.settings, setting) != value_of(kept, setting))) {
      return;
    }
    const std::string flag = flag_of(setting);
    const auto hides = [&](const std::string& why) {
      return part.source->text().fault(
          row.offset, fmt::format("{} leaves this line out, but {}", flag, why),
          fmt::format("say how many lines are no rows, as in {} 0", flag));
    };
    if (!reader.identify(row) && !reader.id.empty() && stored.contains(type, reader.id))
      throw hides(fmt::format("it has the key of {} '{}'", type.name, reader.id));
    if (reader.read(row)) return;
    if (reader.id.empty() &&
        has_entity(stored, type, [&](Image image) { return image == reader.image; })) {
      throw hides("it is a stored row of " + type.name);
    }
    const bool is_new = is_known && known.find(opening_of(row)) == std::string::npos;
    // No row stands above a header that the file has itself.
    const bool is_among_rows = setting != Setting::skip || states(table.settings, Setting::header);
    if (is_new && is_among_rows && !follows) {
      Error error = hides("it reads as a row, and is unlike what was left out last time");
      error.other_hints.emplace_back("or --drift follow leaves it out");
      throw Error{error};
    }
    if ((is_new && is_among_rows) ||
        (setting == Setting::skip && has_typed_value(type, reader.fields()))) {
      like_rows[flag].push_back(row.offset);
    }
  });
  for (const auto& [flag, offsets] : like_rows) {
    draft.remarks.push_back(
        {"skipped",
         fmt::format("{} leaves out what looks like {}; the first is {}", flag,
                     counted(offsets.size(), "row"), part.source->text().place(offsets[0]))});
  }
}

// Totals that come one night are no new entity. Those that are stored as one go on, and where
// there is no key they are known by their first cell.
void check_totals(const PlannedTable& draft, const Part& part, State& state) {
  const Type& type = *draft.table.stored;
  const auto& totals = part.source->facts().totals;
  if (!totals) return;
  RowReader reader{draft, draft.table.place_of(part), state.catalog(), type};
  RowSource::Cursor cursor{*part.source, {&totals->row, 1}};
  const Row* row = cursor.next();
  if (row == nullptr || reader.identify(*row)) throw Error{totals->error};
  const std::string label = json_string(row->cells.at(0).text);
  const auto has_label = [&](Image image) {
    const Fields fields{image};
    return std::ranges::any_of(type.properties,
                               [&](const Property& one) { return fields[one.slot] == label; });
  };
  if (reader.id.empty() ? !has_entity(state, type, has_label) : !state.contains(type, reader.id))
    throw Error{totals->error};
}

}  // namespace

void check_left_out_lines(PlannedTable& draft, State& stored, const ImportRequest& request) {
  for (const Part& part : draft.table.parts) {
    if (!part.source->left_out().empty())
      check_hidden_rows(draft, part, stored, request.drift == Drift::follow);
    // A flag speaks of this file, and a note only of an earlier one.
    if (!states(request.settings, Setting::skip_last)) check_totals(draft, part, stored);
  }
}

void remember_left_out_lines(Writing& tx, const SurveyedTable& table, const Type& type) {
  std::set<std::string> openings;
  for (const Part& part : table.parts)
    each_left_out(table, part, [&](const Row& row, Setting) { openings.insert(opening_of(row)); });
  const std::string memo =
      openings.empty() ? "" : fmt::format("{}{}", left_out_counts(table), fmt::join(openings, ""));
  if (tx.recall(memo_of_left_out(type)).value_or("") != memo)
    tx.remember(memo_of_left_out(type), memo);
}

}  // namespace omnigraph::importing
