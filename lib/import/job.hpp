#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "lib/import/plan/table.hpp"
#include "lib/import/table_rows.hpp"
#include "lib/load/load_commit.hpp"

namespace omnigraph::importing {

/// Throws for flags that contradict each other, before any file is read.
void check_request(const ImportRequest& request);

/// What the versions of a history hand on: the entities that the last commit left.
struct Carry {
  HeldEntities before;
  HeldEntities after;
  std::string commit_id;  ///< That commit.
};

/// One commit of an import. It is read and sorted when it is made, before any write turn.
class Job {
 public:
  /// `sources` has one for each file of `request`, and both outlive the Job. `graph` is null if
  /// there is no store yet.
  Job(Graph* graph, const ImportRequest& request, const std::vector<Source>& sources,
      RejectsFile* rejects);

  /// The schema that a new store begins with.
  [[nodiscard]] const std::string& schema_source() const { return catalog_->source(); }

  /// Adds the commit to `tx`, which is on `graph`; or throws and leaves `tx` as it was. Only once.
  ImportResult commit(Graph& graph, Writing& tx, const WriteOptions& options,
                      Carry* carry = nullptr);

  /// What to warn of, once the commit stands.
  [[nodiscard]] const Remarks& remarks() const { return remarks_; }

 private:
  void plan(Graph* graph);
  void gather_tables(Reading* tx);
  void plan_schema_with(const std::vector<Type>& types, State* stored);
  void read_rows();
  [[nodiscard]] const Type& type_of(const Table& table) const;
  [[nodiscard]] LoadPlan load_plan();
  [[nodiscard]] ImportResult result_of(LoadOutcome outcome);

  const ImportRequest& request_;
  const std::vector<Source>& sources_;
  std::shared_ptr<const Catalog> old_catalog_ = std::make_shared<Catalog>();
  std::shared_ptr<const Catalog> catalog_;
  std::vector<Table> tables_;
  std::vector<std::size_t> table_of_file_;
  Remarks remarks_;
  Sightings nameless_;
  TableOrigins origins_{tables_};
  BadRows bad_rows_;
  std::unique_ptr<LoadInput> input_;
};

}  // namespace omnigraph::importing
