// SPDX-License-Identifier: Apache-2.0
#include "free_spans.h"

#include <utility>

namespace umsh {

void FreeSpans::prepare(Span &span) {
    SpansBySize entries;
    span.entry = entries.extract(entries.emplace().first);
}

Span *FreeSpans::best_fit(uint64_t kind, size_t size) const {
    const auto found = firsts_.lower_bound({kind, size});
    return found != firsts_.end() && found->first.first == kind ? found->second : nullptr;
}

void FreeSpans::insert(Span &span) noexcept {
    span.listed = true;
    span.previous_free = span.next_free = nullptr;
    span.entry.key() = {span.kind, span.size};
    span.entry.mapped() = &span;
    auto outcome = firsts_.insert(std::move(span.entry));
    if (outcome.inserted)
        return;
    Span &first = *std::exchange(outcome.position->second, &span);
    first.entry = std::move(outcome.node);
    first.previous_free = &span;
    span.next_free = &first;
}

void FreeSpans::erase(Span &span) noexcept {
    if (!std::exchange(span.listed, false))
        return;
    if (span.next_free != nullptr)
        span.next_free->previous_free = span.previous_free;
    if (span.previous_free != nullptr) {
        span.previous_free->next_free = span.next_free;
        return;
    }
    const auto place = firsts_.find({span.kind, span.size});
    place->second = span.next_free;
    span.entry = span.next_free != nullptr ? std::move(span.next_free->entry) : firsts_.extract(place);
}

} // namespace umsh
