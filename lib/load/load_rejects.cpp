#include "lib/load/load_rejects.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <utility>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t bad_rows_shown = 10;

// A row may be bad because it is not UTF-8, and the file must be JSON all the same.
std::string json_of_any_bytes(std::string_view text) {
  return is_utf8(text) ? json_string(text) : json_string(printable(text));
}

}  // namespace

std::string RowOrigins::place_of(std::uint64_t number) {
  const Origin origin = origin_of(number);
  return fmt::format("line {} of {}", origin.line, origin.file);
}

RejectsFile::RejectsFile(const Path& path, const Path& store, mode_t mode, bool dry_run)
    : path_{path} {
  if (path == "-") {
    throw Error{ErrorKind::usage, "--rejects needs a file",
                "name one; /dev/stderr shows the rows, and /dev/null drops them"};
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
  if (!dry_run) file_.emplace(destination, mode);
}

void RejectsFile::refuse_to_replace(const Path& input) const {
  std::error_code missing;
  if (std::filesystem::is_regular_file(path_, missing) &&
      std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, path_, missing)) {
    throw Error{ErrorKind::bad_request,
                fmt::format("--rejects would overwrite '{}', which is the input", path_.string()),
                "name another file"};
  }
}

void RejectsFile::add(const RowOrigins::Origin& origin, std::string_view reason,
                      std::string_view row) {
  const std::string line = fmt::format("{{\"file\":{},\"line\":{},\"reason\":{},\"row\":{}}}\n",
                                       json_of_any_bytes(origin.file), origin.line,
                                       json_of_any_bytes(reason), json_of_any_bytes(row));
  if (streamed_) *streamed_ << line;
  if (file_) file_->out() << line;
}

void RejectsFile::install() {
  if (streamed_) streamed_->flush();
  if (file_) file_->install();
}

struct BadRows::Row {
  std::uint64_t number;
  std::string_view type_name;
  std::string_view reason;
  std::string_view detail;
};

void BadRows::add(std::uint64_t number, std::string_view type_name, std::string_view reason,
                  std::string_view detail) {
  std::string key;
  append_fixed(key, number);
  std::string value;
  append_sized(value, type_name);
  append_sized(value, reason);
  value += detail;
  const std::scoped_lock lock{mutex_};
  rows_.add(key, value);
}

// Stops when `visit` returns false.
template <class Visit>
void BadRows::each(Visit visit) {
  std::uint64_t last = 0;
  for (auto reader = rows_.read(); reader.next();) {
    ByteReader value{reader.value()};
    const Row row{ByteReader{reader.key()}.fixed(), value.sized(), value.sized(), value.rest()};
    if (std::exchange(last, row.number) != row.number && !visit(row)) return;
  }
}

BadRows::Summary BadRows::summary() {
  Summary summary;
  each([&](const Row& row) {
    ++summary.rows;
    ++summary.by_reason[std::string{row.reason}];
    ++summary.by_type[std::string{row.type_name}];
    return true;
  });
  return summary;
}

std::string BadRows::Summary::text() const {
  std::vector<std::string> reasons;
  reasons.reserve(by_reason.size());
  for (const auto& [reason, count] : by_reason)
    reasons.push_back(fmt::format("{}: {}", reason, count));
  return fmt::format("{} ({})", counted(rows, "bad row"), joined(reasons, ", "));
}

Error BadRows::refusal(ErrorKind kind, const std::string& verdict, std::string hint) {
  std::vector<std::string> first_rows;
  each([&](const Row& row) {
    first_rows.push_back(fmt::format("{}: {}", origins_.place_of(row.number), row.detail));
    return first_rows.size() < bad_rows_shown;
  });
  Error error{kind, summary().text() + verdict, std::move(hint)};
  error.more = std::move(first_rows);
  return error;
}

void BadRows::require_none() {
  if (empty()) return;
  throw HasBadRows{
      refusal(ErrorKind::bad_request, "",
              "nothing was written; correct the rows, or set them aside with --rejects FILE")};
}

void BadRows::require_few(std::uint64_t all_rows) {
  if (empty() || !policy_.limit || !policy_.limit->exceeded_by(summary().rows, all_rows)) return;
  write_out();
  throw TooManyBadRows{
      refusal(ErrorKind::check_failed,
              fmt::format(" among {}, more than --max-rejects {}", all_rows, policy_.limit->text()),
              "nothing was written to the store; correct the input, or raise the limit")};
}

void BadRows::write_out() {
  if (policy_.file == nullptr) return;
  each([&](const Row& row) {
    policy_.file->add(origins_.origin_of(row.number), row.detail, origins_.text_of(row.number));
    return true;
  });
}

std::string BadRows::warning() {
  std::string text = "rejected " + summary().text();
  if (policy_.file != nullptr && policy_.file->takes_rows())
    return fmt::format("{}; see '{}'", text, policy_.file->path().string());
  each([&](const Row& row) {
    text += fmt::format("; the first is {}: {}", origins_.place_of(row.number), row.detail);
    return false;
  });
  return text;
}

}  // namespace omnigraph
