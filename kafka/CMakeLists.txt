add_subdirectory(wire)
add_subdirectory(records)
add_subdirectory(security)
add_subdirectory(client)
