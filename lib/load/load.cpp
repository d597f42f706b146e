#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "lib/io/durable_file.hpp"
#include "lib/load/load_commit.hpp"
#include "lib/load/load_lines.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/write/write.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph {
namespace {

void check_load_request(const LoadRequest& request, const Catalog& catalog) {
  if (request.mode != LoadMode::overwrite && (request.all_types || !request.empty_types.empty())) {
    throw Error{ErrorKind::usage, fmt::format("{} goes with --mode overwrite only",
                                              request.all_types ? "--all-types" : "--empty-type")};
  }
  if (request.max_rejects && !request.rejects)
    throw Error{ErrorKind::usage, "--max-rejects needs --rejects FILE"};
  const std::vector<std::string> names = catalog.names();
  for (const std::string& name : request.empty_types) {
    if (catalog.find(Kind::node, name) != nullptr || catalog.find(Kind::edge, name) != nullptr)
      continue;
    throw Error{ErrorKind::bad_request,
                fmt::format("--empty-type: unknown type '{}'{}", name, did_you_mean(name, names))};
  }
}

// An overwrite with no line is more likely a failed download than a wish.
void question_empty_input(const LoadRequest& request) {
  if (request.mode != LoadMode::overwrite || !request.empty_types.empty()) return;
  if (request.all_types) {
    warn("the input is empty, so --all-types deletes every entity");
    return;
  }
  constexpr const char* fact = "the input is empty, so the overwrite replaces no type";
  constexpr const char* way_on = "--empty-type TYPE empties a type that has no line";
  if (request.max_deletes)
    throw Error{ErrorKind::check_failed, fact, fmt::format("nothing was written; {}", way_on)};
  warn(fmt::format("{}; {}", fact, way_on));
}

std::map<TypeNumber, TypeLoad> type_loads(const LoadRequest& request, const Catalog& catalog,
                                          const LoadInput& input, RowHashes* hashes) {
  std::map<TypeNumber, TypeLoad> loads;
  for (const Type* type : catalog.change_order()) {
    loads[type->number] = {.replace = request.mode == LoadMode::overwrite &&
                                      (request.all_types || input.lines_of(*type) > 0 ||
                                       std::ranges::count(request.empty_types, type->name) > 0),
                           .duplicates = request.mode == LoadMode::merge && type->key.empty()
                                             ? DuplicatePolicy::last
                                             : DuplicatePolicy::refuse};
    if (loads[type->number].replace) loads[type->number].hashes = hashes;
  }
  return loads;
}

struct Loader {
  Graph& graph;
  const LoadRequest& request;
  const Catalog& catalog;
  const File& data;
  std::optional<RejectsFile>& rejects;
  std::optional<LineOrigins>& origins;

  LoadResult run(bool sets_lines_aside) {
    HashShelf shelf{graph.store().path()};
    RowHashes all_hashes{"load"};
    RowHashes* hashes = request.mode == LoadMode::overwrite ? &all_hashes : nullptr;
    if (hashes != nullptr && sets_lines_aside) {
      Reading tx{graph};
      hashes->recall(shelf, "", tx, target_branch(tx, request.branch, request.from).head,
                     catalog.change_order());
    }
    std::optional<BadRows> bad_rows;
    if (origins && rejects)
      bad_rows.emplace(
          *origins, BadRows::Policy{request.max_rejects.value_or(default_max_rejects), &*rejects});
    LoadPlan plan{.tool = "load",
                  .from = request.from,
                  .only_new = request.mode == LoadMode::append,
                  .max_deletes = request.max_deletes,
                  .max_changes = request.max_changes,
                  .bad_rows = bad_rows ? &*bad_rows : nullptr};
    LoadInput input = read(plan, hashes);

    LoadResult result;
    for (const Type* type : catalog.export_order()) {
      if (input.lines_of(*type) > 0)
        result.types.push_back({type->kind, type->name, input.lines_of(*type)});
    }
    const std::vector<std::string> warnings =
        input.rounding_warnings([](std::uint64_t line) { return fmt::format("line {}", line); });

    Writing tx{graph};
    require_same_schema(graph, request.branch, request.from, catalog);
    all_hashes.require_head(target_branch(tx, request.branch, request.from).head);
    LoadOutcome outcome =
        RejectsFile::filled_by(rejects, [&] { return commit_entities(tx, request, input, plan); });
    if (hashes != nullptr && outcome.commit)
      shelf.keep(std::move(all_hashes), "", tx, *outcome.commit);
    tx.commit();
    shelf.write();

    result.branch_created = outcome.branch_created;
    result.commit = std::move(outcome.commit);
    for (const std::string& warning : warnings) warn(warning);
    if (bad_rows && !bad_rows->empty()) count_rejected(result, *bad_rows);
    return result;
  }

