#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/import/plan/plan.hpp"
#include "lib/import/table_rows.hpp"
#include "lib/load/load_commit.hpp"

namespace omnigraph::importing {

/// Throws for flags that contradict each other, before any file is read.
void check_request(const ImportRequest& request);

/// One commit of an import: it reads the tables, plans, and puts their rows through the write
/// path. All but the last is done when it is made, before any write turn.
class Job {
 public:
  /// `graph` is null if there is no store yet. The rest must outlive the Job. Rows that `shelf`
  /// knows from the last import are set aside unread; a backfill keeps one in memory.
  Job(Graph* graph, const ImportRequest& request, const std::vector<Input>& inputs,
      RejectsFile* rejects, HashShelf* shelf = nullptr);

  /// The schema that a new store begins with.
  [[nodiscard]] const std::string& schema_source() const { return plan_.catalog->source(); }

  /// Adds the commit to `tx`, which is on `graph`; or throws and leaves `tx` as it was. Only once.
  /// An error that the files are not to blame for is a BranchRefusal.
  ImportResult commit(Graph& graph, Writing& tx, const WriteOptions& options);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// What to warn of, once the commit stands.
  [[nodiscard]] const Remarks& remarks() const { return remarks_; }

 private:
  enum class Shortcuts : std::uint8_t { none, all };

  void prepare(Graph* graph, Shortcuts shortcuts);
  [[nodiscard]] std::vector<SurveyedTable> survey(Reading* tx);
  [[nodiscard]] bool is_proven(const TablePlan& plan, Entities& entities);
  [[nodiscard]] ImportResult try_commit(Writing& tx, const WriteOptions& options);
  [[nodiscard]] LoadPlan load_plan(const Entities& entities);
  void add_ways_on(Error& error);
  void remember(Writing& tx, const Commit& commit, const Catalog& catalog);
  void remark_on_rows(const LoadOutcome& outcome, const Entities& entities);
  [[nodiscard]] ImportResult result_of(LoadOutcome outcome, const Entities& entities);

  const ImportRequest& request_;
  const std::vector<Input>& inputs_;
  HashShelf* shelf_;
  std::shared_ptr<const Catalog> old_catalog_;
  std::vector<SurveyedTable> tables_;  ///< As they were opened.
  TableOrigins origins_{tables_};
  BadRows bad_rows_;

  // What `prepare` makes of them.
  store::Seq head_ = store::Seq::none;
  std::vector<std::unique_ptr<RowHashes>> hashes_;  ///< By table; null where none are kept.
  Plan plan_;
  std::optional<Entities> entities_;
  Remarks remarks_;
};

/// The branch cannot take the schema that sound files need, since another has a newer one.
struct BranchRefusal : Error {
  explicit BranchRefusal(const Error& error) : Error{error} {}
};

}  // namespace omnigraph::importing
