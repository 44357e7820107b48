#include "cli/demo/tour.hpp"

#include <algorithm>

#include <CLI/CLI.hpp>

#include "base/async/cross_thread.hpp"
#include "cli/commands/commands.hpp"
#include "cli/demo/order_reader.hpp"
#include "cli/demo/traffic.hpp"

namespace ferry::cli {
namespace {

using replicator::flow_status;

constexpr duration tour_patience = 60s;
constexpr std::int64_t first_order_in_west = 1'000'001;

// Parses and runs it as main would. It blocks.
result<exit_status> run_command_line(const std::string& line) {
    const std::string name = line.substr(0, line.find(' '));
    const std::vector<command> commands = all_commands();
    CLI::App options;
    const action run = std::ranges::find(commands, name, &command::name)->define(options);
    options.parse(line.substr(name.size()));
    return run();
}

class tour {
public:
    tour(environment& env, demo_world& world)
        : env_{env},
          world_{world},
          east_shop_{env, world.cluster_in("east")},
          west_shop_{env, world.cluster_in("west"), first_order_in_west},
          in_east_{env, world.cluster_in("east")},
          in_west_{env, world.cluster_in("west")} {}

    task<result<>> run() {
        CO_TRY(co_await an_ordinary_day());
        CO_TRY(co_await lose_east());
        CO_TRY(co_await get_east_back());
        CO_TRY(co_await go_home());
        co_return co_await count();
    }

private:
    task<result<>> an_ordinary_day() {
        chapter("A shop takes orders in east, billing reads them, and ferry mirrors both to west.");
        CO_TRY(co_await east_shop_.create_topic());
        CO_TRY(co_await sell(east_shop_, 20));
        CO_TRY(co_await in_east_.consume("billing", billed_));
        CO_TRY(co_await sell(east_shop_, 10));
        CO_TRY(
            co_await await("east-to-west", "the copy and billing's offsets", [this](const flow_status& flow) {
                return copied_by(flow) == east_shop_.acknowledged() && !flow.groups.empty() &&
                       flow.groups.front().state == replicator::group_state::synced;
            }));
        print(fmt::format("{} orders are in both regions. Billing has read {}.\n", east_shop_.acknowledged(),
                          billed_.size()));
        co_return co_await command_line("drill east-to-west");
    }

    task<result<>> lose_east() {
        chapter("East drops off the network. Its shop takes a few more orders before it goes dark.");
        CO_TRY(world_.set_cut_off("east", true));
        const std::int64_t before = east_shop_.acknowledged();
        CO_TRY(co_await sell(east_shop_, 5));
        stranded_ = east_shop_.acknowledged() - before;
        print(fmt::format("{} orders exist only in east.\n", stranded_));
        CO_TRY(co_await command_line("failover east-to-west --force --yes"));

        chapter("The shop and billing carry on in west.");
        CO_TRY(co_await sell(west_shop_, 20));
        CO_TRY(co_await in_west_.consume("billing", billed_));
        print(fmt::format("West has taken {} orders. Billing has read {} in all.\n",
                          west_shop_.acknowledged(), billed_.size()));
        co_return {};
    }

    task<result<>> get_east_back() {
        chapter("East comes back. Ferry fences it, and counts what is stranded there.");
        CO_TRY(world_.set_cut_off("east", false));
        CO_TRY(co_await await("east-to-west", "the count", [this](const flow_status& flow) {
            return !flow.failover.topics.empty() &&
                   flow.failover.topics.front().stranded_records == stranded_;
        }));
        CO_TRY(co_await command_line("rescue east-to-west --stranded append --yes"));
        chapter("East's shop is known to be closed, so the fence can go, and west's orders flow to east.");
        CO_TRY(co_await command_line("unfence east-to-west --yes"));
        CO_TRY(co_await await("west-to-east", "the reverse flow", [this](const flow_status& flow) {
            return copied_by(flow) == west_shop_.acknowledged();
        }));
        co_return co_await in_west_.consume("billing", billed_);
    }

