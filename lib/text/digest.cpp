#include "lib/text/digest.hpp"

#include <nettle/base16.h>
#include <nettle/base64.h>

#include <array>
#include <charconv>

namespace omnigraph {
namespace {

const std::uint8_t* octets(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

std::uint8_t* octets_of(std::string& bytes) {
  return reinterpret_cast<std::uint8_t*>(bytes.data());
}

}  // namespace

Sha256& Sha256::add(std::string_view bytes) {
  if (!bytes.empty()) sha256_update(&context_, bytes.size(), octets(bytes));
  return *this;
}

std::string Sha256::bytes() {
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  sha256_digest(&context_, digest.size(), octets_of(digest));
  return digest;
}

std::string Sha256::hex() {
  const std::string digest = bytes();
  std::string text(digest.size() * 2, '\0');
  base16_encode_update(text.data(), digest.size(), octets(digest));
  return text;
}

void append_netstring(std::string& out, std::string_view bytes) {
  std::array<char, 24> head{};
  char* end = std::to_chars(head.begin(), head.end() - 1, bytes.size()).ptr;
  *end++ = ':';
  out.append(head.data(), static_cast<std::size_t>(end - head.data())).append(bytes) += ',';
}

std::string base64_encode(std::string_view bytes, Base64 style) {
  base64_encode_ctx context{};
  style == Base64::url_unpadded ? base64url_encode_init(&context) : base64_encode_init(&context);
  std::string text(bytes.size() / 3 * 4 + 8, '\0');
  std::size_t size = base64_encode_update(&context, text.data(), bytes.size(), octets(bytes));
  size += base64_encode_final(&context, text.data() + size);
  text.resize(size);
  while (style == Base64::url_unpadded && text.ends_with('=')) text.pop_back();
  return text;
}

std::optional<std::string> base64_decode(std::string_view text, Base64 style) {
  base64_decode_ctx context{};
  style == Base64::url_unpadded ? base64url_decode_init(&context) : base64_decode_init(&context);
  std::string bytes(text.size() + 1, '\0');
  std::size_t size = 0;
  if (base64_decode_update(&context, &size, octets_of(bytes), text.size(), text.data()) == 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  if (base64_encode(bytes, style) != text) return std::nullopt;
  return bytes;
}

}  // namespace omnigraph
