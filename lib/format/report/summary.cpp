#include "lib/format/report/summary.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "lib/format/writers.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t short_value_bytes = 28;
constexpr std::size_t most_transitions_of_a_property = 20'000;
constexpr std::size_t most_transitions_of_a_type = 200'000;
constexpr std::size_t shown_transitions = 3;
/// A transition is worth a mention if one update in this many makes it.
constexpr std::uint64_t rarest_transition = 20;

}  // namespace

void Summary::count(const Change& change) {
  const Type& type = *change.type;
  if (types_.empty() || types_.back().id != type.id) {
    end_type();
    types_.push_back({type.kind, type.id, type.name, {}, {}});
  }
  types_.back().counts.count(change.op);
  if (change.op != Op::update || detail_ == Detail::types) return;
  if (known_type_ != &type) learn_columns(type);
  before_.split(change.before);
  after_.split(change.after);
  for (const auto& [slot, index] : columns_) {
    if (before_[slot] == after_[slot]) continue;
    ++properties_[index].summary.updates;
    if (detail_ == Detail::transitions)
      count_transition(properties_[index], before_[slot], after_[slot]);
  }
}

std::vector<TypeSummary> Summary::take() {
  end_type();
  return std::exchange(types_, {});
}

// A server that names no catalog may send one type in several shapes, so names are what counts.
void Summary::learn_columns(const Type& type) {
  std::map<std::string, std::size_t> index_of;
  for (const Counted& known : properties_) index_of.emplace(known.summary.name, index_of.size());
  columns_.clear();
  for (const Property* property : ends_and_properties(type)) {
    const auto [entry, is_new] = index_of.emplace(property->name, properties_.size());
    if (is_new) properties_.push_back({{property->name, property->type.scalar, 0, {}}, {}});
    columns_.emplace_back(property->slot, entry->second);
  }
  known_type_ = &type;
}

void Summary::count_transition(Counted& property, std::string_view before, std::string_view after) {
  if (std::max(before.size(), after.size()) > short_value_bytes) return;
  key_.assign(before).append(1, field_separator).append(after);
  if (const auto known = property.transitions.find(key_); known != property.transitions.end()) {
    ++known->second;
  } else if (property.transitions.size() < most_transitions_of_a_property &&
             transitions_ < most_transitions_of_a_type) {
    property.transitions.emplace(key_, 1);
    ++transitions_;
  }
}

void Summary::end_type() {
  for (auto& [summary, transitions] : std::exchange(properties_, {})) {
    if (summary.updates == 0) continue;
    for (const auto& [values, rows] : transitions) {
      if (rows < 2 || rows * rarest_transition < summary.updates) continue;
      const std::size_t middle = values.find(field_separator);
      summary.commonest.push_back({values.substr(0, middle), values.substr(middle + 1), rows});
    }
    std::ranges::sort(summary.commonest, [](const Transition& a, const Transition& b) {
      return std::tie(b.rows, a.before, a.after) < std::tie(a.rows, b.before, b.after);
    });
    summary.commonest.resize(std::min(summary.commonest.size(), shown_transitions));
    types_.back().properties.push_back(std::move(summary));
  }
  known_type_ = nullptr;
  transitions_ = 0;
}

Counts total_of(const std::vector<TypeSummary>& types) {
  Counts total;
  for (const TypeSummary& type : types) total += type.counts;
  return total;
}

}  // namespace omnigraph
