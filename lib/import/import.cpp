#include "omnigraph/import.hpp"
#include "lib/import/backfill.hpp"
#include "lib/import/job.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/io/scratch_folder.hpp"
#include "lib/write/create.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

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
    open_files();
    if (!graph && !take_into_new_store()) {
      // Another import has made the store meanwhile, so this one goes second.
      graph.emplace(store_, request_.patience);
      request_.makes_types = true;
    }
    if (graph) {
      importing::Job job{&*graph, request_, inputs_, rejects_ ? &*rejects_ : nullptr, &cache_};
      commit(job, *graph);
    }
    cache_.write();
    for (const importing::Remark& remark : remarks_) warn(remark.text);
    return std::move(result_);
  }

 private:
  void open_files() {
    for (const ImportFile& file : request_.files) mode_ &= mode_like(file.path);
    if (request_.rejects)
      rejects_.emplace(*request_.rejects, store_, mode_, request_.preview != nullptr);
    for (const ImportFile& file : request_.files) {
      if (rejects_) rejects_->refuse_to_replace(file.path);
      add_inputs(inputs_, file, tables_at(file.path, request_.input));
    }
  }

  // False, with nothing done, if the store is there by now.
  bool take_into_new_store() {
    importing::Job job{nullptr, request_, inputs_, rejects_ ? &*rejects_ : nullptr, &cache_};
    std::optional<ScratchFolder> scratch;
    const Path path = request_.preview == nullptr ? store_ : scratch.emplace().path() / "dry.omni";
    bool begun = false;
    const auto fill = [&](Graph& graph) {
      begun = true;
      commit(job, graph);
    };
    try {
      create_store(path, job.schema_source(), "schema", request_.date, fill, mode_);
    } catch (const Error&) {
      if (begun || !std::filesystem::exists(path)) throw;
    }
    return begun;
  }

  void commit(importing::Job& job, Graph& graph) {
    Writing tx{graph};
    result_ = RejectsFile::filled_by(rejects_, [&] { return job.commit(tx, request_); });
    tx.commit();
    remarks_ = job.remarks();
  }

  const Path& store_;
  ImportRequest request_;
  RowHashCache cache_{store_};
  mode_t mode_ = open_file_mode;
  std::optional<RejectsFile> rejects_;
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
