#include "lib/format/html.hpp"

#include <algorithm>
#include <stdexcept>

#include "lib/format/assets/report.css.hpp"
#include "lib/format/assets/report.html.hpp"
#include "lib/format/markup.hpp"

namespace omnigraph {

std::string Html::escaped(std::string_view text) {
  return xml_text(text);
}

Html html_lines(std::string_view text) {
  std::string markup;
  while (true) {
    const std::size_t end = text.find_first_of("\n\t\r");
    markup += xml_text(text.substr(0, end));
    if (end == std::string_view::npos) return Html{std::move(markup)};
    markup += text[end];
    text.remove_prefix(end + 1);
  }
}

Html fill(HtmlTemplate page, Html::Holes holes) {
  std::string markup;
  std::string_view rest = page.markup;
  for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const std::size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    const auto* hole = std::ranges::find(holes, name, &Html::Holes::value_type::first);
    if (hole == holes.end()) throw std::logic_error{fmt::format("nothing fills '{}'", name)};
    markup.append(rest.substr(0, open)).append(hole->second.str());
    rest.remove_prefix(close + 2);
  }
  return Html{markup.append(rest)};
}

std::string_view report_styles() {
  return assets::report_css;
}

Html html_document_start(std::string_view title) {
  return fill(assets::report_html,
              {{"title", html("{}", title)}, {"styles", fill(assets::report_css, {})}});
}

Html html_document_end() {
  return html("</main>\n</body>\n</html>\n");
}

}  // namespace omnigraph
