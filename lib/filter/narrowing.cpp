#include "lib/filter/narrowing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "lib/filter/where.hpp"
#include "lib/text/escapes.hpp"

namespace omnigraph {
namespace {

bool may_hold_json(const Catalog& names, const PropertyRef& ref) {
  const Type* type = names.find(ref.type);
  const Property* property = type == nullptr ? nullptr : type->property_at(ref.slot);
  return property == nullptr || property->type.scalar == Scalar::json || property->type.is_array();
}

// Here a key needs quotes only if it has a dot or a bracket.
JsonPath path_in_argument(std::string_view text, const std::string& argument) {
  JsonPath path;
  while (!text.empty()) {
    if (text.starts_with(".\"") || !text.starts_with('.')) {
      Scanner in{text, argument};
      for (std::string& step : parse_path(in)) path.push_back(std::move(step));
      if (!in.at_end()) throw in.expected("'.' or the end");
      break;
    }
    const std::size_t end = std::min(text.find_first_of(".[", 1), text.size());
    path.emplace_back(text.substr(1, end - 1));
    text.remove_prefix(end);
  }
  return path;
}

/// The properties, or places inside them, that some `[TYPE.]PROPERTY[.PATH]` names.
class NamedProperties {
 public:
  NamedProperties(const std::set<std::string>& typed, const Catalog& names) {
    for (const std::string& argument : typed) names_.push_back(resolved(argument, names));
  }

  [[nodiscard]] bool empty() const { return names_.empty(); }
  [[nodiscard]] bool any_of(const Type& type) const {
    return std::ranges::any_of(names_, [&](const Named& name) {
      return std::ranges::count(name.ever, type.number, &PropertyRef::type) > 0;
    });
  }
  /// The places in one property, where an empty path is all of it.
  [[nodiscard]] std::vector<JsonPath> places_in(const Type& type, Slot slot) const {
    std::vector<JsonPath> paths;
    for (const Named& name : names_) {
      if (name.ever.contains({type.number, slot})) paths.push_back(name.path);
    }
    return paths;
  }
  /// The same, unless this form of the type has another property that took over the name.
  [[nodiscard]] std::vector<JsonPath> places_meant_in(const Type& type, Slot slot) const {
    const auto is_there = [&](const PropertyRef& ref) {
      return ref.type == type.number && type.property_at(ref.slot) != nullptr;
    };
    std::vector<JsonPath> paths;
    for (const Named& name : names_) {
      if (name.ever.contains({type.number, slot}) &&
          (name.meant.contains({type.number, slot}) || std::ranges::none_of(name.meant, is_there)))
        paths.push_back(name.path);
    }
    return paths;
  }

 private:
  struct Named {
    std::set<PropertyRef> ever;
    std::set<PropertyRef> meant;
    JsonPath path;
  };

  // The longest start of `argument` that is a property's name wins.
  static Named resolved(const std::string& argument, const Catalog& names) {
    std::string_view name = argument;
    for (std::size_t end = name.size(); end != std::string::npos && end > 0;
         end = argument.find_last_of(".[", end - 1)) {
      if (names.find_properties(name.substr(0, end)).empty()) continue;
      name = name.substr(0, end);
      break;
    }
    Named named{names.properties_ever_named(name), names.properties_meant_by(name),
                path_in_argument(std::string_view{argument}.substr(name.size()), argument)};
    const auto has_places = [&](const PropertyRef& ref) { return may_hold_json(names, ref); };
    if (named.path.empty() || std::ranges::any_of(named.ever, has_places)) return named;
    throw Error{ErrorKind::bad_request,
                fmt::format("unknown property '{}': '{}' is not Json, so it has no keys",
                            excerpt(argument), name),
                "'omnigraph schema show' gives each property's type"};
  }

  std::vector<Named> names_;
};

/// A property of which an update may have to change something.
struct WatchedProperty {
  Slot slot = 0;
  std::vector<JsonPath> wanted;
  std::vector<JsonPath> ignored;

  [[nodiscard]] bool differs(std::string_view before, std::string_view after) const {
    if (before == after) return false;
    std::string kept_before;
    std::string kept_after;
    for (const JsonPath& path : ignored) {
      before = kept_before = without(before, path);
      after = kept_after = without(after, path);
    }
    return std::ranges::any_of(wanted, [&](const JsonPath& path) {
      return value_at(before, path) != value_at(after, path);
    });
  }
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
    return !bound.condition || bound.condition->holds(change);
  }

 private:
  /// Tells apart the forms that one type takes, as far as they matter here. A Type's address
  /// does not, since its catalog may be gone by the next block.
  using Shape = std::tuple<std::string, std::size_t, std::size_t, std::size_t>;

  struct Bound {
    bool selected = true;
    std::optional<std::vector<WatchedProperty>> watched;  ///< An update must change one of them.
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
      WatchedProperty one{slot, wanted_.places_in(type, slot),
                          ignored_.places_meant_in(type, slot)};
      if (wanted_.empty()) one.wanted.emplace_back();
      if (!one.wanted.empty()) bound.watched->push_back(std::move(one));
    }
    return bound;
  }

  bool differs_in(const Change& change, const std::vector<WatchedProperty>& watched) {
    before_.split(change.before);
    after_.split(change.after);
    return std::ranges::any_of(watched, [&](const WatchedProperty& one) {
      return one.differs(before_[one.slot], after_[one.slot]);
    });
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
