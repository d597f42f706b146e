#include "lib/feed/atom.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "lib/format/report/html_changes.hpp"
#include "lib/history/select.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

constexpr std::uint64_t default_entries = 20;
constexpr std::uint64_t rows_in_an_entry = 20;
constexpr std::size_t entry_bytes = 50'000;
constexpr std::size_t title_columns = 100;

Html atom_link(const char* relation, const std::string& url) {
  return url.empty() ? Html{} : html("<link rel=\"{}\" href=\"{}\"/>\n", relation, url);
}

// Feeds of one graph differ by what they select, but not by how far back they reach.
std::string feed_id(Reading& tx, const LogRequest& commits, const Filter& filter) {
  std::string scope;
  for (const auto& text :
       {std::optional{commits.branch}, commits.range, commits.actor, filter.where})
    append_sized(scope, text.value_or(""));
  for (const auto* names : {&filter.types, &filter.ids, &filter.properties, &filter.ignored}) {
    append_varint(scope, names->size());
    for (const std::string& name : *names) append_sized(scope, name);
  }
  for (const Kind kind : filter.kinds) scope += name_of(kind);
  for (const Op op : filter.ops) scope += name_of(op);
  return fmt::format("urn:omnigraph:feed:{}:{}", tx.identity(),
                     Sha256{}.add(scope).hex().substr(0, 16));
}

std::string default_title(const Catalog& catalog, const Filter& filter) {
  std::vector<std::string> names{filter.types.begin(), filter.types.end()};
  if (names.empty()) {
    for (const Type* type : catalog.change_order()) names.push_back(type->name);
    std::ranges::sort(names);
  }
  return names.empty() ? "Changes" : shortened("Changes of " + joined(names, ", "), title_columns);
}

Html atom_entry(const AtomRequest& request, const Commit& commit, const HtmlChanges& changes) {
  const Counts counts = changes.total;
  std::vector<std::string> parts;
  for (const auto& [count, done] : {std::pair{counts.inserts, "inserted"},
                                    {counts.updates, "updated"},
                                    {counts.deletes, "deleted"}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", grouped(count), done));
  }
  if (changes.changes_schema) parts.emplace_back("schema changed");
  const std::string summary = joined(parts, ", ");
  const std::string subject = subject_of(commit, title_columns);
  return html(
      "<entry>\n<id>urn:omnigraph:commit:{}</id>\n<title>{}</title>\n<updated>{}</updated>\n{}{}"
      "<summary>{}</summary>\n<content type=\"html\">{}</content>\n</entry>\n",
      commit.id, subject.empty() ? summary : summary + ": " + subject,
      instant_text(commit.created_at / 1000),
      commit.actor ? html("<author><name>{}</name></author>\n", *commit.actor) : Html{},
      atom_link("alternate", request.commit_url ? request.commit_url(commit) : request.link),
      summary, html_lines(changes.markup.str()));
}

}  // namespace

void write_atom(Graph& graph, const AtomRequest& request, Output& out) {
  Reading tx{graph};
  LogRequest listing = request.commits;
  Filter filter = request.filter;
  filter.schema_changes = SchemaChanges::all;
  filter.types.insert(listing.types.begin(), listing.types.end());
  filter.ids.insert(listing.ids.begin(), listing.ids.end());
  // A commit that only changes a wanted type's schema is news too, which the list would leave out.
  listing.types.clear();
  listing.ids = filter.ids;
  std::uint64_t wanted = std::exchange(listing.limit, default_page_size).value_or(default_entries);
  // Whoever asks for certain rows does not want to hear of each new column.
  const bool steps_are_news = !filter.narrows() && filter.ops.empty();

  const store::CommitRow head = resolve_commit(tx, "HEAD", listing.branch);
  // A filter with a wrong name is an error, even if no commit is read.
  std::ignore = select(tx, filter, head.catalog);
  bool begun = false;
  const auto begin_feed = [&](std::int64_t updated) {
    if (std::exchange(begun, true)) return;
    const std::string title =
        request.title.empty() ? default_title(*tx.catalog(head.catalog), filter) : request.title;
    out << html(
               "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
               "<feed xmlns=\"http://www.w3.org/2005/Atom\">\n<id>{}</id>\n<title>{}</title>\n"
               "<updated>{}</updated>\n<author><name>omnigraph</name></author>\n{}{}",
               feed_id(tx, listing, filter), title, instant_text(updated / 1000),
               atom_link("self", request.self_url), atom_link("alternate", request.link))
               .str();
  };

  LocalSource source{graph};
  do {
    const CommitPage page = source.commit_page(listing);
    listing.page_token = page.next_page_token;
    for (const Commit& commit : page.commits) {
      if (wanted == 0) break;
      const auto row = tx.find_commit(commit.id);
      if (!row || obstacle_at(tx, *row, filter)) continue;
      HtmlChanges changes{{.max_rows = rows_in_an_entry,
                           .max_bytes = entry_bytes,
                           .graph = &graph,
                           .unstyled = true}};
      source.commit_changes({.commit = commit.id, .branch = listing.branch, .filter = filter},
                            changes);
      if (changes.total.total() == 0 && !(steps_are_news && changes.changes_schema)) continue;
      begin_feed(commit.created_at);
      out << atom_entry(request, commit, changes).str();
      --wanted;
    }
  } while (wanted > 0 && listing.page_token);
  begin_feed(tx.commit_at(store::Seq::root).created_at);
  out << "</feed>\n";
}

}  // namespace omnigraph
