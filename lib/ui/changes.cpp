#include <set>

#include "lib/format/report/html_changes.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/ui/page.hpp"
#include "omnigraph/feed.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::ui {
namespace {

constexpr std::uint64_t changes_per_table = 100;

Filter filter_in(const Query& query) {
  Filter filter{.where = query.find_trimmed("where"), .schema_changes = SchemaChanges::all};
  if (const auto type = query.find("type")) filter.types = {*type};
  if (const auto kind = query.find("kind")) filter.add_kind(*kind);
  if (const auto op = query.find("op")) filter.add_op(*op);
  if (const auto property = query.find("property")) filter.properties = {*property};
  return filter;
}

Html filter_fields(const Page& page, const Catalog& catalog) {
  std::set<std::string> types;
  std::set<std::string> properties;
  for (const Type* type : catalog.change_order()) {
    types.insert(type->name);
    if (page.query.find("type").value_or(type->name) != type->name) continue;
    for (const Property& property : type->properties)
      properties.insert(spelled_name(property.name));
  }
  Html fields = page.choice_field("type", "Table", {types.begin(), types.end()});
  fields += page.choice_field("op", "Operation", {"insert", "update", "delete"});
  fields += page.choice_field("property", "Property", {properties.begin(), properties.end()});
  return fields += page.text_field("where", "Where", example_condition(catalog, page.query), true);
}

/// Shows the changes that lead from one commit to another.
class ChangesView {
 public:
  ChangesView(Page& page, store::CommitRow older, store::CommitRow newer)
      : page_{page},
        older_{std::move(older)},
        newer_{std::move(newer)},
        on_branch_{page.tx.view_of(page.commit_named("HEAD")).sees(newer_)},
        head_catalog_{page.head_catalog()},
        newer_catalog_{page.tx.catalog(newer_.catalog)} {}

  void show(const std::function<void(const Filter&, ChangeSink&)>& read) {
    HtmlChanges changes{{.max_rows = changes_per_table,
                         .skip_rows = page_.query.count("skip"),
                         .max_bytes = most_row_bytes,
                         .links = links(),
                         .graph = &page_.graph}};
    const Filter filter = filter_in(page_.query);
    read(filter, changes);
    const bool filtered = filter.narrows() || !filter.types.empty() || !filter.ops.empty();
    if (filtered && changes.total.total() == 0 && !changes.has_schema_notes) {
      Query unfiltered = page_.query;
      for (const char* name : {"type", "kind", "op", "property", "where"}) unfiltered.set(name, "");
      page_.body += notice("No change matches the filter.",
                           link(unfiltered.url(page_.name), "Show all changes"));
      return;
    }
    page_.body += changes.markup;
    page_.body += page_.paging_links("skip", "First rows", "Next rows",
                                     changes.next_skip ? std::to_string(*changes.next_skip) : "");
  }

 private:
  // An entity's page tells most at the branch's head, where its later versions show too.
  [[nodiscard]] std::string entity_url(const Type& type, std::string_view id,
                                       std::string_view property) const {
    const Type* present = on_branch_ ? head_catalog_->find(type) : nullptr;
    if (present == nullptr) {
      const bool dropped = newer_catalog_->find(type) == nullptr;
      return page_.entity_url(type, id, dropped ? older_.id : newer_.id, property);
    }
    const Property* named = type.find_property(property);
    const Property* now = named != nullptr ? present->property_at(named->slot) : nullptr;
    return page_.entity_url(*present, id, "", now != nullptr ? now->name : "");
  }

  [[nodiscard]] Query only(const Type& type) const {
    return page_.query.with("type", type.name)
        .with("kind", std::string{name_of(type.kind)})
        .with("skip", "");
  }

  [[nodiscard]] HtmlLinks links() const {
    HtmlLinks links;
    links.entity = [this](const Type& type, std::string_view id, std::string_view property) {
      return entity_url(type, id, property);
    };
    links.type = [this](const Type& type) { return only(type).url(page_.name); };
    links.property = [this](const Type& type, std::string_view property) {
      return only(type).with("property", spelled_name(property)).url(page_.name);
    };
    return links;
  }

