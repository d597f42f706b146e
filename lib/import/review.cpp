#include "lib/import/review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/value.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t key_memory = std::size_t{32} << 20;
// So many deleted keys that look alike are held for the inserted ones to be tried against.
constexpr std::size_t most_similar_keys = 16;

std::string memo_of_line_end(const Type& type) {
  return "import/line-end/" + type.id;
}

const Part* part_without_line_end(const SurveyedTable& table) {
  const auto part = std::ranges::find_if(
      table.parts, [](const Part& one) { return one.source->facts().ends_in_mid_line; });
  return part == table.parts.end() ? nullptr : &*part;
}

// A float has forgotten how it was written, but not that it has only a spreadsheet's six digits.
std::string as_a_spreadsheet_wrote(std::string_view number) {
  double value = 0;
  std::from_chars(number.begin(), number.end(), value);
  const std::string shown = fmt::format("{:.5E}", value);
  return value >= 1e11 && std::stod(shown) == value ? shown : std::string{number};
}

}  // namespace

const Part* cut_part(Reading& tx, const SurveyedTable& table) {
  const Part* part = table.stored == nullptr ? nullptr : part_without_line_end(table);
  return part != nullptr && tx.recall(memo_of_line_end(*table.stored)) == "yes" ? part : nullptr;
}

void remember_line_end(Writing& tx, const SurveyedTable& table, const Type& type) {
  const bool is_text = table.parts[0].source->facts().separator != 0;
  const std::string_view had = is_text && part_without_line_end(table) == nullptr ? "yes" : "no";
  if (tx.recall(memo_of_line_end(type)).value_or("no") != had)
    tx.remember(memo_of_line_end(type), had);
}

ImportReview::ImportReview(const Plan& plan, Reading& tx, RowOrigins& origins, bool follows)
    : origins_{origins}, follows_{follows} {
  for (const TablePlan& one : plan.tables) {
    if (one.table.stored == nullptr) continue;
    const Type& type = plan.type_of(one);
    Watched& watched = watched_[type.number] = {&one, &type, type.key, {}, cut_part(tx, one.table)};
    watched.is_text.assign(type.slot_count, true);
    for (const Property& property : type.properties)
      watched.is_text[property.slot] = property.type.scalar == Scalar::string;
    if (type.key.empty()) {
      watched.identity.resize(type.slot_count);
      std::iota(watched.identity.begin(), watched.identity.end(), 0);
    }
    for (const ColumnPlan& column : one.columns) {
      if (column.is_property() && (column.shapes & shape::shortened) != 0 &&
          type.find_property(column.property)->type.scalar == Scalar::f64) {
        watched.shortened.push_back(type.slot_of(column.property));
      }
    }
  }
}

void ImportReview::begin() {
  keys_ = Sorter{key_memory};
  findings_.clear();
  remarks_.clear();
  for (auto& [type, watched] : watched_) {
    watched.counts = {};
    watched.last_row_changed = false;
    watched.respelled_keys = 0;
  }
}

// Notes the `slots` in which `after_` respells `before_`. With `as_a_whole`, it notes none and
// returns false unless that goes for all that differ.
bool ImportReview::compare(const Watched& watched, const std::vector<Slot>& slots, Case letters,
                           bool as_a_whole, std::uint64_t number) {
  std::vector<std::pair<Topic, Finding>> found;
  for (const Slot slot : slots) {
    const std::string_view old = before_[slot];
    const std::string_view now = after_[slot];
    if (old == now) continue;
    const bool is_text = watched.is_text[slot] && old.starts_with('"') && now.starts_with('"');
    Finding finding{{1, number}};
    if (is_text) {
      finding.stored = unquote(old);
      finding.written = unquote(now);
    } else if (std::ranges::count(watched.shortened, slot) > 0 && !old.empty() && !now.empty()) {
      finding.stored = old;
      finding.written = as_a_spreadsheet_wrote(now);
    }
    const auto how = finding.stored == finding.written
                         ? std::nullopt
                         : respelling_of(finding.stored, finding.written, letters);
    if (how)
      found.emplace_back(Topic{watched.type->number, slot, how->cause, how->loses},
                         std::move(finding));
    if (!how && as_a_whole) return false;
  }
  for (auto& [topic, finding] : found) {
    Sightings rows = findings_[topic].rows;
    if (number < rows.first) findings_[topic] = std::move(finding);
    rows.add({1, number});
    findings_[topic].rows = rows;
  }
  return !found.empty();
}