    task<result<>> go_home() {
        chapter("The applications stop in west, and go home.");
        CO_TRY(co_await command_line("failback east-to-west --producers-stopped --yes"));
        CO_TRY(co_await sell(east_shop_, 10));
        CO_TRY(co_await in_east_.consume("billing", billed_));
        CO_TRY(co_await await("east-to-west", "the copy", [this](const flow_status& flow) {
            return copied_by(flow) == east_shop_.acknowledged();
        }));
        chapter("Nothing was wiped. Is anything missing?");
        CO_TRY(co_await command_line("verify east-to-west"));
        co_return co_await command_line("verify west-to-east");
    }

    task<result<>> count() {
        chapter("The tour's own count, by reading every order.");
        const std::int64_t taken = east_shop_.acknowledged() + west_shop_.acknowledged();
        print(fmt::format("The shop has taken {} orders.\n", taken));
        CO_TRY_ASSIGN(const order_keys east, co_await in_east_.read_all());
        CO_TRY_ASSIGN(const order_keys west, co_await in_west_.read_all());
        bool is_right = east == west && east == billed_;
        for (const auto& [who, keys] :
             {std::pair{"East holds", &east}, {"West holds", &west}, {"Billing has read", &billed_}}) {
            const auto distinct = std::ssize(std::set(keys->begin(), keys->end()));
            print(fmt::format("{} {} orders, {} of them more than once.\n", who, distinct,
                              std::ssize(*keys) - distinct));
            is_right = is_right && distinct == taken && std::ssize(*keys) == taken;
        }
        if (!is_right) {
            co_return fail(error_kind::refused, "the count is wrong. That is a bug in ferry");
        }
        print("\nEvery order is there once. docs/runbook.md does this on your own clusters.\n");
        co_return {};
    }

    void chapter(std::string_view title) { print(fmt::format("\n== {}. {}\n\n", ++chapters_, title)); }

    static std::int64_t copied_by(const flow_status& flow) {
        std::int64_t copied = 0;
        for (const replicator::partition_status& partition : flow.partitions) {
            copied += partition.copied_records;
        }
        return copied;
    }

    task<result<>> sell(demo_traffic& shop, int rounds) {
        for (int round = 0; round < rounds; ++round) {
            CO_TRY(co_await shop.write_round(12));
            co_await env_.loop.sleep_for(50ms);
        }
        co_return {};
    }

    task<result<>> await(std::string flow, std::string what, std::function<bool(const flow_status&)> holds) {
        for (const instant deadline = env_.loop.now() + tour_patience; env_.loop.now() < deadline;) {
            if (const auto found = world_.flows().find(flow);
                found && holds(co_await world_.flows().status_of(*found))) {
                co_return {};
            }
            co_await env_.loop.sleep_for(50ms);
        }
        co_return fail(error_kind::timed_out, "the tour has waited too long for {}", what);
    }

    task<result<>> command_line(std::string line) {
        print(fmt::format("\n$ ferry {}\n", line));
        const std::string whole = fmt::format("{} --server {}", line, world_.addresses().control.text());
        CO_TRY_ASSIGN(const exit_status status,
                      co_await run_blocking(env_.loop, [whole] { return run_command_line(whole); }));
        co_return status == exit_status::done ? result<>{}
                                              : fail(error_kind::refused, "`ferry {}` has failed", line);
    }

    environment& env_;
    demo_world& world_;
    demo_traffic east_shop_;
    demo_traffic west_shop_;
    order_reader in_east_;
    order_reader in_west_;
    order_keys billed_;
    std::int64_t stranded_ = 0;
    int chapters_ = 0;
};

}  // namespace

task<result<>> run_tour(environment& env, demo_world& world) {
    tour story{env, world};
    co_return co_await story.run();
}

}  // namespace ferry::cli
