#include "lib/write/problems.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/strings.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_faults_listed = 20;
constexpr std::size_t most_conflicts_listed = 1000;
// Counting equal faults beyond this would only delay the refusal.
constexpr std::size_t most_faults_counted = 10'000;

std::string packed_problem(const Problem& problem) {
  std::string bytes;
  append_sized(bytes, problem.message);
  append_sized(bytes, problem.kind);
  append_sized(bytes, problem.id);
  append_sized(bytes, problem.type == nullptr ? "" : problem.type->name);
  bytes += static_cast<char>(problem.type == nullptr ? Kind::node : problem.type->kind);
  if (!problem.values) return bytes;
  append_varint(bytes, problem.values->size());
  for (const auto& [property, base, ours, theirs] : *problem.values) {
    for (const std::string* text : {&property, &base, &ours, &theirs}) append_sized(bytes, *text);
  }
  for (const std::string& note : problem.notes) append_sized(bytes, note);
  return bytes;
}

Problems::Entry unpacked_problem(std::uint64_t line, ByteReader bytes) {
  const auto text = [&] { return std::string{bytes.sized()}; };
  Problems::Entry entry{{.message = text(), .line = line, .kind = bytes.sized(), .id = text()}};
  entry.type_name = text();
  entry.type_kind = static_cast<Kind>(bytes.fixed(1));
  if (bytes.empty()) return entry;
  for (MergeConflict::Value& value : entry.values.emplace(bytes.varint()))
    value = {text(), text(), text(), text()};
  while (!bytes.empty()) entry.notes.push_back(text());
  return entry;
}

}  // namespace

void Problems::add(const Problem& problem) {
  const std::scoped_lock lock{mutex_};
  std::string key;
  append_fixed(key, problem.line);
  append_fixed(key, sorted_.size());
  sorted_.add(key, packed_problem(problem));
}

bool Problems::full() const {
  const std::scoped_lock lock{mutex_};
  return sorted_.size() >= (are_conflicts() ? most_conflicts_listed : most_faults_counted);
}

void Problems::each(const std::function<bool(const Entry&)>& visit) {
  for (auto reader = sorted_.read(); reader.next();) {
    if (!visit(unpacked_problem(ByteReader{reader.key()}.fixed(), ByteReader{reader.value()})))
      return;
  }
}

void Problems::throw_if_any() {
  const std::scoped_lock lock{mutex_};
  if (!empty()) throw error();
}

Error Problems::as_bad_input() {
  struct Fault {
    std::string message;
    std::uint64_t line;
    std::uint64_t count;
  };
  std::vector<Fault> faults;
  std::size_t seen = 0;
  each([&](const Entry& problem) {
    const auto equal = std::ranges::find(faults, problem.message, &Fault::message);
    if (equal != faults.end()) {
      ++equal->count;
    } else if (faults.size() < most_faults_listed) {
      faults.push_back({problem.message, problem.line, 1});
    }
    return ++seen < most_faults_counted;
  });
  for (auto& [message, line, count] : faults) {
    if (line > 0) message = fmt::format("line {}: {}", line, message);
    if (count > 1)
      message +=
          fmt::format(" ({}{} times)", seen == most_faults_counted ? "at least " : "", count);
  }
  Error error{ErrorKind::bad_request, faults.front().message,
              fmt::format("nothing was written; correct {} and run the command again",
                          faults.size() == most_faults_listed
                              ? fmt::format("these first {} problems", faults.size())
                              : "the input")};
  for (std::size_t at = 1; at < faults.size(); ++at) error.more.push_back(faults[at].message);
  return error;
}

Error Problems::as_conflicts() {
  std::vector<MergeConflict> conflicts;
  std::vector<std::string> notes;
  std::vector<std::string> messages;
  each([&](const Entry& problem) {
    const std::string kind{name_of(problem.type_kind)};
    conflicts.push_back({kind, problem.type_name, problem.id, std::string{problem.kind},
                         problem.message, problem.values});
    notes.insert(notes.end(), problem.notes.begin(), problem.notes.end());
    messages.push_back(
        fmt::format("{} type '{}'{} ({}): {}", kind, problem.type_name,
                    problem.id.empty() ? "" : fmt::format(", entity id '{}'", problem.id),
                    problem.kind, problem.message));
    return messages.size() < most_conflicts_listed;
  });
  if (sorted_.size() > messages.size())
    messages.push_back(fmt::format("and {} more", sorted_.size() - messages.size()));
  Error error{ErrorKind::conflict, "merge conflicts: " + joined(messages, "; "), conflicts_hint_};
  error.details.merge_conflicts = std::move(conflicts);
  error.notes = std::move(notes);
  return error;
}

Problem divergence(const Type& type, std::string_view id, bool was_there, bool on_both_sides) {
  const auto conflict = [&](std::string_view kind, std::string_view what) {
    return Problem{fmt::format("{} for id '{}'", what, id), 0, kind, &type, std::string{id}};
  };
  if (!on_both_sides) return conflict("delete_vs_update", "delete/update conflict");
  return was_there ? conflict("divergent_update", "divergent update")
                   : conflict("divergent_insert", "divergent insert");
}

}  // namespace omnigraph
