#include "broker/cluster/last_run.hpp"

#include <sstream>

#include "broker/log/small_files.hpp"

namespace ferry::broker {
namespace {

constexpr std::string_view last_run_name = "/last-run";

}  // namespace

result<last_run> last_run::load(disk& files, const std::string& directory) {
    TRY_ASSIGN(const auto text, read_small_file(files, directory + std::string{last_run_name}));
    std::istringstream words{text.value_or("")};
    last_run found;
    std::string state;
    words >> found.cluster_id >> state;
    found.is_whole = state == "whole";
    std::string topic_id;
    partition_key key;
    for (std::int64_t offset = 0; words >> topic_id >> key.index >> offset;) {
        key.topic_id = kafka::uuid::parse(topic_id).value_or(kafka::uuid{});
        found.high_watermarks[key] = offset;
    }
    return words.eof() ? found : last_run{};
}

result<> last_run::store(disk& files, const std::string& directory) const {
    std::string text = fmt::format("{} {}\n", cluster_id, is_whole ? "whole" : "unsynced");
    for (const auto& [key, offset] : high_watermarks) {
        text += fmt::format("{} {} {}\n", key.topic_id.text(), key.index, offset);
    }
    TRY(replace_small_file(files, directory + std::string{last_run_name}, text));
    return files.sync_directory(directory);
}

}  // namespace ferry::broker
