#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/format/report/phrase.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {

/// Inked text for a terminal, which can be measured, cut and wrapped. Its text must be printable.
class TextLine {
 public:
  using MaybeInk = std::optional<Style::Ink>;

  TextLine& add(std::string_view text, MaybeInk ink = {});
  TextLine& add(const TextLine& more);
  /// Changed words stand in `[-…-]` and `{+…+}`, so that they need no colour.
  TextLine& add(const Phrase& phrase);
  /// Adds blanks up to that column.
  TextLine& pad(std::size_t column);
  /// Ends it with an ellipsis if it is wider.
  TextLine& cut(std::size_t columns);

  [[nodiscard]] std::size_t width() const { return width_; }

  /// Writes it without blanks at its end.
  void write(Output& out, const Style& style) const;
  /// Writes it on as many lines of `columns` as it takes, the later ones indented.
  void wrap(Output& out, const Style& style, std::size_t columns, std::size_t indent) const;

 private:
  struct Run {
    std::string text;
    MaybeInk ink;
  };

  std::vector<Run> runs_;
  std::size_t width_ = 0;
};

}  // namespace omnigraph
