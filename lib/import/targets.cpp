#include "lib/import/targets.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "lib/import/kept_flags.hpp"
#include "lib/import/read/column_names.hpp"
#include "lib/import/read/name_dates.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "omnigraph/error.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::importing {
namespace {

// In place of a type's id, where files that differ only in their dates went to two types.
constexpr std::string_view several_types = "?";

// Stdin, and the pipes that a shell names, say nothing of their content.
bool is_nameless(const std::string& path) {
  static const RE2 descriptor{R"(-|/dev/stdin|/(?:dev|proc/[^/]+)/fd/\d+)"};
  return RE2::FullMatch(path, descriptor);
}

// The letters outside ASCII. A type's name cannot have them, but they tell two files apart.
std::string foreign_letters(std::string name) {
  std::erase_if(name, [](char byte) { return (byte & 0x80) == 0; });
  return name;
}

std::string lasting_name(const std::string& stem) {
  return type_name_for(undated(stem)) + foreign_letters(stem);
}

std::string memo_of_file(const Input& input) {
  const std::string& member = input.table.member;
  return "import/file/" + Path{input.file.path}.filename().string() +
         (member.empty() ? "" : "/" + member);
}

std::string memo_of_name(const Input& input) {
  const std::string& member = input.table.member;
  return "import/name/" + lasting_name(stem_of(input.file.path)) +
         (member.empty() ? "" : "/" + lasting_name(member));
}

// Stores made in format 2 know a file by the words of its name, whatever its numbers.
std::string memo_of_words(const Input& input) {
  static const RE2 numbers{R"(\d+(?:[a-zA-Z]\d+)*(?:[a-zA-Z]([^a-zA-Z]|$))?)"};
  static const RE2 version{R"(([^a-zA-Z])[a-zA-Z](\d))"};
  std::string words = undated(stem_of(input.file.path));
  const std::string foreign = foreign_letters(words);
  std::erase_if(words, [](char byte) { return (byte & 0x80) != 0; });
  RE2::GlobalReplace(&words, version, R"(\1\2)");
  RE2::GlobalReplace(&words, numbers, " ");
  return "import/stem/" + (words.find_first_not_of(" -_.") == std::string::npos
                               ? foreign
                               : type_name_for(words) + foreign);
}

class TargetFinder {
 public:
  TargetFinder(const std::vector<Input>& inputs, const ImportRequest& request,
               const Catalog& catalog, Reading* tx)
      : inputs_{inputs}, request_{request}, catalog_{catalog}, tx_{tx} {}

  Target of(const Input& input) {
    if (input.file.type) return named(*input.file.type);
    if (request_.edge && holds_the_edges(input)) return named(*request_.edge);
    if (const Type* type = stored_for(input)) return {type->name, type->kind, type};
    const std::string name = name_for(input);
    // A new type must be asked for, except where --type cannot name it: among the tables of a file.
    const bool may_be_new = request_.makes_types || input.has_siblings || is_an_end(name);
    const bool is_free = stored_named(name) == nullptr;
    if (tx_ == nullptr || (may_be_new && is_free)) return named(name);
    throw Error{ErrorKind::bad_request,
                is_free && !stem_for(input).empty()
                    ? fmt::format("'{}' would be the type {}, which the store does not have{}",
                                  input.table.name, name, did_you_mean(name, catalog_.names()))
                    : fmt::format("the type of '{}' is not known", input.table.name),
                fmt::format("name it with --type {}; the store has {}", is_free ? name : "NAME",
                            joined(catalog_.names(), ", "))};
  }

 private:
  // The only sheet of a workbook seldom has a name of its own.
  [[nodiscard]] std::string stem_for(const Input& input) const {
    static const RE2 stock{
        R"((?i)(sheet|tabelle|feuil|hoja|foglio|planilha|blad|data|export)? ?\d*)"};
    const std::string& member = input.table.member;
    const bool is_chosen = input.has_siblings || !request_.input.tables.empty();
    if (!member.empty() && (is_chosen || !RE2::FullMatch(member, stock))) return member;
    return is_nameless(input.file.path) ? "" : stem_of(input.file.path);
  }

  [[nodiscard]] std::string name_for(const Input& input) const {
    return input.file.type.value_or(type_name_for(undated(stem_for(input))));
  }

  [[nodiscard]] const Type* stored_named(const std::string& name) const {
    return name == request_.edge ? catalog_.find(Kind::edge, name) : catalog_.find(name);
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
    return end_in(request_.settings, Setting::src).type == name ||
           end_in(request_.settings, Setting::dst).type == name;
  }

