#include "tests/support/memory_disk.hpp"

#include <algorithm>

namespace ferry::test {
namespace {

// The root is the empty path.
std::string parent_of(const std::string& path) {
    return path.substr(0, path.rfind('/'));
}

bool is_within(const std::string& path, const std::string& top) {
    return path == top || path.starts_with(top + '/');
}

}  // namespace

class memory_disk::handle final : public file {
public:
    handle(memory_disk& owner, std::shared_ptr<inode> node) : owner_{owner}, node_{std::move(node)} {
        ++owner_.open_files_;
    }
    handle(const handle&) = delete;
    handle& operator=(const handle&) = delete;

    ~handle() override {
        const std::lock_guard held{owner_.mutex_};
        --owner_.open_files_;
        node_->locked = node_->locked && !holds_lock_;
    }

    result<std::size_t> read_at(std::uint64_t position, byte_span into) override {
        const std::lock_guard held{owner_.mutex_};
        const std::string& contents = node_->contents;
        return contents.copy(reinterpret_cast<char*>(into.data()), into.size(),
                             std::min(position, contents.size()));
    }

    result<> write_at(std::uint64_t position, std::span<const byte_view> pieces) override {
        const std::lock_guard held{owner_.mutex_};
        std::string bytes;
        for (const byte_view piece : pieces) {
            bytes += as_text(piece);
        }
        const bool was_dead = owner_.dead();
        result<> outcome = owner_.change();
        if (!outcome) {
            bytes.resize(was_dead ? 0 : bytes.size() / 2);
        }
        std::string& contents = node_->contents;
        const std::uint64_t end_max = contents.size() + owner_.space("")->free_bytes;
        if (position + bytes.size() > end_max) {
            bytes.resize(end_max - std::min(position, end_max));
            outcome = fail(error_kind::disk_full, "no space left");
        }
        if (!bytes.empty()) {
            contents.resize(std::max(contents.size(), position + bytes.size()));
            contents.replace(position, bytes.size(), bytes);
        }
        return outcome;
    }

    result<> truncate(std::uint64_t size) override {
        const std::lock_guard held{owner_.mutex_};
        TRY(owner_.change());
        node_->contents.resize(size);
        return {};
    }

    result<> sync() override {
        const std::lock_guard held{owner_.mutex_};
        TRY(owner_.change());
        ++owner_.file_syncs_;
        node_->synced = node_->contents;
        return {};
    }

    result<std::uint64_t> size() override {
        const std::lock_guard held{owner_.mutex_};
        return node_->contents.size();
    }

    result<> lock() override {
        const std::lock_guard held{owner_.mutex_};
        holds_lock_ = !std::exchange(node_->locked, true);
        return holds_lock_ ? result<>{} : fail(error_kind::in_use, "locked");
    }

private:
    memory_disk& owner_;
    std::shared_ptr<inode> node_;
    bool holds_lock_ = false;
};

memory_disk::memory_disk() : names_{{"", std::make_shared<inode>(true)}}, synced_names_{names_} {}

result<std::unique_ptr<file>> memory_disk::open(const std::string& path, open_mode mode) {
    const std::lock_guard held{mutex_};
    if (!has(path) && (mode == open_mode::existing || !has(parent_of(path)))) {
        return fail(error_kind::not_found, "there is no {}", path);
    }
    if (!has(path) || mode == open_mode::create_empty) {
        TRY(change());
        names_.try_emplace(path, std::make_shared<inode>()).first->second->contents.clear();
    }
    return std::make_unique<handle>(*this, names_.at(path));
}

result<> memory_disk::create_directories(const std::string& path) {
    const std::lock_guard held{mutex_};
    for (std::string missing = path; !has(missing); missing = parent_of(missing)) {
        TRY(change());
        names_[missing] = std::make_shared<inode>(true);
    }
    return {};
}

result<std::vector<directory_entry>> memory_disk::list(const std::string& path) {
    const std::lock_guard held{mutex_};
    if (!has(path)) {
        return fail(error_kind::not_found, "there is no {}", path);
    }
    std::vector<directory_entry> entries;
    for (const auto& [name, node] : names_) {
        if (!name.empty() && parent_of(name) == path) {
            entries.push_back({name.substr(path.size() + 1), node->is_directory});
        }
    }
    return entries;
}

result<> memory_disk::rename(const std::string& from, const std::string& to) {
    const std::lock_guard held{mutex_};
    if (!has(from)) {
        return fail(error_kind::not_found, "there is no {}", from);
    }
    TRY(change());
    for (const auto& [name, node] : name_map{names_}) {
        if (is_within(name, from)) {
            names_[to + name.substr(from.size())] = node;
            names_.erase(name);
        }
    }
    return {};
}

result<> memory_disk::remove(const std::string& path) {
    const std::lock_guard held{mutex_};
    TRY(change());
    std::erase_if(names_, [&](const auto& entry) { return is_within(entry.first, path); });
    return {};
}

result<> memory_disk::sync_directory(const std::string& path) {
    const std::lock_guard held{mutex_};
    if (path.ends_with("/..")) {
        return sync_directory(parent_of(parent_of(path)));
    }
    TRY(change());
    const auto is_entry = [&](const auto& entry) {
        return !entry.first.empty() && parent_of(entry.first) == path;
    };
    std::erase_if(synced_names_, is_entry);
    std::ranges::copy_if(names_, std::inserter(synced_names_, synced_names_.end()), is_entry);
    return {};
}

result<disk_space> memory_disk::space(const std::string& /*path*/) {
    const std::lock_guard held{mutex_};
    return disk_space{capacity_, capacity_ - std::min(capacity_, used_bytes())};
}

void memory_disk::cut_power(random_source* tearing) {
    names_.clear();
    for (const auto& [name, node] : synced_names_) {
        if (name.empty() || has(parent_of(name))) {
            if (tearing != nullptr && node->contents.starts_with(node->synced)) {
                const std::size_t unsynced = node->contents.size() - node->synced.size();
                node->synced.append(node->contents, node->synced.size(), tearing->below(unsynced + 1));
            }
            node->contents = node->synced;
            names_[name] = node;
        }
    }
    synced_names_ = names_;
    revive();
}

void memory_disk::lose_unsynced_sectors(random_source& chance) {
    constexpr std::size_t sector_bytes = 512;
    for (const auto& [name, node] : names_) {
        std::string& contents = node->contents;
        for (std::size_t at = node->synced.size(); at < contents.size();) {
            const std::size_t count = std::min(sector_bytes - at % sector_bytes, contents.size() - at);
            if (chance.below(2) == 0) {
                contents.replace(at, count, count, '\0');
            }
            at += count;
        }
    }
}

std::vector<std::string> memory_disk::paths_ending(std::string_view suffix) const {
    std::vector<std::string> paths;
    for (const auto& [name, node] : names_) {
        if (name.ends_with(suffix)) {
            paths.push_back(name);
        }
    }
    return paths;
}

result<> memory_disk::change() {
    if (changes_left_) {
        changes_left_ = std::max(*changes_left_ - 1, -1);
    }
    return dead() ? fail(error_kind::io, "the disk is dead") : result<>{};
}

std::uint64_t memory_disk::used_bytes() const {
    std::uint64_t used = 0;
    for (const auto& [name, node] : names_) {
        used += node->contents.size();
    }
    return used;
}

}  // namespace ferry::test
