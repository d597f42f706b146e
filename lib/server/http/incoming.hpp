#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/server/http/request.hpp"
#include "lib/server/reply.hpp"

struct MHD_Connection;

namespace omnigraph {

/// A request while libmicrohttpd parses it. This adds our limits on size, and refuses what the
/// library accepts although a proxy in front could disagree on where it ends.
class IncomingRequest {
 public:
  IncomingRequest(std::string target, int socket);

  [[nodiscard]] bool has_head() const { return !request_.method.empty(); }
  void read_head(MHD_Connection* connection, std::string_view method, std::string_view version);
  void add_to_body(std::string_view bytes);
  [[nodiscard]] bool has_body() const;

  /// The answer, if what has come so far is no request or is too large.
  [[nodiscard]] const std::optional<Reply>& refusal() const { return refusal_; }
  /// Requires: all of it has come, and there is no refusal.
  [[nodiscard]] const HttpRequest& accept();
  [[nodiscard]] bool accepted() const { return accepted_; }

 private:
  [[nodiscard]] bool split_target();
  [[nodiscard]] bool has_one_length() const;
  void refuse(int status, const std::string& message);
  void check_body_size(std::uint64_t size);

  std::string target_;
  HttpRequest request_;
  std::optional<Reply> refusal_;
  bool accepted_ = false;
};

}  // namespace omnigraph