  // Among several files, --edge takes the one with its name. If none has that, it takes those that
  // are neither an end of it nor a stored type.
  bool holds_the_edges(const Input& input) {
    const std::string name = name_for(input);
    // An early version of a backfill may have the nodes, and no file of edges yet.
    const bool is_alone = inputs_.size() == 1 && !(request_.lenient && is_an_end(name));
    if (is_alone || name == request_.edge) return true;
    const bool has_its_own = std::ranges::any_of(
        inputs_, [&](const Input& other) { return name_for(other) == request_.edge; });
    return !has_its_own && !is_an_end(name) &&
           (stem_for(input).empty() || stored_for(input) == nullptr);
  }

  const Type* remembered(const std::string& memo) {
    const std::optional<std::string> id = tx_->recall(memo);
    const auto& types = catalog_.change_order();
    const auto found = std::ranges::find(types, id, &Type::id);
    return found == types.end() ? nullptr : *found;
  }

  const Type* stored_for(const Input& input) {
    if (tx_ == nullptr) return nullptr;
    const std::string stem = stem_for(input);
    if (stem.empty())
      return catalog_.change_order().size() == 1 ? catalog_.change_order()[0] : nullptr;
    const Type* earlier = remembered(memo_of_file(input));
    const Type* namesake = stored_named(lasting_name(stem));
    if (namesake != nullptr && earlier != nullptr && namesake != earlier) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("'{}' is named like the type {}, but last went to {}",
                              input.table.name, namesake->name, earlier->name),
                  "say which is meant with --type"};
    }
    if (namesake != nullptr || earlier != nullptr) return namesake != nullptr ? namesake : earlier;
    if (tx_->recall(memo_of_name(input))) return remembered(memo_of_name(input));
    const std::string words = memo_of_words(input);
    return input.has_siblings || words.ends_with('/') ? nullptr : remembered(words);
  }

  const std::vector<Input>& inputs_;
  const ImportRequest& request_;
  const Catalog& catalog_;
  Reading* tx_;
};

}  // namespace

bool is_type_name(std::string_view name) {
  static const RE2 pattern{R"([A-Z]\w*)"};
  return RE2::FullMatch(name, pattern);
}

std::string stem_of(std::string_view path) {
  static const RE2 extensions{R"((?i)(\.[a-z][a-z0-9]*)?(\.(gz|zst|xz|bz2|zip))?$)"};
  const Path whole = std::filesystem::absolute(path).lexically_normal();
  std::string stem = (whole.has_filename() ? whole : whole.parent_path()).filename().string();
  RE2::Replace(&stem, extensions, "");
  return stem;
}

std::string type_name_for(std::string_view stem) {
  std::string name;
  bool begins_a_word = true;
  for (const char c : decomposed(stem)) {
    if ((c & 0x80) != 0) continue;
    const bool fits = is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (fits) name += begins_a_word && c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
    begins_a_word = !fits;
  }
  return is_type_name(name) ? name : "Rows" + name;
}

void add_inputs(std::vector<Input>& inputs, const ImportFile& file,
                std::vector<InputTable> tables) {
  for (InputTable& table : tables) inputs.push_back({file, std::move(table), tables.size() > 1});
}

std::vector<Target> targets_of(const std::vector<Input>& inputs, const ImportRequest& request,
                               const Catalog& catalog, Reading* tx) {
  TargetFinder finder{inputs, request, catalog, tx};
  auto targets = vector_of(inputs, [&](const Input& input) { return finder.of(input); });
  if (request.edge && !request.lenient &&
      std::ranges::count(targets, *request.edge, &Target::name) == 0) {
    throw Error{ErrorKind::usage, fmt::format("no file goes to --edge {}", *request.edge),
                fmt::format("name it as {}=FILE", *request.edge)};
  }
  return targets;
}

void remember_target(Writing& tx, const Input& input, const Type& type) {
  if (is_nameless(input.file.path)) return;
  const std::optional<std::string> by_name = tx.recall(memo_of_name(input));
  const std::optional<std::string> by_file = tx.recall(memo_of_file(input));
  // A nightly file with a date in its name needs no entry of its own.
  if (by_file == type.id || (by_name == type.id && !by_file)) return;
  tx.remember(memo_of_file(input), type.id);
  tx.remember(memo_of_name(input), !by_name || by_name == by_file || by_name == type.id
                                       ? std::string_view{type.id}
                                       : several_types);
}

}  // namespace omnigraph::importing
