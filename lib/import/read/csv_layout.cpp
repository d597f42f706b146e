#include "lib/import/read/csv_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include "lib/import/plan/names.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t sampled_rows = 100;
constexpr std::size_t most_titles = 30;

struct SampledRow {
  std::size_t begin;
  std::size_t end;
  std::size_t cells;
  std::size_t filled;
  std::size_t used;  ///< Up to the last that is filled.
  bool broken;
  bool unspaced;  ///< A separator has no space after it.
  bool spaced;    ///< One has.
};

/// The file's first rows, as one separator would have them.
struct Candidate {
  CsvLayout layout;
  std::vector<SampledRow> rows;
  std::size_t header = 0;  ///< Its place among the rows.
  std::size_t width = 0;
  std::size_t fitting = 0;  ///< Rows from the header on that have its width.
  bool begins_well = true;  ///< The row after the header has that width.
  std::size_t known = 0;    ///< Names in the header that the stored type has.

  [[nodiscard]] double evenness() const {
    return static_cast<double>(fitting) / static_cast<double>(rows.size() - header);
  }
};

std::vector<std::string> cells_of(std::string_view row, CsvDialect dialect) {
  CsvScanner scanner{dialect, max_columns};
  scanner.start(row);
  if (!scanner.next()) return {""};
  return {scanner.cells().begin(), scanner.cells().end()};
}

std::vector<std::string> first_cells(const Source& source) {
  std::string scratch;
  return cells_of(source.text.read(0, piece_bytes, scratch), {});
}

class LayoutFinder {
 public:
  LayoutFinder(const Source& source, const DumpOptions& options)
      : source_{source},
        settings_{options.settings},
        stored_{options.stored},
        finds_titles_{!settings_.contains(Setting::skip) && !settings_.contains(Setting::header)} {
    if (const auto names = value_of(settings_, Setting::header))
      given_header_ = cells_of(*names, {});
  }

  CsvLayout find() {
    skip_lines(parse_count(value_of(settings_, Setting::skip).value_or("")).value_or(0));
    const std::uint64_t skipped_bytes = start_;
    read_sample(std::size_t{64} << 10);
    std::string separators = ",;\t|";
    if (const char named = take_separator_line()) separators = named;
    if (const auto given = value_of(settings_, Setting::delimiter))
      separators = separator_named(*given);
    // A header and a row must be in sight, however long they are.
    while (!sample_is_whole_ && sample_.size() <= max_row_bytes &&
           rows_by({separators[0], false}).size() < 2) {
      read_sample(sample_.size() * 8);
    }
    std::vector<Candidate> candidates;
    for (const char separator : separators) {
      if (candidates.empty() || sample_.find(separator) != std::string_view::npos)
        candidates.push_back(candidate(separator));
    }
    CsvLayout layout = best_of(candidates).layout;
    layout.skipped_bytes = skipped_bytes;
    return layout;
  }

 private:
  void read_sample(std::size_t bytes) {
    sample_ = source_.text.read(start_, bytes, scratch_);
    sample_is_whole_ = start_ + sample_.size() == source_.text.size();
  }

  void skip_lines(std::uint64_t count) {
    while (count > 0 && start_ < source_.text.size()) {
      read_sample(4096);
      const std::size_t end = sample_.find_first_of("\r\n");
      if (end == std::string_view::npos) {
        start_ += sample_.size();
        continue;
      }
      start_ += end;
      start_ += source_.text.read(start_, 2, scratch_) == "\r\n" ? 2U : 1U;
      --count;
    }
  }

