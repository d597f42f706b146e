#include "lib/client/http_client.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <utility>

#include "lib/io/process.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/graph.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;
using CurlClock = std::chrono::steady_clock;

template <auto Free>
struct CurlDeleter {
  void operator()(auto* handle) const { Free(handle); }
};
template <class Handle, auto Free>
using CurlOwned = std::unique_ptr<Handle, CurlDeleter<Free>>;

std::chrono::seconds allowed_silence() {
  const std::string text = environment("OMNIGRAPH_HTTP_TIMEOUT").value_or("30s");
  try {
    if (const auto span = parse_duration(text); span > 0s && span <= 24h) return span;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the message below names the variable.
  }
  throw Error{ErrorKind::usage, "OMNIGRAPH_HTTP_TIMEOUT is not an age from 1s to 1d",
              "write it as 30s or 5m"};
}

// Without a slash at its end.
std::string plain_url(const std::string& text) {
  const CurlOwned<CURLU, curl_url_cleanup> url{curl_url()};
  const auto part = [&](CURLUPart which) -> std::optional<std::string> {
    char* found = nullptr;
    if (curl_url_get(url.get(), which, &found, 0) != CURLUE_OK) return std::nullopt;
    return CurlOwned<char, curl_free>{found}.get();
  };
  if (curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_DISALLOW_USER) != CURLUE_OK ||
      (part(CURLUPART_SCHEME) != "http" && part(CURLUPART_SCHEME) != "https") ||
      text.find_first_of("?#") != std::string::npos) {
    // The text may hold a password.
    throw Error{ErrorKind::bad_request, "the server's address is not a URL",
                "write http://HOST:PORT or https://HOST"};
  }
  const std::string whole = part(CURLUPART_URL).value_or("");
  return whole.substr(0, whole.find_last_not_of('/') + 1);
}

bool may_pass(CURLcode code) {
  constexpr std::array passing{CURLE_COULDNT_RESOLVE_PROXY,
                               CURLE_COULDNT_RESOLVE_HOST,
                               CURLE_COULDNT_CONNECT,
                               CURLE_SSL_CONNECT_ERROR,
                               CURLE_OPERATION_TIMEDOUT,
                               CURLE_SEND_ERROR,
                               CURLE_RECV_ERROR,
                               CURLE_GOT_NOTHING,
                               CURLE_PARTIAL_FILE,
                               CURLE_HTTP2,
                               CURLE_HTTP2_STREAM};
  return std::ranges::count(passing, code) > 0;
}

