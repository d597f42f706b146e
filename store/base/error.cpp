#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>
#include "omnigraph/error.hpp"

namespace omnigraph {

const ErrorTraits& traits_of(ErrorKind kind) {
  static constexpr std::array<ErrorTraits, 14> table{{
      {1, 400, "bad_request", true},   // bad_request
      {1, 401, "unauthorized", true},  // unauthorized
      {1, 403, "forbidden", true},     // forbidden
      {1, 404, "not_found", true},     // not_found
      {1, 413, "bad_request", true},   // over_limit
      {1, 500, "internal", true},      // internal
      {2, 400, "bad_request", false},  // usage
      {3, 400, "bad_request", true},   // rejected_position
      {4, 412, "", true},              // precondition
      {5, 409, "conflict", true},      // conflict
      {6, 410, "gone", true},          // gap
      {7, 0, "", true},                // check_failed
      {8, 0, "handler_failed", true},  // handler_failed
      {75, 503, "", false},            // busy
  }};
  return table.at(static_cast<std::size_t>(kind));
}

Error::Error(ErrorKind error_kind, const std::string& message, std::string next_step)
    : std::runtime_error{message}, kind{error_kind}, hint{std::move(next_step)} {}

Error::Error(ErrorKind error_kind, const std::string& message, std::string next_step,
             ErrorDetails error_details)
    : Error{error_kind, message, std::move(next_step)} {
  details = std::move(error_details);
}

Error Error::reworded(const std::string& message, std::string next_step) const {
  Error error = *this;
  static_cast<std::runtime_error&>(error) = std::runtime_error{message};
  error.hint = std::move(next_step);
  return error;
}

Error over_limit(std::string_view resource, std::uint64_t limit, std::uint64_t actual,
                 std::string hint) {
  return {
      ErrorKind::over_limit,
      fmt::format("resource limit exceeded for {}: actual {}, limit {}", resource, actual, limit),
      std::move(hint),
      {.resource_limit = {{std::string{resource}, limit, actual}}}};
}

Error damaged_store(std::string_view what) {
  return {ErrorKind::internal, fmt::format("the store is damaged: {}", what),
          "run 'omnigraph journal verify', and restore a backup"};
}

Error io_error(std::string_view action, std::string_view name) {
  const int code = errno;
  const auto message =
      fmt::format("cannot {} {}: {}", action, name, std::generic_category().message(code));
  switch (code) {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
      return {ErrorKind::bad_request, message, "check the path"};
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return {ErrorKind::internal, message, "free some space and run the command again"};
    case EACCES:
    case EROFS:
      return {ErrorKind::internal, message, "check the permissions of the file and its directory"};
    case EMFILE:
    case ENFILE:
      return {ErrorKind::internal, message, "raise the limit on open files with 'ulimit -n'"};
    default:
      return {ErrorKind::internal, message};
  }
}

}  // namespace omnigraph
