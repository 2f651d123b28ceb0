// SPDX-License-Identifier: Apache-2.0
#include "harness/runner.h"

#include <algorithm>

#include "launch/vendor.h"

namespace bench {
namespace {

std::vector<void (*)()> &row_files() {
    static std::vector<void (*)()> files;
    return files;
}

std::vector<Entry> &entries() {
    static std::vector<Entry> added;
    return added;
}

} // namespace

Rows::Rows(void (*add_rows)()) noexcept {
    row_files().push_back(add_rows);
}

void add(std::string name, std::function<void(Row &)> run) {
    entries().push_back({std::move(name), std::move(run)});
}

void skip(const std::string &reason) {
    throw launch::Error(UMSH_UNSUPPORTED, reason);
}

void skip_unless_room(uint64_t needed, uint64_t free, const std::string &what) {
    const uint64_t with_spare = needed + needed / 4;
    if (with_spare > free)
        skip("it needs " + std::to_string(with_spare / mib) + " MiB of " + what + ", and " +
             std::to_string(free / mib) + " are free");
}

std::string size_name(size_t bytes) {
    for (const char *suffix : {"", "K", "M"}) {
        if (bytes == 0 || bytes % 1024 != 0)
            return std::to_string(bytes) + suffix;
        bytes /= 1024;
    }
    return std::to_string(bytes) + "G";
}

std::vector<Entry> select(const std::vector<std::string> &prefixes) {
    entries().clear();
    for (const auto add_rows : row_files())
        add_rows();
    std::vector<Entry> rows = entries();
    for (const std::string &prefix : prefixes)
        if (std::none_of(rows.begin(), rows.end(),
                         [&](const Entry &row) { return row.name.starts_with(prefix); }))
            throw std::invalid_argument("no row begins with \"" + prefix + "\"; --list names them");
    std::erase_if(rows, [&](const Entry &row) {
        const auto selects = [&](const std::string &prefix) { return row.name.starts_with(prefix); };
        return !prefixes.empty() && std::none_of(prefixes.begin(), prefixes.end(), selects);
    });
    return rows;
}

Outcome run(const Entry &entry, const umsh_open_options &options, bool quick) {
    Outcome outcome{entry.name, {nullptr, options, {sizeof(umsh_device_report)}, quick}};
    try {
        // A context of its own keeps one row's pool and deferred work out of the next one's figures.
        const auto context = launch::make<umsh_context>(umsh_open, &options);
        outcome.row.context = context.get();
        check(umsh_context_info(context.get(), &outcome.row.device));
#ifdef HAVE_CUDA
        if (outcome.row.on_cuda())
            launch::enter_cuda(context.get());
#endif
        entry.run(outcome.row);
        require(outcome.row.result.has_value(), "the row measured nothing");
    } catch (const std::exception &error) {
        const auto *failed_call = dynamic_cast<const launch::Error *>(&error);
        const bool unsupported = failed_call != nullptr && failed_call->status == UMSH_UNSUPPORTED;
        outcome.kind = unsupported ? Outcome::Kind::skipped : Outcome::Kind::failed;
        outcome.reason = error.what();
    }
    outcome.row.context = nullptr;
    return outcome;
}

double in_unit(const Unit &unit, double seconds) {
    return unit.is_rate ? unit.scale / seconds : unit.scale * seconds;
}

} // namespace bench
