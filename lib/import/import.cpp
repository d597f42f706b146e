#include "omnigraph/import.hpp"

#include <algorithm>

#include "lib/import/backfill.hpp"
#include "lib/import/job.hpp"
#include "lib/io/scratch_folder.hpp"
#include "lib/write/create.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

std::vector<Path> paths_of(const std::vector<ImportFile>& files) {
  std::vector<Path> paths(files.size());
  std::ranges::transform(files, paths.begin(), &ImportFile::path);
  return paths;
}

class Import {
 public:
  Import(const Path& store, ImportRequest request) : store_{store}, request_{std::move(request)} {}

  ImportResult run() {
    std::optional<Graph> graph;
    if (std::filesystem::exists(store_)) {
      // A misspelt branch should not cost a long read.
      Reading tx{graph.emplace(store_, request_.patience)};
      std::ignore = target_branch(tx, request_);
    }
    for (const ImportFile& file : request_.files)
      add_inputs(inputs_, file, tables_at(file.path, request_.input));
    if (!graph && !take_into_new_store()) {
      // Another import has made the store meanwhile, so this one goes second.
      graph.emplace(store_, request_.patience);
      request_.makes_types = true;
    }
    if (graph) {
      importing::Job job{&*graph, request_, inputs_, &rejects_, &cache_};
      commit(job, *graph);
    }
    cache_.write();
    for (const importing::Remark& remark : remarks_) warn(remark.text);
    return std::move(result_);
  }

 private:
  // False, with nothing done, if the store is there by now.
  bool take_into_new_store() {
    importing::Job job{nullptr, request_, inputs_, &rejects_, &cache_};
    std::optional<ScratchFolder> scratch;
    const Path path = request_.preview == nullptr ? store_ : scratch.emplace().path() / "dry.omni";
    bool begun = false;
    const auto fill = [&](Graph& graph) {
      begun = true;
      commit(job, graph);
    };
    try {
      create_store(path, job.schema_source(), "schema", request_.date, fill, mode_like_all(paths_));
    } catch (const Error&) {
      if (begun || !std::filesystem::exists(path)) throw;
    }
    return begun;
  }

  void commit(importing::Job& job, Graph& graph) {
    Writing tx{graph};
    rejects_.fill([&] { result_ = job.commit(tx, request_); });
    tx.commit();
    remarks_ = job.remarks();
  }

  const Path& store_;
  ImportRequest request_;
  RowHashCache cache_{store_};
  std::vector<Path> paths_ = paths_of(request_.files);
  RejectsFile rejects_{request_, store_, paths_};
  std::vector<importing::Input> inputs_;
  importing::Remarks remarks_;
  ImportResult result_;
};

}  // namespace

ImportResult import_files(const Path& store, const ImportRequest& request) {
  importing::check_request(request);
  if (request.versions != Versions::none) return importing::backfill(store, request);
  return Import{store, request}.run();
}

}  // namespace omnigraph
