#include "lib/state/commit_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/text/time.hpp"
#include "lib/text/ulid.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph {
namespace {

using store::CommitRow;

constexpr std::size_t shortest_id = 6;

std::string suggestion(std::string_view typed, const std::vector<std::string>& names) {
  const std::string name = nearest(typed, names);
  return name.empty() ? "" : fmt::format("did you mean '{}'? ", name);
}

// Suggests the nearest branch, or the nearest recent commit spelled at the length that was typed.
Error unknown_base(Reading& tx, const std::string& base, std::string_view typed,
                   std::string_view branch) {
  std::vector<std::string> names = branch_names(tx);
  names.emplace_back("HEAD");
  for (const store::TagRow& tag : tx.all_tags()) names.push_back(tag.name);
  const std::size_t length = std::clamp(base.size(), shortest_id, ulid_length);
  const store::View view = tx.view_of(tx.commit_at(branch_named(tx, branch).head));
  tx.scan_chain_backwards(view, [&](const CommitRow& commit) {
    names.push_back(commit.id.substr(commit.id.size() - std::min(length, commit.id.size())));
    names.push_back(commit.id.substr(0, length));
    return names.size() < 2000;
  });
  return commit_not_found(
      typed,
      fmt::format(
          "{}A short id needs {} characters, and 'omnigraph commit list --oneline' shows them all",
          suggestion(base, names), shortest_id));
}

CommitRow resolve_base(Reading& tx, const std::string& base, std::string_view typed,
                       std::string_view branch) {
  if (base == "HEAD") return tx.commit_at(branch_named(tx, branch).head);
  std::string id = base;
  for (char& c : id) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (id.size() == ulid_length) {
    if (auto commit = tx.find_commit(id)) return std::move(*commit);
  }

  std::vector<CommitRow> matches;
  if (id.size() >= shortest_id) matches = tx.commits_matching(id);
  std::vector<std::string> candidates = vector_of(matches, &CommitRow::id);
  if (const auto named = tx.find_live_branch(base)) {
    matches.push_back(tx.commit_at(named->head));
    candidates.push_back(fmt::format("the branch, at {}", matches.back().id));
  }
  if (const auto tag = tx.find_tag(base)) {
    matches.push_back(tx.commit_at(tag->seq));
    candidates.push_back(fmt::format("the tag, at {}", matches.back().id));
  }
  if (matches.empty()) throw unknown_base(tx, base, typed, branch);
  if (matches.size() > 1) {
    throw Error{ErrorKind::bad_request,
                fmt::format("commit name '{}' is ambiguous: {}", base, joined(candidates, ", ")),
                "give more of the id; ids made at about one time differ at their ends"};
  }
  return matches.front();
}

std::optional<CommitRow> newest_before(Reading& tx, const CommitRow& from, std::int64_t time) {
  std::optional<CommitRow> found;
  tx.scan_chain_backwards(tx.view_of(from), [&](const CommitRow& commit) {
    if (commit.created_at < time) found = commit;
    return !found;
  });
  return found;
}

}  // namespace

CommitName CommitName::parse(std::string_view text) {
  const auto invalid = [&] {
    return Error{ErrorKind::bad_request, fmt::format("invalid commit name '{}'", text),
                 "name a commit by its id, a branch, a tag or HEAD, with @TIME, ~N or ^2 after it"};
  };
  std::string_view rest = trimmed(text);
  const auto take_part = [&] {
    const std::string_view part = rest.substr(0, rest.find_first_of("~^"));
    rest.remove_prefix(part.size());
    return part;
  };
  const std::string_view start = take_part();
  CommitName name{.base = std::string{start.substr(0, start.find('@'))}};
  if (name.base.empty()) throw invalid();
  if (name.base.size() < start.size()) name.time = parse_moment(start.substr(name.base.size() + 1));
  while (!rest.empty()) {
    const bool caret = rest.front() == '^';
    rest.remove_prefix(1);
    const std::string_view digits = take_part();
    const auto count = digits.empty() ? 1 : parse_count(digits);
    if (!count || (caret && *count > 2)) throw invalid();
    name.steps.push_back(caret && *count == 2 ? Step{0, true} : Step{*count, false});
  }
  return name;
}

Error commit_not_found(std::string_view name, std::string hint) {
  return {ErrorKind::not_found, fmt::format("commit '{}' not found", name), std::move(hint)};
}

std::vector<std::string> branch_names(Reading& tx) {
  return vector_of(tx.live_branches(), &store::Branch::name);
}

store::Branch branch_named(Reading& tx, std::string_view name) {
  name = trimmed(name);
  if (auto branch = tx.find_live_branch(name)) return std::move(*branch);
  throw Error{ErrorKind::not_found, fmt::format("branch '{}' not found", name),
              suggestion(name, branch_names(tx)) + "'omnigraph branch list' shows them all"};
}

CommitRow resolve_commit(Reading& tx, std::string_view name, std::string_view branch) {
  const CommitName parsed = CommitName::parse(name);
  CommitRow commit = resolve_base(tx, parsed.base, name, branch);
  if (const auto time = parsed.time) {
    // A time is given to the millisecond at best, and covers all of it.
    const auto found = newest_before(tx, commit, *time + 1000);
    if (!found) throw commit_not_found(name, "the graph has no commit that old");
    commit = *found;
  }
  for (const auto& [first_parents, merged_parent] : parsed.steps) {
    if (merged_parent && !commit.merged_parent_id)
      throw commit_not_found(name, commit.id + " is not a merge");
    if (first_parents >= static_cast<std::uint64_t>(commit.version)) {
      throw commit_not_found(
          name, fmt::format("only {} commits come before {}", commit.version - 1, commit.id));
    }
    const std::int64_t version = commit.version - static_cast<std::int64_t>(first_parents);
    commit = merged_parent ? tx.commit_at(commit.merged)
                           : tx.commit_with_version(tx.view_of(commit), version);
  }
  return commit;
}

bool is_range(std::string_view text) {
  return text.find("..") != std::string_view::npos;
}

RangeName RangeName::parse(std::string_view text) {
  if (!is_range(text)) {
    throw Error{ErrorKind::bad_request, fmt::format("'{}' is not a range of commits", text),
                fmt::format("write A..B, such as {}..HEAD", text)};
  }
  const std::size_t dots = text.find("..");
  const bool three = text.substr(dots).starts_with("...");
  const auto side = [&](std::string_view name) {
    return std::string{name.empty() ? "HEAD" : name};
  };
  return {side(text.substr(0, dots)), side(text.substr(dots + (three ? 3 : 2))), three};
}

RangeName RangeName::of(const std::string& from, const std::optional<std::string>& to) {
  return !to && is_range(from) ? parse(from) : RangeName{from, to.value_or("HEAD")};
}

Range resolve_range(Reading& tx, std::string_view text, std::string_view branch) {
  const auto [from, to, from_base] = RangeName::parse(text);
  return {resolve_commit(tx, from, branch), resolve_commit(tx, to, branch), from_base};
}

}  // namespace omnigraph
