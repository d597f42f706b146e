#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "lib/import/plan/plan.hpp"
#include "lib/import/respellings.hpp"
#include "lib/load/load_commit.hpp"

namespace omnigraph::importing {

/// Looks among an import's changes for those that the file's last journey has made, and not its
/// source: a spreadsheet that respelled it, or a download that was cut off.
class ImportReview : public ChangeReview {
 public:
  /// With `follows`, it refuses nothing. The arguments must outlive it.
  ImportReview(const Plan& plan, Reading& tx, RowOrigins& origins, bool follows);

  void begin() override;
  void see(const Change& change, std::uint64_t number) override;
  [[nodiscard]] std::optional<Error> verdict() override;
  [[nodiscard]] std::uint64_t explained_deletes(TypeNumber type) const override;

  /// What it has let pass.
  [[nodiscard]] const Remarks& remarks() const { return remarks_; }

 private:
  struct Watched {
    const TablePlan* plan = nullptr;
    const Type* type = nullptr;
    std::vector<Slot> identity;   ///< The key, or else every slot.
    std::vector<Slot> shortened;  ///< Of numbers, some of which have a spreadsheet's exponent.
    const Part* cut = nullptr;    ///< A file that lacks the last line end which it used to have.
    std::vector<bool> is_text;    ///< By slot.
    Counts counts;
    bool last_row_changed = false;
    std::uint64_t respelled_keys = 0;
  };
  struct Finding {
    Sightings rows;
    std::string stored;
    std::string written;
  };
  using Topic = std::tuple<TypeNumber, Slot, std::string_view, bool>;

  [[nodiscard]] bool compare(const Watched& watched, const std::vector<Slot>& slots, Case letters,
                             bool as_a_whole, std::uint64_t number);
  void pair_keys();

  RowOrigins& origins_;
  bool follows_;
  std::map<TypeNumber, Watched> watched_;
  Fields before_;
  Fields after_;
  Sorter keys_{0};  ///< The deleted and the inserted ones, by what respelling leaves of them.
  std::map<Topic, Finding> findings_;  ///< By type, slot, cause and whether it loses.
  Remarks remarks_;
};

/// A file of `table` that has no last line end, where the last dump of its type had one; or null.
[[nodiscard]] const Part* cut_part(Reading& tx, const SurveyedTable& table);
void remember_line_end(Writing& tx, const SurveyedTable& table, const Type& type);

}  // namespace omnigraph::importing
