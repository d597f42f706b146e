#include "lib/text/ulid.hpp"

#include <unistd.h>

#include "lib/text/time.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

constexpr std::string_view ulid_digits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

}  // namespace

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (::getentropy(bytes.data(), count) != 0) throw io_error("read", "random bytes");
  return bytes;
}

UlidSequence::UlidSequence()
    : high_{(static_cast<std::uint64_t>(now_micros() / 1000) << 16) |
            ByteReader{random_bytes(2)}.fixed(2)},
      low_{ByteReader{random_bytes(8)}.fixed()} {}

std::string UlidSequence::next() {
  if (++low_ == 0) ++high_;
  std::string text(ulid_length, '0');
  std::uint64_t high = high_;
  std::uint64_t low = low_;
  for (auto digit = text.rbegin(); digit != text.rend(); ++digit) {
    *digit = ulid_digits[low & 31];
    low = (low >> 5) | (high << 59);
    high >>= 5;
  }
  return text;
}

// A ULID begins with its time in milliseconds, as ten digits of base 32.
std::int64_t ulid_micros(std::string_view ulid) {
  std::size_t millis = 0;
  for (const char digit : ulid.substr(0, 10)) millis = millis * 32 + ulid_digits.find(digit);
  return static_cast<std::int64_t>(millis * 1000);
}

}  // namespace omnigraph
