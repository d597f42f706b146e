#include "lib/import/read/workbook/xml.hpp"

#include <expat.h>
#include <fmt/format.h>
#include <malloc.h>

#include <cstdlib>
#include <exception>
#include <memory>
#include "lib/import/read/faults.hpp"

namespace omnigraph::importing {
namespace {

/// One bound on expat's memory covers long tags, deep nesting and endless different names.
constexpr std::size_t max_markup_bytes = std::size_t{32} << 20;
thread_local std::size_t markup_bytes = 0;

void* resize_markup(void* block, std::size_t size) {
  const std::size_t others = markup_bytes - ::malloc_usable_size(block);
  void* const moved = others + size > max_markup_bytes ? nullptr : std::realloc(block, size);
  if (moved != nullptr) markup_bytes = others + ::malloc_usable_size(moved);
  return moved;
}

void free_markup(void* block) {
  markup_bytes -= ::malloc_usable_size(block);
  std::free(block);
}

std::string_view local_name(const char* name) {
  const char* end = name;
  for (; *end != 0; ++end) {
    if (*end == ':') name = end + 1;
  }
  return {name, end};
}

struct XmlRun {
  XML_Parser parser;
  const XmlHandler& handler;
  std::exception_ptr failure;

  // No exception may pass through the library.
  template <class Step>
  static void guarded(void* data, const Step& step) noexcept {
    XmlRun& run = *static_cast<XmlRun*>(data);
    try {
      if (!run.failure) step(run.handler);
    } catch (...) {
      run.failure = std::current_exception();
      XML_StopParser(run.parser, XML_FALSE);
    }
  }
};

}  // namespace

std::string_view XmlAttributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == name) return pair[1];
  }
  return {};
}

void read_xml(const ByteStream& bytes, const std::string& name, const XmlHandler& handler) {
  static constexpr XML_Memory_Handling_Suite memory{
      [](std::size_t size) { return resize_markup(nullptr, size); }, resize_markup, free_markup};
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser{
      XML_ParserCreate_MM(nullptr, &memory, nullptr), XML_ParserFree};
  if (!parser) throw std::bad_alloc{};
  XmlRun run{parser.get(), handler, nullptr};
  XML_SetUserData(run.parser, &run);
  XML_SetStartElementHandler(run.parser, [](void* data, const char* element, const char** pairs) {
    XmlRun::guarded(data, [&](auto& to) { to.open(local_name(element), XmlAttributes{pairs}); });
  });
  XML_SetEndElementHandler(run.parser, [](void* data, const char* element) {
    XmlRun::guarded(data, [&](auto& to) { to.close(local_name(element)); });
  });
  XML_SetCharacterDataHandler(run.parser, [](void* data, const char* text, int size) {
    XmlRun::guarded(data, [&](auto& to) { to.text({text, static_cast<std::size_t>(size)}); });
  });
  XML_SetStartDoctypeDeclHandler(run.parser,
                                 [](void* data, const char*, const char*, const char*, int) {
                                   XML_StopParser(static_cast<XmlRun*>(data)->parser, XML_FALSE);
                                 });

  for (bool is_last = false; !is_last;) {
    const std::string_view part = bytes();
    is_last = part.empty();
    if (XML_Parse(run.parser, part.data(), static_cast<int>(part.size()), is_last ? 1 : 0) ==
        XML_STATUS_OK) {
      continue;
    }
    if (run.failure) std::rethrow_exception(run.failure);
    const XML_Error code = XML_GetErrorCode(run.parser);
    if (code == XML_ERROR_NO_MEMORY) {
      throw over_limit("markup_bytes", max_markup_bytes, max_markup_bytes + 1,
                       fmt::format("{} has tags that no spreadsheet writes", name));
    }
    throw unreadable(
        fmt::format("{} is damaged: {}", name,
                    code == XML_ERROR_ABORTED ? "it has a DOCTYPE" : XML_ErrorString(code)),
        "fetch the file again, or save it again in a spreadsheet");
  }
}

}  // namespace omnigraph::importing
