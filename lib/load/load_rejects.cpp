#include "lib/load/load_rejects.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <utility>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t bad_rows_shown = 10;

// A row may be bad because it is not UTF-8, and the file must be JSON all the same.
std::string json_of_any_bytes(std::string_view text) {
  return is_utf8(text) ? json_string(text) : json_string(printable(text));
}

void each_bad_row(Problems& bad_rows, const std::function<void(const Problems::Entry&)>& visit) {
  std::uint64_t last = 0;
  bad_rows.each([&](const Problems::Entry& row) {
    if (std::exchange(last, row.line) != row.line) visit(row);
    return true;
  });
}

}  // namespace

BadRowSummary summary_of(Problems& bad_rows, RowOrigins& origins) {
  BadRowSummary summary;
  each_bad_row(bad_rows, [&](const Problems::Entry& row) {
    ++summary.by_reason[std::string{row.kind}];
    ++summary.by_type[row.type_name];
    if (++summary.rows <= bad_rows_shown)
      summary.first_rows.push_back(origins.place_of(row.line) + ": " + row.message);
  });
  return summary;
}

std::string BadRowSummary::text() const {
  std::vector<std::string> reasons;
  reasons.reserve(by_reason.size());
  for (const auto& [reason, count] : by_reason)
    reasons.push_back(fmt::format("{}: {}", reason, count));
  return fmt::format("{} ({})", counted(rows, "bad row"), joined(reasons, ", "));
}

mode_t mode_like_all(const std::vector<Path>& inputs) {
  mode_t mode = open_file_mode;
  for (const Path& input : inputs) mode &= mode_like(input);
  return mode;
}

RejectsFile::RejectsFile(const LoadOptions& options, const Path& store,
                         const std::vector<Path>& inputs) {
  if (!options.rejects) return;
  const Path& path = *options.rejects;
  const bool dry_run = options.preview != nullptr;
  if (path == "-") {
    throw Error{ErrorKind::usage, "--rejects needs a file",
                "name one; /dev/stderr shows the rows, and /dev/null drops them"};
  }
  for (const Path& input : inputs) {
    std::error_code missing;
    if (!std::filesystem::is_regular_file(path, missing) ||
        !std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, path, missing))
      continue;
    throw Error{ErrorKind::bad_request,
                fmt::format("--rejects would overwrite '{}', which is the input", path.string()),
                "name another file"};
  }
  if (path.string().starts_with("/dev/std") ||
      (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path))) {
    if (!dry_run) streamed_.emplace(stream_.emplace(path, O_WRONLY | O_APPEND));
    return;
  }
  const Path destination = resolve_destination(path);
  // The folder of a store that is yet to be made may be missing too.
  if (std::filesystem::exists(std::filesystem::absolute(store).parent_path()))
    refuse_overlap(destination, store, "the store");
  refuse_database(destination);
  if (!dry_run) file_.emplace(destination, mode_like_all(inputs));
}

void RejectsFile::add(Problems& bad_rows, RowOrigins& origins) {
  each_bad_row(bad_rows, [&](const Problems::Entry& row) {
    const auto [file, line, text] = origins.origin_of(row.line);
    const std::string json = fmt::format("{{\"file\":{},\"line\":{},\"reason\":{},\"row\":{}}}\n",
                                         json_of_any_bytes(file), line,
                                         json_of_any_bytes(row.message), json_of_any_bytes(text));
    if (streamed_) *streamed_ << json;
    if (file_) file_->out() << json;
  });
}

void RejectsFile::install() {
  if (streamed_) streamed_->flush();
  if (file_) file_->install();
}

void RejectsFile::fill(const std::function<void()>& write) {
  try {
    write();
  } catch (const TooManyBadRows&) {
    install();
    throw;
  }
  install();
}

}  // namespace omnigraph
