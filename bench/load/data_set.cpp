// SPDX-License-Identifier: Apache-2.0
#include "load/data_set.h"

#include <algorithm>
#include <fcntl.h>
#include <stdexcept>

#include "load/by_hand.h"

namespace bench::load {
namespace {

constexpr size_t piece_words = mib / 8;
constexpr uint64_t stride = 0x9e3779b97f4a7c15U;

constexpr uint64_t word_at(size_t index) {
    return (index + 1) * stride;
}

} // namespace

DataSet::DataSet(std::string in, size_t count, size_t total) : folder(std::move(in)) {
    for (size_t index = 0; index < count; ++index) {
        // From half to one and a half times the mean.
        const size_t mean = total / count;
        const size_t size = count == 1 ? total : (mean / 2 + (word_at(index) >> 32U) % mean) / 8 * 8;
        files.push_back({folder + "/" + std::to_string(index), size, span});
        const uint64_t words = size / 8;
        sum += (words * (span / 8) + words * (words + 1) / 2) * stride;
        bytes += size;
        span += round_up(size, page);
    }
    span = round_up(span, 2 * mib);
}

void DataSet::write() const {
    std::vector<uint64_t> words(piece_words);
    for (const File &file : files) {
        const OpenFile out(file.path, O_WRONLY | O_CREAT | O_TRUNC);
        for (size_t done = 0; done < file.size; done += mib) {
            const size_t size = std::min(mib, file.size - done);
            for (size_t index = 0; index < size / 8; ++index)
                words[index] = word_at((file.offset + done) / 8 + index);
            expect(::write(out.descriptor, words.data(), size) == static_cast<ssize_t>(size), "write",
                   file.path);
        }
    }
    // Or the writing would go on beside the timed reads.
    const OpenFile any(folder, O_RDONLY);
    expect(syncfs(any.descriptor) == 0, "sync", folder);
}

void DataSet::cache() const {
    std::vector<char> piece(mib);
    for (const File &file : files) {
        const OpenFile in(file.path, O_RDONLY);
        while (read(in.descriptor, piece.data(), piece.size()) > 0) {
        }
    }
}

void DataSet::evict() const {
    for (const File &file : files)
        posix_fadvise(OpenFile(file.path, O_RDONLY).descriptor, 0, 0, POSIX_FADV_DONTNEED);
}

void DataSet::check(const void *memory) const {
    const auto *words = static_cast<const uint64_t *>(memory);
    for (const File &file : files)
        for (size_t index = file.offset / 8; index < (file.offset + file.size) / 8; ++index)
            if (words[index] != word_at(index))
                throw std::runtime_error("what was loaded differs from " + file.path);
}

std::vector<umsh_file_range> DataSet::ranges(umsh_memory *memory) const {
    std::vector<umsh_file_range> all;
    all.reserve(files.size());
    for (const File &file : files)
        all.push_back({sizeof(umsh_file_range), memory, file.offset, file.path.c_str(), 0, UMSH_WHOLE});
    return all;
}

} // namespace bench::load
