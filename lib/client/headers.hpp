#pragma once

/// The headers that our server adds to HTTP, and our client reads.
namespace omnigraph {

/// Carries an error's hint, percent-encoded.
inline constexpr const char* hint_header = "X-Omnigraph-Hint";
/// On every answer of our server, and on none of Omnigraph's.
inline constexpr const char* release_header = "X-Omnigraph-Release";

}  // namespace omnigraph
