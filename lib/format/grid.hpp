#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "omnigraph/format.hpp"

/// Plain rows under a header, such as the result of a query.
namespace omnigraph {

struct GridCell {
  enum class Form : std::uint8_t { null, number, text };

  Form form = Form::null;
  std::string text;  ///< Any bytes, which the writer escapes. A number is valid JSON.
};

/// Throwing from a method ends the work that feeds it.
class GridWriter {
 public:
  GridWriter() = default;
  GridWriter(const GridWriter&) = delete;
  GridWriter& operator=(const GridWriter&) = delete;
  virtual ~GridWriter() = default;

  /// Comes once, before any row.
  virtual void begin(const std::vector<std::string>& titles) = 0;
  /// Requires a cell for each title.
  virtual void row(std::span<const GridCell> cells) = 0;
  virtual void finish() {}
};

/// Writes `csv`, `markdown`, `json` or `rows`, and for any other format aligned columns. Those are
/// cut to the width of a terminal, unless `options.full`. It holds at most a thousand rows at a
/// time. `out` must outlive it.
[[nodiscard]] std::unique_ptr<GridWriter> make_grid_writer(Output& out,
                                                           const WriterOptions& options);

}  // namespace omnigraph
