#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "lib/load/load_commit.hpp"
#include "lib/load/load_lines.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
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
  for (const std::string& name : request.empty_types) {
    if (catalog.find(name) != nullptr) continue;
    throw Error{ErrorKind::bad_request, fmt::format("--empty-type: unknown type '{}'{}", name,
                                                    did_you_mean(name, catalog.names()))};
  }
}

// An empty input is more likely a failed download than a wish to delete everything.
void check_empty_input(const LoadRequest& request) {
  if (request.mode != LoadMode::overwrite || !request.empty_types.empty()) return;
  if (request.all_types) {
    warn("the input is empty, so --all-types deletes every entity");
    return;
  }
  constexpr const char* fact = "the input is empty, so the overwrite replaces no type";
  constexpr const char* hint = "--empty-type TYPE empties a type that has no line";
  if (request.max_deletes)
    throw Error{ErrorKind::check_failed, fact, fmt::format("nothing was written; {}", hint)};
  warn(fmt::format("{}; {}", fact, hint));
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

File scratch_copy_of(const File& data) {
  File copy = File::scratch();
  std::string buffer(std::size_t{256} << 10, '\0');
  for (std::size_t count = buffer.size(); count == buffer.size();) {
    count = data.read(buffer);
    copy.write({buffer.data(), count});
  }
  copy.rewind();
  return copy;
}

// With `sets_lines_aside`, it may throw NeedsAllRows.
LoadResult load_lines(Graph& graph, const File& data, const LoadRequest& request,
                      const Catalog& catalog, RejectsFile& rejects, bool sets_lines_aside) {
  RowHashCache cache{graph.store().path()};
  RowHashes all_hashes{"load"};
  RowHashes* hashes = request.mode == LoadMode::overwrite ? &all_hashes : nullptr;
  if (hashes != nullptr && sets_lines_aside) {
    Reading tx{graph};
    hashes->recall(cache, "", tx, target_head(tx, request), catalog.change_order());
  }
  Problems bad_rows;
  LineOrigins origins{data, request.data_name};
  LoadPlan plan{.options = request,
                .tool = "load",
                .only_new = request.mode == LoadMode::append,
                .bad_rows = bad_rows,
                .origins = origins,
                .rejects = &rejects,
                .lists_faults = !request.rejects};
  LoadInput input = read_entity_lines(data, catalog, plan, hashes);
  if (plan.all_rows == 0) check_empty_input(request);
  plan.types = type_loads(request, catalog, input, hashes);
  LoadResult result;
  for (const Type* type : catalog.export_order()) {
    if (input.lines_of(*type) > 0)
      result.types.push_back({type->kind, type->name, input.lines_of(*type)});
  }

  Writing tx{graph};
  require_same_schema(tx, request, catalog);
  LoadOutcome outcome;
  rejects.fill([&] { outcome = commit_entities(tx, input, plan); });
  if (hashes != nullptr && outcome.commit)
    cache.keep(std::move(all_hashes), "", tx, *outcome.commit);
  tx.commit();
  cache.write();

  for (const auto& [topic, warning] : outcome.warnings) warn(warning);
  // Only the lines that turned out bad after they were counted have a type.
  for (LoadResult::Loaded& type : result.types)
    type.lines -= std::min(type.lines, outcome.rejected.by_type[type.name]);
  result.rejected = outcome.rejected.rows;
  result.branch_created = outcome.branch_created;
  result.commit = std::move(outcome.commit);
  return result;
}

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
  const auto catalog = [&] {
    Reading tx{graph};
    return tx.catalog_of(target_branch(tx, request));
  }();
  check_load_request(request, *catalog);
  RejectsFile rejects{
      request, graph.store().path(), {fmt::format("/dev/fd/{}", data.descriptor())}};
  // Rejected lines are read a second time.
  const auto copy = request.rejects ? std::optional{scratch_copy_of(data)} : std::nullopt;
  const File& file = copy ? *copy : data;
  // Lines are set aside only if they can be read again.
  const bool can_rewind = file.is_regular() && ::lseek(file.descriptor(), 0, SEEK_CUR) == 0;
  try {
    return load_lines(graph, file, request, *catalog, rejects, can_rewind);
  } catch (const NeedsAllRows&) {
    file.rewind();
    return load_lines(graph, file, request, *catalog, rejects, false);
  }
}

}  // namespace omnigraph
