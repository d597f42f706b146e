#include "lib/schema/printer.hpp"

#include <fmt/format.h>

#include <map>

#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

std::string source_of_notes(const std::vector<Note>& notes) {
  std::string out;
  for (const Note& note : notes) {
    out += " @" + note.name;
    if (!note.value) continue;
    out += "(" + spelled_string(*note.value);
    for (const std::string& option : note.options) {
      const std::size_t value = option.find('=') + 1;
      out += ", " + option.substr(0, value) + spelled_string(option.substr(value));
    }
    out += ')';
  }
  return out;
}

std::string source_of_constraint(const Constraint& constraint) {
  if (constraint.rule != Constraint::Rule::check) return constraint.text();
  return fmt::format("@check({}, {})", spelled_name(constraint.names.at(0)),
                     spelled_string(constraint.pattern));
}

}  // namespace

std::string source_of(const ValueType& type) {
  if (type.words.empty()) return type.text();
  return fmt::format("enum({}){}", joined(type.words, ", "), type.nullable ? "?" : "");
}

std::string source_of(const Type& type) {
  std::string out = fmt::format("{} {}", name_of(type.kind), type.name);
  if (type.kind == Kind::edge) out += fmt::format(": {} -> {}", type.from_name, type.to_name);
  if (type.cardinality != Cardinality{}) out += " " + type.cardinality.text();
  out += source_of_notes(type.notes);
  if (!type.interfaces.empty()) out += " implements " + joined(type.interfaces, ", ");
  out += " {\n";
  for (const Property* property : type.declared_order()) {
    out += fmt::format("  {}: {}{}\n", spelled_name(property->name), source_of(property->type),
                       source_of_notes(property->notes));
  }
  for (const Constraint& constraint : type.constraints)
    out += "  " + source_of_constraint(constraint) + "\n";
  return out + "}";
}

std::string source_with(const Catalog& catalog, const std::vector<Type>& types) {
  std::string out = catalog.source();
  const std::size_t start = out.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  // From the end, so that the earlier offsets still hold.
  std::map<std::size_t, std::pair<const Type*, const Type*>, std::greater<>> replaced;
  for (const Type& type : types) {
    if (const Type* old = catalog.find(type.kind, type.name)) {
      replaced[old->offset] = {old, &type};
      continue;
    }
    if (!out.empty()) out += out.ends_with('\n') ? "\n" : "\n\n";
    out += source_of(type) + "\n";
  }
  for (const auto& [offset, pair] : replaced) {
    out.replace(start + offset, pair.first->end_offset - offset, source_of(*pair.second));
  }
  return out;
}

}  // namespace omnigraph
