#pragma once

#include <optional>
#include <string>

#include "lib/io/input.hpp"
#include "lib/load/load_commit.hpp"

/// The JSON Lines that `export` writes, as an input. An entity's number is its line.
namespace omnigraph {

/// Notes the count of rows and the bad ones in `plan`. If that allows none, bad rows throw.
/// Lines that `hashes` knows are set aside.
[[nodiscard]] LoadInput read_entity_lines(const File& data, const Catalog& catalog, LoadPlan& plan,
                                          RowHashes* hashes);

class LineOrigins : public RowOrigins {
 public:
  /// Only `origin_of` reads `data`, and needs it to be a regular file.
  LineOrigins(const File& data, std::string name) : data_{data}, name_{std::move(name)} {}

  [[nodiscard]] Origin origin_of(std::uint64_t number) override;
  [[nodiscard]] std::string place_of(std::uint64_t number) override;

 private:
  const File& data_;
  std::string name_;
  std::optional<LineReader> reader_;
  LineBlock block_;
};

}  // namespace omnigraph
