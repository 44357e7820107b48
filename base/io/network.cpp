#include "base/io/network.hpp"

#include <vector>

namespace ferry {

task<result<>> stream::write_file(std::span<const byte_view> before, const file_range& range) {
    CO_TRY_ASSIGN(const shared_bytes contents, range.load());
    std::vector<byte_view> pieces{before.begin(), before.end()};
    pieces.push_back(contents.view());
    co_return co_await write(pieces);
}

}  // namespace ferry
