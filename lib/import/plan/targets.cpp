#include "lib/import/plan/targets.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/names.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "store/base/error.hpp"

namespace omnigraph::importing {
namespace {

// In place of a type's id, where files that differ only in their numbers went to two types.
constexpr std::string_view several_types = "?";

// Stdin, and the pipes that a shell names, say nothing of their content.
bool is_nameless(const std::string& path) {
  return path == "-" || path.starts_with("/dev/") || path.starts_with("/proc/");
}

std::string memo_of_file(const std::string& path) {
  return "import/file/" + Path{path}.filename().string();
}

// A type's name cannot have them, but they tell two files apart.
std::string foreign_letters(const std::string& path) {
  std::string letters = Path{path}.filename().string();
  std::erase_if(letters, [](char byte) { return (byte & 0x80) == 0; });
  return letters;
}

std::string stem_of(const std::string& path) {
  return type_name_for(path).value_or("") + foreign_letters(path);
}

std::string memo_of_stem(const std::string& path) {
  return "import/stem/" + stem_of(path);
}

class TargetFinder {
 public:
  TargetFinder(const ImportRequest& request, const Catalog& catalog, Reading* tx)
      : request_{request}, catalog_{catalog}, tx_{tx} {}

  Target of(const ImportFile& file) {
    if (file.type) return named(*file.type);
    if (request_.edge && holds_the_edges(file)) return named(*request_.edge);
    const std::optional<std::string> name =
        is_nameless(file.path) ? std::nullopt : type_name_for(file.path);
    if (const Type* type = stored_for(file)) return {type->name, type->kind, type};
    if (name && (tx_ == nullptr || is_an_end(*name))) return named(*name);
    throw Error{
        ErrorKind::bad_request,
        name && stored_named(*name) == nullptr
            ? fmt::format("'{}' would be the type {}, which the store does not have{}", file.path,
                          *name, did_you_mean(*name, catalog_.names()))
            : fmt::format("the type of '{}' is not known", file.path),
        fmt::format("name it with --type {}{}", name.value_or("NAME"),
                    tx_ == nullptr ? "" : "; the store has " + joined(catalog_.names(), ", "))};
  }

 private:
  [[nodiscard]] const Type* stored_named(const std::string& name) const {
    const Type* edge = catalog_.find(Kind::edge, name);
    if (name == request_.edge) return edge;
    const Type* node = catalog_.find(Kind::node, name);
    return node != nullptr ? node : edge;
  }

  [[nodiscard]] Target named(const std::string& name) const {
    if (const Type* type = stored_named(name)) return {name, type->kind, type};
    if (!is_type_name(name)) {
      throw Error{
          ErrorKind::usage,
          fmt::format("'{}' cannot name a type{}", name, did_you_mean(name, catalog_.names())),
          "begin it with a letter from A to Z, and go on with letters, digits and _"};
    }
    return {name, name == request_.edge ? Kind::edge : Kind::node};
  }

  [[nodiscard]] bool is_an_end(const std::string& name) const {
    return std::ranges::any_of(std::array{Setting::src, Setting::dst}, [&](Setting end) {
      return TypedColumn::parse(value_of(request_.settings, end).value_or("")).type == name;
    });
  }

  // Beside other files, --edge takes those that are plainly no nodes.
  bool holds_the_edges(const ImportFile& file) {
    if (request_.files.size() == 1) return true;
    const std::string name = type_name_for(file.path).value_or("");
    if (name == request_.edge) return true;
    const bool has_its_own = std::ranges::any_of(request_.files, [&](const ImportFile& other) {
      return (other.type ? other.type : type_name_for(other.path)) == request_.edge;
    });
    return !has_its_own && !is_an_end(name) &&
           (is_nameless(file.path) || stored_for(file) == nullptr);
  }

  const Type* remembered(const std::string& memo) {
    const std::optional<std::string> id = tx_->recall(memo);
    const auto& types = catalog_.change_order();
    const auto found = std::ranges::find(types, id, &Type::id);
    return found == types.end() ? nullptr : *found;
  }

  const Type* stored_for(const ImportFile& file) {
    if (tx_ == nullptr) return nullptr;
    if (is_nameless(file.path))
      return catalog_.change_order().size() == 1 ? catalog_.change_order()[0] : nullptr;
    const Type* earlier = remembered(memo_of_file(file.path));
    const Type* namesake = stored_named(stem_of(file.path));
    if (namesake != nullptr && earlier != nullptr && namesake != earlier) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("'{}' is named like the type {}, but last went to {}", file.path,
                              namesake->name, earlier->name),
                  "say which is meant with --type"};
    }
    if (namesake != nullptr) return namesake;
    if (earlier != nullptr || stem_of(file.path).empty()) return earlier;
    return remembered(memo_of_stem(file.path));
  }

  const ImportRequest& request_;
  const Catalog& catalog_;
  Reading* tx_;
};

}  // namespace

std::vector<Target> targets_of(const ImportRequest& request, const Catalog& catalog, Reading* tx) {
  TargetFinder finder{request, catalog, tx};
  std::vector<Target> targets;
  targets.reserve(request.files.size());
  for (const ImportFile& file : request.files) targets.push_back(finder.of(file));
  if (request.edge && std::ranges::count(targets, *request.edge, &Target::name) == 0) {
    throw Error{ErrorKind::usage, fmt::format("no file goes to --edge {}", *request.edge),
                fmt::format("name it as {}=FILE", *request.edge)};
  }
  return targets;
}

void remember_target(Writing& tx, const std::string& path, const Type& type) {
  if (is_nameless(path)) return;
  const std::optional<std::string> by_stem = tx.recall(memo_of_stem(path));
  const std::optional<std::string> by_file = tx.recall(memo_of_file(path));
  if (by_file == type.id) return;
  // A nightly file with a date in its name needs no entry of its own.
  if (by_stem == type.id && !by_file && !stem_of(path).empty()) return;
  tx.remember(memo_of_file(path), type.id);
  tx.remember(memo_of_stem(path), !by_stem || by_stem == by_file || by_stem == type.id
                                      ? std::string_view{type.id}
                                      : several_types);
}

}  // namespace omnigraph::importing
