#include "broker/cluster/quorum_controller.hpp"

#include "base/log.hpp"
#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

constexpr duration raft_tick = 50ms;
constexpr duration pause_after_disk_failure = 1s;

node_list ids_of(const std::map<std::int32_t, address>& voters) {
    node_list ids;
    ids.reserve(voters.size());
    for (const auto& [id, at] : voters) {
        ids.push_back(id);
    }
    return ids;
}

}  // namespace

quorum_controller::quorum_controller(environment& env, peer_post& post, space_guard& space,
                                     const std::string& data, config_map start_up_configs)
    : deciding_controller{env.loop, post.self(), std::move(start_up_configs)},
      env_{env},
      post_{post},
      space_{space},
      voters_{ids_of(post.voters())},
      file_{std::make_shared<raft_file>(env.files, fmt::format("{}/{}", data, directory_name), voters_)},
      news_{env.loop},
      progressed_{env.loop},
      running_{env.loop} {
    post.consult(image());
}

task<result<>> quorum_controller::start() {
    CO_TRY_ASSIGN(raft_record stored,
                  co_await run_blocking(env_.loop, [file = file_] { return file->load(); }));
    raft_ = std::make_unique<raft>(post_.self(), voters_, std::move(stored), env_.random, env_.loop.now());
    CO_TRY(apply_committed());
    post_.listen<raft_mail>([this](std::int32_t from, raft_mail mail) {
        raft_->receive(from, std::move(mail.message), env_.loop.now());
        wake();
    });
    post_.serve<command_call>([this](command_call request) { return answer(std::move(request)); });
    post_.serve<quorum_call>([this](quorum_call request) { return answer(request); });
    running_.spawn(run());
    co_return {};
}

task<> quorum_controller::catch_up() {
    while (!co_await submit(roll_call{random_id(env_.random).text()})) {
        log::warning("waiting for {} of the {} voters to run and reach each other", voters_.size() / 2 + 1,
                     voters_.size());
    }
}

task<> quorum_controller::retire() {
    const bool led = raft_->leads() && voters_.size() > 1;
    raft_->retire();
    wake();
    const instant deadline = env_.loop.now() + raft::election_timeout;
    while (led && raft_->leader() < 0 && co_await progressed_.wait_until(deadline)) {
    }
}

bool quorum_controller::is_active() const {
    // Until an entry of its own term is applied, the image may lack what earlier leaders committed.
    return raft_->leads() && applied_ >= raft_->log().snapshot().index &&
           raft_->log().term_at(applied_) == raft_->term();
}

template <class Call>
task<outcome<typename Call::answer>> quorum_controller::call_active(Call request) {
    const instant deadline = env_.loop.now() + command_patience;
    for (; env_.loop.now() < deadline; co_await env_.loop.sleep_for(raft_tick)) {
        if (raft_->leader() < 0) {
            continue;
        }
        auto answered = co_await post_.call(raft_->leader(), request);
        const error_code code = code_of(answered);
        if (code != error_code::not_controller && code != error_code::broker_not_available) {
            co_return answered;
        }
    }
    co_return refuse(error_code::request_timed_out, "No controller is active. It takes {} of the {} voters.",
                     voters_.size() / 2 + 1, voters_.size());
}

task<outcome<metadata_step>> quorum_controller::submit(metadata_command command) {
    CO_TRY_ASSIGN(decision made, co_await call_active(command_call{std::move(command)}));
    const instant deadline = env_.loop.now() + command_patience;
    while (applied_ < made.index) {
        if (!co_await progressed_.wait_until(deadline)) {
            co_return refuse(error_code::request_timed_out,
                             "This node's metadata is behind the controller's.");
        }
    }
    co_return std::move(made.step);
}

task<outcome<quorum_report>> quorum_controller::describe_quorum() {
    return call_active(quorum_call{});
}

task<outcome<decision>> quorum_controller::answer(command_call request) {
    outcome<metadata_step> step = co_await decide(std::move(request.command));
    if (code_of(step) == error_code::not_controller) {
        co_return refuse(error_code::not_controller);
    }
    co_return decision{std::move(step), applied_};
}

