#include "tests/model/schema.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace model {
namespace {

std::string renamed_from(const std::string& old, const std::string& name) {
  return old == name ? "" : fmt::format(" @rename_from({})", in_quotes(old));
}

std::string declaration_of(const Property& property, const std::string& old_name) {
  const std::string name = in_quotes(property.name);
  std::string text = fmt::format(
      "  {}: {}{}{}{}\n", name, property.type.text(), property.unique ? " @unique" : "",
      property.described ? R"( @description("x"))" : "", renamed_from(old_name, property.name));
  if (!property.bounded) return text;
  return text + (property.type.scalar == Scalar::string
                     ? fmt::format("  @check({}, \"^[^b]*$\")\n", name)
                     : fmt::format("  @range({}, 0..)\n", name));
}

}  // namespace

std::string in_quotes(const std::string& name) {
  std::string text = "\"";
  for (const char letter : name) text.append(letter == '"' ? "\\" : "") += letter;
  return text + '"';
}

std::string source_of(const Schema& schema, const Schema& previous) {
  std::string source;
  for (const auto& [number, type] : schema) {
    const Type& old = previous.contains(number) ? previous.at(number) : type;
    source += type.ends
                  ? fmt::format("edge {}: {} -> {}", type.name(), schema.at(type.ends->from).name(),
                                schema.at(type.ends->to).name())
                  : "node " + type.name();
    if (type.most_edges > 0) source += fmt::format(" @card(0..{})", type.most_edges);
    source += renamed_from(old.name(), type.name()) + (type.evolving ? " @evolving {\n" : " {\n");
    for (const auto& [own, property] : type.properties) {
      auto was = old.properties.find(own);
      if (was == old.properties.end())
        was = old.properties.find(property.successor_of.value_or(own));
      source +=
          declaration_of(property, was == old.properties.end() ? property.name : was->second.name);
    }
    source += !type.ends ? "  k: String @key\n}\n" : type.keyed ? "  @key(@src, @dst)\n}\n" : "}\n";
  }
  return source;
}

bool reshaped(const Type& old, const Type& now) {
  return !std::ranges::equal(old.properties, now.properties, [](const auto& a, const auto& b) {
    const ValueType& from = a.second.type;
    const ValueType& to = b.second.type;
    // More words in an enum, and a null that is no longer allowed, surprise no reader.
    return a.first == b.first && a.second.name == b.second.name && from.scalar == to.scalar &&
           (from.words > 0) == (to.words > 0) && (from.nullable || !to.nullable);
  });
}

}  // namespace model
