#include <map>

#include "lib/feed/atom.hpp"
#include "lib/format/report/html_changes.hpp"
#include "lib/format/width.hpp"
#include "lib/text/time.hpp"
#include "lib/ui/charts.hpp"
#include "lib/ui/page.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::ui {
namespace {

constexpr std::size_t commits_per_page = 50;

/// The branch's commits in the period that is asked for.
struct Timeline {
  std::vector<TimedCounts> all;
  std::vector<store::CommitRow> shown;  ///< Newest first.
  std::string next_version;             ///< The newest that is older than this page.
  std::string newest_id;
  std::string id_before;  ///< The parent of the oldest, or the root itself.
};

// Pages go by version, so that a bookmark keeps its commits while new ones land.
Timeline read_timeline(const Page& page) {
  LogRequest period{.branch = page.branch,
                    .since = page.query.find_trimmed("since"),
                    .until = page.query.find_trimmed("until")};
  // A date alone would mean its first moment, and leave out that day's commits.
  if (period.until && period.until->size() == date_text(0).size() && parse_instant(*period.until))
    *period.until += "T23:59:59.999Z";
  const std::uint64_t top = page.query.count("version");
  Timeline timeline;
  LocalSource{page.graph}.list_commits(period, [&](const Commit& commit) {
    if (timeline.all.empty()) timeline.newest_id = commit.id;
    timeline.id_before = commit.parent_id.value_or(commit.id);
    timeline.all.push_back({commit.created_at / 1000, commit.counts});
    if (top > 0 && static_cast<std::uint64_t>(commit.version) > top) return;
    if (timeline.shown.size() < commits_per_page)
      timeline.shown.push_back(page.commit_named(commit.id));
    else if (timeline.next_version.empty())
      timeline.next_version = std::to_string(commit.version);
  });
  return timeline;
}

Html commit_list(const Page& page, const std::vector<store::CommitRow>& commits) {
  std::map<std::string, Html> tags;
  for (const Tag& tag : list_tags(page.graph))
    tags[tag.commit_id] += html(R"( <span class="badge tag">{}</span>)", tag.name);
  Html items;
  for (const store::CommitRow& commit : commits) {
    Html marks = tags[commit.id];
    for (const auto& [shown, word] : {std::pair{commit.changes_schema, "schema"},
                                      {commit.merged_parent_id.has_value(), "merge"},
                                      {commit.reclaimed(), "reclaimed"}}) {
      if (shown) marks += html(R"( <span class="badge">{}</span>)", word);
    }
    items += html("<li><div>{}</div>{}</li>", page.commit_summary(commit, marks),
                  html_counts(commit.counts));
  }
  return html(R"(<ol class="commits" id="commits">{}</ol>)", items);
}

Html history_of(const Page& page, const Timeline& timeline) {
  if (timeline.all.empty()) {
    return notice("No commit falls in this period.",
                  html("Widen it, or see {}.", link(page.url(""), "the whole timeline")));
  }
  Html shown = html(R"(<a class="skip" href="#commits">Skip the chart</a>)");
  shown += activity_chart(timeline.all, [&](std::int64_t first, std::int64_t last) {
    return page.url("", {{"since", instant_text(first)}, {"until", instant_text(last)}});
  });
  if (page.query.find("since") || page.query.find("until")) {
    const Query ends{{"from", timeline.id_before}, {"to", timeline.newest_id}};
    shown += pager({{"Net changes of this period", page.url("diff", ends)},
                    {"The whole timeline", page.url("")}});
  }
  shown += commit_list(page, timeline.shown);
  return shown += page.paging_links("version", "Newest", "Older", timeline.next_version);
}

}  // namespace

void show_timeline(Page& page) {
  page.title = "Timeline of " + page.branch;
  const store::CommitRow head = page.commit_named("HEAD");
  page.body += html(
      R"(<h1>Timeline</h1><p class="muted">{} on {}; the newest was made {}. Times are UTC. {}</p>)",
      grouped(static_cast<std::uint64_t>(head.version), "commit"), page.branch,
      readable_age(head.created_at), link(page.url("feed.atom"), "Atom feed"));
  if (!head.parent_id) {
    page.body +=
        notice("This store has no changes yet.",
               html("Run <code>omnigraph import FILE</code> on a dump, and reload this page."));
  } else {
    Html fields = page.text_field("since", "Since", "date, or 30d");
    page.body += page.form("", fields += page.text_field("until", "Until", "now"), "Show");
  }
  const Timeline timeline = read_timeline(page);
  page.body += html(R"(<div class="columns"><div>{}</div><aside>{}</aside></div>)",
                    head.parent_id ? history_of(page, timeline) : commit_list(page, timeline.shown),
                    overview(page, head));
}

Response timeline_as_feed(const Page& page) {
  Response response{.content_type = "application/atom+xml; charset=utf-8"};
  AtomRequest request;
  request.commits.branch = page.branch;
  request.title = fmt::format("{}: {}", page.site.name, page.branch);
  request.self_url = page.url("feed.atom");
  request.link = page.url("");
  request.commit_url = [&](const Commit& commit) {
    return page.url("commit", {{"id", commit.id}});
  };
  Output out{response.body};
  write_atom(page.graph, request, out);
  out.flush();
  return response;
}

}  // namespace omnigraph::ui
