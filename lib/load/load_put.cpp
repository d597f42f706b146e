#include "lib/load/load_put.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/escapes.hpp"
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

/// Walks the sorted input, and makes one put of the rows of each id.
class InputPutter {
 public:
  InputPutter(Write& write, LoadInput& input, const LoadPlan& plan, Refusals& refusals)
      : write_{write},
        input_{input},
        plan_{plan},
        refused_rows_{refusals.rows},
        rows_{input.named.read()},
        edges_{refusals.edges.read()} {}

  PutReport run() {
    for (const auto& [type, rules] : plan_.types) {
      if (rules.hashes != nullptr) rules.hashes->forget_added();
    }
    for (const Type* type : write_.catalog().change_order()) {
      if (!plan_.types.contains(type->number)) continue;
      type_ = type;
      rules_ = &plan_.types.at(type->number);
      survivors_ = set_aside_ = input_.set_aside_of(*type);
      if (rules_->replace && set_aside_ == 0) write_.replace_all(*type);
      const std::string prefix = entity_key(*type, "");
      while (more_rows_ && rows_.key().starts_with(prefix)) settle(take_rows_of_one_id());
      report_.survivors[type->number] = survivors_;
    }
    return std::move(report_);
  }

 private:
  // Absent if none of them is good.
  std::optional<SortedRow> take_rows_of_one_id() {
    const DuplicatePolicy duplicates = rules_->duplicates;
    key_ = rows_.key();
    numbers_.clear();
    is_unclaimed_ = is_spared_ = false;
    bool differ = false;
    RowHash last_hash;
    do {
      const SortedRow row = SortedRow::unpack(rows_.value());
      is_unclaimed_ |= row.form == SortedRow::Form::unclaimed;
      is_spared_ |= row.form == SortedRow::Form::rejected;
      if (!row.is_row()) continue;
      last_hash = row.hash;
      if (!numbers_.empty()) {
        const bool equal = row.image == image_;
        differ = differ || !equal;
        (equal ? report_.duplicates.equal : report_.duplicates.differing).add({1, row.number});
      }
      if (numbers_.empty() || duplicates == DuplicatePolicy::last) image_ = row.image;
      numbers_.push_back(row.number);
    } while ((more_rows_ = rows_.next()) && rows_.key() == key_);

    if (numbers_.empty()) return std::nullopt;
    if (numbers_.size() > 1 && (duplicates == DuplicatePolicy::refuse ||
                                (duplicates == DuplicatePolicy::refuse_unless_equal && differ))) {
      refuse_duplicates();
      if (plan_.sets_bad_rows_aside()) return std::nullopt;
    }
    // Only a row that has its id to itself may be set aside next time.
    return SortedRow{
        .number = duplicates == DuplicatePolicy::last ? numbers_.back() : numbers_.front(),
        .hash = numbers_.size() == 1 && !is_spared_ ? last_hash : RowHash{},
        .image = image_};
  }

  void refuse_duplicates() {
    const std::string_view id = id_in_key(key_);
    for (std::size_t at = plan_.lists_faults ? 1 : 0; at < numbers_.size(); ++at) {
      const std::string other = plan_.origins.place_of(numbers_[at == 0 ? 1 : at - 1]);
      if (plan_.lists_faults) {
        write_.problems().add(
            {fmt::format("{} '{}' is already on {}", type_->name, id, other), numbers_[at]});
      } else {
        reject(
            numbers_[at], "duplicate key",
            fmt::format("duplicate key: {} '{}' is also on {}", type_->name, excerpt(id), other));
      }
    }
  }

  void settle(std::optional<SortedRow> row) {
    const std::string_view id = id_in_key(key_);
    while (more_edges_ && edges_.key() < key_) more_edges_ = edges_.next();
    const bool loses_an_end = more_edges_ && edges_.key() == key_;
    const bool refused = row && std::ranges::binary_search(refused_rows_, row->number);
    report_.refusals_met += (loses_an_end ? 1U : 0U) + (refused ? 1U : 0U);
    if (loses_an_end) {
      if (row) reject(row->number, "missing end", std::string{edges_.value()});
      put(std::nullopt);
    } else if (row && !refused && add_kept_values(*row)) {
      const bool was_stored = put(row->image, row->number, row->hash);
      if (was_stored && plan_.only_new) throw already_stored(*type_, id, row->number);
    } else {
      // A bad row leaves its entity as it is. What `find` gives does not last through a put.
      const bool is_named = is_spared_ || !numbers_.empty();
      const MaybeImage stored = is_named ? write_.base().find(*type_, id) : std::nullopt;
      put(stored ? MaybeImage{image_ = *stored} : std::nullopt);
    }
  }

  // False if the row is bad, since it is new and the input leaves out a required property.
  bool add_kept_values(SortedRow& row) {
    if (rules_->kept_slots.empty()) return true;
    Fields fields{row.image};
    const Fields old{write_.base().find(*type_, id_in_key(key_)).value_or("")};
    for (const Slot slot : rules_->kept_slots) fields.set(slot, old[slot]);
    try {
      check_required(*type_, fields);
    } catch (const BadInput& fault) {
      reject(row.number, "value of the wrong type", fault.what());
      return false;
    }
    row.image = image_ = fields.packed();
    return true;
  }

  // Returns whether the entity existed.
  bool put(MaybeImage image, std::uint64_t number = 0, RowHash hash = {}) {
    const bool existed = write_.put(*type_, id_in_key(key_), image, number);
    // Then a row that was set aside has this id too.
    if (existed && set_aside_ > 0 && !is_unclaimed_) throw NeedsAllRows{};
    if (existed && image) ++survivors_;
    if (image && rules_->hashes != nullptr) rules_->hashes->add(key_, hash);
    return existed;
  }

  void reject(std::uint64_t number, std::string_view reason, std::string detail) {
    plan_.bad_rows.add({std::move(detail), number, reason, type_});
  }

  Write& write_;
  const LoadInput& input_;
  const LoadPlan& plan_;
  const std::vector<std::uint64_t>& refused_rows_;
  Sorter::Reader rows_;
  Sorter::Reader edges_;
  bool more_rows_ = rows_.next();
  bool more_edges_ = edges_.next();
  PutReport report_;

  // The type in hand.
  const Type* type_ = nullptr;
  const TypeLoad* rules_ = nullptr;
  std::uint64_t set_aside_ = 0;  ///< If above 0, the input names only the entities that differ.
  std::uint64_t survivors_ = 0;

  // The id in hand.
  std::string key_;
  std::string image_;
  std::vector<std::uint64_t> numbers_;  ///< Of its good rows.
  bool is_spared_ = false;
  bool is_unclaimed_ = false;
};

}  // namespace

PutReport put_entities(Write& write, LoadInput& input, const LoadPlan& plan, Refusals& refusals) {
  activity::begin("writing entities");
  return InputPutter{write, input, plan, refusals}.run();
}

}  // namespace omnigraph