  // Excel's first line "sep=;".
  char take_separator_line() {
    std::string_view line = sample_.substr(0, sample_.find_first_of("\r\n"));
    const std::size_t size = line.size();
    line = without_mark(line);
    if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, 5);
    if (line.size() != 5 || lowered(line.substr(0, 4)) != "sep=" || line[4] == '"') return 0;
    start_ += size;
    sample_.remove_prefix(size);
    return line[4];
  }

  [[nodiscard]] std::vector<SampledRow> rows_by(CsvDialect dialect) const {
    std::vector<SampledRow> rows;
    CsvScanner scanner{dialect, max_columns};
    scanner.start(sample_);
    while (rows.size() < sampled_rows && scanner.next()) {
      if (scanner.end() == sample_.size() && !sample_is_whole_) break;
      SampledRow& row =
          rows.emplace_back(scanner.begin(), scanner.end(), scanner.cells().size(), 0, 0,
                            scanner.has_text_after_quote(), scanner.unspaced(), scanner.spaced());
      for (std::size_t at = 0; at < row.cells; ++at) {
        if (trimmed(scanner.cells()[at]).empty()) continue;
        ++row.filled;
        row.used = at + 1;
      }
    }
    return rows;
  }

  [[nodiscard]] Candidate candidate(char separator) const {
    Candidate spaced = candidate(CsvDialect{separator, separator != ' '});
    const auto rows = std::span{spaced.rows}.subspan(spaced.header);
    const auto with = std::ranges::count_if(
        rows, [](const SampledRow& row) { return row.spaced && !row.unspaced; });
    const auto without = std::ranges::count_if(rows, &SampledRow::unspaced);
    const bool headed = given_header_.empty();
    if (spaced.width <= 1 || with == 0 || (headed && rows[0].unspaced))
      return candidate(CsvDialect{separator, false});
    // One row that lacks the space must not put it into the values of all the others.
    const bool is_spaced = with > without;
    Candidate chosen = is_spaced ? spaced : candidate(CsvDialect{separator, false});
    // With no header to set the fashion, a few spaces are just text.
    const auto data = rows.subspan(headed ? 1 : 0);
    const auto odd =
        std::ranges::find_if(data, is_spaced ? &SampledRow::unspaced : &SampledRow::spaced);
    if (odd != data.end() && (is_spaced || (headed && rows[0].spaced)))
      chosen.layout.oddly_spaced_row = start_ + odd->begin;
    return chosen;
  }

  [[nodiscard]] Candidate candidate(CsvDialect dialect) const {
    Candidate plain{.layout = {.dialect = dialect}, .rows = rows_by(dialect)};
    if (plain.rows.empty()) {
      plain.layout.header = given_header_;
      plain.layout.header_offset = plain.layout.data_offset = start_;
      return plain;
    }
    Candidate titled = plain;
    measure(plain);
    const std::vector<SampledRow>& rows = plain.rows;
    // Two cells of which only the second is filled are a header with an index before one column.
    const auto is_title = [](const SampledRow& row) {
      return row.filled == 1 && !(row.cells == 2 && row.used == 2);
    };
    titled.header =
        static_cast<std::size_t>(std::ranges::find_if_not(rows, is_title) - rows.begin());
    if (!finds_titles_ || titled.header == 0 || titled.header > most_titles ||
        titled.header == rows.size()) {
      return plain;
    }
    measure(titled);
    titled.layout.titles = titled.header;
    titled.layout.first_title = plain.layout.header[rows[0].used - 1];
    // Otherwise it is one column, and a few of its values hold the separator.
    const bool is_a_table =
        titled.evenness() > 0.5 && (titled.fitting > 1 || rows[0].cells > 1 || titled.known > 0);
    return is_a_table && titled.known >= plain.known ? titled : plain;
  }

  void measure(Candidate& candidate) const {
    CsvLayout& layout = candidate.layout;
    const bool headed = given_header_.empty();
    const SampledRow& first = candidate.rows[candidate.header];
    layout.header =
        headed ? cells_of(sample_.substr(first.begin, first.end - first.begin), layout.dialect)
               : given_header_;
    layout.header_offset = start_ + first.begin;
    layout.data_offset = start_ + (headed ? first.end : first.begin);
    const std::size_t width = layout.header.size();
    const std::size_t named = headed ? first.used : width;
    candidate.width = headed ? width : first.cells;

    const auto data = std::span{candidate.rows}.subspan(candidate.header + (headed ? 1 : 0));
    if (!data.empty() && data[0].cells > width && std::ranges::all_of(data, [&](const auto& row) {
          return row.cells == data[0].cells && row.used <= width;
        })) {
      layout.spare_cells = data[0].cells - width;
    }
    candidate.fitting = headed && !first.broken ? 1 : 0;
    for (const SampledRow& row : data) {
      if (!row.broken && row.cells >= named && row.cells <= width + layout.spare_cells)
        ++candidate.fitting;
      else if (&row == data.data())
        candidate.begins_well = false;
    }
    if (stored_ == nullptr || !headed) return;
    for (const std::string& name : layout.header) {
      if (stored_->find_property(tidy_name(name)) != nullptr) ++candidate.known;
    }
  }

  [[nodiscard]] Candidate best_of(std::vector<Candidate>& candidates) const {
    std::erase_if(candidates, [&](const Candidate& one) { return one.layout.header.empty(); });
    if (candidates.empty() && !sample_is_whole_) {
      throw source_.past_limit(start_, "row_bytes", max_row_bytes, sample_.size(),
                               "the header is too long, or a quote in it is never closed");
    }
    if (candidates.empty()) {
      throw Error{ErrorKind::bad_request, fmt::format("{} has no header", source_.name),
                  "nothing was written; a table with no rows still has the names of its columns"};
    }
    const auto rank = [](const Candidate& one) {
      const bool splits = one.width > 1 && !one.rows.empty();
      // A tab is rarely text, so it wins over a comma that every row happens to hold.
      // By a separator that only the values hold, the true header would pass for a title.
      const bool is_a_table = splits && one.begins_well && one.evenness() > 0.5;
      return std::tuple{one.known,
                        splits,
                        is_a_table ? 1 + most_titles - one.layout.titles : 0,
                        splits ? one.evenness() : 0,
                        one.layout.titles == 0,
                        splits && one.layout.dialect.separator == '\t',
                        one.width};
    };
    std::ranges::stable_sort(candidates, std::greater{}, rank);
    if (candidates.size() > 1 && candidates[0].width > 1 &&
        rank(candidates[0]) == rank(candidates[1])) {
      throw Error{ErrorKind::bad_request,
                  fmt::format("{} can be read with '{}' or with '{}' as its separator",
                              source_.name, candidates[0].layout.dialect.separator,
                              candidates[1].layout.dialect.separator),
                  "nothing was written; name one with --delimiter"};
    }
    return candidates[0];
  }

  const Source& source_;
  const Settings& settings_;
  const Type* stored_;
  bool finds_titles_;
  std::vector<std::string> given_header_;
  std::uint64_t start_ = 0;  ///< Of the sample in the file.
  std::string scratch_;
  std::string_view sample_;
  bool sample_is_whole_ = false;
};

}  // namespace

CsvLayout find_layout(const Source& source, const DumpOptions& options) {
  return LayoutFinder{source, options}.find();
}

bool begins_as_export(const Source& source, const Type& type) {
  const std::vector<std::string> cells = first_cells(source);
  if (cells.size() < 2) return false;
  std::set<std::string_view> names{cells.begin(), cells.end()};
  for (const std::string_view own : {"_id", "_from", "_to"}) names.erase(own);
  return names.size() == type.properties.size() &&
         std::ranges::all_of(type.properties,
                             [&](const Property& one) { return names.contains(one.name); });
}

bool begins_with_header(const Source& source, std::string_view header) {
  return std::ranges::equal(first_cells(source), cells_of(header, {}), {}, folded_name,
                            folded_name);
}

}  // namespace omnigraph::importing