class CurlClient {
 public:
  explicit CurlClient(const std::string& url) : url_{plain_url(url)}, silence_{allowed_silence()} {
    if (!easy_ || !multi_) throw Error{ErrorKind::internal, "libcurl cannot start"};
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_USERAGENT, fmt::format("omnigraph/{}", release_version()).c_str());
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_BUFFERSIZE, 256L << 10);
    set(CURLOPT_CONNECTTIMEOUT, long{std::min<std::chrono::seconds>(silence_, 10s).count()});
    set(CURLOPT_ERRORBUFFER, reason_.data());
    set(CURLOPT_HEADERFUNCTION, &pass_to<&CurlClient::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &pass_to<&CurlClient::take_body>);
    set(CURLOPT_WRITEDATA, this);
    // The curl command reads these variables, but its library does not. The later one wins.
    for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
      if (const auto file = environment(name)) {
        set(CURLOPT_CAINFO, file->c_str());
        set(CURLOPT_PROXY_CAINFO, file->c_str());
      }
    }
    if (const auto folder = environment("SSL_CERT_DIR")) {
      set(CURLOPT_CAPATH, folder->c_str());
      set(CURLOPT_PROXY_CAPATH, folder->c_str());
    }
  }

  HttpAnswer attempt(const HttpCall& call) {
    CurlOwned<curl_slist, curl_slist_free_all> headers;
    const auto add = [&](const char* line) {
      headers.reset(curl_slist_append(headers.release(), line));
    };
    for (const std::string& line : call.headers) add(line.c_str());
    set(CURLOPT_HTTPGET, 1L);
    if (call.body) {
      add("Content-Type: application/json");
      set(CURLOPT_POSTFIELDS, call.body->c_str());
    }
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_URL, (url_ + call.target).c_str());

    call_ = &call;
    answer_ = {};
    reason_[0] = '\0';
    deadline_ = CurlClock::now() + silence_ + call.held;
    curl_multi_add_handle(multi_.get(), easy_.get());
    const CURLcode result = transfer();
    curl_multi_remove_handle(multi_.get(), easy_.get());
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
    activity::throw_if_interrupted();
    if (result != CURLE_OK) answer_.outage = outage_or_throw(result);
    return std::move(answer_);
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  [[nodiscard]] long number(CURLINFO which) const {
    long value = 0;
    curl_easy_getinfo(easy_.get(), which, &value);
    return value;
  }

  // No exception may cross libcurl, and the time that a receiver takes is not the server's.
  template <void (CurlClient::*Take)(std::string_view)>
  static std::size_t pass_to(char* data, std::size_t /*one*/, std::size_t size, void* target) {
    CurlClient& self = *static_cast<CurlClient*>(target);
    try {
      (self.*Take)({data, size});
      self.deadline_ = CurlClock::now() + self.silence_;
      return size;
    } catch (...) {
      self.thrown_ = std::current_exception();
      return size + 1;
    }
  }

  void take_header(std::string_view line) {
    answer_.status = static_cast<int>(number(CURLINFO_RESPONSE_CODE));
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos)
      answer_.headers[lowered(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  }

  void take_body(std::string_view bytes) {
    if (answer_.status != 200 || !call_->receive) {
      answer_.body += bytes;
    } else if (!bytes.empty()) {
      answer_.streamed = true;
      call_->receive(answer_, bytes);
    }
  }

  // Driven in short steps, so that an interrupt is seen at once.
  CURLcode transfer() {
    while (!activity::interrupt_requested()) {
      int count = 0;
      if (curl_multi_perform(multi_.get(), &count) != CURLM_OK) return CURLE_FAILED_INIT;
      if (const CURLMsg* done = curl_multi_info_read(multi_.get(), &count))
        return done->data.result;
      if (CurlClock::now() > deadline_) return CURLE_OPERATION_TIMEDOUT;
      curl_multi_poll(multi_.get(), nullptr, 0, 100, nullptr);
    }
    return CURLE_ABORTED_BY_CALLBACK;
  }

  [[nodiscard]] std::string outage_or_throw(CURLcode code) const {
    const std::string reason = reason_[0] != '\0' ? reason_.data() : curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
      throw Error{ErrorKind::internal,
                  fmt::format("the certificate of {} is not trusted: {}", url_, reason),
                  fmt::format("for a private authority, set {} to its certificate",
                              environment("CURL_CA_BUNDLE") ? "CURL_CA_BUNDLE" : "SSL_CERT_FILE")};
    }
    const long tunnel = number(CURLINFO_HTTP_CONNECTCODE);
    if (tunnel >= 300 && tunnel < 500) {
      throw Error{ErrorKind::internal,
                  fmt::format("the proxy refused to connect to {}, with status {}", url_, tunnel),
                  "check https_proxy and no_proxy"};
    }
    if (!may_pass(code)) {
      throw Error{ErrorKind::internal, fmt::format("no answer from {}: {}", url_, reason),
                  "check --server, and the proxy variables"};
    }
    return answer_.status != 0 ? fmt::format("the answer from {} was cut off: {}", url_, reason)
                               : fmt::format("no answer from {}: {}", url_, reason);
  }

  std::string url_;
  std::chrono::seconds silence_;
  std::array<char, CURL_ERROR_SIZE> reason_{};
  CurlOwned<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
  CurlOwned<CURLM, curl_multi_cleanup> multi_{curl_multi_init()};

  const HttpCall* call_ = nullptr;
  HttpAnswer answer_;
  CurlClock::time_point deadline_;
  std::exception_ptr thrown_;
};

}  // namespace

std::optional<std::string> HttpAnswer::header(std::string_view name) const {
  const auto found = headers.find(lowered(name));
  return found == headers.end() ? std::nullopt : std::optional{found->second};
}

HttpClient make_http_client(const std::string& url) {
  return std::bind_front(&CurlClient::attempt, std::make_shared<CurlClient>(url));
}

}  // namespace omnigraph
