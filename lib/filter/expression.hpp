#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/schema/scanner.hpp"
#include "lib/value/value.hpp"

/// The expressions of `--where` and of mutations, parsed but not yet tied to a schema. Offsets are
/// into their source.
namespace omnigraph {

/// How deep brackets and `not` may nest.
inline constexpr std::size_t max_expression_depth = 100;

struct Operand {
  enum class Syntax : std::uint8_t {
    parameter,
    now,
    null,
    boolean,
    integer,
    decimal,
    string,
    date,
    datetime,
    list,
    object
  };

  Syntax syntax = Syntax::null;
  std::string text;  ///< A parameter's name, or the JSON of a constant.
  std::vector<Syntax> item_syntaxes;
  std::size_t offset = 0;
};

enum class Comparison : std::uint8_t { unequal, at_most, at_least, equal, less, greater, is_null };

/// `name: value` in a set, or `name OP value` or `name is null` in an expression.
struct Term {
  std::string name;
  bool quoted = false;  ///< Then it names a declared property, and never an id or an end.
  Comparison comparison = Comparison::equal;
  Operand value;
  std::size_t offset = 0;
};

struct Expression {
  enum class Form : std::uint8_t { term, negation, all_of, any_of };

  Form form = Form::term;
  Term term;
  std::vector<Expression> parts;
};

/// A name or a value that does not suit the schema, and where it stands in the source.
struct Misfit : BadInput {
  Misfit(std::size_t at, const std::string& message) : BadInput{message}, offset{at} {}
  std::size_t offset;
};

[[nodiscard]] Operand parse_operand(Scanner& in);
/// Takes a property's name, bare or in quotes, and leaves the rest of the term to the caller.
[[nodiscard]] Term parse_term_name(Scanner& in);
/// Takes as much as is an expression.
[[nodiscard]] Expression parse_expression(Scanner& in);

}  // namespace omnigraph
