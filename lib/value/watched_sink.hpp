#pragma once

#include <functional>
#include <utility>

#include "omnigraph/change.hpp"

namespace omnigraph {

/// Shows each block to `on_block` before it passes it on, and passes on only the changes that
/// `wanted` accepts. Either may be empty.
class WatchedSink final : public ChangeSink {
 public:
  WatchedSink(ChangeSink& next, std::function<void(const Block&)> on_block,
              std::function<bool(const Change&)> wanted = {})
      : next_{next}, on_block_{std::move(on_block)}, wanted_{std::move(wanted)} {}

  void begin_block(const Block& block) override {
    if (on_block_) on_block_(block);
    next_.begin_block(block);
  }
  void change(const Change& change) override {
    if (!wanted_ || wanted_(change)) next_.change(change);
  }
  void end_block() override { next_.end_block(); }

 private:
  ChangeSink& next_;
  std::function<void(const Block&)> on_block_;
  std::function<bool(const Change&)> wanted_;
};

}  // namespace omnigraph
