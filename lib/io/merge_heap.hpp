#pragma once

#include <algorithm>
#include <memory>
#include <vector>

/// The steps of merging sorted sources, whose first is kept at the front of a heap. A source has
/// `advance()`, which is false past its end, and `follows(other)`.
namespace omnigraph {

template <class Source>
using MergeHeap = std::vector<std::unique_ptr<Source>>;

/// Moves each source to its first item.
template <class Source>
void start_merge(MergeHeap<Source>& heap) {
  std::erase_if(heap, [](const auto& source) { return !source->advance(); });
  std::ranges::make_heap(heap, [](const auto& a, const auto& b) { return a->follows(*b); });
}

/// One large source tends to stay at the front, which this finds in two comparisons.
template <class Source>
void advance_front(MergeHeap<Source>& heap) {
  if (!heap.front()->advance()) {
    heap.front().swap(heap.back());
    heap.pop_back();
  }
  for (std::size_t at = 0, child = 1; child < heap.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap.size() && heap[child]->follows(*heap[child + 1])) ++child;
    if (!heap[at]->follows(*heap[child])) return;
    heap[at].swap(heap[child]);
  }
}

}  // namespace omnigraph
