#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/filter/json_path.hpp"
#include "lib/schema/scanner.hpp"
#include "lib/value/value.hpp"

/// The expressions of `--where` and of mutations, parsed but not yet tied to a schema. Offsets are
/// into their source.
namespace omnigraph {

/// How deep brackets, signs and `not` may nest, and how many steps a path may have.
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

/// Which image of a change a name reads: `NAME`, `old.NAME` or `new.NAME`.
enum class ImageSide : std::uint8_t { either, before, after };

/// A property, or a place inside one.
struct Name {
  std::string text;
  bool quoted = false;  ///< Then it names a declared property, and never an id or an end.
  std::size_t offset = 0;
  ImageSide side = ImageSide::either;
  JsonPath path;
};

/// One side of a comparison.
struct Formula {
  enum class Form : std::uint8_t { constant, reference, arithmetic, absolute };

  Form form = Form::constant;
  std::size_t offset = 0;
  Operand constant;
  /// What a reference may mean, longest name first: `a.b` is the property "a.b", or else `b` in
  /// `a`.
  std::vector<Name> meanings;
  std::string operators;  ///< One of `+-*/` between each two parts, applied from the left.
  std::vector<Formula> parts;
};

enum class Comparison : std::uint8_t {
  unequal,
  at_most,
  at_least,
  equal,
  less,
  greater,
  is_null,
  contains,
  matches,
  none,  ///< Only while parsing: the term is a formula in brackets.
};

struct Term {
  Formula left;
  Comparison comparison = Comparison::none;
  std::vector<Formula> right;  ///< `in` is `=` with several. A test for null has none.

  /// Its formulas of that form, from left to right.
  [[nodiscard]] std::vector<const Formula*> all(Formula::Form form) const;
  [[nodiscard]] std::vector<const Formula*> references() const {
    return all(Formula::Form::reference);
  }
  /// Whether `reference` is one word on the right, which may be a string that lacks its quotes.
  [[nodiscard]] bool may_mean_text(const Formula& reference) const {
    return !right.empty() && &reference == right.data() && reference.meanings.size() == 1;
  }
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
/// Takes a property's name, bare or in quotes.
[[nodiscard]] Name parse_name(Scanner& in);
/// Takes the steps `.key`, `."any key"` and `[0]`, if any come next.
[[nodiscard]] JsonPath parse_path(Scanner& in);
/// Takes as much as is an expression.
[[nodiscard]] Expression parse_expression(Scanner& in);

}  // namespace omnigraph
