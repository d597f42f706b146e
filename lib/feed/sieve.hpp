#pragma once

#include <cstdint>
#include <set>

#include "lib/feed/change.hpp"

namespace omnigraph {

/// Passes on all but the updates that touched only ignored properties, and counts what passed.
class Sieve : public ChangeSink {
 public:
  Sieve(ChangeSink& next, std::set<PropertyRef> ignored)
      : next_{next}, ignored_{std::move(ignored)} {}

  [[nodiscard]] std::uint64_t passed() const { return passed_; }

  void begin_block(const Block& block) override { next_.begin_block(block); }
  void end_block() override { next_.end_block(); }

  void change(const Change& change) override {
    if (change.op == Op::update && !ignored_.empty() &&
        kept_part(change, change.before) == kept_part(change, change.after)) {
      return;
    }
    ++passed_;
    next_.change(change);
  }

 private:
  [[nodiscard]] std::string kept_part(const Change& change, Image image) const {
    Fields fields{image};
    for (const auto& [type, slot] : ignored_) {
      if (type == change.type->number) fields.set(slot, {});
    }
    return fields.packed();
  }

  ChangeSink& next_;
  std::set<PropertyRef> ignored_;
  std::uint64_t passed_ = 0;
};

}  // namespace omnigraph
