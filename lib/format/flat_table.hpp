#pragma once

#include <memory>

#include "omnigraph/format.hpp"

namespace omnigraph {

/// Writes the inserts of one type as a table, in `options.format`, which is `csv` or `rows`: `_id`
/// if the type has no key, an edge's `_from` and `_to`, then the properties in declared order.
/// `out` and `type` must outlive it.
[[nodiscard]] std::unique_ptr<ChangeSink> make_flat_table(Output& out, const Type& type,
                                                          const WriterOptions& options);

}  // namespace omnigraph
