#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

/// The one way to make HTML. Markup can only come from the program's own constants, and all other
/// text is escaped on its way in.
namespace omnigraph {

/// Markup that is known at compile time, such as a file in an assets/ folder.
struct HtmlTemplate {
  consteval HtmlTemplate(std::string_view constant) : markup{constant} {}
  std::string_view markup;
};

class Html;

/// What an argument of `html` is turned into.
template <class>
using HtmlArgument = std::string;

/// `pattern` with each `{}` replaced by an argument. Text and numbers are escaped, for an element
/// or for an attribute in quotes, and an Html stays as it is. A URL must be of the caller's own
/// making: no escape makes another's safe.
template <class... Args>
[[nodiscard]] Html html(fmt::format_string<HtmlArgument<Args>...> pattern, const Args&... args);

/// A piece of a page. Control characters in its text are escaped as on a terminal.
class Html {
 public:
  using Holes = std::initializer_list<std::pair<std::string_view, Html>>;

  Html() = default;

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  [[nodiscard]] bool empty() const { return markup_.empty(); }
  [[nodiscard]] std::size_t size() const { return markup_.size(); }
  [[nodiscard]] const std::string& str() const { return markup_; }

 private:
  template <class... Args>
  friend Html html(fmt::format_string<HtmlArgument<Args>...> pattern, const Args&... args);
  friend Html html_lines(std::string_view text);
  friend Html fill(HtmlTemplate page, Holes holes);

  explicit Html(std::string markup) : markup_{std::move(markup)} {}

  static std::string escaped(std::string_view text);
  static std::string escaped(const Html& piece) { return piece.markup_; }
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  static std::string escaped(Number number) {
    return escaped(fmt::format("{}", number));
  }

  std::string markup_;
};

template <class... Args>
Html html(fmt::format_string<HtmlArgument<Args>...> pattern, const Args&... args) {
  return Html{fmt::format(pattern, Html::escaped(args)...)};
}

/// `text` with its line ends and tabs kept, for a `pre` or a `textarea`.
[[nodiscard]] Html html_lines(std::string_view text);

/// `page` with each `{{name}}` replaced. Every hole must be given.
[[nodiscard]] Html fill(HtmlTemplate page, Html::Holes holes);

/// The stylesheet of reports, which the browser view extends.
[[nodiscard]] std::string_view report_styles();

/// What comes before and after the body of a document that needs no other file, and may load none.
[[nodiscard]] Html html_document_start(std::string_view title);
[[nodiscard]] Html html_document_end();

}  // namespace omnigraph