  Page& page_;
  store::CommitRow older_;
  store::CommitRow newer_;
  bool on_branch_;
  std::shared_ptr<const Catalog> head_catalog_;
  std::shared_ptr<const Catalog> newer_catalog_;
};

std::optional<std::string> child_on_branch(const Page& page, const store::CommitRow& commit) {
  const store::CommitRow head = page.commit_named("HEAD");
  if (commit.version >= head.version) return std::nullopt;
  const store::CommitRow next =
      page.tx.commit_with_version(page.tx.view_of(head), commit.version + 1);
  return next.parent == commit.seq ? std::optional{next.id} : std::nullopt;
}

Html commit_heading(const Page& page, const store::CommitRow& commit) {
  Html heading = html(
      R"(<h1>{}</h1><p class="muted">{} UTC{} · on {} · <span class="mono">{}</span>{}</p>)",
      title_of(commit), time_of(commit.created_at), commit.actor ? " · " + *commit.actor : "",
      commit.branch, commit.id,
      commit.merged_parent_id ? html(" · merges {}", page.commit_link(*commit.merged_parent_id))
                              : Html{});
  const std::string message = commit.message.value_or("");
  std::string_view rest = message;
  if (const std::string title = title_of(commit); rest.starts_with(title))
    rest.remove_prefix(title.size());
  if (!trimmed(rest).empty())
    heading += html(R"(<pre class="muted">{}</pre>)", html_lines(excerpt(trimmed(rest), 10'000)));
  const auto url_of = [&](const std::optional<std::string>& id) {
    return id ? page.query.with("id", *id).with("skip", "").url(page.name) : "";
  };
  return heading += pager({{"← Older", url_of(commit.parent_id)},
                           {"Newer →", url_of(child_on_branch(page, commit))},
                           {"Tables at this commit", page.url("table", {{"at", commit.id}})}});
}

}  // namespace

void show_commit(Page& page) {
  const store::CommitRow commit = page.commit_named_by("id");
  page.title = title_of(commit);
  page.body += commit_heading(page, commit);
  const auto catalog = page.tx.catalog(commit.catalog);
  if (!commit.parent_id) {
    page.body += notice("A store's first commit has no rows.",
                        html("It only sets the schema. Choose Newer for the first changes."));
    if (!catalog->source().empty())
      page.body +=
          html(R"(<pre class="card">{}</pre>)", html_lines(excerpt(catalog->source(), 50'000)));
    return;
  }
  if (commit.changes_schema) {
    page.body +=
        html(R"(<p>This commit changes the schema, and its rows are shown in the new one. )"
             "See the tables {} and {}.</p>",
             link(page.url("table", {{"at", *commit.parent_id}}), "before"),
             link(page.url("table", {{"at", commit.id}}), "after"));
  }
  if (!commit.reclaimed()) {
    Html fields = page.hidden_field("id");
    page.body += page.form("commit", fields += filter_fields(page, *catalog), "Filter");
  }
  ChangesView{page, page.tx.commit_at(commit.parent), commit}.show(
      [&](const Filter& filter, ChangeSink& sink) {
        LocalSource{page.graph}.commit_changes({.commit = commit.id, .filter = filter}, sink);
      });
}

void show_diff(Page& page) {
  page.title = "Compare";
  page.body += html("<h1>Compare</h1>");
  Html fields = page.text_field("from", "From", "commit or date");
  fields += page.text_field("to", "To", "now");
  fields += filter_fields(page, *page.head_catalog());
  page.body += page.form("diff", fields, "Compare");
  const auto from = page.query.find_trimmed("from");
  if (!from) {
    page.body += html(
        R"(<p class="muted">Name two commits, branches, tags or dates, such as <code>HEAD~3</code>, )"
        "<code>2026-03-01</code>, or <code>7d</code> for a week ago.</p>");
    return;
  }
  const RangeName sides = RangeName::of(*from, page.query.find_trimmed("to"));
  const store::CommitRow older = page.commit_named(sides.from);
  const store::CommitRow newer = page.commit_named(sides.to);
  const std::string range = older.id + (sides.from_base ? "..." : "..") + newer.id;
  page.title = fmt::format("From {} to {}", sides.from, sides.to);
  page.body += html(R"(<p class="muted">The net changes from {}{} to {}.</p>)",
                    sides.from_base ? "where it parted from " : "", page.dated_link(older),
                    page.dated_link(newer));
  ChangesView{page, older, newer}.show([&](const Filter& filter, ChangeSink& sink) {
    diff(page.graph, {.from = range, .filter = filter}, sink);
  });
}

}  // namespace omnigraph::ui
