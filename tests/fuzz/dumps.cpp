#include "tests/fuzz/dumps.hpp"

#include <stdexcept>

#include "lib/import/job.hpp"
#include "lib/import/read/csv_scanner.hpp"
#include "lib/import/read/decode.hpp"

namespace omnigraph::test {
namespace {

using namespace importing;

std::vector<std::vector<std::string>> rows_in(std::initializer_list<std::string_view> pieces,
                                              CsvDialect dialect) {
  std::vector<std::vector<std::string>> rows;
  CsvScanner scanner{dialect, max_columns};
  for (const std::string_view piece : pieces) {
    for (scanner.start(piece); scanner.next();)
      rows.emplace_back(scanner.cells().begin(), scanner.cells().end());
  }
  return rows;
}

// Threads take a file in pieces, which are cut by looking at its quotes alone.
void require_harmless_cut(std::string_view text, CsvDialect dialect) {
  const std::size_t cut = csv_extent(text, dialect, text.size() / 2).whole_rows;
  if (rows_in({text}, dialect) != rows_in({text.substr(0, cut), text.substr(cut)}, dialect))
    throw std::logic_error{"a cut changes no row"};
}

}  // namespace

void read_as_dump(std::string_view bytes, ImportFormat format) {
  if (format == ImportFormat::csv) {
    require_harmless_cut(bytes, {',', false});
    require_harmless_cut(bytes, {';', true});
  }
  ImportRequest request;
  request.files = {{"dump", "Dump"}};
  request.no_key = bytes.size() % 2 == 0;
  if (format == ImportFormat::csv || bytes.size() % 3 == 0) request.format = format;
  request.settings[Setting::flatten] = {"p"};
  std::vector<Source> sources;
  sources.push_back({"dump", decoded(StoredText{std::string{bytes}}, "dump", std::nullopt)});
  try {
    const Job job{nullptr, request, sources, nullptr};
  } catch (const Error& error) {
    if (std::string_view{error.what()}.starts_with("schema:"))
      throw std::logic_error{"any names make a schema"};
    throw;
  }
}

}  // namespace omnigraph::test
