#include "lib/import/review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "lib/import/respellings.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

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

// A stored float has lost its spelling. If it is large and has only six digits, it came as a
// spreadsheet writes it, such as 4.00638E+12.
std::string as_a_spreadsheet_wrote(std::string_view number) {
  const double value = double_of(number);
  const std::string shown = fmt::format("{:.5E}", value);
  return value >= 1e11 && std::stod(shown) == value ? shown : std::string{number};
}

class ImportReview : public ChangeReview {
 public:
  ImportReview(const ImportPlan& plan, Reading& tx, RowOrigins& origins, bool follows,
               Remarks& remarks)
      : origins_{origins}, follows_{follows}, remarks_{remarks} {
    for (const PlannedTable& one : plan.tables) {
      if (one.table.stored != nullptr) watch(one, plan.type_of(one), cut_part(tx, one.table));
    }
  }

  void see(const Change& change, std::uint64_t number) override {
    const auto found = watched_.find(change.type->number);
    if (found == watched_.end()) return;
    Watched& watched = found->second;
    watched.counts.count(change.op);
    after_.split(change.op == Op::remove ? change.before : change.after);
    if (change.op != Op::update) {
      add_key(watched, change.op == Op::remove ? 0 : number);
      return;
    }
    before_.split(change.before);
    for (Slot slot = 0; slot < change.type->slot_count; ++slot) {
      if (const auto respelled = respelled_at(watched, slot, Case::matters))
        note(watched, *respelled, number);
    }
    const Part* cut = watched.cut;
    if (cut != nullptr && number == cut->first_number + cut->survey.last_offset)
      watched.last_row_changed = true;
  }

  std::optional<Error> verdict() override {
    pair_keys();
    remarks_.clear();
    for (const auto& [number, watched] : watched_) {
      const std::uint64_t deletes = watched.counts.deletes;
      if (watched.cut == nullptr || (deletes == 0 && !watched.last_row_changed)) continue;
      tell(true, "cut",
           fmt::format(
               "{} may be cut off: it has no last line end, unlike the file before, and it {}",
               watched.cut->source->name(),
               deletes > 0 ? "lacks " + counted(deletes, "stored row") : "changes its last row"));
    }
    const bool is_cut = !refused_.empty();
    for (const auto& [number, watched] : watched_) {
      for (const auto& [topic, finding] : watched.findings) tell_of(watched, finding);
    }
    if (refused_.empty()) return std::nullopt;
    Error error{ErrorKind::check_failed, refused_[0],
                is_cut ? "nothing was written; download the file again"
                       : "nothing was written; get the file from its source again, or save it with "
                         "that column as text"};
    error.more.assign(refused_.begin() + 1, refused_.end());
    error.other_hints.emplace_back("or --drift follow takes the file as it is");
    return error;
  }

  [[nodiscard]] std::uint64_t explained_deletes(TypeNumber type) const override {
    const auto found = watched_.find(type);
    return found == watched_.end() ? 0 : found->second.respelled_keys;
  }

 private:
  /// What may be respelled in a slot. Some of a shortened one's numbers have an exponent.
  enum class Content : std::uint8_t { other, text, shortened_numbers };
  struct RespelledValue {
    Slot slot = 0;
    Respelling how;
    std::string stored;
    std::string written;
  };
  struct Finding {
    RowCount rows;
    RespelledValue first;
  };
  struct Watched {
    const Type* type = nullptr;
    std::uint64_t rows = 0;
    const Part* cut = nullptr;      ///< A file that lacks the last line end which it used to have.
    std::vector<Slot> identity;     ///< The key, or else every slot.
    std::vector<Content> contents;  ///< By slot.
    Counts counts;
    bool last_row_changed = false;
    std::uint64_t respelled_keys = 0;
    /// By slot, cause and whether it loses digits.
    std::map<std::tuple<Slot, std::string_view, bool>, Finding> findings;
  };

  void watch(const PlannedTable& plan, const Type& type, const Part* cut) {
    Watched& watched = watched_[type.number] = {&type, plan.table.rows(), cut, type.key};
    if (type.key.empty()) {
      watched.identity.resize(type.slot_count);
      std::iota(watched.identity.begin(), watched.identity.end(), 0);
    }
    watched.contents.assign(type.slot_count, Content::text);
    for (const Property& property : type.properties) {
      if (property.type.scalar != Scalar::string) watched.contents[property.slot] = Content::other;
    }
    for (const PlannedColumn& column : plan.columns) {
      if (column.is_property() && (column.shapes & shape::shortened) != 0 &&
          type.find_property(column.property)->type.scalar == Scalar::f64) {
        watched.contents[type.slot_of(column.property)] = Content::shortened_numbers;
      }
    }
  }

  // Absent unless `after_` respells `before_` there.
  std::optional<RespelledValue> respelled_at(const Watched& watched, Slot slot, Case letters) {
    const std::string_view old = before_[slot];
    const std::string_view now = after_[slot];
    const Content content = watched.contents[slot];
    if (old == now || old.empty() || now.empty() || content == Content::other) return std::nullopt;
    const bool is_text = content == Content::text;
    if (is_text && (old[0] != '"' || now[0] != '"')) return std::nullopt;
    const std::string stored = is_text ? unquote(old) : std::string{old};
    const std::string written = is_text ? unquote(now) : as_a_spreadsheet_wrote(now);
    const auto how = stored == written ? std::nullopt : respelling_of(stored, written, letters);
    return how ? std::optional{RespelledValue{slot, *how, stored, written}} : std::nullopt;
  }

