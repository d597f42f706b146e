#include <re2/re2.h>

#include "lib/filter/where.hpp"
#include "lib/format/flat_table.hpp"
#include "lib/format/width.hpp"
#include "lib/state/state.hpp"
#include "lib/text/json_text.hpp"
#include "lib/ui/entity_rows.hpp"
#include "lib/ui/page.hpp"

namespace omnigraph::ui {
namespace {

constexpr std::size_t rows_per_page = 100;

/// The rows of one table that pass the parameters `search` and `where`.
class MatchingRows {
 public:
  using Visitor = std::function<bool(std::string_view id, Image image)>;

  /// Throws all that a user can mend.
  MatchingRows(const Page& page, const store::CommitRow& commit)
      : state_{page.tx, commit}, type_{page.type_in(state_.catalog())} {
    require_state(commit);
    if (const auto where = page.query.find_trimmed("where")) {
      where_.emplace(Filter{.kinds = {type_.kind}, .types = {type_.name}, .where = where},
                     state_.catalog(), Where::Namesakes::present);
      condition_ = where_->bind(type_);
    }
    if (const auto text = page.query.find("search")) {
      // Values are searched as they are stored, which is as JSON.
      const std::string stored = json_string(*text);
      RE2::Options options{RE2::Quiet};
      options.set_case_sensitive(false);
      options.set_literal(true);
      in_id_.emplace(*text, options);
      in_image_.emplace(stored.substr(1, stored.size() - 2), options);
    }
  }

  [[nodiscard]] const Type& type() const { return type_; }
  [[nodiscard]] const Catalog& catalog() const { return state_.catalog(); }

  /// In id order from the id `from`, until `visit` returns false.
  void read(std::string_view from, const Visitor& visit) {
    if (!condition_ && !in_id_) {
      state_.browse(type_, from, visit);
      return;
    }
    for (State::Scan scan{state_, type_}; scan.next();) {
      if (scan.id() < from) continue;
      const Image image = scan.image();
      if (passes(scan.id(), image) && !visit(scan.id(), image)) return;
    }
  }

  void read_all(ChangeSink& sink) {
    sink.begin_block({.snapshot = true, .catalog = state_.shared_catalog()});
    for (State::Scan scan{state_, type_}; scan.next();) {
      const Image image = scan.image();
      if (passes(scan.id(), image)) sink.change({&type_, Op::insert, scan.id(), {}, image});
    }
    sink.end_block();
  }

 private:
  [[nodiscard]] bool passes(std::string_view id, Image image) {
    return (!condition_ || condition_->holds(id, image)) &&
           (!in_id_ || !in_image_ || RE2::PartialMatch(image, *in_image_) ||
            RE2::PartialMatch(id, *in_id_));
  }

  State state_;
  const Type& type_;
  std::optional<Where> where_;
  std::optional<Condition> condition_;
  std::optional<RE2> in_id_;
  std::optional<RE2> in_image_;
};

void list_tables(Page& page) {
  page.title = "Tables";
  page.body += html("<h1>Tables</h1>");
  page.body += page.form("table", page.text_field("at", "At", "commit or date"), "Show");
  const store::CommitRow commit = page.commit_named_by("at");
  page.body += html(R"(<p class="muted">At {}.</p>)", page.dated_link(commit));
  const auto catalog = page.tx.catalog(commit.catalog);
  auto sizes = count_entities(page.tx, commit);
  Html rows;
  for (const Type* type : types_by_name(*catalog)) {
    rows += html(
        R"(<tr><th scope="row">{}</th><td>{}</td><td class="num">{}</td><td class="num">{}</td></tr>)",
        link(page.table_url(*type, page.query["at"]), type->name),
        type->kind == Kind::node ? "nodes"
                                 : fmt::format("edges, {} → {}", type->from_name, type->to_name),
        grouped(sizes[type->number]), grouped(type->properties.size()));
  }
  if (rows.empty()) {
    page.body += notice("There are no tables at this commit.",
                        html("Choose a later one, or run <code>omnigraph import FILE</code>."));
    return;
  }
  page.body += row_table(
      html(
          R"(<th>Table</th><th>Holds</th><th class="num">Rows</th><th class="num">Properties</th>)"),
      rows);
}

}  // namespace

void show_table(Page& page) {
  if (!page.query.find("type")) {
    list_tables(page);
    return;
  }
  page.title = page.query["type"];
  page.body += html("<h1>{}</h1>", page.title);
  Html fields = page.hidden_field("type");
  fields += page.hidden_field("kind");
  fields += page.text_field("search", "Search", "any text");
  fields +=
      page.text_field("where", "Where", example_condition(*page.head_catalog(), page.query), true);
  page.body += page.form("table", fields += page.text_field("at", "At", "commit or date"), "Show");

  const store::CommitRow commit = page.commit_named_by("at");
  MatchingRows matches{page, commit};
  EntityRows rows{page, matches.catalog(), matches.type()};
  std::string next_id;
  matches.read(page.query["from"], [&](std::string_view id, Image image) {
    const bool full = rows.count() == rows_per_page || rows.bytes() > most_row_bytes;
    if (full)
      next_id = id;
    else
      rows.add(id, image);
    return !full;
  });
  const std::uint64_t size = count_entities(page.tx, commit)[matches.type().number];
  page.body +=
      html(R"(<p class="muted">{}{} at {}. <a href="{}" download>Download as CSV</a></p>)",
           rows.count() == size ? "" : grouped(rows.count()) + " of ", grouped(size, "row"),
           page.dated_link(commit), page.query.with("from", "").url("table.csv"));
  if (rows.count() > 0) {
    page.body += rows.table();
  } else if (size == 0) {
    page.body += notice("This table has no rows at this commit.",
                        html("The {} shows when it had some.", link(page.url(""), "timeline")));
  } else {
    page.body += notice("No row matches.",
                        html("Search for less, or see {}.",
                             link(page.table_url(matches.type(), page.query["at"]), "all rows")));
  }
  page.body += page.paging_links("from", "First rows", "Next rows", next_id);
}

Response table_as_csv(const Page& page) {
  const store::CommitRow commit = page.commit_named_by("at");
  // The status goes out before the first row, so what can be refused is refused now.
  Response response{.content_type = "text/csv; charset=utf-8",
                    .download_name = MatchingRows{page, commit}.type().name + ".csv"};
  response.stream = [&graph = page.graph, site = page.site, query = page.query,
                     commit](Output& out) {
    Reading tx{graph};
    const Page later{graph, tx, site, "table.csv", query};
    MatchingRows rows{later, later.commit_named(commit.id)};
    rows.read_all(*make_flat_table(out, rows.type(), {.format = Format::csv}));
    tx.confirm();
  };
  return response;
}

}  // namespace omnigraph::ui
