// SPDX-License-Identifier: Apache-2.0
// What it costs to set sharing up and to take it down again.
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "vendor.h"

namespace bench {
namespace {

// Sealed, as an import must be.
class Memfd {
public:
    explicit Memfd(size_t size) : fd(memfd_create("bench", MFD_CLOEXEC | MFD_ALLOW_SEALING)), size_(size) {
        require(ftruncate(fd, static_cast<off_t>(size)) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0,
                "cannot create a memfd");
    }
    Memfd(const Memfd &) = delete;
    Memfd &operator=(const Memfd &) = delete;
    ~Memfd() { close(fd); }

    std::shared_ptr<void> map() const {
        void *pages = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
        require(pages != MAP_FAILED, "cannot map a memfd");
        return {pages, [size = size_](void *mapped) { munmap(mapped, size); }};
    }

    const int fd;

private:
    size_t size_;
};

size_t samples_for(const Row &row, size_t size) {
    return row.pick(size < 16 * mib ? 200 : 10, 1);
}

// The trim makes sure that the driver's part of the release is counted.
void measure_import(Row &row, size_t size, umsh_import_kind kind) {
    const Memfd memfd(size);
    const std::shared_ptr<void> pages = memfd.map();
    std::memset(pages.get(), 7, size);
    const umsh_import_options options{sizeof options, kind, memfd.fd, pages.get(), 0, size};
    row.result = measure(samples_for(row, size), [&] {
        require(launch::host<char>(launch::make<umsh_memory>(umsh_import, row.context, &options))[size - 1] ==
                    7,
                "the import has other bytes");
        check(umsh_trim(row.context, 0));
    });
    const std::unique_ptr<Vendor> vendor = vendor_of(row);
    row.baseline = {
        kind == UMSH_IMPORT_ADDRESS ? "register and release, unchecked" : "mmap, register and release",
        measure(samples_for(row, size), [&] {
            vendor->register_and_release((kind == UMSH_IMPORT_ADDRESS ? pages : memfd.map()).get(), size);
        })};
}

void measure_export(Row &row, size_t size) {
    const umsh_bind_options options{.struct_size = sizeof options, .exportable = UMSH_EXPORT_MEMFD};
    row.result = measure(samples_for(row, size), [&] {
        int fd = -1;
        check(umsh_export(launch::bind(row.context, size, &options).get(), &fd));
        const off_t exported = lseek(fd, 0, SEEK_END);
        close(fd);
        require(exported >= static_cast<off_t>(size), "the descriptor is smaller than the binding");
        check(umsh_trim(row.context, 0));
    });
    const std::unique_ptr<Vendor> vendor = vendor_of(row);
    row.baseline = {"memfd, mmap, register and release", measure(samples_for(row, size), [&] {
                        vendor->register_and_release(Memfd(size).map().get(), size);
                    })};
}

const Rows rows([] {
    for (const size_t size : {4 * kib, 4 * mib, 64 * mib}) {
        add("import/address/" + size_name(size),
            [=](Row &row) { measure_import(row, size, UMSH_IMPORT_ADDRESS); });
        add("import/memfd/" + size_name(size),
            [=](Row &row) { measure_import(row, size, UMSH_IMPORT_DESCRIPTOR); });
        add("export/" + size_name(size), [=](Row &row) { measure_export(row, size); });
    }
});

} // namespace
} // namespace bench
