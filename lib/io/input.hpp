#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "omnigraph/file.hpp"

namespace omnigraph {

inline constexpr std::size_t max_source_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

/// The whole of a small file. Past `limit` bytes, throws an error about `resource`.
[[nodiscard]] std::string read_file(const Path& path, std::string_view resource,
                                    std::size_t limit = max_source_bytes);

/// Some whole lines of a file.
class LineBlock {
 public:
  /// This many readable bytes follow every line, which lets a parser read in wide steps.
  static constexpr std::size_t padding = 64;

  /// Moves to the next line, given without its newline; false after the last.
  bool next(std::string_view& line);
  /// The number in the file, from 1, of the line that `next` gave last.
  [[nodiscard]] std::uint64_t line_number() const { return line_number_; }

  [[nodiscard]] bool is_first() const { return first_; }

 private:
  friend class LineReader;

  std::string bytes_;
  std::string_view rest_;
  std::uint64_t line_number_ = 0;
  bool first_ = false;
};

/// Cuts a file into blocks of lines, which different threads may then work on.
class LineReader {
 public:
  explicit LineReader(const File& file) : file_{file} {}
  /// False at the end of the file. Throws for a line longer than `max_line_bytes`.
  bool read(LineBlock& block);
  [[nodiscard]] bool at_end() const { return at_end_; }

 private:
  const File& file_;
  std::string unfinished_;
  std::uint64_t lines_ = 0;
  bool at_end_ = false;
};

}  // namespace omnigraph
