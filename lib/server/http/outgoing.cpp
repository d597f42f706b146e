#include "lib/server/http/outgoing.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <future>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "lib/client/headers.hpp"
#include "omnigraph/graph.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t stream_block_bytes = std::size_t{64} << 10;

/// The library pulls a body, and a reader of the graph pushes one. A pipe and a thread join them.
class PipedBody {
 public:
  PipedBody(std::function<void(Output&)> write, File read_end, File write_end)
      : writer_{std::async(std::launch::async, fill, std::move(write), std::move(write_end))},
        read_end_{std::move(read_end)} {}

  static ssize_t read(void* body, std::uint64_t /*position*/, char* buffer, std::size_t size) try {
    PipedBody& self = *static_cast<PipedBody*>(body);
    if (const std::size_t count = self.read_end_.read({buffer, size}); count > 0)
      return static_cast<ssize_t>(count);
    self.writer_.get();
    return MHD_CONTENT_READER_END_OF_STREAM;
  } catch (const std::exception&) {
    // The status has gone out, so this can only be logged.
    std::ignore = error_for_client();
    return MHD_CONTENT_READER_END_WITH_ERROR;
  }

 private:
  static void fill(const std::function<void(Output&)>& write, File pipe) {
    Output out{pipe};
    write(out);
    out.flush();
  }

  std::future<void> writer_;
  File read_end_;  ///< It closes first, which ends a writer that is not done.
};

using MhdResponse = std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)>;

// From here on the library frees `source`, once it has sent or dropped the response.
template <class Source>
MhdResponse owning(std::unique_ptr<Source> source, MHD_Response* response) {
  if (response == nullptr) throw std::bad_alloc{};
  std::ignore = source.release();
  return {response, MHD_destroy_response};
}

template <class Source>
void free_source(void* source) {
  delete static_cast<Source*>(source);
}

MhdResponse response_with_body_of(Reply reply) {
  if (reply.stream) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw server_busy();
    auto stream = std::make_unique<PipedBody>(
        std::move(reply.stream), File::adopt(ends[0], "a reply"), File::adopt(ends[1], "a reply"));
    MHD_Response* response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, stream_block_bytes, PipedBody::read,
                                          stream.get(), free_source<PipedBody>);
    return owning(std::move(stream), response);
  }
  auto kept = std::make_unique<Reply>(std::move(reply));
  std::vector<MHD_IoVec> pieces;
  pieces.reserve(kept->body.size());
  for (const std::string& piece : kept->body) pieces.push_back({piece.data(), piece.size()});
  MHD_Response* response = MHD_create_response_from_iovec(
      pieces.data(), static_cast<unsigned>(pieces.size()), free_source<Reply>, kept.get());
  return owning(std::move(kept), response);
}

}  // namespace

MHD_Result queue_reply(MHD_Connection* connection, Reply reply, bool last) {
  const auto status = static_cast<unsigned>(reply.status);
  auto headers = std::move(reply.headers);
  headers.try_emplace("Content-Type", "application/json");
  headers.emplace(release_header, release_version());
  if (last) headers.emplace("Connection", "close");
  const MhdResponse response = response_with_body_of(std::move(reply));
  for (const auto& [name, value] : headers)
    MHD_add_response_header(response.get(), name.c_str(), value.c_str());
  return MHD_queue_response(connection, status, response.get());
}

}  // namespace omnigraph
