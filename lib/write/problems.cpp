#include "lib/write/problems.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/text/strings.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_faults_listed = 20;
constexpr std::size_t most_conflicts_listed = 1000;
// Counting equal faults beyond this would only delay the refusal.
constexpr std::size_t most_faults_counted = 10'000;

}  // namespace

void Problems::add(const Problem& problem) {
  const std::scoped_lock lock{mutex_};
  const Kind kind = problem.type == nullptr ? Kind::node : problem.type->kind;
  const std::string name = problem.type == nullptr ? "" : problem.type->name;
  if (are_conflicts() && conflicts_.size() < most_conflicts_listed) {
    conflicts_.push_back({std::string{name_of(kind)}, name, problem.id, std::string{problem.kind},
                          problem.message, problem.values});
    notes_.insert(notes_.end(), problem.notes.begin(), problem.notes.end());
  }
  std::string key;
  append_fixed(key, problem.line);
  append_fixed(key, sorted_.size());
  std::string value{static_cast<char>(kind)};
  for (const std::string_view text :
       std::array<std::string_view, 4>{name, problem.message, problem.kind, problem.id})
    append_sized(value, text);
  sorted_.add(key, value);
}

bool Problems::full() const {
  const std::scoped_lock lock{mutex_};
  return sorted_.size() >= (are_conflicts() ? most_conflicts_listed : most_faults_counted);
}

void Problems::each(const std::function<bool(const Entry&)>& visit) {
  for (auto reader = sorted_.read(); reader.next();) {
    ByteReader value{reader.value()};
    Entry entry{{.line = ByteReader{reader.key()}.fixed()}, static_cast<Kind>(value.fixed(1))};
    entry.type_name = value.sized();
    entry.message = value.sized();
    entry.kind = value.sized();
    entry.id = value.sized();
    if (!visit(entry)) return;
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
  std::vector<std::string> messages;
  messages.reserve(conflicts_.size() + 1);
  for (const auto& [type_kind, type_name, id, kind, message, values] : conflicts_) {
    messages.push_back(fmt::format("{} type '{}'{} ({}): {}", type_kind, type_name,
                                   id.empty() ? "" : fmt::format(", entity id '{}'", id), kind,
                                   message));
  }
  if (sorted_.size() > messages.size())
    messages.push_back(fmt::format("and {} more", sorted_.size() - messages.size()));
  Error error{ErrorKind::conflict, "merge conflicts: " + joined(messages, "; "), conflicts_hint_};
  error.details.merge_conflicts = conflicts_;
  error.notes = notes_;
  return error;
}

}  // namespace omnigraph
