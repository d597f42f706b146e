#include "lib/server/http/incoming.hpp"

#include <microhttpd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "lib/server/http/connections.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t max_request_line_bytes = std::size_t{16} << 10;
constexpr std::size_t max_head_bytes = std::size_t{32} << 10;
constexpr std::size_t max_body_bytes = std::size_t{64} << 10;

using HeaderLine = std::pair<std::string_view, std::string_view>;

std::vector<HeaderLine> header_lines(MHD_Connection* connection) {
  std::vector<HeaderLine> lines;
  // With the room reserved, nothing is thrown across the library.
  lines.reserve(static_cast<std::size_t>(
      MHD_get_connection_values(connection, MHD_HEADER_KIND, nullptr, nullptr)));
  const auto add = [](void* list, MHD_ValueKind, const char* name, const char* value) {
    static_cast<std::vector<HeaderLine>*>(list)->emplace_back(name, value != nullptr ? value : "");
    return MHD_YES;
  };
  MHD_get_connection_values(connection, MHD_HEADER_KIND, add, &lines);
  return lines;
}

bool is_one_word(std::string_view text) {
  return !text.empty() &&
         std::ranges::none_of(text, [](unsigned char c) { return c <= ' ' || c == 0x7F; });
}

// Version 0.9.75 adds a folded line to the header's name, in a copy that lies behind the value.
bool is_folded(const HeaderLine& line) {
  return std::less{}(line.second.data(), line.first.data());
}

}  // namespace

IncomingRequest::IncomingRequest(std::string target, int socket)
    : target_{std::move(target)},
      request_{.client_has_left = [socket] { return peer_has_left(socket); }} {}

void IncomingRequest::read_head(MHD_Connection* connection, std::string_view method,
                                std::string_view version) {
  request_.method = method;
  bool well_formed = true;
  for (const HeaderLine& line : header_lines(connection)) {
    const auto [field, first] = request_.headers.try_emplace(lowered(line.first));
    field->second.append(first ? "" : ", ").append(trimmed(line.second));
    well_formed = well_formed && is_one_word(line.first) && !is_folded(line) &&
                  line.second.find('\r') == std::string_view::npos &&
                  (first || field->first != "host");
  }
  const std::size_t line_bytes = method.size() + target_.size() + version.size() + 4;
  const std::size_t head_bytes =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
  if (line_bytes > max_request_line_bytes || head_bytes > max_head_bytes) {
    refuse(line_bytes > max_request_line_bytes ? 414 : 413, "the request is too large");
  } else if (version != MHD_HTTP_VERSION_1_0 && !request_.headers.contains("host")) {
    refuse(400, "the request has no Host header");
  } else if (!well_formed || !has_one_length() || !split_target()) {
    refuse(400, "the request is malformed");
  } else {
    check_body_size(parse_count(request_.header("content-length").value_or("")).value_or(0));
  }
}

bool IncomingRequest::split_target() {
  std::string_view rest = target_;
  // A target may be a whole URL, as one sends to a proxy. Its host then overrules the header.
  if (rest.starts_with("http://") || rest.starts_with("https://")) {
    rest.remove_prefix(rest.find('/') + 2);
    const std::string_view host = rest.substr(0, rest.find('/'));
    request_.headers["host"] = host;
    rest.remove_prefix(host.size());
  }
  request_.path = rest.substr(0, rest.find('?'));
  request_.query = rest.substr(std::min(rest.size(), request_.path.size() + 1));
  return is_one_word(target_) && rest.starts_with('/');
}

bool IncomingRequest::has_one_length() const {
  const auto length = request_.header("content-length");
  const auto coding = request_.header("transfer-encoding");
  if (coding) return !length && lowered(*coding) == "chunked";
  return !length || parse_count(*length);
}

bool IncomingRequest::has_body() const {
  return !request_.body.empty() || request_.headers.contains("transfer-encoding");
}

// The library takes no answer in the middle of a body, so the rest of a long one is dropped.
void IncomingRequest::add_to_body(std::string_view bytes) {
  if (!refusal_) check_body_size(request_.body.size() + bytes.size());
  if (!refusal_) request_.body += bytes;
}

void IncomingRequest::check_body_size(std::uint64_t size) {
  if (size > max_body_bytes)
    refusal_ = error_reply(over_limit("request_body_bytes", max_body_bytes, size));
}

void IncomingRequest::refuse(int status, const std::string& message) {
  refusal_.emplace(error_reply({ErrorKind::bad_request, message})).status = status;
}

const HttpRequest& IncomingRequest::accept() {
  accepted_ = true;
  return request_;
}

}  // namespace omnigraph
