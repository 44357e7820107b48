#include "base/system/tcp_network.hpp"

#include <array>
#include <vector>

#include <boost/asio/ip/tcp.hpp>
#include <sys/sendfile.h>

#include "base/async/combinators.hpp"
#include "base/async/cross_thread.hpp"
#include "base/system/system_loop.hpp"

namespace ferry {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// With several addresses for a name, one that drops packets must not use up the caller's whole deadline.
constexpr duration connect_attempt_timeout = 3s;
// Asio hands the kernel at most this many buffers in one call.
constexpr std::size_t gather_pieces_max = 64;
// A peer under TLS sends 16 KiB at a time, and waking up for each costs more than decrypting it. The time
// limit keeps a slow link from looking silent.
constexpr std::size_t gathered_bytes_min = 32 * kib;
constexpr std::size_t gathered_bytes_max = 256 * kib;
constexpr duration gathering_time_max = 20ms;

// Sockets are non-blocking, and Asio is only asked to say when they are ready. It never holds a caller's
// buffer, so a read or write can be abandoned at any moment.
template <class Start>
task<error_code> completion_of(event_loop& loop, Start start) {
    auto slot = std::make_shared<detail::handover<error_code>>();
    start([slot](error_code outcome) {
        slot->value = outcome;
        slot->announce();
    });
    co_return co_await detail::receive(loop, slot);
}

template <class Socket>
task<error_code> until_ready(event_loop& loop, Socket& socket, asio::socket_base::wait_type direction) {
    return completion_of(loop, [&socket, direction](auto done) { socket.async_wait(direction, done); });
}

std::unexpected<error> connection_failure(error_code cause) {
    if (cause == asio::error::eof) {
        return fail(error_kind::unreachable, "the peer closed the connection");
    }
    return fail(error_kind::unreachable, "{}", cause.message());
}

address to_address(const tcp::endpoint& endpoint) {
    return {endpoint.address().to_string(), endpoint.port()};
}

result<std::vector<tcp::endpoint>> resolve_now(const address& name) {
    asio::io_context io;
    tcp::resolver resolver{io};
    error_code problem;
    const auto found =
        resolver.resolve(name.host, std::to_string(name.port), tcp::resolver::numeric_service, problem);
    if (problem) {
        return fail(error_kind::unreachable, "cannot resolve {}: {}", name.host, problem.message());
    }
    return std::vector<tcp::endpoint>(found.begin(), found.end());
}

class tcp_stream final : public stream {
public:
    tcp_stream(event_loop& loop, tcp::socket socket) : loop_{loop}, socket_{std::move(socket)} {
        // These fail only on a connection that is already gone, which the first read reports.
        error_code ignored;
        socket_.non_blocking(true, ignored);
        socket_.set_option(tcp::no_delay{true}, ignored);
        socket_.set_option(tcp::socket::keep_alive{true}, ignored);
        peer_ = to_address(socket_.remote_endpoint(ignored));
    }

    task<result<std::size_t>> read_some(byte_span into) override { return read(into, 1); }

    task<result<std::size_t>> read_expected(byte_span into) override {
        return read(into, into.size() < gathered_bytes_min ? 1 : std::min(into.size(), gathered_bytes_max));
    }

    task<result<>> write(std::span<const byte_view> pieces) override { return write_pieces(pieces, 0); }

    task<result<>> write_file(std::span<const byte_view> before, const file_range& range) override {
        if (range.source->descriptor() < 0) {
            co_return co_await stream::write_file(before, range);
        }
        CO_TRY(co_await write_pieces(before, MSG_MORE));
        auto position = static_cast<off_t>(range.position);
        for (std::uint64_t left = range.size; left > 0;) {
            const ssize_t count =
                ::sendfile(socket_.native_handle(), range.source->descriptor(), &position, left);
            error_code problem{count < 0 ? errno : 0, boost::system::system_category()};
            if (count == 0) {
                co_return fail(error_kind::io, "a file was cut while it was being sent");
            }
            left -= std::max<ssize_t>(count, 0);
            if (problem == asio::error::would_block) {
                problem = co_await until_ready(loop_, socket_, tcp::socket::wait_write);
            }
            if (problem && problem != asio::error::interrupted) {
                co_return connection_failure(problem);
            }
        }
        co_return {};
    }

    [[nodiscard]] address peer() const override { return peer_; }

private:
    // It takes whatever has arrived. But if nothing has, it sleeps until `worth_waking` bytes have.
    task<result<std::size_t>> read(byte_span into, std::size_t worth_waking) {
        while (true) {
            error_code problem;
            const std::size_t count = socket_.read_some(asio::buffer(into.data(), into.size()), problem);
            if (problem == asio::error::would_block) {
                problem = co_await until_readable(std::exchange(worth_waking, 1));
            } else if (!problem) {
                co_return count;
            }
            if (problem) {
                co_return connection_failure(problem);
            }
        }
    }

