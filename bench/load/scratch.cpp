// SPDX-License-Identifier: Apache-2.0
#include "load/scratch.h"

#include <cstdlib>
#include <sys/statvfs.h>

#include "harness/process.h"
#include "load/by_hand.h"

namespace bench::load {
namespace {

std::string make_folder() {
    std::string folder = scratch_template();
    expect(mkdtemp(folder.data()) != nullptr, "make", folder);
    return folder;
}

} // namespace

Scratch::Scratch(size_t count, size_t bytes) : data(make_folder(), count, bytes) {
    try {
        struct statvfs drive {};
        expect(statvfs(data.folder.c_str(), &drive) == 0, "examine", data.folder);
        skip_unless_room(data.span, uint64_t{drive.f_bavail} * drive.f_frsize, "disk in TMPDIR or /var/tmp");
        data.write();
    } catch (...) {
        remove();
        throw;
    }
}

void Scratch::remove() const {
    for (const File &file : data.files)
        unlink(file.path.c_str());
    rmdir(data.folder.c_str());
}

Memory bind_and_load(const Row &row, const DataSet &data, const umsh_load_options *options) {
    const std::vector<umsh_file_range> ranges = data.ranges(nullptr);
    return launch::make<umsh_memory>(umsh_bind_files, row.context, data.span, nullptr, ranges.data(),
                                     ranges.size(), options);
}

void skip_unless_direct(const umsh_load_report &report, const DataSet &data) {
    if (report.direct_bytes != data.bytes)
        skip("the files stay cached, or cannot be read directly; set TMPDIR to a folder on a drive");
}

} // namespace bench::load
