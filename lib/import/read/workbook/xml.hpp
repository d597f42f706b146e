#pragma once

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

class XmlHandler {
 public:
  XmlHandler() = default;
  XmlHandler(const XmlHandler&) = delete;
  XmlHandler& operator=(const XmlHandler&) = delete;
  virtual ~XmlHandler() = default;

  virtual void open(std::string_view element, XmlAttributes attributes) = 0;
  virtual void close(std::string_view /*element*/) {}
  virtual void text(std::string_view /*part*/) {}
};

/// Streams the document `name` through `handler`, in bounded memory. Throws unless it is whole and
/// well formed, and has no DOCTYPE, whose entities could multiply.
void read_xml(const ByteStream& bytes, const std::string& name, XmlHandler& handler);

}  // namespace omnigraph::importing
