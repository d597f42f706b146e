#include "lib/write/branches.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "lib/history/names.hpp"
#include "lib/journal/chain.hpp"
#include "lib/text/ulid.hpp"
#include "lib/text/words.hpp"
#include "lib/write/write.hpp"

namespace omnigraph {
namespace {

bool has_only_name_characters(const std::string& name) {
  // The Unicode classes take far longer to compile than the rest of the command runs.
  return RE2::FullMatch(name, "[A-Za-z0-9._/-]+") || RE2::FullMatch(name, R"([\pL\pM\pN._/-]+)");
}

void check_name(const std::string& name) {
  const std::string framed = "/" + name + "/";
  const auto has = [&](std::string_view part) { return framed.find(part) != std::string::npos; };
  if (name == "HEAD" || !has_only_name_characters(name) || has("//") || has("..") || has("/./") ||
      name.ends_with(".lock")) {
    throw Error{ErrorKind::bad_request, fmt::format("invalid branch name '{}'", name),
                "use letters, digits, '.', '-' and '_', in parts between '/'; not HEAD, '..' or a "
                "final '.lock'"};
  }
}

}  // namespace

std::vector<std::string> list_branches(Graph& graph) {
  return branch_names(graph);
}

void add_branch(Graph& graph, std::string_view name, std::string_view from,
                const std::optional<std::string>& actor, std::string tool) {
  store::Branch branch{.name = std::string{trimmed(name)}, .lifetime = new_ulid()};
  check_name(branch.name);
  for (const std::string& other : branch_names(graph)) {
    if (other == branch.name) {
      throw Error{ErrorKind::bad_request, fmt::format("branch '{}' already exists", other),
                  "choose another name"};
    }
    if (other.starts_with(branch.name + "/") || branch.name.starts_with(other + "/")) {
      throw Error{
          ErrorKind::bad_request,
          fmt::format("branch '{}' cannot exist together with branch '{}'", branch.name, other),
          "choose a name that is not a path above or below another"};
    }
  }
  const store::Branch base = branch_named(graph, from);
  branch.base = base.lane;
  branch.fork = branch.head = base.head;
  store::insert_branch(graph.db(), branch);
  append_event(graph.db(), {.kind = std::string{branch_kind},
                            .tool = std::move(tool),
                            .branch = branch.name,
                            .actor = actor});
}

void create_branch(Graph& graph, std::string_view name, std::string_view from,
                   const std::optional<std::string>& actor) {
  store::Writing transaction{graph.store()};
  add_branch(graph, name, from, checked_label(actor, "actor"), "branch create");
  transaction.commit();
}

void delete_branch(Graph& graph, std::string_view name, const std::optional<std::string>& actor,
                   const std::optional<std::string>& if_commit) {
  store::Writing transaction{graph.store()};
  const store::Branch branch = branch_named(graph, name);
  if (branch.lane == store::Lane::main)
    throw Error{ErrorKind::bad_request, "cannot delete branch 'main'"};
  require_head(graph, branch, if_commit);
  for (const store::Branch& other : store::live_branches(graph.db())) {
    if (other.base != branch.lane) continue;
    throw Error{ErrorKind::bad_request,
                fmt::format("cannot delete branch '{}': branch '{}' was created from it",
                            branch.name, other.name),
                "delete that branch first"};
  }
  store::retire_branch(graph.db(), branch.lane);
  append_event(graph.db(), {.kind = std::string{revocation_kind},
                            .tool = "branch delete",
                            .branch = branch.name,
                            .actor = checked_label(actor, "actor"),
                            .witness = branch.lifetime});
  transaction.commit();
}

}  // namespace omnigraph
