#include "lib/ui/ui.hpp"

#include <re2/re2.h>

#include <cctype>
#include <map>

#include "lib/text/escapes.hpp"
#include "lib/ui/assets/icon.svg.hpp"
#include "lib/ui/assets/ui.css.hpp"
#include "lib/ui/assets/ui.html.hpp"
#include "lib/ui/page.hpp"

namespace omnigraph::ui {
namespace {

Html menu(const Site& site, std::string_view current, const Query& branch) {
  Html items;
  const auto add = [&](std::string_view page, std::string_view text) {
    items += html(R"(<a href="{}" aria-current="{}">{}</a>)", branch.url(page),
                  page == current ? "page" : "false", text);
  };
  add("", "Timeline");
  add("table", "Tables");
  add("diff", "Compare");
  if (site.for_owner) add("sql", "SQL");
  return items;
}

std::string whole_page(const Site& site, std::string_view name, const Query& query,
                       std::string_view title, const Html& body) {
  const Query branch{{"branch", query["branch"]}};
  return fill(assets::ui_html,
              {{"title", html("{}{}{}", title, title.empty() ? "" : " · ", site.name)},
               {"store", html("{}", site.name)},
               {"branch", html("{}", excerpt(query.find("branch").value_or("main")))},
               {"feed", html("{}", branch.url("feed.atom"))},
               {"menu", menu(site, name, branch)},
               {"body", body}})
      .str();
}

std::string as_sentence(std::string text) {
  if (text.empty()) return text;
  // On a page, the flag is a field of a form.
  RE2::Replace(&text, R"(^--where:1:(\d+):)", R"(Where, at character \1:)");
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text.ends_with('?') || text.ends_with('.') ? text : text + ".";
}

Html explanation(const Error& error) {
  if (error.kind == ErrorKind::gap) {
    return notice("Cleanup has reclaimed this part of the history.",
                  html(R"(Choose a later commit. The <a href="./">timeline</a> marks those that )"
                       "are reclaimed, and a tag keeps a commit's tables from the next cleanup."));
  }
  Html advice;
  for (const std::string& line : error.notes) advice += html("<samp>{}</samp>", line);
  if (!error.hint.empty())
    return notice(as_sentence(error.what()), advice += html("{}", as_sentence(error.hint)));
  if (error.kind == ErrorKind::bad_request) {
    advice += html("Correct that and ask again, or ");
  } else if (error.kind == ErrorKind::busy) {
    advice += html("Try again in a moment, or ");
  } else {
    advice += html("You can ");
  }
  return notice(as_sentence(error.what()),
                advice += html(R"(go to the <a href="./">timeline</a>.)"));
}

void show(Page& page) {
  static const std::map<std::string_view, void (*)(Page&)> pages{
      {"", show_timeline},   {"commit", show_commit}, {"diff", show_diff},
      {"table", show_table}, {"entity", show_entity}, {"sql", show_sql}};
  const auto found = pages.find(page.name);
  if (found == pages.end() || (page.name == "sql" && !page.site.for_owner))
    throw Error{ErrorKind::not_found, "there is no such page"};
  found->second(page);
}

}  // namespace

Response respond(Graph& graph, const Site& site, std::string_view name, const Query& query) {
  if (name == "style.css") {
    return {.content_type = "text/css; charset=utf-8",
            .body = fmt::format("{}\n{}", report_styles(), assets::ui_css)};
  }
  if (name == "icon.svg")
    return {.content_type = "image/svg+xml", .body = std::string{assets::icon_svg}};
  Reading tx{graph};
  Page page{graph, tx, site, name, query};
  int status = 200;
  try {
    if (name == "table.csv") return table_as_csv(page);
    if (name == "feed.atom") return timeline_as_feed(page);
    show(page);
  } catch (const Error& error) {
    if (error.kind == ErrorKind::internal || error.kind == ErrorKind::busy) throw;
    status = traits_of(error.kind).status;
    page.body += explanation(error);
  }
  return {.status = status, .body = whole_page(site, name, query, page.title, page.body)};
}

Response error_page(const Site& site, const Error& error) {
  return {.status = traits_of(error.kind).status,
          .body = whole_page(site, "error", {}, "", explanation(error))};
}

}  // namespace omnigraph::ui
