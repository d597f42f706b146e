#include "lib/format/csv_out.hpp"

#include <utility>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"

namespace omnigraph {

CsvOut& CsvOut::word(std::string_view text) {
  if (std::exchange(in_row_, true)) out_ << ',';
  out_ << text;
  return *this;
}

CsvOut& CsvOut::value(std::string_view json, Scalar scalar) {
  if (json.empty()) return word("");
  if (scalar == Scalar::json || !json.starts_with('"')) return cell(json, false);
  return text(unquote(json, scratch_));
}

void CsvOut::end_row() {
  out_ << "\r\n";
  in_row_ = false;
}

CsvOut& CsvOut::cell(std::string_view content, bool guarded) {
  guarded = guarded && content.substr(0, 1).find_first_of("=+-@\t\r\n'") == 0;
  if (terminal_) content = printable(content, escaped_);
  const bool quoted = content.empty() || content.find_first_of(special_) != std::string_view::npos;
  word(quoted ? "\"" : "");
  if (guarded) out_ << '\'';
  for (std::size_t quote = 0; quoted && (quote = content.find('"')) != std::string_view::npos;
       content.remove_prefix(quote + 1)) {
    out_ << content.substr(0, quote) << "\"\"";
  }
  out_ << content << (quoted ? "\"" : "");
  return *this;
}

}  // namespace omnigraph
