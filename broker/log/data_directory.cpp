#include "broker/log/data_directory.hpp"

#include <algorithm>
#include <random>

#include "broker/log/small_files.hpp"

namespace ferry::broker {
namespace {

result<directory_identity> parse_identity(const std::string& path, std::string_view text,
                                          std::int32_t node_id) {
    const auto format = parse_whole_number(value_on_line(text, "ferry.format=").value_or(""));
    const auto stored_node = parse_whole_number(value_on_line(text, "node.id=").value_or(""));
    const auto cluster_id = value_on_line(text, "cluster.id=");
    if (!format || !stored_node || !cluster_id) {
        return fail(
            error_kind::invalid,
            "{} was not made by ferry, and may be Apache Kafka's. Give the broker a directory of its own.",
            path);
    }
    if (*format > data_directory::format_version) {
        return fail(error_kind::unsupported,
                    "{} has format {}, and this ferry reads up to format {}. Use a newer ferry.", path,
                    *format, data_directory::format_version);
    }
    if (*stored_node != node_id) {
        return fail(error_kind::invalid, "{} belongs to node {}, not to node {}. Start with --node-id {}.",
                    path, *stored_node, node_id, *stored_node);
    }
    return directory_identity{std::string{*cluster_id}, node_id};
}

result<directory_identity> load_identity(disk& files, const std::string& path,
                                         const directory_identity& fresh) {
    const std::string properties = path + "/meta.properties";
    TRY_ASSIGN(const auto text, read_small_file(files, properties));
    if (text) {
        return parse_identity(path, *text, fresh.node_id);
    }
    TRY(replace_small_file(files, properties,
                           fmt::format("ferry.format={}\ncluster.id={}\nnode.id={}\n",
                                       data_directory::format_version, fresh.cluster_id, fresh.node_id)));
    TRY(files.sync_directory(path));
    TRY(files.sync_directory(path + "/.."));
    return fresh;
}

}  // namespace

result<std::shared_ptr<data_directory>> data_directory::open(disk& files, std::string path,
                                                             const directory_identity& fresh) {
    TRY(files.create_directories(path));
    TRY_ASSIGN(auto lock, files.open(path + "/.lock", open_mode::create_if_missing));
    if (const auto locked = lock->lock(); !locked) {
        if (locked.error().kind != error_kind::in_use) {
            return fail(locked.error());
        }
        return fail(error_kind::in_use,
                    "{} is in use by another broker. Stop that one, or give this one another directory.",
                    path);
    }
    TRY_ASSIGN(directory_identity identity, load_identity(files, path, fresh));
    return std::make_shared<data_directory>(files, std::move(path), std::move(lock), std::move(identity));
}

result<> data_directory::take_reserve() const {
    TRY_ASSIGN(const auto reserve, files_.open(path_ + "/.reserve", open_mode::create_if_missing));
    TRY_ASSIGN(const std::uint64_t size, reserve->size());
    if (size >= reserve_bytes) {
        return {};
    }
    TRY_ASSIGN(const disk_space space, files_.space(path_));
    if (space.free_bytes < 2 * reserve_bytes) {
        return fail(error_kind::disk_full, "{} has only {} bytes free", path_, space.free_bytes);
    }

    // Zeros would take no space on a file system that compresses.
    std::vector<std::uint8_t> noise(256 * kib);
    std::ranges::generate(noise, [engine = std::minstd_rand{}]() mutable { return engine() & 0xff; });
    const std::vector<byte_view> pieces(reserve_bytes / noise.size(), noise);
    const result<> written = reserve->write_at(0, pieces);
    if (!written) {
        TRY(release_reserve());
    }
    return written;
}

result<> data_directory::release_reserve() const {
    return files_.remove(path_ + "/.reserve");
}

}  // namespace ferry::broker
