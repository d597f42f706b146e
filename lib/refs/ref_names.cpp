#include "lib/refs/ref_names.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "lib/state/commit_names.hpp"

namespace omnigraph {
namespace {

bool has_only_name_characters(const std::string& name) {
  // The Unicode classes take far longer to compile than the rest of the command runs.
  return RE2::FullMatch(name, "[A-Za-z0-9._/-]+") || RE2::FullMatch(name, R"([\pL\pM\pN._/-]+)");
}

}  // namespace

void require_free_name(Reading& tx, const std::string& name, std::string_view what) {
  const std::string framed = "/" + name + "/";
  const auto has = [&](std::string_view part) { return framed.find(part) != std::string::npos; };
  if (name == "HEAD" || !has_only_name_characters(name) || has("//") || has("..") || has("/./") ||
      name.ends_with(".lock")) {
    throw Error{ErrorKind::bad_request, fmt::format("invalid {} name '{}'", what, name),
                "use letters, digits, '.', '-' and '_', in parts between '/'; not HEAD, '..' or a "
                "final '.lock'"};
  }
  const auto avoid = [&](std::string_view kind, const std::string& other) {
    if (other == name)
      throw Error{ErrorKind::bad_request, fmt::format("{} '{}' already exists", kind, other),
                  "choose another name"};
    if (other.starts_with(name + "/") || name.starts_with(other + "/")) {
      throw Error{
          ErrorKind::bad_request,
          fmt::format("{} '{}' cannot exist together with {} '{}'", what, name, kind, other),
          "choose a name that is not a path above or below another"};
    }
  };
  for (const std::string& other : branch_names(tx)) avoid("branch", other);
  for (const store::TagRow& tag : tx.all_tags()) avoid("tag", tag.name);
}

}  // namespace omnigraph
