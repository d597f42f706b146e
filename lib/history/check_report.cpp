#include "lib/history/check_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "lib/format/html.hpp"
#include "lib/format/markup.hpp"
#include "lib/format/report/report.hpp"
#include "lib/format/spool.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_check_markdown_bytes = 15'000;

struct CheckVerdict {
  std::uint64_t count = 0;
  std::vector<RuleViolation> first;
  CheckSubject subject;

  CheckVerdict(Graph& graph, const CheckRequest& request, std::optional<std::uint64_t> max_rows) {
    subject = check_commits(graph, request, [&](const CheckSubject&, const RuleViolation& found) {
      if (count++ < max_rows.value_or(WriterOptions{}.max_rows)) first.push_back(found);
    });
  }

  [[nodiscard]] const char* title() const { return count == 0 ? "Check passed" : "Check failed"; }
  [[nodiscard]] std::string sentence() const { return tally_of(subject, count) + "."; }
};

}  // namespace

std::string tally_of(const CheckSubject& subject, std::uint64_t violations) {
  return fmt::format("{} in {} up to {}", counted(violations, "violation"),
                     counted(subject.commits, "commit"), subject.head_id);
}

std::string entity_at_fault(const RuleViolation& violation) {
  return violation.type ? fmt::format(" {} {}", *violation.type, violation.id.value_or("")) : "";
}

std::uint64_t write_check_markdown(Graph& graph, const CheckRequest& request, Output& out,
                                   std::optional<std::uint64_t> max_rows) {
  using Row = std::array<std::string, 5>;
  const CheckVerdict verdict{graph, request, max_rows};
  std::string text;
  const auto size_with = [&](std::uint64_t rows) {
    text.clear();
    Output draft{text};
    draft << fmt::format("## {}\n\n{}\n", verdict.title(), verdict.sentence());
    if (rows > 0)
      write_markdown_header(draft << '\n', Row{"Commit", "Rule", "Type", "Id", "Detail"});
    for (const auto& [rule, commit_id, type, id, detail] : std::span{verdict.first}.first(rows)) {
      write_markdown_row(draft, Row{commit_id, rule, type ? markdown_text(*type) : "",
                                    id ? markdown_text(*id) : "", markdown_text(detail)});
    }
    write_markdown_rest(draft, verdict.count - rows, "violation");
    draft.flush();
    return text.size();
  };
  most_that_fit(0, verdict.first.size(), max_rows ? SIZE_MAX : most_check_markdown_bytes,
                size_with);
  out << text;
  return verdict.count;
}

std::uint64_t write_check_html(Graph& graph, const CheckRequest& request, Output& out,
                               std::optional<std::uint64_t> max_rows) {
  const CheckVerdict verdict{graph, request, max_rows};
  Html page = html_document_start(verdict.title());
  page += html("<h1>{}</h1>\n<p class=\"muted\">{}</p>\n", verdict.title(), verdict.sentence());
  Html rows;
  for (const auto& [rule, commit_id, type, id, detail] : verdict.first) {
    rows +=
        html(R"(<tr><th scope="row" class="mono" title="{}">{}</th>)"
             R"(<td><span class="badge delete">{}</span></td><td>{}</td>)"
             "<td><div class=\"cell\">{}</div></td><td><div class=\"cell\">{}</div></td></tr>\n",
             commit_id, short_id(commit_id), rule, type.value_or(""), id.value_or(""), detail);
  }
  if (!rows.empty()) {
    Html header;
    for (const char* title : {"Commit", "Rule", "Type", "Id", "Detail"})
      header += html(R"(<th scope="col">{}</th>)", title);
    page += html(
        R"(<div class="scroll" tabindex="0" role="region" aria-label="Violations">)"
        "<table class=\"rows\">\n<thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>\n",
        header, rows);
  }
  if (const std::uint64_t rest = verdict.count - verdict.first.size(); rest > 0)
    page +=
        html("<p class=\"notice\">And {}, not shown here.</p>\n", grouped(rest, "more violation"));
  out << page.str() << html_document_end().str();
  return verdict.count;
}

std::uint64_t write_check_junit(Graph& graph, const CheckRequest& request, Output& out) {
  Spool cases;
  std::uint64_t count = 0;
  const CheckSubject checked =
      check_commits(graph, request, [&](const CheckSubject&, const RuleViolation& violation) {
        // A reader such as GitLab's shows one case of each name, so each has its number.
        cases.add(
            fmt::format("    <testcase classname=\"{0}\" name=\"{1}{2} #{4}\">\n"
                        "      <failure type=\"{1}\" message=\"{3}\">{0} {1}{2}: {3}</failure>\n"
                        "    </testcase>\n",
                        violation.commit_id, violation.rule, xml_text(entity_at_fault(violation)),
                        xml_text(violation.detail), ++count));
      });

  const std::string totals = fmt::format(R"(tests="{}" failures="{}" errors="0")",
                                         std::max<std::uint64_t>(count, 1), count);
  out << fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n"
      "  <testsuite name=\"omnigraph commit check\" {0}>\n",
      totals);
  cases.read(0, count, [&](std::string_view one) { out << one; });
  if (count == 0) {
    out << fmt::format("    <testcase classname=\"{}\" name=\"{} within the rules\"/>\n",
                       checked.head_id, counted(checked.commits, "commit"));
  }
  out << "  </testsuite>\n</testsuites>\n";
  return count;
}

}  // namespace omnigraph
