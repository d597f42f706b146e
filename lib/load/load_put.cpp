#include "lib/load/load_put.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/entity_key.hpp"
#include "lib/value/value.hpp"

namespace omnigraph {
namespace {

Error already_stored(const Type& type, std::string_view id, std::uint64_t line) {
  return {ErrorKind::conflict,
          fmt::format("line {}: {} type '{}' already has this id: '{}'", line, name_of(type.kind),
                      type.name, id),
          "nothing was written; --mode merge replaces stored entities",
          {.key_conflict = {{std::string{name_of(type.kind)}, type.name, std::string{id}}}}};
}

/// Passes the wanted entities of one type to a Write, in id order.
class TypePutter {
 public:
  TypePutter(Write& write, const Type& type, const TypeLoad& rules, std::uint64_t set_aside)
      : write_{write},
        type_{type},
        rules_{rules},
        is_sifted_{set_aside > 0},
        survivors_{set_aside} {
    if (rules.replace && !is_sifted_) write.replace_all(type);
  }

  /// Returns whether the entity existed. `key` is its entity key.
  bool put(std::string_view key, MaybeImage image, const WantedLine& row, bool is_vacated) {
    const bool existed = write_.put(type_, id_in_key(key), image, row.number);
    // Then a row that was set aside has this id too.
    if (existed && is_sifted_ && !is_vacated) throw NeedsAllRows{};
    if (existed && image) ++survivors_;
    if (image && rules_.hashes != nullptr) rules_.hashes->add(key, row.hash);
    return existed;
  }

  /// A copy of what is stored, which lasts until the next call.
  MaybeImage stored(std::string_view id) {
    const MaybeImage image = write_.base().find(type_, id);
    return image ? MaybeImage{stored_ = *image} : std::nullopt;
  }

  /// `image` with the stored values of the slots that the input lacks.
  Image completed(std::string_view id, Image image) {
    if (rules_.kept_slots.empty()) return image;
    Fields fields{image};
    const Fields old{stored(id).value_or("")};
    for (const Slot slot : rules_.kept_slots) fields.set(slot, old[slot]);
    return completed_ = fields.packed();
  }

  [[nodiscard]] std::uint64_t survivors() const { return survivors_; }

 private:
  Write& write_;
  const Type& type_;
  const TypeLoad& rules_;
  bool is_sifted_;  ///< The input names only the entities whose rows have changed.
  std::uint64_t survivors_;
  std::string stored_;
  std::string completed_;
};

/// Walks the sorted input, and settles the rows of each id into one wish.
class InputPutter {
 public:
  InputPutter(Write& write, LoadInput& input, const LoadPlan& plan, Refusals& refusals)
      : write_{write},
        input_{input},
        plan_{plan},
        refused_rows_{refusals.rows},
        rows_{input.named.read()},
        edges_{refusals.edges.read()},
        more_rows_{rows_.next()},
        more_edges_{edges_.next()} {}

  PutReport run() {
    for (const auto& [type, rules] : plan_.types) {
      if (rules.hashes != nullptr) rules.hashes->forget_added();
    }
    for (const Type* type : write_.base().catalog().change_order()) {
      const auto rules = plan_.types.find(type->number);
      if (rules == plan_.types.end()) continue;
      TypePutter putter{write_, *type, rules->second, input_.set_aside_of(*type)};
      report_.has_rows_set_aside |= input_.set_aside_of(*type) > 0;
      completes_ = !rules->second.kept_slots.empty();
      const std::string prefix = entity_key(*type, "");
      while (more_rows_ && rows_.key().starts_with(prefix)) {
        const std::optional<WantedLine> row = take_rows_of_one_id(*type, rules->second.duplicates);
        put(putter, *type, row);
      }
      report_.survivors[type->number] = putter.survivors();
    }
    return std::move(report_);
  }

