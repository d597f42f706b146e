#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/schema/rules.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "omnigraph/schema.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph {

std::string_view name_of(Kind kind) {
  static constexpr std::array<std::string_view, 3> names{"node", "edge", "interface"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Scalar scalar) {
  static constexpr std::array<std::string_view, 13> names{
      "String", "Bool", "I32",      "I64",  "U32",    "U64", "F32",
      "F64",    "Date", "DateTime", "Blob", "Vector", "Json"};
  return names.at(static_cast<std::size_t>(scalar));
}

std::string_view name_of(Op op) {
  static constexpr std::array<std::string_view, 3> names{"insert", "update", "delete"};
  return names.at(static_cast<std::size_t>(op));
}

std::string_view name_of(DropMode mode) {
  return mode == DropMode::hard ? "hard" : "soft";
}

std::string ValueType::text() const {
  std::string base{name_of(scalar)};
  if (scalar == Scalar::vector) base = fmt::format("Vector({})", dimensions);
  if (!words.empty()) base = fmt::format("Enum({})", joined(words, "|"));
  return (list ? "[" + base + "]" : base) + (nullable ? "?" : "");
}

std::string Constraint::text() const {
  std::string arguments;
  for (const std::string& name : names)
    arguments += (arguments.empty() ? "" : ", ") + spelled_name(name);
  if (rule == Rule::range) arguments += fmt::format(", {}..{}", min.value_or(""), max.value_or(""));
  if (rule == Rule::check) arguments += ", " + json_string(pattern);
  return fmt::format("@{}({})", rule_names.at(static_cast<std::size_t>(rule)), arguments);
}

std::string Cardinality::text() const {
  return fmt::format("@card({}..{})", min, max ? std::to_string(*max) : "");
}

bool Type::evolving() const {
  return find_note(notes, "evolving") != nullptr;
}

std::vector<const Property*> Type::declared_order() const {
  auto order = vector_of(properties, [](const Property& property) { return &property; });
  std::ranges::stable_sort(order, {}, &Property::offset);
  return order;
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

std::string Type::name_at(Slot slot) const {
  if (const Property* property = property_at(slot)) return property->name;
  return slot == from_slot ? "src" : "dst";
}

std::vector<std::string> Type::key_names() const {
  return vector_of(key, [this](Slot slot) { return name_at(slot); });
}

std::string Type::unknown_property(std::string_view property_name) const {
  return fmt::format("unknown property '{}' on {}{}", excerpt(property_name), name,
                     did_you_mean(property_name, vector_of(properties, &Property::name)));
}

std::string_view fault_of_name(Kind kind, std::string_view name) {
  if (name == "_id" || name == "_from" || name == "_to" ||
      (kind == Kind::edge && (name == "src" || name == "dst"))) {
    return "is reserved";
  }
  if (name.empty()) return "is empty";
  if (name.size() > max_name_bytes && spelled_name(name) != name) return "is longer than 256 bytes";
  for (std::size_t at = 0; at < name.size(); ++at) {
    const auto byte = static_cast<unsigned char>(name[at]);
    const bool c1 = at > 0 && name[at - 1] == '\xC2' && byte < 0xA0;
    if (byte < 0x20 || byte == 0x7F || c1) return "holds a control character";
  }
  return {};
}

std::string spelled_name(std::string_view name) {
  const auto may_start = [](char c) { return (c >= 'a' && c <= 'z') || c == '_'; };
  const bool bare = !name.empty() && may_start(name[0]) && std::ranges::all_of(name, [&](char c) {
    return may_start(c) || (c >= 'A' && c <= 'Z') || is_digit(c);
  });
  return bare ? std::string{name} : spelled_string(name);
}

std::string spelled_string(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    const std::size_t escape = std::string_view{"\"\\\n\r\t"}.find(c);
    out +=
        escape == std::string_view::npos ? std::string{c} : std::string{'\\', R"("\nrt)"[escape]};
  }
  return out + '"';
}

const Note* find_note(const std::vector<Note>& notes, std::string_view name) {
  const auto found = std::ranges::find(notes, name, &Note::name);
  return found == notes.end() ? nullptr : &*found;
}

}  // namespace omnigraph
