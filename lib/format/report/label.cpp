#include "lib/format/report/label.hpp"

#include <algorithm>
#include <array>

#include "lib/format/report/phrase.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t label_columns = 120;
constexpr std::size_t most_noticed_labels = 20'000;

enum class LabelFit : std::uint8_t { by_name, by_ending, any_text, none };

LabelFit label_fit(const Property& property) {
  const ValueType& type = property.type;
  if (type.scalar != Scalar::string || type.list || !type.words.empty()) return LabelFit::none;
  const std::string name = lowered(property.name);
  const auto ends_it = [&](std::string_view word) { return name.ends_with(word); };
  constexpr std::array<std::string_view, 5> naming{"name", "title", "label", "headline", "subject"};
  constexpr std::array<std::string_view, 10> technical{"id",   "url", "link", "code", "date",
                                                       "time", "_at", "hash", "type", "status"};
  if (std::ranges::count(naming, name) > 0) return LabelFit::by_name;
  if (std::ranges::any_of(naming, ends_it)) return LabelFit::by_ending;
  return std::ranges::any_of(technical, ends_it) ? LabelFit::none : LabelFit::any_text;
}

}  // namespace

const Property* label_property(const Type& type) {
  const Property* label = nullptr;
  if (const Note* note = find_note(type.notes, "label"); note != nullptr && note->value) {
    if (note->value->empty()) return nullptr;
    label = type.find_property(*note->value);
  }
  const auto in_key = [&](const Property* property) {
    return std::ranges::count(type.key, property->slot) > 0;
  };
  if (label != nullptr) return in_key(label) ? nullptr : label;
  // An edge is known by its ends, and a row with no key by all its values.
  LabelFit best =
      type.kind == Kind::node && !type.key.empty() ? LabelFit::none : LabelFit::any_text;
  for (const Property* property : type.declared_order()) {
    const LabelFit fit = label_fit(*property);
    if (fit >= best || (fit == LabelFit::any_text && in_key(property))) continue;
    best = fit;
    label = in_key(property) ? nullptr : property;
  }
  return label;
}

std::string label_of(const Property* label, const Fields& fields) {
  if (label == nullptr || fields[label->slot].empty()) return "";
  return value_fragment(fields[label->slot], label->type.scalar, label_columns).text;
}

std::string label_of(const Type& type, const Fields& fields) {
  return label_of(label_property(type), fields);
}

EndLabels::EndLabels(const Block& block, Graph* graph) : catalog_{block.catalog}, graph_{graph} {
  const auto& cause = block.cause;
  for (const auto& id :
       {cause ? std::optional{cause->id} : block.to_id, cause ? cause->parent_id : block.from_id}) {
    if (id) commit_ids_.push_back(*id);
  }
}

void EndLabels::notice(const Change& change, const Property* label) {
  if (label == nullptr || change.type->kind != Kind::node || !catalog_ ||
      catalog_->change_order().empty() || catalog_->change_order().back()->kind != Kind::edge ||
      noticed_.size() == most_noticed_labels) {
    return;
  }
  noticed_[{change.type->number, std::string{change.id}}] =
      label_of(label, Fields{change.op == Op::remove ? change.before : change.after});
}

const Type* EndLabels::end_type(const Type& edge, Slot end) const {
  return catalog_ ? catalog_->find(end == from_slot ? edge.from_type : edge.to_type) : nullptr;
}

std::string EndLabels::find(const Type& edge, Slot end, const std::string& id) {
  const Type* node = end_type(edge, end);
  if (node == nullptr) return "";
  if (const auto known = noticed_.find({node->number, id}); known != noticed_.end())
    return known->second;
  if (graph_ == nullptr) return "";
  if (!tx_) {
    Reading& tx = tx_.emplace(*graph_);
    for (const std::string& commit_id : commit_ids_) {
      const auto commit = tx.find_commit(commit_id);
      if (commit && commit->retention != store::Retention::record)
        states_.emplace_back(tx, *commit);
    }
  }
  for (State& state : states_) {
    const Type* type = state.catalog().find(*node);
    const Property* label = type == nullptr ? nullptr : label_property(*type);
    if (label == nullptr) continue;
    if (const MaybeImage image = state.find(*type, id)) return label_of(label, Fields{*image});
  }
  return "";
}

}  // namespace omnigraph
