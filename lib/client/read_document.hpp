#pragma once

#include <string>

#include "lib/client/transport.hpp"
#include "lib/text/json.hpp"

namespace omnigraph {

/// Reads a small answer with `read`, which may take its shape for granted.
template <class Read>
auto read_document(const std::string& text, Read read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception&) {
    throw bad_reply("it is not the JSON that this route gives");
  }
}

}  // namespace omnigraph
