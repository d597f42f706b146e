#include "lib/import/backfill/version_importer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "lib/load/load_commit.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "lib/write/create.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

// A kill loses the open transaction, and other writers wait for it.
constexpr auto longest_transaction = std::chrono::milliseconds{500};

struct FaultOfTheFiles {
  Error error;
};

// Any other failure stops the run, since a version that is skipped is lost for good.
template <class Work>
auto blaming_the_files(const Work& work) try {
  return work();
} catch (const BranchRefusal&) {
  throw;
} catch (const TooManyBadRows& error) {
  throw FaultOfTheFiles{error};
} catch (const Error& error) {
  if (!is_fault_of_input(error)) throw;
  throw FaultOfTheFiles{error};
}

}  // namespace

void VersionImporter::run() {
  while (next_ < task_.versions.size()) graph_ ? take_some() : take_first();
}

// The store appears with its first version, or not at all.
void VersionImporter::take_first() {
  try_next([&](Job& job, const FileVersion& version) {
    const auto fill = [&](Graph& graph) {
      Writing tx{graph};
      commit(job, version, tx);
      save(tx);
    };
    create_store(store_, job.schema_source(), "schema", std::min(version.time, now_micros()), fill,
                 mode_like_all(task_.history.paths_on_disk));
    graph_ = std::make_unique<Graph>(store_, task_.request.patience);
  });
}

void VersionImporter::take_some() {
  Writing tx{*graph_};
  const bool is_rehearsal = task_.progress == nullptr;
  if (!is_rehearsal) task_.progress->require_unmoved(tx);
  const auto deadline = std::chrono::steady_clock::now() + longest_transaction;
  try {
    do {
      try_next([&](Job& job, const FileVersion& version) { commit(job, version, tx); });
    } while (next_ < task_.versions.size() &&
             (is_rehearsal || std::chrono::steady_clock::now() < deadline));
  } catch (const Error& error) {
    // That this version is stopped is no reason to lose those before it.
    const bool is_intact =
        error.kind == ErrorKind::check_failed || error.kind == ErrorKind::bad_request;
    if (is_intact && !is_rehearsal) save(tx);
    throw;
  }
  if (!is_rehearsal) save(tx);
}

void VersionImporter::save(Writing& tx) {
  if (task_.progress != nullptr) task_.progress->save(tx);
  tx.commit();
  kept_ = result_.versions_taken;
}

void VersionImporter::try_next(const std::function<void(Job&, const FileVersion&)>& write) {
  const ImportRequest& request = task_.request;
  if (request.on_version) request.on_version(next_, task_.versions.size());
  const FileVersion& version = task_.versions[next_];
  const History::Opener open = fetched_.valid() ? fetched_.get() : task_.history.fetch(version);
  // git unpacks the next version while this one is imported.
  if (++next_ < task_.versions.size())
    fetched_ =
        std::async(std::launch::async, &History::fetch, &task_.history, task_.versions[next_]);
  try {
    const std::vector<Input> inputs = blaming_the_files(open);
    const auto job = blaming_the_files([&] {
      return std::make_unique<Job>(graph_.get(), request, inputs, task_.rejects, &cache_);
    });
    write(*job, version);
    for (const Remark& remark : job->remarks()) tally(remark);
  } catch (const FaultOfTheFiles& fault) {
    if (version.was_seen) return;
    skipped_.push_back({version.label, fault.error});
    skipped_newest_ = next_ == task_.versions.size();
    ++result_.versions_skipped;
    if (task_.progress != nullptr) task_.progress->note(version, "");
  }
}

void VersionImporter::commit(Job& job, const FileVersion& version, Writing& tx) {
  const ImportRequest& request = task_.request;
  const store::CommitRow head = target_head(tx, request);
  std::int64_t time = std::min(version.time, now_micros());
  if (head.seq != store::Seq::root) time = std::max(time, head.created_at);
  LoadOptions options = request;
  if (version.author) options.actor = version.author;
  options.message = fmt::format("{}\n\n{}", version.subject, version.id);
  options.date = time;
  if (result_.versions_taken > 0) options.if_commit.reset();
  add_up(blaming_the_files([&] { return job.commit(tx, options); }), version);
  if (task_.progress != nullptr)
    task_.progress->note(version, result_.commit ? result_.commit->id : head.id);
  if (time == version.time) return;
  tally(
      {"time", fmt::format("the version {} is dated {}, since no commit is in the future or before "
                           "its parent",
                           version.label, readable_time(time))});
}

void VersionImporter::add_up(ImportResult one, const FileVersion& version) {
  ++result_.versions_taken;
  result_.commit = std::move(one.commit);
  result_.branch_created |= one.branch_created;
  std::ranges::move(one.schema_changes, std::back_inserter(result_.schema_changes));
  std::ranges::move(one.new_types, std::back_inserter(result_.new_types));
  std::ranges::move(one.decisions, std::back_inserter(result_.decisions));
  using Imported = ImportResult::Imported;
  for (const std::string& name : std::exchange(last_types_, {})) {
    if (task_.request.versions != Versions::git ||
        std::ranges::count(one.types, name, &Imported::name) > 0)
      continue;
    tally({"gone " + name,
           fmt::format("the version {} has no file for {}, whose rows stay as they were",
                       version.label, name)});
  }
  for (Imported& type : one.types) {
    last_types_.push_back(type.name);
    const auto sum = std::ranges::find(result_.types, type.name, &Imported::name);
    if (sum == result_.types.end()) {
      result_.types.push_back(std::move(type));
      continue;
    }
    sum->rows += type.rows;
    sum->rejected += type.rejected;
    sum->forgotten += type.forgotten;
    sum->counts += type.counts;
  }
}

void VersionImporter::tally(const Remark& remark) {
  const auto [place, fresh] = topics_.try_emplace(remark.topic, remarks_.size());
  if (fresh) remarks_.emplace_back(remark.text, 0);
  ++remarks_[place->second].second;
}

void VersionImporter::warn_of_remarks() const {
  for (const auto& [text, versions] : remarks_) {
    warn(versions == 1
             ? text
             : fmt::format("{} (likewise in {})", text, counted(versions - 1, "later version")));
  }
}

}  // namespace omnigraph::importing