 private:
  // Absent if none of them is good.
  std::optional<WantedLine> take_rows_of_one_id(const Type& type, DuplicatePolicy duplicates) {
    key_ = rows_.key();
    numbers_.clear();
    is_vacated_ = is_spared_ = false;
    bool differ = false;
    RowHash last_hash;
    do {
      const auto [number, form, hash, image] = WantedLine::unpack(rows_.value());
      is_vacated_ |= form == WantedLine::Form::vacated;
      is_spared_ |= form == WantedLine::Form::rejected;
      if (form > WantedLine::Form::hashed_row) continue;
      last_hash = hash;
      if (!numbers_.empty()) {
        const bool equal = image == image_;
        differ = differ || !equal;
        (equal ? report_.equal_duplicates : report_.lost_duplicates).add({1, number});
      }
      if (numbers_.empty() || duplicates == DuplicatePolicy::last) image_ = image;
      numbers_.push_back(number);
    } while ((more_rows_ = rows_.next()) && rows_.key() == key_);

    if (numbers_.empty()) return std::nullopt;
    if (numbers_.size() > 1 && (duplicates == DuplicatePolicy::refuse ||
                                (duplicates == DuplicatePolicy::refuse_unless_equal && differ))) {
      refuse_duplicates(type);
      if (plan_.bad_rows != nullptr && plan_.bad_rows->allowed()) return std::nullopt;
    }
    // Only a row that has its id to itself may be set aside next time.
    return WantedLine{
        .number = duplicates == DuplicatePolicy::last ? numbers_.back() : numbers_.front(),
        .hash = numbers_.size() == 1 && !is_spared_ ? last_hash : RowHash{},
        .image = image_};
  }

  void refuse_duplicates(const Type& type) {
    const std::string_view id = id_in_key(key_);
    for (std::size_t at = 0; at < numbers_.size(); ++at) {
      const std::uint64_t other = numbers_[at == 0 ? 1 : at - 1];
      if (BadRows* bad = plan_.bad_rows) {
        bad->add(numbers_[at], type.name, "duplicate key",
                 fmt::format("duplicate key: {} '{}' is also on {}", type.name, excerpt(id),
                             bad->origins().place_of(other)));
      } else if (at > 0) {
        write_.problems().add(
            {fmt::format("{} '{}' is already on line {}", type.name, id, other), numbers_[at]});
      }
    }
  }

  void put(TypePutter& putter, const Type& type, const std::optional<WantedLine>& row) {
    const std::string_view id = id_in_key(key_);
    while (more_edges_ && edges_.key() < key_) more_edges_ = edges_.next();
    const bool loses_an_end = more_edges_ && edges_.key() == key_;
    const bool refused = row && std::ranges::binary_search(refused_rows_, row->number);
    report_.refusals_met += (loses_an_end ? 1U : 0U) + (refused ? 1U : 0U);
    if (loses_an_end) {
      if (row) plan_.bad_rows->add(row->number, type.name, "missing end", edges_.value());
      putter.put(key_, std::nullopt, {}, is_vacated_);
      return;
    }
    if (row && !refused) {
      const Image image = putter.completed(id, row->image);
      if (!lacks_a_value(type, image, *row)) {
        const bool was_stored = putter.put(key_, image, *row, is_vacated_);
        if (was_stored && plan_.only_new) throw already_stored(type, id, row->number);
        return;
      }
    }
    const bool is_named = is_spared_ || !numbers_.empty();
    putter.put(key_, is_named ? putter.stored(id) : std::nullopt, {}, is_vacated_);
  }

  // A new entity has no stored value for a required property that the input leaves out.
  bool lacks_a_value(const Type& type, Image completed, const WantedLine& row) {
    if (!completes_) return false;
    try {
      check_required(type, Fields{completed});
      return false;
    } catch (const BadInput& fault) {
      plan_.bad_rows->add(row.number, type.name, "value of the wrong type", fault.what());
      return true;
    }
  }

  Write& write_;
  const LoadInput& input_;
  const LoadPlan& plan_;
  const std::vector<std::uint64_t>& refused_rows_;
  Sorter::Reader rows_;
  Sorter::Reader edges_;
  bool more_rows_;
  bool more_edges_;
  PutReport report_;
  bool completes_ = false;  ///< The type in hand has kept slots.

  // The id in hand.
  std::string key_;
  std::string image_;
  std::vector<std::uint64_t> numbers_;  ///< Of its good rows.
  bool is_spared_ = false;
  bool is_vacated_ = false;
};

}  // namespace

PutReport put_entities(Write& write, LoadInput& input, const LoadPlan& plan, Refusals& refusals) {
  activity::begin("writing entities");
  return InputPutter{write, input, plan, refusals}.run();
}

}  // namespace omnigraph
