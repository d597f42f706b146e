#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <thread>

#include "omnigraph/file.hpp"

namespace omnigraph {

/// Lets libmicrohttpd pull a body that a reader of the graph pushes. The writer runs on a thread of
/// its own, and waits while its last buffer is unread.
class BodyStream {
 public:
  explicit BodyStream(std::function<void(Output&)> write);
  /// A writer that has not finished gets ClosedPipe.
  ~BodyStream();

  /// Fills some of `buffer`, and returns how much. That is 0 at the end, and absent if the writer
  /// has failed.
  [[nodiscard]] std::optional<std::size_t> read(std::span<char> buffer);

 private:
  enum class Stage : std::uint8_t { writing, finished, failed, abandoned };

  void run(const std::function<void(Output&)>& write);
  void hand_over(std::string_view bytes);
  void enter(Stage stage);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string_view unread_;
  Stage stage_ = Stage::writing;
  std::jthread writer_;
};

}  // namespace omnigraph
