#include "lib/replica/names.hpp"

#include <fmt/format.h>

#include "lib/text/strings.hpp"

namespace omnigraph::replica {

void Names::reserve(std::string_view name) {
  reserved_.insert(lowered(name));
}

void Names::take(std::string_view name) {
  taken_.insert(lowered(name));
}

bool Names::taken(std::string_view name) const {
  const std::string folded = lowered(name);
  return taken_.contains(folded) || reserved_.contains(folded);
}

std::string Names::fitted(std::string_view stem, std::string_view ending) const {
  return std::string{first_bytes(stem, dialect_.max_name_bytes - ending.size())}.append(ending);
}

std::string Names::claim(std::string_view stem, std::string_view ending) {
  std::string name = fitted(stem, ending);
  for (int number = 2; taken(name); ++number)
    name = fitted(stem, fmt::format("{}_{}", ending, number));
  take(name);
  return name;
}

std::vector<std::string> Names::claim_all(std::vector<std::string> wanted) {
  std::vector<std::string*> clashing;
  for (std::string& name : wanted) {
    name = fitted(name, "");
    if (taken(name)) {
      clashing.push_back(&name);
    } else {
      take(name);
    }
  }
  for (std::string* name : clashing)
    *name = claim(*name, dialect_.marks_own_names && reserved_.contains(*name) ? "_" : "");
  return wanted;
}

}  // namespace omnigraph::replica
