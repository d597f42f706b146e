#include "lib/filter/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

// In the order of Comparison, in which no symbol begins a later one.
constexpr std::array<std::string_view, 6> comparison_symbols{"!=", "<=", ">=", "=", "<", ">"};
// As deep as a Json value may be.
constexpr std::size_t max_constant_depth = 200;

bool accept_any_case(Scanner& in, std::string_view keyword) {
  const std::string_view word = in.peek_word();
  return word.size() == keyword.size() && lowered(word) == keyword && in.accept(word);
}

Operand parse_plain_value(Scanner& in) {
  using enum Operand::Syntax;
  const std::size_t offset = in.offset();
  const auto operand = [&](Operand::Syntax syntax, std::string text) {
    return Operand{syntax, std::move(text), {}, offset};
  };
  if (in.peek("\"")) return operand(string, json_string(in.string()));
  if (auto number = in.accept_number())
    return operand(number->find('.') == std::string::npos ? integer : decimal, *number);
  if (in.accept_keyword("null")) return operand(null, "null");
  for (const char* word : {"true", "false"}) {
    if (in.accept_keyword(word)) return operand(boolean, word);
  }
  const bool is_date = in.accept_keyword("date");
  if (!is_date && !in.accept_keyword("datetime"))
    throw in.expected("a value; a string stands in double quotes");
  in.expect("(");
  Operand time = operand(is_date ? date : datetime, json_string(in.string()));
  in.expect(")");
  return time;
}

Operand parse_constant(Scanner& in, std::size_t depth) {
  const std::size_t offset = in.offset();
  const bool object = in.accept("{");
  if (!object && !in.accept("[")) return parse_plain_value(in);
  if (depth == max_constant_depth)
    throw in.error_at(offset, fmt::format("a value may nest {} levels at most", depth));
  Operand whole{
      object ? Operand::Syntax::object : Operand::Syntax::list, object ? "{" : "[", {}, offset};
  const std::string_view closer = object ? "}" : "]";
  while (!in.accept(closer)) {
    if (!whole.item_syntaxes.empty()) {
      in.expect(",");
      whole.text += ',';
    }
    if (object) {
      whole.text += json_string(in.peek("\"") ? in.string() : in.word("a key")) + ":";
      in.expect(":");
    }
    const Operand item = parse_constant(in, depth + 1);
    whole.text += item.text;
    whole.item_syntaxes.push_back(item.syntax);
  }
  whole.text += closer;
  return whole;
}

Expression negation_of(Expression part) {
  Expression whole{.form = Expression::Form::negation};
  whole.parts.push_back(std::move(part));
  return whole;
}

void check_depth(Scanner& in, std::size_t depth) {
  if (depth < max_expression_depth) return;
  throw in.error_at(in.offset(),
                    fmt::format("brackets, 'not' and paths may nest {} levels at most", depth));
}

Name parse_first_name(Scanner& in) {
  const std::size_t offset = in.offset();
  if (!in.accept("@")) return parse_name(in);
  return {.text = "@" + in.name("id, src or dst"), .offset = offset};
}

// Adds the ways to split `name` and `path` into a longer name and a shorter path.
void add_meanings(std::vector<Name>& meanings, Name name, const JsonPath& path) {
  std::vector<Name> shortest_first;
  for (auto step = path.begin();; name.text += "." + *step++) {
    name.path = {step, path.end()};
    shortest_first.push_back(name);
    if (step == path.end() || name.text.size() + step->size() >= max_name_bytes) break;
  }
  meanings.insert(meanings.end(), shortest_first.rbegin(), shortest_first.rend());
}

Formula parse_reference(Scanner& in) {
  Formula reference{.form = Formula::Form::reference, .offset = in.offset()};
  const Name first = parse_first_name(in);
  if (first.quoted || (first.text != "old" && first.text != "new") || !in.accept(".")) {
    add_meanings(reference.meanings, first, parse_path(in));
    return reference;
  }
  Name name = parse_first_name(in);
  const JsonPath path = parse_path(in);
  add_meanings(reference.meanings, {.text = first.text + "." + name.text, .offset = first.offset},
               path);
  name.side = first.text == "old" ? ImageSide::before : ImageSide::after;
  add_meanings(reference.meanings, name, path);
  return reference;
}

/// Reads one side of a comparison. On the left, quoted text and words such as `true` are names.
class FormulaParser {
 public:
  FormulaParser(Scanner& in, bool is_left) : in_{in}, is_left_{is_left} {}