task<outcome<quorum_report>> quorum_controller::answer(quorum_call /*request*/) {
    if (!is_active()) {
        co_return refuse(error_code::not_controller);
    }
    const auto wall_ms = [&](instant then) {
        return to_millis(env_.loop.wall_now()) - to_millis(env_.loop.now() - then);
    };
    std::map<std::int32_t, raft::peer> members = raft_->peers();
    members[post_.self()] = {
        .matched = raft_->log().last_index(), .heard = env_.loop.now(), .caught_up = env_.loop.now()};
    quorum_report report{post_.self(), raft_->term(), raft_->committed()};
    for (const auto& [id, each] : members) {
        const auto voter = post_.voters().find(id);
        report.members.push_back(
            {id, voter == post_.voters().end() ? std::nullopt : std::optional{voter->second}, each.matched,
             wall_ms(each.heard), each.caught_up ? wall_ms(*each.caught_up) : -1});
    }
    co_return report;
}

task<outcome<>> quorum_controller::commit(const metadata_step& step) {
    const std::int32_t term = raft_->term();
    const std::int64_t index = raft_->propose(encode_step(step));
    wake();
    while (raft_->leads() && raft_->term() == term) {
        if (applied_ >= index) {
            co_return {};
        }
        co_await progressed_.wait();
    }
    co_return refuse(error_code::request_timed_out,
                     "The controller changed before it could confirm the change.");
}

void quorum_controller::wake() {
    has_news_ = true;
    news_.notify_all();
}

task<> quorum_controller::run() {
    std::string trouble;
    while (true) {
        has_news_ = false;
        raft::round next = raft_->next_round(env_.loop.now());
        result<> done = next.to_store ? co_await store(*std::move(next.to_store)) : result<>{};
        if (done) {
            for (auto& [to, message] : next.to_send) {
                post_.tell(to, raft_mail{std::move(message)});
            }
            done = apply_committed();
        }
        note_leader();
        progressed_.notify_all();
        if (!done) {
            if (std::exchange(trouble, done.error().message) != done.error().message) {
                log::error("this node cannot keep up with the metadata: {}", trouble);
            }
            raft_->step_down();
            co_await env_.loop.sleep_for(pause_after_disk_failure);
        } else if (!has_news_) {
            co_await news_.wait_for(raft_tick);
        }
    }
}

task<result<>> quorum_controller::store(raft_record record) {
    const auto shared = std::make_shared<const raft_record>(std::move(record));
    const result<> stored =
        co_await space_.run_with_reserve([file = file_, shared] { return file->store(*shared); });
    if (stored) {
        raft_->stored(*shared);
    } else {
        raft_->store_failed();
    }
    has_news_ = true;
    co_return stored;
}

result<> quorum_controller::apply_committed() {
    if (const raft_snapshot& snapshot = raft_->log().snapshot(); applied_ < snapshot.index) {
        TRY_ASSIGN(const metadata_step records, decode_step(snapshot.payload));
        applied_ = snapshot.index;
        replace_image(records);
    }
    for (; applied_ < raft_->committed(); ++applied_) {
        if (const shared_bytes payload = raft_->log().at(applied_ + 1).payload; !payload.empty()) {
            TRY_ASSIGN(const metadata_step step, decode_step(payload));
            apply(step);
            bytes_since_snapshot_ += static_cast<std::int64_t>(payload.size());
        }
    }
    // The first is taken early, so that after a restart the node knows its cluster before it talks to anyone.
    const bool is_due = raft_->log().snapshot().index == 0
                            ? !image().cluster_id.empty()
                            : bytes_since_snapshot_ > 0 && bytes_since_snapshot_ >= snapshot_interval_;
    if (is_due) {
        raft_->compact(applied_, encode_step(records_of(image())));
        bytes_since_snapshot_ = 0;
        has_news_ = true;
    }
    return {};
}

void quorum_controller::note_leader() {
    if (raft_->leader() >= 0 && std::exchange(known_leader_, raft_->leader()) != raft_->leader()) {
        log::info("node {} is the active controller, in epoch {}", known_leader_, raft_->term());
    }
}

}  // namespace ferry::broker