  static void note(Watched& watched, const RespelledValue& value, std::uint64_t number) {
    Finding& finding = watched.findings[{value.slot, value.how.cause, value.how.loses}];
    if (number < finding.rows.first) finding.first = value;
    finding.rows.add({1, number});
  }

  // Files the key in `after_` with its respellings. A delete has the number 0, and so comes first.
  void add_key(const Watched& watched, std::uint64_t number) {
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
    append_fixed(key, static_cast<std::uint32_t>(watched.type->number), 4);
    append_fixed(key, hash);
    std::string value;
    append_fixed(value, number);
    before_.pack(value);
    keys_.add(key, value);
  }

  // Finds the inserted keys that respell a deleted one.
  void pair_keys() {
    const auto has_both = [](const auto& entry) {
      return entry.second.counts.inserts > 0 && entry.second.counts.deletes > 0;
    };
    if (std::ranges::none_of(watched_, has_both)) return;
    std::string key;
    std::vector<std::string> deleted;
    for (auto reader = keys_.read(); reader.next(); key = reader.key()) {
      if (reader.key() != key) deleted.clear();
      ByteReader value{reader.value()};
      const std::uint64_t number = value.fixed();
      if (number == 0) {
        if (deleted.size() < most_similar_keys) deleted.emplace_back(value.rest());
        continue;
      }
      Watched& watched = watched_.at(static_cast<TypeNumber>(ByteReader{reader.key()}.fixed(4)));
      after_.split(value.rest());
      const auto former = std::ranges::find_if(
          deleted, [&](Image image) { return note_respelled_key(watched, image, number); });
      if (former != deleted.end()) deleted.erase(former);
    }
  }

  // False, with nothing noted, unless `after_` differs from `former` by respellings alone.
  bool note_respelled_key(Watched& watched, Image former, std::uint64_t number) {
    before_.split(former);
    const Case letters = watched.type->key.empty() ? Case::matters : Case::is_spelling;
    std::vector<RespelledValue> values;
    for (const Slot slot : watched.identity) {
      if (before_[slot] == after_[slot]) continue;
      const auto value = respelled_at(watched, slot, letters);
      if (!value) return false;
      values.push_back(*value);
    }
    for (const RespelledValue& value : values) note(watched, value, number);
    if (!values.empty()) ++watched.respelled_keys;
    return !values.empty();
  }

  void tell_of(const Watched& watched, const Finding& finding) {
    const auto& [slot, how, stored, written] = finding.first;
    const std::string column = watched.type->name_at(slot);
    const bool is_key = std::ranges::count(watched.type->key, slot) > 0;
    const std::uint64_t keys = watched.rows - watched.counts.inserts + watched.counts.deletes;
    const bool are_many = watched.respelled_keys >= 2 && watched.respelled_keys * 10 >= keys;
    tell(how.loses || (is_key && are_many), fmt::format("respelled {} {}", column, how.cause),
         fmt::format("the column '{}' of {} has {} respelled, by {}{}: {} has '{}' for '{}'",
                     column, watched.type->name,
                     counted(finding.rows.count, is_key ? "key" : "value"), how.cause,
                     how.loses ? ", with digits lost" : "", origins_.place_of(finding.rows.first),
                     excerpt(written, 40), excerpt(stored, 40)));
  }

  void tell(bool refuses, std::string topic, std::string text) {
    if (refuses && !follows_) {
      refused_.push_back(std::move(text));
    } else {
      remarks_.push_back({std::move(topic), std::move(text)});
    }
  }

  RowOrigins& origins_;
  bool follows_;
  Remarks& remarks_;
  std::vector<std::string> refused_;
  std::map<TypeNumber, Watched> watched_;
  Fields before_;
  Fields after_;
  Sorter keys_{key_memory};  ///< The deleted and inserted ones, by what respelling leaves of them.
};

}  // namespace

std::unique_ptr<ChangeReview> review_of(const ImportPlan& plan, Reading& tx, RowOrigins& origins,
                                        bool follows, Remarks& remarks) {
  return std::make_unique<ImportReview>(plan, tx, origins, follows, remarks);
}

const Part* cut_part(Reading& tx, const SurveyedTable& table) {
  const Part* part = table.stored == nullptr ? nullptr : part_without_line_end(table);
  return part != nullptr && tx.recall(memo_of_line_end(*table.stored)) == "yes" ? part : nullptr;
}

void remember_line_end(Writing& tx, const SurveyedTable& table, const Type& type) {
  const bool is_text = table.parts[0].source->facts().separator != 0;
  const bool has_one = is_text && part_without_line_end(table) == nullptr;
  tx.remember(memo_of_line_end(type), has_one ? "yes" : "no");
}

}  // namespace omnigraph::importing
