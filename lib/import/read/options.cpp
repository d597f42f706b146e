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

}  // namespace omnigraph::importing
