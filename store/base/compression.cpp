#include "store/base/compression.hpp"

#include <zstd.h>

#include <memory>
#include <new>

#include "omnigraph/error.hpp"

namespace omnigraph::store {
namespace {

// Far above the largest change, and a bound on what a damaged frame can ask for.
constexpr unsigned long long max_frame_content = 1ULL << 31;

}  // namespace

void compress(std::string_view bytes, std::string& out) {
  thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context{
      ZSTD_createCCtx(), ZSTD_freeCCtx};
  if (!context) throw std::bad_alloc{};
  out.resize(ZSTD_compressBound(bytes.size()));
  const std::size_t size =
      ZSTD_compressCCtx(context.get(), out.data(), out.size(), bytes.data(), bytes.size(), 1);
  // With room for the worst case, only memory can run out.
  if (ZSTD_isError(size) != 0) throw std::bad_alloc{};
  out.resize(size);
}

std::size_t decompressed_size(std::string_view frame) {
  return ZSTD_getFrameContentSize(frame.data(), frame.size());
}

void decompress(std::string_view frame, std::string& out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context{
      ZSTD_createDCtx(), ZSTD_freeDCtx};
  if (!context) throw std::bad_alloc{};
  const std::size_t size = decompressed_size(frame);
  if (size <= max_frame_content) out.resize(size);
  if (size > max_frame_content || ZSTD_decompressDCtx(context.get(), out.data(), out.size(),
                                                      frame.data(), frame.size()) != size) {
    throw damaged_store("a compressed record cannot be read");
  }
}

}  // namespace omnigraph::store
