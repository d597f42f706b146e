#include "lib/cursor/paging.hpp"

#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

constexpr std::uint64_t page_bytes = std::uint64_t{4} << 20;

// About the size of the change as JSON.
std::uint64_t weight_of(const Change& change) {
  std::uint64_t names = 0;
  for (const Property& property : change.type->properties) names += property.name.size() + 4;
  return 160 + change.id.size() + change.before.size() + change.after.size() +
         names * (change.op == Op::update ? 2 : 1);
}

}  // namespace

void Paging::check() const {
  if (limit == 0) throw Error{ErrorKind::bad_request, "the limit must be at least 1"};
  if (limit > max_page_size) {
    throw over_limit("commit_changes_page_changes", max_page_size, limit,
                     "the limit is the size of a page, not a total; leave it out");
  }
}

bool PageBudget::fits(const Change& change) const {
  return !paging_.one_page || changes_ == 0 ||
         (changes_ < paging_.limit && bytes_ + weight_of(change) <= page_bytes);
}

void PageBudget::spend(const Change& change) {
  if (!paging_.one_page) return;
  ++changes_;
  bytes_ += weight_of(change);
}

}  // namespace omnigraph
