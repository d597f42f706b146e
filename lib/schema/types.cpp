#include "lib/schema/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "lib/text/json_text.hpp"
#include "lib/text/words.hpp"

namespace omnigraph {

std::string_view name_of(Kind kind) {
  static constexpr std::array<std::string_view, 3> names{"node", "edge", "interface"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Scalar scalar) {
  static constexpr std::array<std::string_view, 12> names{"String", "Bool",     "I32",  "I64",
                                                          "U32",    "U64",      "F32",  "F64",
                                                          "Date",   "DateTime", "Blob", "Vector"};
  return names.at(static_cast<std::size_t>(scalar));
}

std::string_view name_of(Op op) {
  static constexpr std::array<std::string_view, 3> names{"insert", "update", "delete"};
  return names.at(static_cast<std::size_t>(op));
}

std::string ValueType::text() const {
  std::string base{name_of(scalar)};
  if (scalar == Scalar::vector) base = fmt::format("Vector({})", dimensions);
  if (!words.empty()) base = fmt::format("Enum({})", joined(words, "|"));
  return (list ? "[" + base + "]" : base) + (nullable ? "?" : "");
}

std::string Constraint::text() const {
  static constexpr std::array rules{"key", "unique", "index", "range", "check"};
  std::string arguments = joined(names, ", ");
  if (rule == Rule::range) arguments += fmt::format(", {}..{}", min.value_or(""), max.value_or(""));
  if (rule == Rule::check) arguments += ", " + json_string(pattern);
  return fmt::format("@{}({})", rules.at(static_cast<std::size_t>(rule)), arguments);
}

const Property* Type::find_property(std::string_view property_name) const {
  const auto found = std::ranges::lower_bound(properties, property_name, {}, &Property::name);
  return found != properties.end() && found->name == property_name ? &*found : nullptr;
}

const Property* Type::property_at(Slot slot) const {
  const auto found = std::ranges::find(properties, slot, &Property::slot);
  return found == properties.end() ? nullptr : &*found;
}

Slot Type::slot_of(std::string_view member) const {
  if (const Property* property = find_property(member)) return property->slot;
  return member == "src" ? from_slot : to_slot;
}

std::string Type::unknown_property(std::string_view property_name) const {
  std::vector<std::string> names;
  names.reserve(properties.size());
  for (const Property& property : properties) names.push_back(property.name);
  return fmt::format("unknown property '{}' on {}{}", excerpt(property_name), name,
                     did_you_mean(property_name, names));
}

const Note* find_note(const std::vector<Note>& notes, std::string_view name) {
  const auto found = std::ranges::find(notes, name, &Note::name);
  return found == notes.end() ? nullptr : &*found;
}

}  // namespace omnigraph