    task<error_code> until_readable(std::size_t bytes) {
        if (std::exchange(low_watermark_, bytes) != bytes) {
            error_code ignored;
            socket_.set_option(tcp::socket::receive_low_watermark{static_cast<int>(bytes)}, ignored);
        }
        task<error_code> ready = until_ready(loop_, socket_, tcp::socket::wait_read);
        if (bytes == 1) {
            co_return co_await ready;
        }
        const instant deadline = loop_.now() + gathering_time_max;
        co_return (co_await with_deadline(loop_, deadline, std::move(ready))).value_or(error_code{});
    }

    task<result<>> write_pieces(std::span<const byte_view> pieces, int flags) {
        std::size_t written = 0;  // Of the first piece.
        while (!pieces.empty()) {
            error_code problem;
            written += write_some(pieces, written, flags, problem);
            if (problem == asio::error::would_block) {
                problem = co_await until_ready(loop_, socket_, tcp::socket::wait_write);
            }
            if (problem) {
                co_return connection_failure(problem);
            }
            while (!pieces.empty() && written >= pieces.front().size()) {
                written -= pieces.front().size();
                pieces = pieces.subspan(1);
            }
        }
        co_return {};
    }

    std::size_t write_some(std::span<const byte_view> pieces, std::size_t skip, int flags,
                           error_code& problem) {
        std::array<asio::const_buffer, gather_pieces_max> buffers;
        const std::size_t count = std::min(pieces.size(), buffers.size());
        for (std::size_t i = 0; i < count; ++i) {
            buffers[i] = {pieces[i].data(), pieces[i].size()};
        }
        buffers.front() += skip;
        return socket_.send(std::span{buffers}.first(count), flags, problem);
    }

    event_loop& loop_;
    tcp::socket socket_;
    address peer_;
    std::size_t low_watermark_ = 1;
};

class tcp_listener final : public listener {
public:
    tcp_listener(event_loop& loop, tcp::acceptor acceptor, address local)
        : loop_{loop}, acceptor_{std::move(acceptor)}, local_{std::move(local)} {}

    task<result<std::unique_ptr<stream>>> accept() override {
        while (true) {
            error_code problem;
            tcp::socket socket = acceptor_.accept(problem);
            if (problem == asio::error::would_block) {
                problem = co_await until_ready(loop_, acceptor_, tcp::socket::wait_read);
            } else if (!problem) {
                co_return std::make_unique<tcp_stream>(loop_, std::move(socket));
            }
            if (problem) {
                co_return fail(error_kind::io, "cannot accept on {}: {}", local_.text(), problem.message());
            }
        }
    }

    [[nodiscard]] address local() const override { return local_; }

private:
    event_loop& loop_;
    tcp::acceptor acceptor_;
    address local_;
};

class tcp_network final : public network {
public:
    explicit tcp_network(system_loop& loop) : loop_{loop} {}

    task<result<std::unique_ptr<stream>>> connect(address to) override {
        CO_TRY_ASSIGN(const std::vector<tcp::endpoint> endpoints, co_await resolve(to));
        error_code problem = asio::error::host_not_found;
        for (const tcp::endpoint& endpoint : endpoints) {
            tcp::socket socket{loop_.io()};
            auto attempt = completion_of(loop_, [&](auto done) { socket.async_connect(endpoint, done); });
            if (&endpoint == &endpoints.back()) {
                problem = co_await attempt;
            } else {
                const instant deadline = loop_.now() + connect_attempt_timeout;
                problem = (co_await with_deadline(loop_, deadline, std::move(attempt)))
                              .value_or(asio::error::timed_out);
            }
            if (!problem) {
                co_return std::make_unique<tcp_stream>(loop_, std::move(socket));
            }
        }
        co_return connection_failure(problem);
    }

    result<std::unique_ptr<listener>> listen(const address& on) override {
        TRY_ASSIGN(const std::vector<tcp::endpoint> endpoints, resolve_now(on));
        try {
            tcp::acceptor acceptor{loop_.io(), endpoints.at(0)};
            acceptor.non_blocking(true);
            address local{on.host, acceptor.local_endpoint().port()};
            return std::make_unique<tcp_listener>(loop_, std::move(acceptor), std::move(local));
        } catch (const boost::system::system_error& problem) {
            const bool busy = problem.code() == asio::error::address_in_use;
            return fail(busy ? error_kind::in_use : error_kind::io, "cannot listen on {}: {}", on.text(),
                        problem.code().message());
        }
    }

private:
    task<result<std::vector<tcp::endpoint>>> resolve(address name) {
        error_code not_numeric;
        if (const auto numeric = asio::ip::make_address(name.host, not_numeric); !not_numeric) {
            co_return std::vector{tcp::endpoint{numeric, name.port}};
        }
        co_return co_await run_blocking(loop_, [name] { return resolve_now(name); });
    }

    system_loop& loop_;
};

}  // namespace

std::unique_ptr<network> make_tcp_network(system_loop& loop) {
    return std::make_unique<tcp_network>(loop);
}

}  // namespace ferry
