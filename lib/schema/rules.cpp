#include "lib/schema/rules.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"

namespace omnigraph {
namespace {

using Rule = Constraint::Rule;

// Interfaces multiply, so the size of the source alone does not bound a schema.
constexpr std::size_t max_schema_items = 1'000'000;

class Resolver {
 public:
  Resolver(std::vector<Type>& types, const Scanner& source, Rules rules)
      : types_{types}, source_{source}, rules_{rules} {}

  void run() {
    std::ranges::stable_sort(types_, {}, [](const Type& type) {
      return std::tuple{type.kind != Kind::interface, type.kind, std::string_view{type.name}};
    });
    for (Type& type : types_) {
      const auto [twin, fresh] = by_name_.try_emplace(key_of(type.kind, type.name), &type);
      if (!fresh && twin->second->name != type.name) {
        fail(type.offset, "edge types '{}' and '{}' differ only by case", twin->second->name,
             type.name);
      }
      if (!fresh) fail(type.offset, "duplicate {} type '{}'", name_of(type.kind), type.name);
    }
    for (Type& type : types_) resolve(type);
  }

 private:
  template <class... Args>
  [[noreturn]] void fail(std::size_t offset, fmt::format_string<Args...> format,
                         Args&&... args) const {
    throw source_.error_at(offset, fmt::format(format, std::forward<Args>(args)...));
  }

  static std::pair<Kind, std::string> key_of(Kind kind, const std::string& name) {
    return {kind, kind == Kind::edge ? lowered(name) : name};
  }

  [[nodiscard]] const Type& named(Kind kind, const std::string& name, const Type& user) const {
    if (const auto found = by_name_.find(key_of(kind, name)); found != by_name_.end()) {
      return *found->second;
    }
    std::vector<std::string> names;
    for (const Type& type : types_) {
      if (type.kind == kind) names.push_back(type.name);
    }
    fail(user.offset, "{} names unknown {} type '{}'{}", user.name, name_of(kind), name,
         did_you_mean(name, names));
  }

  void resolve(Type& type) {
    if (type.kind == Kind::edge) {
      std::ignore = named(Kind::node, type.from_name, type);
      std::ignore = named(Kind::node, type.to_name, type);
    }
    gather_properties(type);
    for (Property& property : type.properties) {
      if (type.kind != Kind::interface) lift_constraints(type, property);
    }
    if (rules_ == Rules::all) check(type);
  }

  void check(const Type& type) const {
    check_notes(type, nullptr);
    for (const Property& property : type.properties) {
      if (const auto fault = fault_of_name(type.kind, property.name); !fault.empty()) {
        fail(property.offset, "the property name '{}' {}; choose another", excerpt(property.name),
             fault);
      }
      check_notes(type, &property);
    }
    bool keyed = false;
    for (const Constraint& constraint : type.constraints) {
      if (constraint.rule == Rule::key && std::exchange(keyed, true)) {
        fail(constraint.offset, "{} has a second @key; write @key(a, b) for a composite one",
             type.name);
      }
      check_constraint(type, constraint);
    }
  }

  void gather_properties(Type& type) {
    std::map<std::string, Property> gathered;
    for (const Property& property : type.properties) {
      if (!gathered.try_emplace(property.name, property).second) {
        fail(property.offset, "duplicate property '{}' on {}", property.name, type.name);
      }
    }
    for (const std::string& interface : type.interfaces) {
      for (const Property& lent : named(Kind::interface, interface, type).properties) {
        items_ += weight_of(lent);
        if (items_ > max_schema_items)
          throw over_limit("inherited_items", max_schema_items, items_);
        const Property& own = gathered.try_emplace(lent.name, lent).first->second;
        if (own.type != lent.type) {
          fail(own.offset, "{}.{} is {}, but interface {} declares it as {}", type.name, own.name,
               own.type.text(), interface, lent.type.text());
        }
      }
    }
    std::ranges::sort(type.interfaces);
    type.properties.clear();
    for (auto& [name, property] : gathered) type.properties.push_back(std::move(property));
  }

  // One for each part of a property, and for every 64 bytes of text in it.
  static std::size_t weight_of(const Property& property) {
    std::size_t bytes = 64 + property.name.size();
    for (const std::string& word : property.type.words) bytes += 64 + word.size();
    for (const Note& note : property.notes) {
      bytes += 64 + note.name.size() + (note.value ? note.value->size() : 0);
      for (const std::string& option : note.options) bytes += 64 + option.size();
    }
    return bytes / 64;
  }

