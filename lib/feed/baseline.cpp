#include "lib/io/durable_file.hpp"
#include "omnigraph/feed.hpp"

namespace omnigraph {

Baseline install_baseline(FeedSource& source, const BaselineRequest& request,
                          const std::function<void(const Baseline&)>& announce) {
  source.protect_own_files(request.out);
  refuse_database(request.out);
  if (request.cursor_out) {
    source.protect_own_files(*request.cursor_out);
    refuse_database(*request.cursor_out);
    refuse_overlap(*request.cursor_out, request.out, "the snapshot");
    refuse_overlap(request.out, *request.cursor_out, "the cursor file");
  }
  const LockedPath place{request.out, request.patience};
  std::optional<LockedPath> cursor_place;
  if (request.cursor_out) cursor_place.emplace(*request.cursor_out, request.patience);

  DurableFile file{place.path(), source.file_mode()};
  Baseline baseline =
      source.write_snapshot_at(request.scope, request.at.value_or("HEAD"), file.out());
  file.install();
  // In this order a crash can repeat changes, and never skip one.
  if (cursor_place)
    install_file(cursor_place->path(), baseline.resume_cursor + "\n", source.file_mode());
  if (announce) announce(baseline);
  return baseline;
}

void write_baseline(JsonOut& json, const Baseline& baseline) {
  json.field("snapshot_commit_id", baseline.snapshot_commit_id);
  json.field("resume_cursor", baseline.resume_cursor);
}

}  // namespace omnigraph
