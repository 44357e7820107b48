add_subdirectory(records)
