// librdkafka in the benchmark's roles for which Python is too slow. Each uses the first PARTITIONS of its
// topics.

#include <chrono>
#include <csignal>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <thread>

#include <librdkafka/rdkafkacpp.h>
#include <xxhash.h>

namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using settings = std::map<std::string, std::string>;
using message = std::unique_ptr<RdKafka::Message>;

constexpr auto usage = R"(Usage: stock_client ROLE BOOTSTRAP OPTION PARTITIONS TOPIC...
  digest  prints each partition's count and hash. OPTION is the isolation level
  probe   prints when each record was written and read, until SIGTERM. OPTION is the isolation level
  load    writes records that hold the time, until SIGTERM. OPTION is their number a second
  copy    consumes and produces, until SIGTERM. OPTION is CODEC,TARGET_BOOTSTRAP,TARGET_TOPIC
)";

volatile std::sig_atomic_t is_told_to_stop = 0;

struct assignment {
    std::string bootstrap;
    std::string option;
    std::int32_t partitions = 0;
    std::vector<std::string> topics;

    [[nodiscard]] std::size_t size() const { return topics.size() * partitions; }
};

template <class Client>
Client* make_client(const settings& chosen) {
    const std::unique_ptr<RdKafka::Conf> conf{RdKafka::Conf::create(RdKafka::Conf::CONF_GLOBAL)};
    std::string problem;
    for (const auto& [key, value] : chosen) {
        conf->set(key, value, problem);
    }
    Client* const client = problem.empty() ? Client::create(conf.get(), problem) : nullptr;
    return client != nullptr ? client : throw std::runtime_error{problem};
}

// Clients are never destroyed: the process ends instead, which is much quicker.
RdKafka::KafkaConsumer& reader_of(const assignment& work, settings chosen) {
    chosen.insert({{"bootstrap.servers", work.bootstrap},
                   {"group.id", "bench"},
                   {"enable.auto.commit", "false"},
                   {"enable.auto.offset.store", "false"},
                   {"queued.min.messages", "10000000"},
                   {"queued.max.messages.kbytes", "1000000"},
                   {"receive.message.max.bytes", "1000000000"}});
    auto& consumer = *make_client<RdKafka::KafkaConsumer>(chosen);
    std::vector<RdKafka::TopicPartition*> partitions;
    for (const std::string& topic : work.topics) {
        for (std::int32_t number = 0; number < work.partitions; ++number) {
            partitions.push_back(RdKafka::TopicPartition::create(topic, number, 0));
        }
    }
    consumer.assign(partitions);
    return consumer;
}

void write(RdKafka::Producer& producer, const std::string& topic, std::int32_t partition, void* value,
           std::size_t size, std::int64_t timestamp) {
    while (producer.produce(topic, partition, RdKafka::Producer::RK_MSG_COPY, value, size, nullptr, 0,
                            timestamp, nullptr) == RdKafka::ERR__QUEUE_FULL) {
        producer.poll(1);
    }
}

void digest(const assignment& work) {
    auto& consumer = reader_of(
        work,
        {{"isolation.level", work.option}, {"enable.partition.eof", "true"}, {"fetch.wait.max.ms", "10"}});
    std::map<std::string, std::vector<std::pair<std::int64_t, XXH64_hash_t>>, std::less<>> found;
    for (const std::string& topic : work.topics) {
        found[topic].resize(work.partitions);
    }
    for (std::size_t finished = 0; finished < work.size();) {
        const message next{consumer.consume(60'000)};
        if (next->err() == RdKafka::ERR__PARTITION_EOF) {
            ++finished;
        } else if (next->err() != RdKafka::ERR_NO_ERROR) {
            throw std::runtime_error{next->errstr()};
        } else {
            auto& [count, hash] = found.at(next->topic_name())[next->partition()];
            ++count;
            hash = XXH3_64bits_withSeed(next->payload(), next->len(), hash + next->timestamp().timestamp);
        }
    }
    for (const std::string& topic : work.topics) {
        for (const auto& [count, hash] : found.at(topic)) {
            std::cout << count << ' ' << hash << '\n';
        }
    }
}

void probe(const assignment& work) {
    auto& consumer = reader_of(work, {{"isolation.level", work.option}});
    while (is_told_to_stop == 0) {
        const message next{consumer.consume(100)};
        if (steady_clock::rep written = 0;
            next->err() == RdKafka::ERR_NO_ERROR && next->len() >= sizeof written) {
            std::memcpy(&written, next->payload(), sizeof written);
            std::cout << written << ' ' << steady_clock::now().time_since_epoch().count() << '\n';
        }
    }
}

void load(const assignment& work) {
    auto& producer = *make_client<RdKafka::Producer>(
        {{"bootstrap.servers", work.bootstrap}, {"linger.ms", "0"}, {"enable.idempotence", "true"}});
    std::string value(1000, 'x');
    const auto pause = steady_clock::duration{1s} / std::stoi(work.option);
    auto due = steady_clock::now();
    for (std::size_t number = 0; is_told_to_stop == 0; ++number) {
        std::this_thread::sleep_until(due += pause);
        const steady_clock::rep now = steady_clock::now().time_since_epoch().count();
        std::memcpy(value.data(), &now, sizeof now);
        const std::string& topic = work.topics[number / work.partitions % work.topics.size()];
        write(producer, topic, static_cast<std::int32_t>(number % work.partitions), value.data(),
              value.size(), 0);
    }
    if (producer.flush(60'000) != RdKafka::ERR_NO_ERROR) {
        throw std::runtime_error{"some records were not acknowledged"};
    }
}

void copy(const assignment& work) {
    const std::size_t first_comma = work.option.find(',');
    const std::size_t last_comma = work.option.rfind(',');
    auto& producer = *make_client<RdKafka::Producer>(
        {{"compression.type", work.option.substr(0, first_comma)},
         {"bootstrap.servers", work.option.substr(first_comma + 1, last_comma - first_comma - 1)},
         {"enable.idempotence", "true"},
         {"batch.size", "524288"},
         {"linger.ms", "20"}});
    const std::string copy = work.option.substr(last_comma + 1);
    auto& consumer = reader_of(work, {});
    while (is_told_to_stop == 0) {
        if (const message next{consumer.consume(100)}; next->err() == RdKafka::ERR_NO_ERROR) {
            write(producer, copy, next->partition(), next->payload(), next->len(),
                  next->timestamp().timestamp);
        }
    }
}

}  // namespace

int main(int count, char** arguments) try {
    const std::map<std::string, void (*)(const assignment&)> roles{
        {"digest", digest}, {"probe", probe}, {"load", load}, {"copy", copy}};
    if (count < 6 || !roles.contains(arguments[1])) {
        std::cerr << usage;
        return 2;
    }
    std::signal(SIGTERM, [](int /*signal*/) { is_told_to_stop = 1; });
    roles.at(arguments[1])(
        {arguments[2], arguments[3], std::stoi(arguments[4]), {arguments + 5, arguments + count}});
    std::cout.flush();
    std::_Exit(0);
} catch (const std::exception& problem) {
    std::cerr << problem.what() << '\n';
    std::_Exit(1);
}
