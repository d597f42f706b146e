#include "lib/import/plan/keys.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "lib/import/plan/planning_steps.hpp"
#include "lib/import/read/faults.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::uint64_t rows_tried_first = 200;
constexpr std::uint64_t rows_tried_next = 20'000;
constexpr std::size_t most_columns_tried = 16;

// The columns that count up from 0 or 1, each with the last number that was seen.
std::map<std::size_t, std::uint64_t> row_numbers(const SurveyedTable& table) {
  std::map<std::size_t, std::uint64_t> last;
  std::uint64_t rows = 0;
  table.each_row([&](const Part& part, const Row& row) {
    const auto before = std::exchange(last, {});
    for (const Cell& cell : row.cells) {
      const std::size_t at = part.columns[cell.column];
      const auto number = parse_count(trimmed(cell.text));
      if (!number || table.columns[at].shapes != shape::integer) continue;
      if (rows == 0 ? *number < 2 : before.contains(at) && *number == before.at(at) + 1)
        last[at] = *number;
    }
    return !last.empty() && ++rows < rows_tried_next;
  });
  return last;
}

bool is_unique(const SurveyedTable& table, const Key& key, KeyProof proof) {
  const std::uint64_t rows = table.sound_rows();
  return count_repeats(table, key, rows_tried_first) == 0 &&
         (rows <= rows_tried_first || count_repeats(table, key, rows_tried_next) == 0) &&
         (rows <= rows_tried_next || proof == KeyProof::first_rows ||
          count_repeats(table, key, rows) == 0);
}

// The keys that one file suggests, the likeliest first.
std::vector<Key> likely_keys(const PlannedTable& draft, const Key& candidates) {
  std::vector<Key> keys;
  for (const std::size_t at : candidates) {
    const std::string& name = draft.columns[at].name;
    if (is_named_like_id(name))
      keys.insert(lowered(name) == "id" ? keys.begin() : keys.end(), {at});
  }
  keys.resize(std::min(keys.size(), most_columns_tried));
  if (!candidates.empty()) keys.push_back({candidates[0]});
  std::ranges::move(composite_keys(draft, candidates), std::back_inserter(keys));
  return keys;
}

void guess_key(PlannedTable& draft, const ImportRequest& request, KeyProof proof) {
  const bool is_node = draft.table.kind == Kind::node;
  for (const Key& key : is_node ? likely_keys(draft, key_candidates(draft))
                                : std::vector<Key>{draft.places_of(&PlannedColumn::is_end)}) {
    // These flags expect rows that repeat or lack the key, so the likeliest need not be unique.
    const bool is_trusted =
        request.on_duplicate != OnDuplicate::reject ||
        (is_node && request.rejects && lowered(draft.columns[key[0]].name) == "id");
    if (!is_trusted && !is_unique(draft.table, key, proof)) continue;
    for (const std::size_t at : key) draft.columns[at].is_key = true;
    draft.key_is_unproven =
        !is_trusted && proof == KeyProof::first_rows && draft.table.sound_rows() > rows_tried_next;
    return;
  }
  draft.keyed = false;
}

// Returns false, and marks none, unless the table has each of them.
bool mark_key(PlannedTable& draft, const std::vector<std::string>& names) {
  std::vector<PlannedColumn*> columns;
  for (const std::string& name : names) {
    const PlannedColumn* column = columns.emplace_back(draft.find(name));
    if (column == nullptr || !column->is_property()) return false;
  }
  for (PlannedColumn* column : columns) column->is_key = true;
  return !columns.empty();
}

void find_new_key(PlannedTable& draft, const ImportRequest& request, KeyProof proof) {
  const SurveyedTable& table = draft.table;
  if (table.kind == Kind::node &&
      std::ranges::none_of(draft.columns, &PlannedColumn::is_property)) {
    throw unreadable(
        fmt::format("{} has no columns to make the type {} from", table.files(), table.name),
        "import a file that has rows first");
  }
  // Such as "404: Not Found", whose type would turn away every later version.
  if (request.lenient && table.columns.size() == 1 && table.rows() == 0)
    throw Error{ErrorKind::bad_request, fmt::format("{} is one line, and no table", table.files())};
  if (std::ranges::any_of(draft.columns, &PlannedColumn::is_key)) return;
  draft.keyed = !request.no_key;
  if (request.no_key || mark_key(draft, table.parts[0].source->facts().key)) return;
  draft.notes[Setting::guessed] = {"key"};
  const auto shown = request.guessed_keys.find(table.name);
  if (shown == request.guessed_keys.end() || table.kind == Kind::edge) {
    guess_key(draft, request, proof);
  } else if (shown->second.empty()) {
    draft.keyed = false;
  } else if (!mark_key(draft, shown->second)) {
    throw missing_column(table, "the key of most versions", joined(shown->second, "', '"),
                         "name another with --key");
  }
}

