#include "omnigraph/import.hpp"
#include "lib/import/backfill.hpp"
#include "lib/import/job.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/text/ulid.hpp"
#include "lib/write/create.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

/// Unwinds the store that a dry run has made for its preview.
struct PreviewIsOver {};

class Import {
 public:
  Import(Path store, ImportRequest request)
      : store_{std::move(store)}, request_{std::move(request)}, cache_{store_} {}

  ImportResult run() {
    if (std::filesystem::exists(store_)) {
      graph_ = std::make_unique<Graph>(store_, request_.patience);
      // A misspelt branch should not cost a long read.
      Reading tx{*graph_};
      std::ignore = target_branch(tx, request_);
    }
    for (const ImportFile& file : request_.files) mode_ &= mode_like(file.path);
    if (request_.rejects)
      rejects_.emplace(*request_.rejects, store_, mode_, request_.preview != nullptr);
    for (const ImportFile& file : request_.files) {
      if (rejects_) rejects_->refuse_to_replace(file.path);
      add_inputs(inputs_, file, tables_at(file.path, request_.input));
    }
    if (!graph_ && !take_into_new_store()) {
      // Another import has made the store meanwhile, so this one goes second.
      graph_ = std::make_unique<Graph>(store_, request_.patience);
      request_.makes_types = true;
    }
    if (graph_) {
      importing::Job job = job_for(graph_.get());
      commit(job, *graph_);
    }
    cache_.write();
    for (const importing::Remark& remark : remarks_) warn(remark.text);
    return std::move(result_);
  }

 private:
  importing::Job job_for(Graph* graph) {
    return {graph, request_, inputs_, rejects_ ? &*rejects_ : nullptr, &cache_};
  }

  void commit(importing::Job& job, Graph& graph) {
    Writing tx{graph};
    result_ = RejectsFile::filled_by(rejects_, [&] { return job.commit(tx, request_); });
    tx.commit();
    remarks_ = job.remarks();
  }

  // False, with nothing done, if the store is there by now.
  bool take_into_new_store() {
    importing::Job job = job_for(nullptr);
    const bool is_dry = request_.preview != nullptr;
    const Path path =
        is_dry ? std::filesystem::temp_directory_path() / ("omnigraph-" + new_ulid()) : store_;
    bool begun = false;
    const auto fill = [&](Graph& graph) {
      begun = true;
      commit(job, graph);
      if (is_dry) throw PreviewIsOver{};
    };
    try {
      create_store(path, job.schema_source(), "schema", request_.date, fill, mode_);
    } catch (const PreviewIsOver&) {  // NOLINT(bugprone-empty-catch)
    } catch (const Error&) {
      if (begun || !std::filesystem::exists(path)) throw;
    }
    return begun;
  }

  Path store_;
  ImportRequest request_;
  RowHashCache cache_;
  std::unique_ptr<Graph> graph_;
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
