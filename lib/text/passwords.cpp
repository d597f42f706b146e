#include "lib/text/passwords.hpp"

#include <re2/re2.h>

namespace omnigraph {

std::string without_passwords(std::string text) {
  // Every command line comes through here, and few are worth compiling a pattern for.
  if (text.find('@') == std::string::npos && text.find("password") == std::string::npos)
    return text;
  // Up to the last @, since a password may hold one that nobody has escaped.
  static const RE2 in_url{R"((://[^/:\s]*:)\S*@)", RE2::Latin1};
  static const RE2 as_setting{R"((password ?= ?)(?:'(?:[^'\\]|\\.)*'|[^\s&]*[^\s&']))",
                              RE2::Latin1};
  RE2::GlobalReplace(&text, in_url, R"(\1***@)");
  RE2::GlobalReplace(&text, as_setting, R"(\1***)");
  return text;
}

}  // namespace omnigraph
