#include <algorithm>

#include "lib/format/width.hpp"
#include "lib/state/state.hpp"
#include "lib/text/escapes.hpp"
#include "lib/ui/page.hpp"
#include "omnigraph/consume.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::ui {
namespace {

// `command` is what lists them all.
template <class Item, class Show>
Html side_list(std::string_view heading, const std::vector<Item>& items, std::string_view command,
               Show show) {
  constexpr std::size_t most_items = 100;
  if (items.empty()) return {};
  Html lines;
  for (std::size_t i = 0; i < std::min(items.size(), most_items); ++i)
    lines += html("<li>{}</li>", show(items[i]));
  if (items.size() > most_items) {
    lines += html(R"(<li class="muted"><span>{} more; see <code>omnigraph {}</code></span></li>)",
                  grouped(items.size() - most_items), command);
  }
  return html("<section><h2>{}</h2><ul>{}</ul></section>", heading, lines);
}

Html consumer_line(const ConsumerStatus& consumer) {
  const auto state = consumer.state();
  std::string progress = "has no position";
  if (consumer.cursor) {
    const std::uint64_t behind = consumer.lag.commits_behind;
    progress = behind == 0 ? "caught up" : grouped(behind, "commit") + " behind";
  }
  return html(R"(<span>{}<small>{}{} on {}</small><small>{}</small></span>)"
              R"(<span class="badge {}">{}</span>)",
              consumer.name, consumer.running ? "running, " : "", progress, consumer.lag.branch,
              excerpt(consumer.error.value_or(""), 300),
              state == ConsumerStatus::State::ok ? "insert" : "delete", name_of(state));
}

}  // namespace

Html overview(const Page& page, const store::CommitRow& head) {
  const auto catalog = page.tx.catalog(head.catalog);
  auto sizes = count_entities(page.tx, head);
  Html lists = side_list("Tables", types_by_name(*catalog), "snapshot", [&](const Type* type) {
    return html(R"({}<span class="num muted">{}</span>)",
                link(page.table_url(*type, ""), type->name), grouped(sizes[type->number]));
  });
  lists += side_list("Branches", page.tx.live_branches(), "branch list",
                     [&](const store::Branch& branch) {
                       const Query own{{"branch", branch.name == main_branch ? "" : branch.name}};
                       if (branch.name == page.branch)
                         return html("<strong>{}</strong>", branch.name);
                       const Query since_parting{{"from", page.branch + "..." + branch.name}};
                       return html("{}{}", link(own.url(""), branch.name),
                                   link(page.url("diff", since_parting), "compare"));
                     });
  std::vector<Tag> tags = list_tags(page.graph);
  std::ranges::stable_sort(tags, std::greater{}, &Tag::created_at);
  lists += side_list("Tags", tags, "tag list", [&](const Tag& tag) {
    return html("{}{}", link(page.url("commit", {{"id", tag.commit_id}}), tag.name),
                link(page.url("diff", {{"from", tag.name}}), "since then"));
  });
  if (page.site.for_owner)
    lists += side_list("Consumers", known_consumers(page.graph), "changes status", consumer_line);
  return lists;
}

}  // namespace omnigraph::ui
