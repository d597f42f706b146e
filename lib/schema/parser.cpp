#include "lib/schema/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/schema/rules.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

using Rule = Constraint::Rule;

Scalar parse_scalar(Scanner& in) {
  std::vector<std::string> names;
  for (std::uint8_t i = 0; Scalar{i} <= Scalar::json; ++i) {
    if (Scalar{i} == Scalar::vector) continue;
    if (in.accept_keyword(name_of(Scalar{i}))) return Scalar{i};
    names.emplace_back(name_of(Scalar{i}));
  }
  if (in.peek_word().empty()) throw in.expected("a type such as String or I64");
  throw in.error_at(in.offset(), fmt::format("unknown type '{}'; expected one of {}",
                                             excerpt(in.peek_word()), joined(names, ", ")));
}

std::vector<std::string> parse_enum_words(Scanner& in) {
  const std::size_t start = in.offset();
  std::vector<std::string> words;
  in.expect("(");
  do {
    words.push_back(in.word("an enum value of letters, digits, _ and -"));
  } while (in.accept(","));
  in.expect(")");
  std::ranges::sort(words);
  if (const auto twin = std::ranges::adjacent_find(words); twin != words.end()) {
    throw in.error_at(start, fmt::format("duplicate enum value '{}'", *twin));
  }
  return words;
}

std::string parse_note_value(Scanner& in) {
  if (in.peek("\"")) return in.string();
  if (auto number = in.accept_number()) return *number;
  return in.word("a string, a number or a name");
}

Note parse_note(Scanner& in, std::string name, std::size_t offset) {
  Note note{.name = std::move(name), .offset = offset};
  if (!in.accept("(")) return note;
  note.value = parse_note_value(in);
  while (in.accept(",")) {
    const std::string option = in.name("an option's name");
    in.expect("=");
    note.options.push_back(option + "=" + parse_note_value(in));
  }
  in.expect(")");
  return note;
}

Constraint parse_constraint(Scanner& in, Rule rule, std::size_t offset) {
  Constraint constraint{.rule = rule, .offset = offset};
  in.expect("(");
  do {
    in.accept("@");
    constraint.names.push_back(in.property_name("a property name"));
  } while (rule < Rule::range && in.accept(","));
  if (rule >= Rule::range) in.expect(",");
  if (rule == Rule::check) constraint.pattern = in.string();
  if (rule == Rule::range) {
    constraint.min = in.accept_number();
    in.expect("..");
    constraint.max = in.accept_number();
    if (!constraint.min && !constraint.max) throw in.expected("a bound");
  }
  in.expect(")");
  return constraint;
}

Cardinality parse_cardinality(Scanner& in, std::size_t offset) {
  Cardinality cardinality;
  in.expect("(");
  cardinality.min = in.count("a whole number, as in @card(1..3) or @card(1..)");
  in.expect("..");
  if (!in.peek(")")) cardinality.max = in.count("a whole number or ')'");
  in.expect(")");
  if (cardinality.max && cardinality.min > *cardinality.max) {
    throw in.error_at(offset, "@card has a minimum above its maximum");
  }
  return cardinality;
}

void parse_header_notes(Scanner& in, Type& type) {
  bool has_cardinality = false;
  for (std::size_t offset = in.offset(); in.accept("@"); offset = in.offset()) {
    std::string name = in.name("an annotation");
    if (name == "card" && type.kind == Kind::edge && !std::exchange(has_cardinality, true)) {
      type.cardinality = parse_cardinality(in, offset);
    } else if (name == "card") {
      throw in.error_at(offset, "@card stands once, on an edge, after its ends");
    } else if (rule_named(name)) {
      throw in.error_at(offset, fmt::format("@{} belongs inside the body of {}", name, type.name));
    } else {
      type.notes.push_back(parse_note(in, std::move(name), offset));
    }
  }
}

void parse_body(Scanner& in, Type& type) {
  in.expect("{");
  bool after_property = false;
  for (std::size_t offset = in.offset(); !in.accept("}"); offset = in.offset()) {
    if (in.peek(",") || in.peek(";")) {
      throw in.error_at(offset, "members have no separator; remove it");
    }
    if (!in.accept("@")) {
      Property property{.name = in.property_name("'}' or a property name"), .offset = offset};
      in.expect(":");
      property.type = parse_value_type(in);
      type.properties.push_back(std::move(property));
      after_property = true;
      continue;
    }
    std::string name = in.name("an annotation");
    if (const auto rule = rule_named(name); rule && (in.peek("(") || *rule >= Rule::range)) {
      if (type.kind == Kind::interface) {
        throw in.error_at(offset, "an interface holds only properties; move this to the node");
      }
      type.constraints.push_back(parse_constraint(in, *rule, offset));
      after_property = false;
    } else if (after_property && name != "card") {
      type.properties.back().notes.push_back(parse_note(in, std::move(name), offset));
    } else {
      throw in.error_at(offset, fmt::format("@{} cannot stand here", name));
    }
  }
}

Type parse_declaration(Scanner& in) {
  Type type{.offset = in.offset()};
  if (in.accept_keyword("interface")) {
    type.kind = Kind::interface;
  } else if (in.accept_keyword("edge")) {
    type.kind = Kind::edge;
  } else if (!in.accept_keyword("node")) {
    throw in.expected("'node', 'edge' or 'interface'");
  }
  type.name = in.type_name();
  if (type.kind == Kind::edge) {
    in.expect(":");
    type.from_name = in.type_name();
    in.expect("->");
    type.to_name = in.type_name();
  }
  if (type.kind != Kind::interface) parse_header_notes(in, type);
  if (type.kind == Kind::node && in.accept_keyword("implements")) {
    do {
      type.interfaces.push_back(in.type_name());
    } while (in.accept(","));
  }
  if (type.kind != Kind::edge || in.peek("{")) parse_body(in, type);
  type.end_offset = in.taken();
  return type;
}

}  // namespace

ValueType parse_value_type(Scanner& in) {
  const std::size_t start = in.offset();
  ValueType type;
  if (in.accept_keyword("enum")) {
    type.words = parse_enum_words(in);
  } else if (in.accept_keyword("Vector")) {
    type.scalar = Scalar::vector;
    in.expect("(");
    type.dimensions = in.count("the number of dimensions");
    in.expect(")");
    if (type.dimensions == 0) throw in.error_at(start, "a Vector needs at least one dimension");
  } else {
    type.list = in.accept("[");
    type.scalar = parse_scalar(in);
    if (type.list) in.expect("]");
    if (type.list && type.scalar == Scalar::blob)
      throw in.error_at(start, "a list cannot hold Blobs");
    if (type.list && type.scalar == Scalar::json)
      throw in.error_at(start, "a Json value may be an array itself; write Json");
  }
  type.nullable = in.accept("?");
  return type;
}

std::vector<Type> parse_schema(std::string_view source, std::string_view file, Rules rules) {
  Scanner in{source, file};
  std::vector<Type> types;
  while (!in.at_end()) types.push_back(parse_declaration(in));
  resolve_declarations(types, in, rules);
  return types;
}

}  // namespace omnigraph
