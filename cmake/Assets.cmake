# Makes a header of each text file in an assets/ folder: "lib/format/assets/page.css.hpp" declares
# omnigraph::assets::page_css, which is that file's text.
file(GLOB assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib/*/assets/*)
foreach(asset ${assets})
  get_filename_component(name ${asset} NAME)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${PROJECT_SOURCE_DIR}/${asset} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${asset})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${asset}.hpp @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace omnigraph::assets {
inline constexpr std::string_view @name@ = R"asset(@text@)asset";
}
]])
endforeach()
