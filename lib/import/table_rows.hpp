#pragma once

#include <map>
#include <optional>
#include <vector>

#include "lib/import/plan/plan.hpp"
#include "lib/load/load_input.hpp"
#include "lib/load/load_rejects.hpp"

/// The third step of an import: the rows of its tables, as `load` takes its lines.
namespace omnigraph::importing {

struct Entities {
  LoadInput input;
  std::map<TypeNumber, std::uint64_t> forgotten;
  RowCount unknown_ends;  ///< Edges among those, which only may be of a forgotten node.
  RowCount garbled;       ///< Bad rows that may stand for any entity of a type with a key.
  RowCount keyless;       ///< Bad rows that have no key to show.
};

/// `stored` is null if there is no store.
[[nodiscard]] Entities read_entities(const ImportPlan& plan, State* stored, Problems& bad_rows);

/// Whether two rows of `type` have one id.
[[nodiscard]] bool has_duplicates(LoadInput& input, const Type& type);

class TableOrigins : public RowOrigins {
 public:
  explicit TableOrigins(const std::vector<SurveyedTable>& tables) : tables_{tables} {}

  [[nodiscard]] Origin origin_of(std::uint64_t number) override;
  [[nodiscard]] std::string place_of(std::uint64_t number) override;

 private:
  [[nodiscard]] const Part& part_of(std::uint64_t number) const;

  const std::vector<SurveyedTable>& tables_;
  std::optional<RowSource::Cursor> cursor_;
  std::uint64_t cursor_at_ = 0;   ///< The cursor's next row has at least this number,
  std::uint64_t cursor_end_ = 0;  ///< and its piece ends at this one.
};

}  // namespace omnigraph::importing
