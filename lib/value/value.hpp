#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "omnigraph/schema.hpp"

/// A value is kept as its canonical JSON text, so equal values are equal bytes. Null is empty.
namespace omnigraph {

/// What is wrong with one value or line. Whoever catches it adds where it was.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A JSON value as it was read, before a type gives it meaning.
struct Token {
  enum class Form : std::uint8_t { null, boolean, number, string, array, object };

  Form form = Form::null;
  std::string_view text;  ///< A string without quotes and escapes; a number or Bool as spelled.

  /// For messages, as in `the string "7"`.
  [[nodiscard]] std::string describe() const;
};

/// Whether a stored value says all that its input said. A run that rounds one must say so.
enum class Precision : std::uint8_t { exact, rounded };

/// Appends `token` as a value of `property`, or as one item if that holds arrays.
/// Throws BadInput, naming `owner.property`, if it does not fit.
Precision append_scalar(std::string& out, Token token, std::string_view owner,
                        const Property& property);

[[nodiscard]] BadInput wrong_value(std::string_view owner, const Property& property,
                                   std::string_view found);

/// The canonical text for one JSON document, read as `load` reads a value.
[[nodiscard]] std::string canonical_value(std::string_view json, std::string_view owner,
                                          const Property& property);
/// The same, appended to `out`.
Precision append_canonical(std::string& out, std::string_view json, std::string_view owner,
                           const Property& property);

/// A value as people read it: a string bare, null as `<null>`, anything else as JSON.
[[nodiscard]] std::string_view bare_value(std::string_view value, std::string& scratch);
[[nodiscard]] std::string bare_value(std::string_view value);

/// The bytes of a Blob value.
[[nodiscard]] std::string blob_bytes(std::string_view value);

}  // namespace omnigraph
