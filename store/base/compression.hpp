#pragma once

#include <string>
#include <string_view>

namespace omnigraph::store {

/// Sets `out` to one zstd frame of `bytes`.
void compress(std::string_view bytes, std::string& out);

/// Sets `out` to what `compress` was given. Throws if `frame` is damaged.
void decompress(std::string_view frame, std::string& out);

/// What the start of `frame` claims, unchecked. It is huge if that is no frame.
[[nodiscard]] std::size_t decompressed_size(std::string_view frame);

}  // namespace omnigraph::store
