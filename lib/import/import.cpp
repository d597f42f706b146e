#include "omnigraph/import.hpp"

#include <memory>

#include "lib/import/backfill.hpp"
#include "lib/import/job.hpp"
#include "lib/io/scratch_folder.hpp"
#include "lib/write/create.hpp"
#include "omnigraph/error.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph {
namespace {

ImportResult import_once(const Path& store, ImportRequest request) {
  const auto paths =
      vector_of(request.files, [](const ImportFile& file) { return Path{file.path}; });
  RejectsFile rejects{request, store, paths};
  std::optional<Graph> graph;
  if (std::filesystem::exists(store)) {
    // A misspelt branch should not cost a long read.
    Reading tx{graph.emplace(store, request.patience)};
    std::ignore = target_branch(tx, request);
  }
  std::vector<importing::Input> inputs;
  for (const ImportFile& file : request.files)
    add_inputs(inputs, file, tables_at(file.path, request.input));

  RowHashCache cache{store};
  auto job = std::make_unique<importing::Job>(graph ? &*graph : nullptr, request, inputs, &rejects,
                                              &cache);
  ImportResult result;
  bool has_begun = false;
  const auto commit = [&](Graph& target) {
    has_begun = true;
    Writing tx{target};
    rejects.fill([&] { result = job->commit(tx, request); });
    tx.commit();
  };
  if (!graph) {
    std::optional<ScratchFolder> scratch;
    const Path path = request.preview == nullptr ? store : scratch.emplace().path() / "dry.omni";
    try {
      create_store(path, job->schema_source(), "schema", request.date, commit,
                   mode_like_all(paths));
    } catch (const Error&) {
      if (has_begun || !std::filesystem::exists(path)) throw;
      // Another import has made the store meanwhile, so this one goes second.
      job.reset();
      request.makes_types = true;
      job = std::make_unique<importing::Job>(&graph.emplace(store, request.patience), request,
                                             inputs, &rejects, &cache);
    }
  }
  if (graph) commit(*graph);
  cache.write();
  for (const importing::Remark& remark : job->remarks()) warn(remark.text);
  return result;
}

}  // namespace

ImportResult import_files(const Path& store, const ImportRequest& request) {
  importing::check_request(request);
  if (request.versions != Versions::none) return importing::backfill(store, request);
  return import_once(store, request);
}

}  // namespace omnigraph
