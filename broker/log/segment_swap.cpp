#include "broker/log/segment_swap.hpp"

#include "broker/log/file_names.hpp"
#include "broker/log/segment.hpp"

namespace ferry::broker {
namespace {

constexpr std::string_view swap_suffix = ".swap";

std::string swap_path(const std::string& directory, std::int64_t base, std::int64_t end) {
    return fmt::format("{}/{:020}.{:020}{}", directory, base, end, swap_suffix);
}

result<> finish_swap(disk& files, const std::string& directory, std::int64_t base, std::int64_t end) {
    TRY_ASSIGN(const auto entries, files.list(directory));
    for (const directory_entry& entry : entries) {
        const auto offset = file_names::offset_in(entry.name, file_names::log);
        if (offset && base < *offset && *offset < end) {
            TRY(remove_segment_files(files, directory, *offset));
        }
    }
    for (const std::string_view suffix :
         {file_names::offset_index, file_names::time_index, file_names::transaction_index}) {
        const auto moved = files.rename(file_names::path_at(directory, base, suffix, file_names::cleaned),
                                        file_names::path_at(directory, base, suffix));
        if (!moved && moved.error().kind != error_kind::not_found) {
            return moved;
        }
    }
    TRY(files.sync_directory(directory));
    TRY(files.rename(swap_path(directory, base, end), file_names::path_at(directory, base, file_names::log)));
    return files.sync_directory(directory);
}

}  // namespace

result<> swap_in_cleaned(disk& files, const std::string& directory, std::int64_t base, std::int64_t end) {
    // If there are no aborted transactions now, an empty list must still replace the old one.
    const auto cleaned = [&](std::string_view suffix) {
        return file_names::path_at(directory, base, suffix, file_names::cleaned);
    };
    if (files.open(file_names::path_at(directory, base, file_names::transaction_index),
                   open_mode::existing)) {
        TRY(files.open(cleaned(file_names::transaction_index), open_mode::create_if_missing));
    }
    TRY(files.sync_directory(directory));
    TRY(files.rename(cleaned(file_names::log), swap_path(directory, base, end)));
    TRY(files.sync_directory(directory));
    return finish_swap(files, directory, base, end);
}

result<> settle_swaps(disk& files, const std::string& directory) {
    TRY_ASSIGN(const auto entries, files.list(directory));
    for (const directory_entry& entry : entries) {
        const std::string_view name = entry.name;
        if (name.ends_with(swap_suffix) && name.size() > file_names::offset_digits) {
            const auto base = parse_whole_number(name.substr(0, file_names::offset_digits));
            const auto end = file_names::offset_in(name.substr(file_names::offset_digits + 1), swap_suffix);
            if (base && end) {
                TRY(finish_swap(files, directory, *base, *end));
            }
        }
    }
    for (const directory_entry& entry : entries) {
        if (entry.name.ends_with(file_names::cleaned)) {
            TRY(files.remove(directory + '/' + entry.name));
        }
    }
    return {};
}

}  // namespace ferry::broker
