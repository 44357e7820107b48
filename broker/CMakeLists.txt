# Each folder may use only the ones above it.
add_subdirectory(server)
