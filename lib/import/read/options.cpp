#include "lib/import/read/options.hpp"

#include <fmt/format.h>

#include <tuple>

#include "lib/import/read/csv.hpp"
#include "lib/import/read/encoding.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {

void check_options(const InputOptions& options) {
  const std::string& format = options.format;
  if (!format.empty() && format != "csv" && format != "json" && format != "jsonl") {
    throw Error{ErrorKind::usage, fmt::format("--input cannot be '{}'", format),
                "give csv, json or jsonl; other kinds of file are known by their content"};
  }
  if (!options.encoding.empty()) std::ignore = as_utf8({"", {}}, options.encoding);
}

void check_layout(const Layout& layout) {
  std::ignore = dialect_of(layout);
}

char character_named(std::string_view flag, std::string_view argument) {
  const bool is_separator = flag == "--delimiter";
  if (is_separator && (argument == "tab" || argument == "\\t")) return '\t';
  if (!is_separator && argument == "none") return 0;
  if (argument.size() == 1 && argument[0] != '\r' && argument[0] != '\n' &&
      (argument[0] & 0x80) == 0) {
    return argument[0];
  }
  throw Error{
      ErrorKind::usage, fmt::format("{} cannot be '{}'", flag, argument),
      fmt::format("give one ASCII character, or the word {}", is_separator ? "tab" : "none")};
}

}  // namespace omnigraph::importing
