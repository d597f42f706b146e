#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "lib/io/stored_text.hpp"

/// Compressed files and archives. A member's name is only ever text, and never a path.
namespace omnigraph::importing {

inline constexpr std::size_t max_members = 100'000;
/// Beyond its first bytes, an input may unpack to so many times its own size.
inline constexpr std::uint64_t free_unpacked_bytes = std::uint64_t{128} << 20;
inline constexpr std::uint64_t max_unpacked_ratio = 200;

/// The memory that a decompressor may ask for. zstd's own limit is the same.
inline constexpr std::uint64_t max_dictionary_bytes = std::uint64_t{128} << 20;

/// Weighs all that one input unpacks to against as much of it as has been read.
class UnpackBudget {
 public:
  void add_packed(std::uint64_t bytes) { packed_ += bytes; }
  /// Throws once there is too much. `name` is what is being unpacked.
  void add_unpacked(std::uint64_t bytes, std::string_view name);

 private:
  std::uint64_t packed_ = 0;
  std::uint64_t unpacked_ = 0;
};

/// Gives the next bytes, which last until the next call; none at the end.
using ByteStream = std::function<std::string_view()>;

/// Bytes that may be packed. Every method throws if they are damaged or past a limit.
class Package {
 public:
  enum class Kind : std::uint8_t { plain, compressed, archive };
  using Visit = std::function<void(const std::string& name, const ByteStream&)>;

  /// Only the bytes of an input itself earn it more budget; those that came out of it do not.
  Package(StoredText bytes, std::string name, UnpackBudget& budget, bool is_input);

  [[nodiscard]] Kind kind() const { return kind_; }
  /// How many times it is packed, as far as `each_member` undoes at once.
  [[nodiscard]] int layers() const { return layers_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] UnpackBudget& budget() const { return budget_; }

  /// Visits the regular files of an archive in order, or the one content of a compressed file.
  /// What is left unread of a member costs little.
  void each_member(const Visit& visit);

 private:
  class Reader;

  void unpack_gzip(const Visit& visit);
  void unpack_xz(const Visit& visit);
  [[nodiscard]] std::string_view packed_from(std::uint64_t offset, std::string& scratch);
  [[nodiscard]] Error damaged(std::string_view why) const;
  [[nodiscard]] Error needs_memory(std::uint64_t bytes) const;

  StoredText bytes_;
  std::string name_;
  UnpackBudget& budget_;
  std::uint64_t unearned_;  ///< A byte that is read twice earns nothing the second time.
  Kind kind_ = Kind::plain;
  int layers_ = 1;
  bool is_gzip_ = false;
  bool is_xz_ = false;
};

}  // namespace omnigraph::importing
