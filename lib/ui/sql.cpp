#include <re2/re2.h>

#include <algorithm>

#include "lib/format/width.hpp"
#include "lib/sql/sql.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/ui/page.hpp"

namespace omnigraph::ui {
namespace {

constexpr std::uint64_t most_result_rows = 1000;
constexpr std::chrono::seconds query_time{5};

// The type whose ids a column `_id` holds. That is known only if the query names just one.
const Type* only_type_in(const Catalog& catalog, const std::string& query) {
  const Type* found = nullptr;
  for (const Type* type : catalog.change_order()) {
    const RE2 name{fmt::format(R"((?i)\b{}(?:_history)?\b)", RE2::QuoteMeta(type->name))};
    if (!RE2::PartialMatch(query, name)) continue;
    if (found != nullptr) return nullptr;
    found = type;
  }
  return found;
}

class ResultTable final : public GridWriter {
 public:
  ResultTable(const Page& page, const Type* only_type) : page_{page}, only_type_{only_type} {}

  void begin(const std::vector<std::string>& names) override { names_ = names; }

  void row(std::span<const GridCell> values) override {
    if (rows_.size() > most_row_bytes) return;
    if (count_++ == 0) first_row_.assign(values.begin(), values.end());
    rows_ += html("<tr>");
    for (std::size_t i = 0; i < values.size(); ++i) {
      rows_ += html(R"(<{0} class="{1}"><div class="cell whole">{2}</div></{0}>)",
                    i == 0 ? "th" : "td", alignment_of(values[i]), cell(values, i));
    }
    rows_ += html("</tr>\n");
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] Html table() const {
    Html header;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      header += html(R"(<th class="{}">{}</th>)", count_ > 0 ? alignment_of(first_row_[i]) : "",
                     excerpt(names_[i]));
    }
    return row_table(header, rows_);
  }

 private:
  static std::string_view alignment_of(const GridCell& value) {
    return value.form == GridCell::Form::number ? "num" : "";
  }

  [[nodiscard]] Html cell(std::span<const GridCell> values, std::size_t column) const {
    const std::string& name = names_[column];
    const std::string& text = values[column].text;
    if (values[column].form == GridCell::Form::null) return html(R"(<i class="muted">null</i>)");
    const std::string shown = excerpt(text, 500);
    if (name == "commit_id" || name == "_commit_from" || name == "_commit_to")
      return link(page_.url("commit", {{"id", text}}), shown);
    if (name == "_id" && only_type_ != nullptr)
      return link(page_.entity_url(*only_type_, text, ""), shown);
    const auto type = std::ranges::find(names_, "type");
    if (name != "id" || type == names_.end()) return html("{}", shown);
    const std::string& type_name = values[static_cast<std::size_t>(type - names_.begin())].text;
    return link(page_.url("entity", {{"type", type_name}, {"id", text}}), shown);
  }

  const Page& page_;
  const Type* only_type_;
  std::vector<std::string> names_;
  std::vector<GridCell> first_row_;
  Html rows_;
  std::uint64_t count_ = 0;
};

Html sql_tables(const Page& page) {
  Html rows;
  for (const SqlTable& table : list_sql_tables(page.graph, page.branch)) {
    if (rows.size() > most_row_bytes) break;
    const std::string query = fmt::format(R"(SELECT * FROM "{}" LIMIT 100)", table.name);
    rows += html(R"(<tr><th scope="row">{}</th><td>{}</td></tr>)",
                 link(page.url_with("q", query), table.name),
                 excerpt(joined(table.columns, ", "), 2000));
  }
  return html(
      "<h2>Tables</h2><p>A type's table also takes a commit, as in "
      "<code>Shop('main@2026-03-01')</code>.</p>{}",
      row_table(html("<th>Table</th><th>Columns</th>"), rows));
}

}  // namespace

void show_sql(Page& page) {
  page.title = "SQL";
  const std::string query = page.query["q"];
  page.body += html("<h1>SQL</h1>");
  const Html field = html(
      R"(<label class="whole">A query, for at most {} seconds and {}<textarea name="q" rows="6" )"
      R"(spellcheck="false" autocapitalize="off" placeholder="{}">{}</textarea></label>)",
      query_time.count(), grouped(most_result_rows, "row"),
      "SELECT property, count(*) FROM changes GROUP BY 1 ORDER BY 2 DESC", html_lines(query));
  page.body += page.form("sql", field, "Run");
  if (query.empty()) {
    page.body += sql_tables(page);
    return;
  }
  page.body += html("<p>{}</p>", link(page.url("sql"), "The tables and their columns"));
  const auto catalog = page.head_catalog();
  ResultTable rows{page, only_type_in(*catalog, query)};
  const SqlResult result = run_sql(page.graph,
                                   {.query = query,
                                    .branch = page.branch,
                                    .max_rows = most_result_rows,
                                    .time_limit = query_time},
                                   rows);
  for (const std::string& warning : result.warnings)
    page.body += notice("The result may be incomplete.", html("{}", warning));
  if (result.cut || rows.count() < result.rows) {
    page.body +=
        notice(fmt::format("Only the first {} are shown.", grouped(rows.count(), "row")),
               html("Narrow the query, or run <code>omnigraph sql</code> for all of them."));
  } else {
    page.body += html(R"(<p class="muted">{}</p>)", grouped(result.rows, "row"));
  }
  page.body += rows.table();
}

}  // namespace omnigraph::ui
