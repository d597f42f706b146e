#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lib/import/plan/plan.hpp"
#include "lib/import/table_rows.hpp"
#include "lib/load/load_commit.hpp"
#include "lib/write/schema_checks.hpp"

namespace omnigraph::importing {

/// Throws for flags that contradict each other, before any file is read.
void check_request(const ImportRequest& request);

/// One commit of an import: it reads the tables, plans, and puts their rows through the write
/// path. All but the last is done when it is made, before any write turn.
class Job {
 public:
  /// `graph` is null if there is no store yet. The rest must outlive the Job. Rows that `cache`
  /// knows from the last import are set aside unread; a backfill keeps one in memory.
  Job(Graph* graph, const ImportRequest& request, const std::vector<Input>& inputs,
      RejectsFile* rejects, RowHashCache* cache = nullptr);

  /// The schema that a new store begins with.
  [[nodiscard]] const std::string& schema_source() const { return plan_.catalog->source(); }

  /// Adds the commit to `tx`, or throws and leaves `tx` as it was. Only once. `options` are the
  /// request's, but perhaps with another actor, message or date.
  ImportResult commit(Writing& tx, const LoadOptions& options);

  [[nodiscard]] const ImportPlan& plan() const { return plan_; }
  /// What to warn of, once the commit stands.
  [[nodiscard]] const Remarks& remarks() const { return remarks_; }

 private:
  enum class Shortcuts : std::uint8_t { none, all };

  void prepare(Reading* tx, Shortcuts shortcuts);
  [[nodiscard]] bool is_proven(const PlannedTable& plan);
  [[nodiscard]] ImportResult try_commit(Writing& tx, const LoadOptions& options);
  [[nodiscard]] LoadPlan load_plan(const LoadOptions& options);
  void add_hints(Error& error);
  void remember(Writing& tx, const Commit& commit, const Catalog& catalog);
  void remark_on_rows(const LoadOutcome& outcome);
  [[nodiscard]] ImportResult result_of(LoadOutcome outcome);

  const ImportRequest& request_;
  const std::vector<Input>& inputs_;
  RejectsFile* rejects_;
  RowHashCache* cache_;
  std::shared_ptr<const Catalog> old_catalog_ = std::make_shared<Catalog>();
  std::vector<SurveyedTable> tables_;  ///< As they were opened.
  TableOrigins origins_{tables_};

  // What `prepare` makes of them.
  ImportPlan plan_;
  Entities entities_;
  Problems bad_rows_;
  Remarks remarks_;
};

}  // namespace omnigraph::importing
