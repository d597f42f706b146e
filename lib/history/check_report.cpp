#include "lib/history/check_report.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <vector>

#include "lib/format/markup.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {

std::uint64_t write_check_markdown(Graph& graph, const CheckRequest& request, Output& out,
                                   std::uint64_t max_rows) {
  using Row = std::array<std::string, 5>;
  std::uint64_t count = 0;
  std::vector<Row> rows;
  const CheckSubject checked =
      check_commits(graph, request, [&](const CheckSubject&, const RuleViolation& violation) {
        if (count++ >= max_rows) return;
        rows.push_back({violation.commit_id, violation.rule,
                        violation.type ? markdown_text(*violation.type) : "",
                        violation.id ? markdown_text(*violation.id) : "",
                        markdown_text(violation.detail)});
      });
  out << fmt::format("## Check {}\n\n{} in {} up to {}.\n", count == 0 ? "passed" : "failed",
                     counted(count, "violation"), counted(checked.commits, "commit"),
                     checked.head_id);
  if (!rows.empty()) begin_markdown_table(out, Row{"Commit", "Rule", "Type", "Id", "Detail"});
  for (const Row& row : rows) write_markdown_row(out, row);
  write_markdown_rest(out, count - rows.size(), "violation");
  return count;
}

std::uint64_t write_check_junit(Graph& graph, const CheckRequest& request, Output& out) {
  // The counts come first in the document, so the cases wait in a file.
  std::optional<File> spool;
  Output cases{[&](std::string_view bytes) {
    (spool ? *spool : spool.emplace(File::scratch())).write(bytes);
  }};
  std::uint64_t count = 0;
  const CheckSubject checked =
      check_commits(graph, request, [&](const CheckSubject&, const RuleViolation& violation) {
        ++count;
        const std::string entity =
            violation.type ? fmt::format(" {} {}", *violation.type, violation.id.value_or("")) : "";
        cases << fmt::format(
            "    <testcase classname=\"{0}\" name=\"{1}{2}\">\n"
            "      <failure type=\"{1}\" message=\"{3}\">{0} {1}{2}: {3}</failure>\n"
            "    </testcase>\n",
            violation.commit_id, violation.rule, xml_text(entity), xml_text(violation.detail));
      });
  cases.flush();

  const std::string totals = fmt::format(R"(tests="{}" failures="{}" errors="0")",
                                         std::max<std::uint64_t>(count, 1), count);
  out << fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n"
      "  <testsuite name=\"omnigraph commit check\" {0}>\n",
      totals);
  if (spool) {
    spool->rewind();
    std::string buffer(std::size_t{64} << 10, '\0');
    while (const std::size_t size = spool->read(buffer))
      out << std::string_view{buffer.data(), size};
  } else {
    out << fmt::format("    <testcase classname=\"{}\" name=\"{} within the rules\"/>\n",
                       checked.head_id, counted(checked.commits, "commit"));
  }
  out << "  </testsuite>\n</testsuites>\n";
  return count;
}

}  // namespace omnigraph