  void check_notes(const Type& type, const Property* property) const {
    std::set<std::string_view> seen;
    for (const Note& note : property != nullptr ? property->notes : type.notes) {
      const std::string& name = note.name;
      if (name != "description" && name != "instruction" && name != "rename_from" &&
          name != "embed") {
        continue;
      }
      if (!seen.insert(name).second) fail(note.offset, "@{} may stand only once here", name);
      const std::string value = note.value.value_or("");
      if (trimmed(value).empty() || (name != "embed" && !note.options.empty())) {
        fail(note.offset, "@{} takes one value that is not blank", name);
      }
      if (name == "instruction" && property != nullptr) {
        fail(note.offset, "@instruction belongs on a type, not on a property");
      }
      if (name == "embed") check_embed(type, property, note, value);
    }
  }

  void check_embed(const Type& type, const Property* vector, const Note& note,
                   const std::string& text_name) const {
    if (type.kind == Kind::edge || vector == nullptr || vector->type.scalar != Scalar::vector) {
      fail(note.offset, "@embed belongs on a node's Vector property");
    }
    if (note.options.size() > 1 ||
        (!note.options.empty() && !note.options[0].starts_with("model="))) {
      fail(note.offset, "the only option of @embed is model");
    }
    if (type.kind == Kind::interface) return;
    const Property* text = type.find_property(text_name);
    if (text == nullptr) fail(note.offset, "@embed: {}", type.unknown_property(text_name));
    if (text->type.scalar != Scalar::string || text->type.list) {
      fail(note.offset, "@embed needs a String, and {}.{} is {}", type.name, text->name,
           text->type.text());
    }
  }

  static void lift_constraints(Type& type, Property& property) {
    std::erase_if(property.notes, [&](const Note& note) {
      const auto rule = rule_named(note.name);
      if (rule)
        type.constraints.push_back(
            {.rule = *rule, .names = {property.name}, .offset = note.offset});
      return rule.has_value();
    });
  }

  void check_constraint(const Type& type, const Constraint& constraint) const {
    const std::size_t at = constraint.offset;
    const std::string text = excerpt(constraint.text());
    const std::set<std::string> names{constraint.names.begin(), constraint.names.end()};
    if (names.size() != constraint.names.size()) fail(at, "{} names a member twice", text);
    if (type.kind == Kind::edge && constraint.rule >= Rule::range) {
      fail(at, "{} is for nodes only", text);
    }
    if (type.kind == Kind::edge && constraint.rule == Rule::key &&
        !(names.contains("src") && names.contains("dst"))) {
      fail(at, "the @key of an edge must name both @src and @dst");
    }
    if (constraint.min && constraint.max && compare_numbers(*constraint.min, *constraint.max) > 0) {
      fail(at, "{} has a minimum above its maximum", text);
    }
    if (constraint.rule == Rule::check) {
      if (const RE2 pattern{constraint.pattern, RE2::Quiet}; !pattern.ok()) {
        fail(at, "invalid @check pattern: {}", excerpt(pattern.error()));
      }
    }
    for (const std::string& name : names) {
      if (type.kind == Kind::edge && (name == "src" || name == "dst")) continue;
      const Property* property = type.find_property(name);
      if (property == nullptr) fail(at, "{}: {}", text, type.unknown_property(name));
      if (!suits(constraint.rule, property->type)) {
        fail(at, "{} cannot apply to {}.{}, which is {}", text, type.name, name,
             property->type.text());
      }
    }
  }

  static bool suits(Rule rule, const ValueType& type) {
    if (type.list || type.scalar == Scalar::blob || type.scalar == Scalar::json) return false;
    if (rule == Rule::range) return type.is_number();
    if (rule == Rule::check) return type.scalar == Scalar::string;
    return rule == Rule::index ||
           (type.scalar != Scalar::vector && (rule != Rule::key || !type.nullable));
  }

  std::vector<Type>& types_;
  const Scanner& source_;
  Rules rules_;
  std::map<std::pair<Kind, std::string>, const Type*> by_name_;
  std::size_t items_ = 0;
};

}  // namespace

std::optional<Rule> rule_named(std::string_view name) {
  const auto* found = std::ranges::find(rule_names, name);
  if (found == rule_names.end()) return std::nullopt;
  return static_cast<Rule>(found - rule_names.begin());
}

void resolve_declarations(std::vector<Type>& types, const Scanner& source, Rules rules) {
  Resolver{types, source, rules}.run();
}

}  // namespace omnigraph
