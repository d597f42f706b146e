#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"

namespace omnigraph {

/// Bytes that can be read at any offset, and more than once, wherever they came from.
/// Copies share the bytes, and several threads may read at once.
class StoredText {
 public:
  /// The rest of `file`. A regular file is read in place, and anything else is copied first.
  [[nodiscard]] static StoredText of(const File& file, const std::string& name);
  StoredText() = default;
  explicit StoredText(std::string bytes);

  /// Only for a text that is not read in place. A long one moves to a temporary file.
  void append(std::string_view bytes);
  /// Moves it to a temporary file, however short it is.
  void spill();

  [[nodiscard]] std::uint64_t size() const { return shared_->size; }
  /// Up to `most` bytes from `offset`, viewing this text or `scratch`.
  [[nodiscard]] std::string_view read(std::uint64_t offset, std::size_t most,
                                      std::string& scratch) const;
  void copy_to(const File& file) const;
  /// The line, from 1, that holds the byte at `offset`. A line ends in LF, CR LF or CR.
  [[nodiscard]] std::uint64_t line_at(std::uint64_t offset) const;
  /// Throws if a file that is read in place has been written to since it was opened.
  void require_unchanged() const;

 private:
  [[nodiscard]] Error changed() const;
  [[nodiscard]] std::uint64_t line_ends_in(std::uint64_t offset, std::size_t count) const;

  struct Shared {
    std::uint64_t size = 0;
    std::string memory;
    std::optional<File> file;
    std::uint64_t start = 0;               ///< Of the text in the file.
    std::optional<std::int64_t> modified;  ///< Of a file that is read in place.
    std::string name;
    std::mutex mutex;  ///< Guards `lines_before`.
    /// How many lines end before each stretch of the text, as far as `line_at` has needed it.
    std::vector<std::uint64_t> lines_before{0};
  };
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace omnigraph
