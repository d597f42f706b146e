#pragma once

#include <nettle/sha2.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace omnigraph {

class Sha256 {
 public:
  Sha256() { sha256_init(&context_); }
  Sha256& add(std::string_view bytes);
  /// The 32 bytes of the digest. Ends this object's use.
  [[nodiscard]] std::string bytes();
  [[nodiscard]] std::string hex();

 private:
  sha256_ctx context_{};
};

/// Appends `bytes` as a netstring, `LENGTH:BYTES,`, which keeps hashed fields apart.
void append_netstring(std::string& out, std::string_view bytes);

enum class Base64 : std::uint8_t { standard_padded, url_unpadded };

[[nodiscard]] std::string base64_encode(std::string_view bytes, Base64 style);
/// Accepts only what `base64_encode` would write.
[[nodiscard]] std::optional<std::string> base64_decode(std::string_view text, Base64 style);

}  // namespace omnigraph