void find_stored_key(PlannedTable& draft) {
  const SurveyedTable& table = draft.table;
  for (const Slot slot : table.stored->key) {
    const Property* property = table.stored->property_at(slot);
    if (property == nullptr || table.is_void()) continue;
    const auto column = std::ranges::find(draft.columns, property, &PlannedColumn::stored);
    if (column == draft.columns.end() && table.find(property->name)) {
      throw unreadable(
          fmt::format("the key '{}' of {} cannot be left out", property->name, table.name),
          "take it out of --omit");
    }
    if (column == draft.columns.end() || !column->missing_in.empty()) {
      Error error = missing_column(
          table, "the key of " + table.name, property->name,
          "if it has a new name, say so with --rename " + shell_word(property->name + "=NEW"));
      hint_at_new_key(error, draft);
      throw Error{error};
    }
    column->is_key = true;
  }
}

std::string rekeying(const std::string& type, const std::vector<std::string>& names) {
  std::string command = "omnigraph rewrite --out new.omni";
  for (const std::string& name : names)
    command += " --key " + shell_word(fmt::format("{}.{}", type, name));
  return names.empty() ? command + " --no-key " + type : command;
}

// Without the ends of an edge.
std::vector<std::string> key_properties(const Type& type) {
  std::vector<std::string> names;
  for (const Slot slot : type.key) {
    if (const Property* property = type.property_at(slot)) names.push_back(property->name);
  }
  return names;
}

Error other_key(const Type& type, const std::vector<std::string>& wanted) {
  const std::vector<std::string> names = key_properties(type);
  return {ErrorKind::bad_request,
          fmt::format("{} does not go with {}, {}",
                      wanted.empty() ? "--no-key" : "--key " + joined(wanted, " --key "), type.name,
                      type.key.empty() ? "which has no key"
                      : names.empty()  ? "whose key is its ends"
                                       : "whose key is " + joined(names, ", ")),
          "leave the flag out, or change the key with: " + rekeying(type.name, wanted)};
}

// Returns the arguments of --key that are about this table. If they are not its stored key, they
// may be meant for another table, so it returns none and sets `clash`.
std::set<std::string> take_given_key(PlannedTable& draft, const std::vector<std::string>& given,
                                     std::optional<Error>& clash) {
  const SurveyedTable& table = draft.table;
  std::set<std::string> arguments;
  std::vector<std::string> names;
  for (const std::string& argument : given) {
    const auto place = table.find_key(argument);
    PlannedColumn* column = place ? &draft.columns[*place] : nullptr;
    if (table.stored != nullptr && table.is_void()) arguments.insert(argument);
    if (column == nullptr || column->role == PlannedColumn::Role::unused) continue;
    arguments.insert(argument);
    if (table.stored == nullptr) column->is_key = true;
    if (column->is_property())
      names.push_back(column->stored != nullptr ? column->stored->name : column->property);
  }
  if (table.stored == nullptr || table.is_void() || arguments.empty()) return arguments;
  const std::vector<std::string> stored = key_properties(*table.stored);
  if (std::set(names.begin(), names.end()) == std::set(stored.begin(), stored.end()))
    return arguments;
  clash = other_key(*table.stored, names);
  return {};
}

}  // namespace

bool is_named_like_id(std::string_view name) {
  static const RE2 pattern{
      R"((?:(?:^|[^\pL])(?i:id|uu?id|guid|code|key|sku|isbn)|\p{Ll}(?:I[Dd]|UUID|Uuid|Code|Key))$)"};
  return RE2::PartialMatch(name, pattern);
}

Key key_candidates(const PlannedTable& draft) {
  const auto numbering = row_numbers(draft.table);
  Key candidates;
  for (std::size_t at = 0; at < draft.columns.size(); ++at) {
    const PlannedColumn& column = draft.columns[at];
    const Shapes shapes = column.shapes;
    const bool fits = !column.declared || *column.declared == ValueType{} ||
                      *column.declared == ValueType{Scalar::i64};
    const bool is_empty = (shapes & ~shape::blank) == 0 && draft.table.rows() > 0;
    if (!column.is_property() || !fits || is_empty ||
        (shapes & (shape::structure | shape::too_long_for_a_key)) != 0) {
      continue;
    }
    const bool is_fraction =
        (shapes & (shape::decimal | shape::whole_decimal | shape::number_in_doubt)) != 0 &&
        holds_only(shapes, shape::number | shape::grouped);
    if (is_named_like_id(column.name) || (!is_fraction && !numbering.contains(at)))
      candidates.push_back(at);
  }
  return candidates;
}

