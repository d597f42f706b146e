#include "lib/filter/narrowing.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "lib/filter/where.hpp"

namespace omnigraph {
namespace {

/// The properties that some `[TYPE.]PROPERTY` names.
class NamedProperties {
 public:
  NamedProperties(const std::set<std::string>& typed, const Catalog& names) {
    for (const std::string& name : typed)
      names_.push_back({names.properties_ever_named(name), names.properties_meant_by(name)});
  }

  [[nodiscard]] bool empty() const { return names_.empty(); }
  [[nodiscard]] bool any_of(const Type& type) const {
    return std::ranges::any_of(names_, [&](const Name& name) {
      return std::ranges::count(name.ever, type.number, &PropertyRef::type) > 0;
    });
  }
  [[nodiscard]] bool has(const Type& type, Slot slot) const {
    return std::ranges::any_of(
        names_, [&](const Name& name) { return name.ever.contains({type.number, slot}); });
  }
  /// The same, unless this form of the type has another property that took over the name.
  [[nodiscard]] bool means(const Type& type, Slot slot) const {
    const auto is_there = [&](const PropertyRef& ref) {
      return ref.type == type.number && type.property_at(ref.slot) != nullptr;
    };
    return std::ranges::any_of(names_, [&](const Name& name) {
      return name.ever.contains({type.number, slot}) &&
             (name.meant.contains({type.number, slot}) ||
              std::ranges::none_of(name.meant, is_there));
    });
  }

 private:
  struct Name {
    std::set<PropertyRef> ever;
    std::set<PropertyRef> meant;
  };

  std::vector<Name> names_;
};

class Narrowing {
 public:
  Narrowing(const Filter& filter, const Catalog& names)
      : wanted_{filter.properties, names}, ignored_{filter.ignored, names} {
    if (filter.where) where_.emplace(filter, names, Where::Namesakes::all);
  }

  bool passes(const Change& change) {
    Bound& bound = bound_to(*change.type);
    if (!bound.selected) return false;
    if (change.op == Op::update && bound.watched && !differs_in(change, *bound.watched))
      return false;
    return !bound.condition ||
           (change.op != Op::remove && bound.condition->holds(change.id, change.after)) ||
           (change.op != Op::insert && bound.condition->holds(change.id, change.before));
  }

 private:
  /// Tells apart the forms that one type takes, as far as they matter here. A Type's address
  /// does not, since its catalog may be gone by the next block.
  using Shape = std::tuple<std::string, std::size_t, std::size_t, std::size_t>;

  struct Bound {
    bool selected = true;
    std::optional<std::vector<Slot>> watched;  ///< An update must change one of them.
    std::optional<Condition> condition;
  };

  Bound& bound_to(const Type& type) {
    const std::tuple shape{std::string_view{type.id}, type.slot_count, type.dropped_slots.size(),
                           type.retypings.size()};
    if (last_ == bound_.end() || last_->first != shape) last_ = bound_.find(shape);
    if (last_ == bound_.end()) last_ = bound_.emplace(shape, bind(type)).first;
    return last_->second;
  }

  [[nodiscard]] Bound bind(const Type& type) const {
    Bound bound{.selected = wanted_.empty() || wanted_.any_of(type)};
    if (where_) bound.condition = where_->bind(type);
    if (wanted_.empty() && !ignored_.any_of(type)) return bound;
    bound.watched.emplace();
    for (Slot slot = 0; slot < type.slot_count; ++slot) {
      // A name that two properties have had is read in the way that lets more changes pass.
      if (!ignored_.means(type, slot) && (wanted_.empty() || wanted_.has(type, slot)))
        bound.watched->push_back(slot);
    }
    return bound;
  }

  bool differs_in(const Change& change, const std::vector<Slot>& slots) {
    before_.split(change.before);
    after_.split(change.after);
    return std::ranges::any_of(slots, [&](Slot slot) { return before_[slot] != after_[slot]; });
  }

  NamedProperties wanted_;
  NamedProperties ignored_;
  std::optional<Where> where_;
  std::map<Shape, Bound, std::less<>> bound_;
  decltype(bound_)::iterator last_ = bound_.end();
  Fields before_;
  Fields after_;
};

}  // namespace

std::function<bool(const Change&)> narrowing(const Filter& filter, const Catalog& names) {
  if (!filter.where && filter.properties.empty() && filter.ignored.empty()) return {};
  return [state = std::make_shared<Narrowing>(filter, names)](const Change& change) {
    return state->passes(change);
  };
}

}  // namespace omnigraph
