#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lib/value/value.hpp"
#include "omnigraph/change.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {

/// One entity, as a line of `load` input or `export` output gives it.
struct EntityLine {
  const Type* type = nullptr;
  std::string id;  ///< Empty if the line gives none and its type has no key.
  std::string image;
  std::vector<const Property*> rounded;  ///< Those whose value says less than the line did.
};

/// A fault of the file's whole layout or encoding, which every further line would only repeat.
struct BadFile : BadInput {
  using BadInput::BadInput;
};

/// Reads entity lines by one catalog. For one thread at a time.
class LineParser {
 public:
  explicit LineParser(const Catalog& catalog);
  LineParser(const LineParser&) = delete;
  LineParser& operator=(const LineParser&) = delete;
  ~LineParser();

  /// The entity on `line`, valid until the next call; null for a blank or comment line.
  /// `line` must come from a LineBlock, for its padding. Throws BadInput, or Error past a limit.
  [[nodiscard]] const EntityLine* parse(std::string_view line);
  /// For a line that `parse` refused: the type and id that it names, each where it can be told.
  /// Null if the line is not JSON, and so might stand for any entity.
  [[nodiscard]] const EntityLine* identify(std::string_view line);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace omnigraph