void ImportReview::see(const Change& change, std::uint64_t number) {
  const auto found = watched_.find(change.type->number);
  if (found == watched_.end()) return;
  Watched& watched = found->second;
  watched.counts.count(change.op);
  after_.split(change.op == Op::remove ? change.before : change.after);
  if (change.op == Op::update) {
    before_.split(change.before);
    std::vector<Slot> slots;
    for (Slot slot = 0; slot < change.type->slot_count; ++slot) {
      if (before_[slot] != after_[slot]) slots.push_back(slot);
    }
    std::ignore = compare(watched, slots, Case::matters, false, number);
    if (watched.cut != nullptr &&
        number == watched.cut->first_number + watched.cut->census.last_offset)
      watched.last_row_changed = true;
    return;
  }
  std::uint64_t hash = 0;
  std::string scratch;
  before_.clear();
  for (const Slot slot : watched.identity) {
    const std::string_view value = after_[slot];
    hash = value.starts_with('"') ? hash64(unspelled(unquote(value, scratch)), hash)
                                  : hash64(value, hash);
    before_.set(slot, value);
  }
  std::string key;
  append_fixed(key, static_cast<std::uint32_t>(change.type->number), 4);
  append_fixed(key, hash);
  // A delete has the number 0, and so comes first.
  std::string value;
  append_fixed(value, change.op == Op::remove ? 0 : number);
  before_.pack(value);
  keys_.add(key, value);
}

void ImportReview::pair_keys() {
  const auto has_both = [](const auto& entry) {
    return entry.second.counts.inserts > 0 && entry.second.counts.deletes > 0;
  };
  if (std::ranges::none_of(watched_, has_both)) return;
  std::string key;
  std::vector<std::string> deleted;
  for (auto reader = keys_.read(); reader.next();) {
    if (reader.key() != key) deleted.clear();
    key = reader.key();
    ByteReader value{reader.value()};
    const std::uint64_t number = value.fixed();
    if (number == 0) {
      if (deleted.size() < most_similar_keys) deleted.emplace_back(value.rest());
      continue;
    }
    Watched& watched = watched_.at(static_cast<TypeNumber>(ByteReader{key}.fixed(4)));
    after_.split(value.rest());
    const auto former = std::ranges::find_if(deleted, [&](const std::string& image) {
      before_.split(image);
      return compare(watched, watched.identity,
                     watched.type->key.empty() ? Case::matters : Case::is_spelling, true, number);
    });
    if (former == deleted.end()) continue;
    deleted.erase(former);
    ++watched.respelled_keys;
  }
}

std::optional<Error> ImportReview::verdict() {
  pair_keys();
  std::vector<std::string> refused;
  const auto tell = [&](bool refuses, std::string topic, std::string text) {
    if (refuses && !follows_) {
      refused.push_back(std::move(text));
    } else {
      remarks_.push_back({std::move(topic), std::move(text)});
    }
  };
  for (const auto& [number, watched] : watched_) {
    if (watched.cut == nullptr || (watched.counts.deletes == 0 && !watched.last_row_changed))
      continue;
    tell(true, "cut",
         fmt::format(
             "{} may be cut off: it has no last line end, unlike the file before, and it {}",
             watched.cut->source->name(),
             watched.counts.deletes > 0 ? "lacks " + counted(watched.counts.deletes, "stored row")
                                        : "changes its last row"));
  }
  const bool is_cut = !refused.empty();
  for (const auto& [topic, finding] : findings_) {
    const auto& [type, slot, cause, loses] = topic;
    const Watched& watched = watched_.at(type);
    const Property* property = watched.type->property_at(slot);
    const std::string column = property != nullptr ? property->name
                               : slot == from_slot ? "src"
                                                   : "dst";
    const bool is_key = std::ranges::count(watched.type->key, slot) > 0;
    const std::uint64_t keys =
        watched.plan->table.rows() - watched.counts.inserts + watched.counts.deletes;
    tell(
        loses || (is_key && watched.respelled_keys >= 2 && watched.respelled_keys * 10 >= keys),
        fmt::format("respelled {} {}", column, cause),
        fmt::format("the column '{}' of {} has {} respelled, by {}{}: {} has '{}' for '{}'", column,
                    watched.type->name, counted(finding.rows.count, is_key ? "key" : "value"),
                    cause, loses ? ", with digits lost" : "", origins_.place_of(finding.rows.first),
                    excerpt(finding.written, 40), excerpt(finding.stored, 40)));
  }
  if (refused.empty()) return std::nullopt;
  Error error{ErrorKind::check_failed, refused[0],
              is_cut ? "nothing was written; download the file again"
                     : "nothing was written; get the file from its source again, or save it with "
                       "that column as text"};
  error.more.assign(refused.begin() + 1, refused.end());
  error.other_hints.emplace_back("or --drift follow takes the file as it is");
  return error;
}

std::uint64_t ImportReview::explained_deletes(TypeNumber type) const {
  const auto found = watched_.find(type);
  return found == watched_.end() ? 0 : found->second.respelled_keys;
}

}  // namespace omnigraph::importing
