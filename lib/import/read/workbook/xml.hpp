#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "lib/import/read/unpack.hpp"

namespace omnigraph::importing {

/// The attributes of one element. Here and below, a name is given without its prefix.
class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_{pairs} {}
  /// Empty if there is none.
  [[nodiscard]] std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

struct XmlHandler {
  std::function<void(std::string_view element, XmlAttributes)> open;
  std::function<void(std::string_view element)> close = [](std::string_view) {};
  std::function<void(std::string_view part)> text = [](std::string_view) {};
};

/// Streams the document `name` through `handler`, in bounded memory. Throws unless it is whole and
/// well formed, and has no DOCTYPE, whose entities could multiply.
void read_xml(const ByteStream& bytes, const std::string& name, const XmlHandler& handler);

}  // namespace omnigraph::importing
