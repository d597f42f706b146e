#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "lib/state/state.hpp"
#include "lib/text/ulid.hpp"

namespace omnigraph::rewriting {

/// The new ids of rows without a key, where they are not the old ones. A row that came as an equal
/// one went has that one's id from then on. They are kept in a temporary file, by commit.
class RowIds {
 public:
  /// Whether it may be an id that omnigraph made up, and that so means nothing to anyone.
  [[nodiscard]] static bool is_made_up(std::string_view id);

  /// The id that the row has in `base`, if it is there.
  [[nodiscard]] std::string find(const State& base, const Type& type, std::string_view old_id);
  /// The row has `id` from the commit that follows `base` on `lane`, whose number is `seq`.
  void assign(const State& base, const Type& type, std::string_view old_id, std::string_view id,
              store::Lane lane, store::Seq seq);
  /// An id that `base` does not have. Where it can, it is the same on every branch, so that a row
  /// keeps it through a merge.
  [[nodiscard]] std::string make_up(State& base, const Type& type, std::string_view old_id,
                                    Image image) const;

 private:
  std::string salt_ = random_bytes(16);
  std::unique_ptr<store::Database> db_;
};

}  // namespace omnigraph::rewriting
