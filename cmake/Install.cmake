include(CMakePackageConfigHelpers)

install(TARGETS omnigraph omnigraph-http)
install(TARGETS omnigraph_lib omnigraph_store EXPORT omnigraph-targets)

# The public headers are omnigraph.hpp and all that it reaches.
set(header_root ${CMAKE_INSTALL_INCLUDEDIR}/omnigraph)
install(FILES lib/public/omnigraph.hpp DESTINATION ${header_root})
set(unread lib/public/omnigraph.hpp)
set(public_headers)
while(unread)
  list(POP_FRONT unread header)
  file(STRINGS ${header} included REGEX "^#include \"")
  list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
  list(REMOVE_ITEM included ${public_headers})
  list(APPEND public_headers ${included})
  list(APPEND unread ${included})
endwhile()
foreach(header ${public_headers})
  get_filename_component(folder ${header} DIRECTORY)
  install(FILES ${header} DESTINATION ${header_root}/${folder})
endforeach()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/omnigraph)
write_basic_package_version_file(omnigraph-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT omnigraph-targets NAMESPACE omnigraph:: DESTINATION ${package_dir})
install(FILES cmake/omnigraph-config.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/omnigraph-config-version.cmake DESTINATION ${package_dir})

install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/omnigraph.bash RENAME omnigraph
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/omnigraph.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh looks in one folder under /usr, and in another under every other prefix.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"(^|/_CPack_Packages/.*)/usr$\")
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${PROJECT_SOURCE_DIR}/completions/_omnigraph\"
       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/zsh/\${folder}\")")
install(FILES README.md LICENSE TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The omnigraph authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Keeps a graph with its history, and tells exactly what changed: in one commit,\nsince a cursor, or as a durable snapshot from which the feed goes on.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only a program that links the library needs these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "pkgconf, libsqlite3-dev, libfmt-dev, libsimdjson-dev, nettle-dev, libre2-dev")
include(CPack)
