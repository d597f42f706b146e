#pragma once

#include "lib/format/json_out.hpp"
#include "lib/value/change.hpp"

namespace omnigraph {

/// Writes each insert as a line that `load` reads back.
class ExportLines : public ChangeSink {
 public:
  explicit ExportLines(Output& out) : json_{out, JsonOut::Layout::compact} {}
  void change(const Change& change) override;

 private:
  JsonOut json_;
  Fields fields_;
};

}  // namespace omnigraph
