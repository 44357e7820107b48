find_package(Threads REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_package(OpenSSL 3 REQUIRED)
find_package(Protobuf REQUIRED)  # Module mode: Debian ships no config file.

# gRPC would take the value that pkg-config cached below for its own, and skip a target that it needs.
set(re2_FOUND FALSE)
foreach(package gRPC Boost prometheus-cpp yaml-cpp Snappy fmt CLI11 nlohmann_json simdjson)
  find_package(${package} CONFIG REQUIRED)
endforeach()

find_package(PkgConfig REQUIRED)
foreach(package libzstd liblz4 libxxhash libisal libdeflate re2 krb5 krb5-gssapi avro-c)
  pkg_check_modules(${package} REQUIRED IMPORTED_TARGET GLOBAL ${package})
endforeach()

# CMake treats the -isystem among Kerberos's flags differently once they are cached. A second run would then
# rebuild and relink, and lint makes one while the tests are running the program.
foreach(package krb5 krb5-gssapi)
  pkg_get_variable(headers ${package} includedir)
  set_target_properties(PkgConfig::${package} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${headers}" INTERFACE_COMPILE_OPTIONS "")
endforeach()