  /// `first` is its first factor, if the caller has taken that.
  Formula sum(std::size_t depth, std::optional<Formula> first = std::nullopt) {
    const auto product = [&](Formula start) {
      return chain(std::move(start), "*/", [&] { return factor(depth); });
    };
    return chain(product(first ? std::move(*first) : factor(depth)), "+-",
                 [&] { return product(factor(depth)); });
  }

 private:
  // A chain is flat, so that its length adds no depth.
  template <class Next>
  Formula chain(Formula first, std::string_view signs, const Next& next) {
    Formula whole{.form = Formula::Form::arithmetic, .offset = first.offset};
    whole.parts.push_back(std::move(first));
    while (in_.peek(signs.substr(0, 1)) || in_.peek(signs.substr(1))) {
      const std::string_view sign = signs.substr(in_.peek(signs.substr(1)) ? 1 : 0, 1);
      in_.expect(sign);
      whole.operators += sign;
      whole.parts.push_back(next());
    }
    return std::move(whole.operators.empty() ? whole.parts[0] : whole);
  }

  [[nodiscard]] bool at_call(std::string_view function) const {
    Scanner ahead = in_;
    return accept_any_case(ahead, function) && ahead.peek("(");
  }

  [[nodiscard]] bool at_constant() const {
    if (Scanner{in_}.accept_number() || at_call("date") || at_call("datetime") || at_call("now"))
      return true;
    if (is_left_) return in_.peek("$");
    const std::string_view word = in_.peek_word();
    return word.empty() ? !in_.peek("@") && !in_.peek("(") && !in_.peek("-")
                        : word == "true" || word == "false" || word == "null";
  }

  Formula factor(std::size_t depth) {
    Formula formula{.offset = in_.offset()};
    if (at_constant()) {
      formula.constant = parse_operand(in_);
      return formula;
    }
    const bool absolute = at_call("abs");
    if (!absolute && !in_.peek("(") && !in_.peek("-")) return parse_reference(in_);
    check_depth(in_, depth);
    if (in_.accept("-")) {
      formula.form = Formula::Form::arithmetic;
      formula.operators = "-";
      formula.parts.emplace_back().constant = {Operand::Syntax::integer, "0", {}, formula.offset};
      formula.parts.push_back(factor(depth + 1));
      return formula;
    }
    if (absolute) accept_any_case(in_, "abs");
    in_.expect("(");
    formula.form = Formula::Form::absolute;
    formula.parts.push_back(sum(depth + 1));
    in_.expect(")");
    return std::move(absolute ? formula : formula.parts[0]);
  }

  Scanner& in_;
  bool is_left_;
};

Formula parse_value(Scanner& in) {
  const std::size_t offset = in.offset();
  return {.offset = offset, .constant = parse_operand(in)};
}

Error no_comparison(Scanner& in) {
  return in.expected("one of = != < <= > >=, 'is null', 'in', 'contains' or 'matches'");
}

// Takes what follows the left side, and returns whether that is negated.
bool parse_rest_of_term(Scanner& in, Term& term, std::size_t depth) {
  if (accept_any_case(in, "is")) {
    const bool negated = accept_any_case(in, "not");
    if (!accept_any_case(in, "null")) throw in.expected("'null'");
    term.comparison = Comparison::is_null;
    return negated;
  }
  if (in.peek("==") || in.peek("<>"))
    throw in.error_at(in.offset(), "write = for equal, and != for unequal");
  for (std::size_t i = 0; i < comparison_symbols.size(); ++i) {
    if (!in.accept(comparison_symbols.at(i))) continue;
    term.comparison = static_cast<Comparison>(i);
    term.right.push_back(FormulaParser{in, false}.sum(depth));
    return false;
  }
  const bool negated = accept_any_case(in, "not");
  if (accept_any_case(in, "in")) {
    term.comparison = Comparison::equal;
    in.expect("[");
    do {
      term.right.push_back(parse_value(in));
    } while (in.accept(","));
    in.expect("]");
  } else if (accept_any_case(in, "contains")) {
    term.comparison = Comparison::contains;
    term.right.push_back(FormulaParser{in, false}.sum(depth));
  } else if (accept_any_case(in, "matches")) {
    term.comparison = Comparison::matches;
    term.right.push_back(parse_value(in));
  } else {
    throw negated ? in.expected("'in', 'contains' or 'matches'") : no_comparison(in);
  }
  return negated;
}

