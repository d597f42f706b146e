#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "lib/io/input.hpp"
#include "lib/load/load_input.hpp"
#include "lib/load/load_rejects.hpp"
#include "lib/value/line_parser.hpp"
#include "lib/write/problems.hpp"

namespace omnigraph {

/// Reads the JSON Lines that `export` writes. An entity's number is its line.
class EntityLines : public EntityReader {
 public:
  /// Bad lines go to `bad_rows`. Without that they end the reading, and `throw_faults` tells why.
  /// Lines that `hashes` knows are set aside.
  EntityLines(const File& data, const Catalog& catalog, BadRows* bad_rows, RowHashes* hashes);

  [[nodiscard]] bool is_long() override { return !reader_.at_end(); }
  void read(LoadInput& part) override;

  void throw_faults() const { problems_.throw_if_any(); }
  /// The lines that are neither blank nor a comment.
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  /// The first bad line that is not even JSON.
  [[nodiscard]] std::optional<std::uint64_t> first_nameless() const { return first_nameless_; }

 private:
  bool take(LineBlock& block);
  void parse(LineParser& parser, LineBlock& block, LoadInput& part);
  void reject(LineParser& parser, std::string_view line, std::uint64_t number, const char* fault,
              LoadInput& part);

  const Catalog& catalog_;
  BadRows* bad_rows_;
  RowHashes* hashes_;
  Problems problems_;
  std::atomic<std::uint64_t> rows_ = 0;

  std::mutex mutex_;  ///< Guards the rest.
  LineReader reader_;
  LineBlock first_;  ///< Read ahead, to learn whether the input is long.
  bool first_taken_ = false;
  bool failed_ = false;
  std::optional<std::uint64_t> first_nameless_;
};

/// Keeps a copy of an input, to find its lines again.
class LineOrigins : public RowOrigins {
 public:
  LineOrigins(const File& data, std::string name);

  /// The same bytes as `data`, in a file that can be read twice.
  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] Origin origin_of(std::uint64_t number) override { return {name_, number}; }
  [[nodiscard]] std::string text_of(std::uint64_t number) override;
  [[nodiscard]] std::string place_of(std::uint64_t number) override;

 private:
  File file_;
  std::string name_;
  std::optional<LineReader> reader_;
  LineBlock block_;
};

}  // namespace omnigraph
