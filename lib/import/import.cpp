#include "lib/import/import.hpp"

#include "lib/import/backfill.hpp"
#include "lib/import/job.hpp"
#include "lib/import/plan/targets.hpp"
#include "lib/import/read/decode.hpp"
#include "lib/io/input.hpp"
#include "lib/text/ulid.hpp"
#include "lib/write/create.hpp"
#include "lib/write/write.hpp"
#include "store/base/warning.hpp"

namespace omnigraph {
namespace {

using importing::Job;

/// Unwinds the store that a dry run has made for its preview.
struct PreviewIsOver {};

std::vector<importing::Source> read_sources(const ImportRequest& request,
                                            const std::optional<RejectsFile>& rejects) {
  std::vector<importing::Source> sources;
  for (const ImportFile& named : request.files) {
    const File file = open_input(named.path);
    if (rejects) rejects->refuse_to_replace(file);
    const std::string name = named.path == "-" ? "stdin" : named.path;
    sources.push_back(
        {name, importing::decoded(StoredText::of(file, name), name, request.encoding)});
  }
  return sources;
}

}  // namespace

ImportResult import_files(const Path& store, const ImportRequest& request) {
  importing::check_request(request);
  if (request.is_history) return importing::backfill(store, request);
  std::unique_ptr<Graph> graph;
  if (std::filesystem::exists(store)) {
    graph = std::make_unique<Graph>(store, request.patience);
    // A misspelt branch or type should not cost a long read.
    Reading tx{*graph};
    std::ignore =
        importing::targets_of(request, *target_catalog(*graph, request.branch, request.from), &tx);
  }
  std::optional<RejectsFile> rejects;
  if (request.rejects) rejects.emplace(*request.rejects, store);
  const std::vector<importing::Source> sources = read_sources(request, rejects);
  Job job{graph.get(), request, sources, rejects ? &*rejects : nullptr};

  ImportResult result;
  const auto write = [&](Graph& target) {
    Writing tx{target};
    result = RejectsFile::filled_by(rejects, [&] { return job.commit(target, tx, request); });
    tx.commit();
  };
  if (graph) {
    write(*graph);
  } else if (request.preview == nullptr) {
    create_store(store, job.schema_source(), "schema", request.date, write);
  } else {
    try {
      create_store(std::filesystem::temp_directory_path() / ("omnigraph-" + new_ulid()),
                   job.schema_source(), "schema", request.date, [&](Graph& scratch) {
                     write(scratch);
                     throw PreviewIsOver{};
                   });
    } catch (const PreviewIsOver&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  for (const importing::Remark& remark : job.remarks()) warn(remark.text);
  return result;
}

}  // namespace omnigraph
