#include "lib/filter/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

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

Expression parse_comparison(Scanner& in) {
  Expression test;
  Term& term = test.term;
  if (const std::size_t offset = in.offset(); in.accept("@")) {
    term = {.name = "@" + in.name("id, src or dst"), .offset = offset};
  } else {
    term = parse_term_name(in);
  }
  if (accept_any_case(in, "is")) {
    const bool negated = accept_any_case(in, "not");
    if (!accept_any_case(in, "null")) throw in.expected("'null'");
    term.comparison = Comparison::is_null;
    return negated ? negation_of(std::move(test)) : test;
  }
  if (in.peek("==") || in.peek("<>"))
    throw in.error_at(in.offset(), "write = for equal, and != for unequal");
  for (std::size_t i = 0; i < comparison_symbols.size(); ++i) {
    if (!in.accept(comparison_symbols.at(i))) continue;
    term.comparison = static_cast<Comparison>(i);
    term.value = parse_operand(in);
    return test;
  }
  throw in.expected("one of = != < <= > >=, or 'is null'");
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
  if (!negated && !in.peek("(")) return parse_comparison(in);
  if (depth == max_expression_depth) {
    throw in.error_at(in.offset(),
                      fmt::format("brackets and 'not' may nest {} levels at most", depth));
  }
  if (negated && accept_any_case(in, "not")) return negation_of(parse_factor(in, depth + 1));
  in.expect("(");
  Expression inner = parse_chain(in, Expression::Form::any_of, depth + 1);
  if (!in.accept(")")) throw in.expected("'and', 'or' or ')'");
  return inner;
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

Term parse_term_name(Scanner& in) {
  Term term{.quoted = in.peek("\""), .offset = in.offset()};
  // Columns often begin with a capital, and here no type's name could be meant.
  term.name = term.quoted ? in.string() : std::string{in.peek_word()};
  if (term.quoted) return term;
  if (term.name.empty() || (term.name[0] >= '0' && term.name[0] <= '9'))
    throw in.expected("a property name, bare or in double quotes");
  in.expect(term.name);
  return term;
}

Expression parse_expression(Scanner& in) {
  return parse_chain(in, Expression::Form::any_of, 0);
}

}  // namespace omnigraph
