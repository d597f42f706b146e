#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "lib/feed/source.hpp"
#include "lib/format/json_out.hpp"

namespace omnigraph {

struct BaselineRequest {
  Scope scope;
  Path out;
  std::optional<Path> cursor_out;  ///< Also gets the bare cursor, after the snapshot.
  std::chrono::milliseconds patience = default_patience;  ///< For another run on the same path.
  std::optional<std::string> at;  ///< An earlier commit of the branch, in place of its head.
};

/// Durably replaces `request.out` with a snapshot. After any failure the file is whole: the old
/// one or the new. `announce` runs while the file is still locked, so what it prints is true.
Baseline install_baseline(FeedSource& source, const BaselineRequest& request,
                          const std::function<void(const Baseline&)>& announce = {});

/// `{"snapshot_commit_id": …, "resume_cursor": …}`
void write_baseline(JsonOut& json, const Baseline& baseline);

}  // namespace omnigraph
