# Each folder may use only the ones above it.
add_subdirectory(server)
add_subdirectory(coordination)
add_subdirectory(groups)
add_subdirectory(transactions)
add_subdirectory(handlers)
