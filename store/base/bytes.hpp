#pragma once

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "omnigraph/error.hpp"

/// The binary encodings of stored rows, sort keys and tokens.
namespace omnigraph {

inline void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

inline void append_sized(std::string& out, std::string_view bytes) {
  append_varint(out, bytes.size());
  out += bytes;
}

/// Appends the low `width` bytes, high byte first, so that byte order is numeric order.
inline void append_fixed(std::string& out, std::uint64_t value, std::size_t width = 8) {
  const std::uint64_t big = htobe64(value);
  out.append(reinterpret_cast<const char*>(&big) + (8 - width), width);
}

/// Reads what the append functions wrote. Throws where the bytes end too soon.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes = {}) : rest_{bytes} {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool empty() const { return rest_.empty(); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw damaged_store("a record is cut short");
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      value |= std::uint64_t{byte & 0x7FU} << (shift % 64);
      if (byte < 0x80) return value;
    }
  }
  std::string_view sized() { return take(varint()); }
  std::uint64_t fixed(std::size_t width = 8) {
    std::uint64_t big = 0;
    std::memcpy(reinterpret_cast<char*>(&big) + (8 - width), take(width).data(), width);
    return be64toh(big);
  }

 private:
  std::string_view rest_;
};

/// A fast hash against accidents, not attackers. Its values are part of the store format.
[[nodiscard]] inline std::uint64_t hash64(std::string_view bytes, std::uint64_t seed) {
  constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
  std::uint64_t state = (seed * odd) ^ bytes.size();
  const auto absorb = [&](std::size_t width) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), width);
    state = (std::rotl(state, 29) ^ le64toh(word)) * odd;
    bytes.remove_prefix(width);
  };
  while (bytes.size() >= 8) absorb(8);
  if (!bytes.empty()) absorb(bytes.size());
  state = (state ^ (state >> 32)) * odd;
  return state ^ (state >> 29);
}

/// Appends a checksum that ties `bytes` to the row `key`. SQLite itself checks no contents.
inline void seal(std::string& bytes, std::int64_t key) {
  append_fixed(bytes, hash64(bytes, static_cast<std::uint64_t>(key)));
}

/// The bytes that `seal` was given. Throws if they have changed since.
[[nodiscard]] inline std::string_view unseal(std::string_view sealed, std::int64_t key) {
  ByteReader reader{sealed};
  const auto bytes = reader.take(sealed.size() - std::min<std::size_t>(sealed.size(), 8));
  if (reader.fixed() != hash64(bytes, static_cast<std::uint64_t>(key))) {
    throw damaged_store("a checksum does not match");
  }
  return bytes;
}

}  // namespace omnigraph
