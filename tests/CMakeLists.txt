find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_custom_target(unit_tests)

add_subdirectory(support)
add_subdirectory(interop/bytes/probe)
add_subdirectory(bench/journal)
add_subdirectory(bench/mirror/tools)
add_subdirectory(simulation)
add_subdirectory(fuzz)

# One test program for each folder under unit/.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS unit/CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