  LoadInput read(LoadPlan& plan, RowHashes* hashes) const {
    EntityLines lines{data, catalog, plan.bad_rows, hashes};
    LoadInput input = sort_entities(lines, catalog);
    lines.throw_faults();
    if (hashes != nullptr) input.add_set_aside(*hashes);
    plan.all_rows = lines.rows();
    plan.nameless_row = lines.first_nameless();
    if (plan.all_rows == 0) question_empty_input(request);
    plan.types = type_loads(request, catalog, input, hashes);
    return input;
  }

  static void count_rejected(LoadResult& result, BadRows& bad_rows) {
    const BadRows::Summary summary = bad_rows.summary();
    result.rejected = summary.rows;
    for (LoadResult::Loaded& type : result.types) {
      if (const auto late = summary.by_type.find(type.name); late != summary.by_type.end())
        type.lines -= std::min(type.lines, late->second);
    }
    warn(bad_rows.warning());
  }
};

}  // namespace

DeleteLimit DeleteLimit::parse(std::string_view text, std::string_view what) {
  if (const auto count = parse_count(text)) return {static_cast<double>(*count), false};
  double percent = -1;
  const char* end =
      std::from_chars(text.begin(), text.end(), percent, std::chars_format::fixed).ptr;
  if (std::string_view{end, text.end()} == "%" && percent >= 0 && percent <= 100)
    return {percent, true};
  throw Error{ErrorKind::bad_request, fmt::format("invalid limit on {} '{}'", what, text),
              "give a count such as 100, or a share such as 5%"};
}

bool DeleteLimit::exceeded_by(std::uint64_t count, std::uint64_t whole) const {
  return percent ? static_cast<double>(count) * 100 > amount * static_cast<double>(whole)
                 : static_cast<double>(count) > amount;
}

std::string DeleteLimit::text() const {
  return fmt::format("{}{}", amount, percent ? "%" : "");
}

LoadResult load(Graph& graph, const File& data, const LoadRequest& request) {
  // A misspelt branch should not cost a long read.
  const auto catalog = target_catalog(graph, request.branch, request.from);
  check_load_request(request, *catalog);
  std::optional<RejectsFile> rejects;
  std::optional<LineOrigins> origins;
  if (request.rejects) {
    const Path input = fmt::format("/dev/fd/{}", data.descriptor());
    rejects
        .emplace(*request.rejects, graph.store().path(), mode_like(input),
                 request.preview != nullptr)
        .refuse_to_replace(input);
    origins.emplace(data, request.data_name);
  }
  const File& file = origins ? origins->file() : data;
  // Lines are set aside only if they can be read again.
  const bool can_rewind = file.is_regular() && ::lseek(file.descriptor(), 0, SEEK_CUR) == 0;
  Loader loader{graph, request, *catalog, file, rejects, origins};
  try {
    return loader.run(can_rewind);
  } catch (const NeedsAllRows&) {
    file.rewind();
    return loader.run(false);
  }
}

}  // namespace omnigraph
