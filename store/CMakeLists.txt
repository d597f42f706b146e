foreach(format 1 2 3)
  file(READ formats/format${format}.sql OMNIGRAPH_FORMAT${format}_SQL)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS formats/format${format}.sql)
endforeach()
configure_file(formats/schema_sql.hpp.in ${PROJECT_BINARY_DIR}/generated/store/schema_sql.hpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(omnigraph_store STATIC ${sources})
target_include_directories(omnigraph_store
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
         $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_features(omnigraph_store PUBLIC cxx_std_20)
target_link_libraries(omnigraph_store PRIVATE SQLite::SQLite3 PkgConfig::omnigraph_zstd fmt::fmt)
set_target_properties(omnigraph_store PROPERTIES EXPORT_NAME store)
