// SPDX-License-Identifier: Apache-2.0
// Counts a job's pages from the kernel's own records, apart from anything that the modules report.
#pragma once

#include <array>
#include <linux/kernel-page-flags.h>
#include <sched.h>
#include <sys/stat.h>

#include "device.h"

namespace test {

inline void run_on(unsigned cpu) {
    cpu_set_t set{};
    CPU_SET(cpu, &set);
    assert_int_equal(sched_setaffinity(0, sizeof set, &set), 0);
}

class Cgroup {
public:
    Cgroup() {
        static unsigned made = 0;
        path_ = "/sys/fs/cgroup/job" + std::to_string(getpid()) + "-" + std::to_string(++made);
        write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
        assert_int_equal(mkdir(path_.c_str(), 0755), 0);
    }
    ~Cgroup() { rmdir(path_.c_str()); }

    void join() const { write_file(path_ + "/cgroup.procs", "0"); }
    void limit(size_t bytes) const { write_file(path_ + "/memory.max", std::to_string(bytes)); }

    // The pages charged to it, but for slabs, files and anonymous memory.
    size_t kernel_pages() const {
        struct stat folder {};
        assert_int_equal(stat(path_.c_str(), &folder), 0);
        const Descriptor owners = open_file("/proc/kpagecgroup", O_RDONLY);
        const Descriptor flags = open_file("/proc/kpageflags", O_RDONLY);
        constexpr uint64_t others = 1U << KPF_SLAB | 1U << KPF_LRU | 1U << KPF_UPTODATE | 1U << KPF_ANON;

        size_t count = 0;
        std::array<uint64_t, 8192> owner{};
        constexpr off_t start_of_ram = arm64 ? (1L << 30) / page * sizeof owner[0] : 0;
        for (off_t at = start_of_ram;; at += sizeof owner) {
            const ssize_t got = pread(owners.get(), owner.data(), sizeof owner, at);
            if (got <= 0)
                return count;
            for (size_t index = 0; index < got / sizeof owner[0]; ++index) {
                uint64_t bits = 0;
                if (owner[index] == folder.st_ino &&
                    pread(flags.get(), &bits, sizeof bits, at + index * sizeof bits) > 0 &&
                    (bits & others) == 0)
                    ++count;
            }
        }
    }

private:
    std::string path_;
};

// Runs `body` in a process and cgroup of its own, of which not one page may remain.
template <void (*body)(const Cgroup &)>
void without_leaks(void **) {
    const Cgroup cgroup;
    const int ending = in_child([&] {
        cgroup.join();
        body(cgroup);
    });
    set_limit_mib(0);
    assert_int_equal(ending, 0);
    // An idle CPU keeps the top page table of the last process that it ran.
    for (const unsigned cpu : {0, 1})
        std::thread(run_on, cpu).join();
    eventually([&] { return used_pages() == 0 && cgroup.kernel_pages() == 0; });
    assert_int_equal(used_pages(), 0);
    assert_int_equal(cgroup.kernel_pages(), 0);
}

} // namespace test

#define leak_free_test(body) (CMUnitTest{#body, test::without_leaks<body>})