std::vector<Key> composite_keys(const PlannedTable& draft, const Key& candidates) {
  const auto properties = std::ranges::count_if(draft.columns, &PlannedColumn::is_property);
  std::vector<Key> keys;
  for (std::ptrdiff_t size = 2; size <= 3 && size <= std::ssize(candidates); ++size) {
    if (size < properties) keys.emplace_back(candidates.begin(), candidates.begin() + size);
  }
  return keys;
}

std::optional<std::uint64_t> key_hash(const Part& part, const Row& row, const Key& key) {
  std::uint64_t hash = 0;
  bool filled = false;
  for (const std::size_t column : key) {
    const Cell* cell = part.cell(row, column);
    const std::string_view text = cell == nullptr ? "" : trimmed(cell->text);
    hash = hash64(text, hash + 1);
    filled = filled || !text.empty();
  }
  return filled ? std::optional{hash} : std::nullopt;
}

std::uint64_t count_repeats(const SurveyedTable& table, const Key& key, std::uint64_t rows) {
  Sorter hashes{std::size_t{64} << 20};
  std::uint64_t seen = 0;
  std::string bytes;
  table.each_row([&](const Part& part, const Row& row) {
    if (const auto hash = key_hash(part, row, key)) {
      bytes.clear();
      append_fixed(bytes, *hash);
      hashes.add(bytes);
    }
    return ++seen < rows;
  });
  bytes.clear();
  for (auto reader = hashes.read(); reader.next(); bytes = reader.key()) {
    if (reader.key() != bytes) --seen;
  }
  return seen;
}

void hint_at_new_key(Error& error, const PlannedTable& plan) {
  const Type* type = plan.table.stored;
  if (type == nullptr || !plan.notes.contains(Setting::guessed)) return;
  Key candidates = key_candidates(plan);
  std::erase_if(candidates, [&](std::size_t at) { return plan.columns[at].stored == nullptr; });
  const Key stored =
      plan.places_of([](const PlannedColumn& column) { return column.is_key || column.is_end(); });
  // One more column comes first, since that key was unique in every earlier version too.
  std::vector<Key> keys;
  for (const std::size_t at : candidates) {
    if (stored.size() < type->key.size() || keys.size() == most_columns_tried) break;
    if (!plan.columns[at].is_key) keys.emplace_back(stored).push_back(at);
  }
  if (type->kind == Kind::node)
    std::ranges::move(likely_keys(plan, candidates), std::back_inserter(keys));
  const auto key = std::ranges::find_if(
      keys, [&](const Key& one) { return is_unique(plan.table, one, KeyProof::all_rows); });
  std::vector<std::string> names;
  for (const std::size_t at : key == keys.end() ? Key{} : *key) {
    if (plan.columns[at].is_property()) names.push_back(plan.columns[at].stored->name);
  }
  error.other_hints.push_back("the key was guessed; to change it: " + rekeying(type->name, names));
}

void find_keys(std::vector<PlannedTable>& drafts, const ImportRequest& request, KeyProof proof) {
  std::set<std::string> taken;
  std::optional<Error> clash;
  for (PlannedTable& draft : drafts) taken.merge(take_given_key(draft, request.key, clash));
  const auto unmet = std::ranges::find_if(
      request.key, [&](const std::string& argument) { return !taken.contains(argument); });
  if (unmet != request.key.end() && clash) throw Error{*clash};
  for (PlannedTable& draft : drafts) {
    if (draft.table.stored != nullptr) find_stored_key(draft);
  }
  const SurveyedTable& first = drafts.front().table;
  // The file that has the column may come in a later version.
  if (unmet != request.key.end() && !(request.lenient && request.files.size() > 1))
    throw missing_column(first, "named by --key", *unmet, "name one that is not omitted");
  if (request.no_key && drafts.size() == 1 && first.stored != nullptr && !first.stored->key.empty())
    throw other_key(*first.stored, {});
  for (PlannedTable& draft : drafts) {
    if (draft.table.stored == nullptr) find_new_key(draft, request, proof);
  }
}

}  // namespace omnigraph::importing