// Before a closing bracket it may be only a formula, as in `(a + b) / 2 > 1`.
Expression parse_term(Scanner& in, std::size_t depth, std::optional<Formula> first) {
  Expression test;
  Term& term = test.term;
  term.left = FormulaParser{in, true}.sum(depth, std::move(first));
  if (in.peek(")")) return test;
  const bool negated = parse_rest_of_term(in, term, depth);
  if (term.references().empty()) {
    throw in.error_at(term.left.offset,
                      "this test has no property name; one of digits stands in double quotes");
  }
  return negated ? negation_of(std::move(test)) : test;
}

bool is_only_a_formula(const Expression& part) {
  return part.form == Expression::Form::term && part.term.comparison == Comparison::none;
}

Expression as_test(Scanner& in, Expression part) {
  if (is_only_a_formula(part)) throw no_comparison(in);
  return part;
}

void gather_formulas(const Formula& formula, Formula::Form form,
                     std::vector<const Formula*>& found) {
  if (formula.form == form) found.push_back(&formula);
  for (const Formula& part : formula.parts) gather_formulas(part, form, found);
}

// A property may itself be called `not`.
bool at_negation(Scanner ahead) {
  if (!accept_any_case(ahead, "not")) return false;
  if (std::ranges::any_of(comparison_symbols, [&](auto symbol) { return ahead.peek(symbol); }))
    return false;
  return !accept_any_case(ahead, "is") ||
         (!accept_any_case(ahead, "null") && !accept_any_case(ahead, "not"));
}

Expression parse_chain(Scanner& in, Expression::Form form, std::size_t depth);

Expression parse_factor(Scanner& in, std::size_t depth) {
  const bool negated = at_negation(in);
  if (!negated && !in.peek("(")) return parse_term(in, depth, std::nullopt);
  check_depth(in, depth);
  if (negated && accept_any_case(in, "not"))
    return negation_of(as_test(in, parse_factor(in, depth + 1)));
  in.expect("(");
  Expression inner = parse_chain(in, Expression::Form::any_of, depth + 1);
  if (!in.accept(")")) throw in.expected("'and', 'or' or ')'");
  if (!is_only_a_formula(inner)) return inner;
  return parse_term(in, depth, std::move(inner.term.left));
}

// A chain is flat, so that its length adds no depth.
Expression parse_chain(Scanner& in, Expression::Form form, std::size_t depth) {
  const bool any = form == Expression::Form::any_of;
  Expression chain{.form = form};
  do {
    chain.parts.push_back(any ? parse_chain(in, Expression::Form::all_of, depth)
                              : parse_factor(in, depth));
  } while (accept_any_case(in, any ? "or" : "and"));
  if (chain.parts.size() == 1) return std::move(chain.parts[0]);
  if (is_only_a_formula(chain.parts.back())) throw no_comparison(in);
  return chain;
}

}  // namespace

Operand parse_operand(Scanner& in) {
  const std::size_t offset = in.offset();
  if (in.accept("$"))
    return {Operand::Syntax::parameter, in.name("a parameter's name"), {}, offset};
  if (!in.accept_keyword("now")) return parse_constant(in, 0);
  in.expect("(");
  in.expect(")");
  return {Operand::Syntax::now, {}, {}, offset};
}

std::vector<const Formula*> Term::all(Formula::Form form) const {
  std::vector<const Formula*> found;
  gather_formulas(left, form, found);
  for (const Formula& formula : right) gather_formulas(formula, form, found);
  return found;
}

Name parse_name(Scanner& in) {
  Name name{.quoted = in.peek("\""), .offset = in.offset()};
  // Columns often begin with a capital, and here no type's name could be meant.
  name.text = name.quoted ? in.string() : std::string{in.peek_word()};
  if (name.quoted) return name;
  if (name.text.empty() || is_digit(name.text[0]))
    throw in.expected("a property name, bare or in double quotes");
  in.expect(name.text);
  return name;
}

JsonPath parse_path(Scanner& in) {
  JsonPath path;
  while (in.peek(".") || in.peek("[")) {
    check_depth(in, path.size());
    if (in.accept("[")) {
      path.push_back(std::to_string(in.count("a position, from 0")));
      in.expect("]");
      continue;
    }
    in.expect(".");
    if (in.peek("\"")) {
      path.push_back(in.string());
    } else if (path.emplace_back(in.peek_word()).empty()) {
      throw in.expected("a key, bare or in double quotes");
    } else {
      in.expect(path.back());
    }
  }
  return path;
}

Expression parse_expression(Scanner& in) {
  return as_test(in, parse_chain(in, Expression::Form::any_of, 0));
}

}  // namespace omnigraph
