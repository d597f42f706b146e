#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/format/html.hpp"
#include "lib/state/transaction.hpp"
#include "lib/ui/ui.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph::ui {

/// How much markup the rows of one page may take. With the rest, a page stays under 500 KB.
inline constexpr std::size_t most_row_bytes = 350'000;

/// A page while it is made, from one view of the graph. If the making throws, the error is told
/// below what is there by then. So a form goes in before the work that it may cause to fail.
struct Page {
  Graph& graph;
  Reading& tx;
  const Site& site;
  std::string_view name;
  const Query& query;
  std::string branch = query.find("branch").value_or(std::string{main_branch});
  std::string title;
  Html body;

  /// By any name of a commit, or by a date or an age, which means the branch as it was then.
  /// One from before the first commit means that commit.
  [[nodiscard]] store::CommitRow commit_named(const std::string& typed) const;
  /// The commit that a parameter names, or else the branch's head.
  [[nodiscard]] store::CommitRow commit_named_by(const std::string& parameter) const;
  [[nodiscard]] std::shared_ptr<const Catalog> head_catalog() const {
    return tx.catalog(commit_named("HEAD").catalog);
  }
  /// The type that the parameters `type` and `kind` name.
  [[nodiscard]] const Type& type_in(const Catalog& catalog) const;

  /// The URL of another page on the same branch.
  [[nodiscard]] std::string url(std::string_view page, const Query& parameters = {}) const;
  /// The URL of this page, with one parameter changed.
  [[nodiscard]] std::string url_with(const std::string& parameter, std::string value) const;
  /// `at` is a commit's name, or empty for the head.
  [[nodiscard]] std::string table_url(const Type& type, const std::string& at) const;
  [[nodiscard]] std::string entity_url(const Type& type, std::string_view id, const std::string& at,
                                       std::string_view property = {}) const;
  [[nodiscard]] Html commit_link(const std::string& id) const;
  [[nodiscard]] Html dated_link(const Commit& commit) const;
  /// Links to the first page and to the next, where `parameter` is `next` unless that is empty.
  [[nodiscard]] Html paging_links(const std::string& parameter, std::string_view first_text,
                                  std::string_view next_text, const std::string& next) const;
  /// For a list: its subject as a link, then `marks`, and a line with its time, id and actor.
  [[nodiscard]] Html commit_summary(const Commit& commit, const Html& marks = {}) const;

  /// A form that asks for `page` on the same branch.
  [[nodiscard]] Html form(std::string_view page, const Html& fields, std::string_view button) const;
  /// These show the parameter's present value.
  [[nodiscard]] Html hidden_field(const std::string& parameter) const;
  [[nodiscard]] Html text_field(const std::string& parameter, std::string_view label,
                                std::string_view example, bool wide = false) const;
  [[nodiscard]] Html choice_field(const std::string& parameter, std::string_view label,
                                  const std::vector<std::string>& choices) const;
};

/// The parameters that name a type.
[[nodiscard]] Query query_for(const Type& type);

/// Nodes and then edges, each by name.
[[nodiscard]] std::vector<const Type*> types_by_name(const Catalog& catalog);
/// A `--where` that fits the type that `query` names, or any type, to show in a blank field.
[[nodiscard]] std::string example_condition(const Catalog& catalog, const Query& query);

[[nodiscard]] Html link(const std::string& url, std::string_view text);
[[nodiscard]] Html time_of(std::int64_t micros);
/// The first line of its message, or else what kind of commit it is.
[[nodiscard]] std::string title_of(const Commit& commit);
[[nodiscard]] Html notice(std::string_view heading, const Html& advice);
/// The header row's cells and the body's rows, in a box that scrolls.
[[nodiscard]] Html row_table(const Html& header, const Html& rows);
/// Links by their text. One with no URL is left out.
[[nodiscard]] Html pager(const std::vector<std::pair<std::string_view, std::string>>& links);

// A file for each.
void show_timeline(Page& page);
void show_commit(Page& page);
void show_diff(Page& page);
void show_table(Page& page);
void show_entity(Page& page);
void show_sql(Page& page);
[[nodiscard]] Response table_as_csv(const Page& page);
[[nodiscard]] Response timeline_as_feed(const Page& page);

/// The branch's tables, the branches, the tags and the known consumers.
[[nodiscard]] Html overview(const Page& page, const store::CommitRow& head);

}  // namespace omnigraph::ui
