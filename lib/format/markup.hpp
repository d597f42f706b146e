#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "omnigraph/file.hpp"

/// Users' text in Markdown and in XML. Control characters are escaped as on a terminal.
namespace omnigraph {

/// `text` for a paragraph or a heading, but not for the start of a line. Whatever a renderer
/// could take for markup, a link or a mention goes into a code span. Long text is cut.
[[nodiscard]] std::string markdown_text(std::string_view text);
/// The same, never cut.
[[nodiscard]] std::string whole_markdown_text(std::string_view text);

/// A row of a table. The cells are Markdown already, and may hold `|`.
void write_markdown_row(Output& out, std::span<const std::string> cells);
void write_markdown_header(Output& out, std::span<const std::string> titles);
/// The line after a table that leaves out `count` rows; nothing if there are none.
void write_markdown_rest(Output& out, std::uint64_t count, std::string_view noun);

/// `text` for an element or for an attribute in quotes.
[[nodiscard]] std::string xml_text(std::string_view text);

}  // namespace omnigraph
