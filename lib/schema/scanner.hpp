#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "omnigraph/error.hpp"

namespace omnigraph {

/// The tokens that the schema and mutation languages share. Every error names the file, line and
/// column. Each call first skips whitespace and comments.
class Scanner {
 public:
  /// Throws if `source` is too large or is not UTF-8. Both arguments must outlive the Scanner.
  Scanner(std::string_view source, std::string_view file);

  /// Where the next token starts.
  std::size_t offset();
  /// Where the last token that was taken ends.
  [[nodiscard]] std::size_t taken() const { return taken_; }
  bool at_end();
  bool peek(std::string_view symbol);
  bool accept(std::string_view symbol);
  void expect(std::string_view symbol);
  bool accept_keyword(std::string_view keyword);

  /// The letters, digits and underscores that come next, without taking them.
  std::string_view peek_word();
  /// `[A-Z][A-Za-z0-9_]*`
  std::string type_name();
  /// `[a-z_][A-Za-z0-9_]*`; `what` is its role, and `alternative` ends the error.
  std::string name(std::string_view what, std::string_view alternative = {});
  /// Such a name, or any string.
  std::string property_name(std::string_view what);
  /// `[A-Za-z0-9_-]+`
  std::string word(std::string_view what);
  /// A quoted string, without its quotes and escapes.
  std::string string();
  /// `-?digits(.digits)?`, without leading zeros.
  std::optional<std::string> accept_number();
  std::uint32_t count(std::string_view what);

  /// Takes a `{ … }` block, whatever is in it. The opening brace is already taken.
  void skip_block();

  [[nodiscard]] Error error_at(std::size_t at, std::string_view message) const;
  /// "expected WHAT, found …" at the next token.
  [[nodiscard]] Error expected(std::string_view what);

 private:
  std::string take(std::size_t size);

  std::string_view source_;
  std::string_view file_;
  std::size_t at_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace omnigraph
