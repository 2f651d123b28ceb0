// SPDX-License-Identifier: Apache-2.0
// The budget, read from made-up /proc and /sys trees.
#include <filesystem>
#include <fstream>
#include <string>

#include "error.h"
#include "memory/budget.h"

#include "check.h"

namespace {

constexpr uint64_t mib = uint64_t{1} << 20U;

class Machine {
public:
    Machine(const char *cgroups, const char *mounts) {
        assert_non_null(mkdtemp(root_.data()));
        write("/proc/meminfo", "MemTotal:  8388608 kB\nMemFree:  1024 kB\nMemAvailable:    4194304 kB");
        write("/proc/self/cgroup", cgroups);
        write("/proc/self/mountinfo",
              std::string("22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n") + mounts);
    }
    ~Machine() { std::filesystem::remove_all(root_); }

    void write(const std::string &path, const std::string &text) const {
        std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
        std::ofstream(root_ + path) << text << '\n';
    }
    void write(const std::string &path, uint64_t bytes) const { write(path, std::to_string(bytes)); }

    void expect(uint64_t bytes, const char *limited_by) const {
        const umsh::Budget budget = umsh::read_budget(root_);
        assert_int_equal(budget.bytes, bytes);
        assert_true(budget.limited_by.ends_with(limited_by));
    }

private:
    std::string root_ = std::filesystem::temp_directory_path() / "umsh-budget-XXXXXX";
};

constexpr const char *unified_mount =
    "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";

void without_limits_it_is_what_the_machine_has_available(void ** /*state*/) {
    const Machine machine("0::/app", unified_mount);
    machine.write("/sys/fs/cgroup/app/memory.max", "max");
    machine.write("/sys/fs/cgroup/app/memory.current", 100 * mib);
    machine.expect(4096 * mib, "MemAvailable");
    Machine("", "").expect(4096 * mib, "MemAvailable");
}

void the_tightest_ancestor_decides(void ** /*state*/) {
    const Machine machine("0::/pods/a:b/app", unified_mount);
    machine.write("/sys/fs/cgroup/pods/a:b/app/memory.max", 1000 * mib);
    machine.write("/sys/fs/cgroup/pods/a:b/app/memory.current", 100 * mib);
    machine.expect(900 * mib, "/app");
    machine.write("/sys/fs/cgroup/pods/memory.max", 3000 * mib);
    machine.write("/sys/fs/cgroup/pods/memory.current", 2800 * mib);
    machine.expect(200 * mib, "/pods");
    machine.write("/sys/fs/cgroup/pods/a:b/memory.high", 50 * mib);
    machine.write("/sys/fs/cgroup/pods/a:b/memory.current", 100 * mib);
    machine.expect(0, "/a:b");
}

void reading_a_file_leaves_it_as_it_was(void ** /*state*/) {
    const Machine machine("0::/", unified_mount);
    machine.write("/sys/fs/cgroup/memory.max", 1000 * mib);
    machine.write("/sys/fs/cgroup/memory.current", 300 * mib);
    machine.write("/sys/fs/cgroup/memory.stat",
                  "file 104857600\nshmem 104857600\ninactive_file 0\nactive_file 0");
    machine.expect(700 * mib, "/cgroup");
    machine.write("/sys/fs/cgroup/memory.current", 900 * mib);
    machine.write(
        "/sys/fs/cgroup/memory.stat",
        "file 734003200\nshmem 104857600\ninactive_file 524288000\nactive_file 104857600\nactive_files 9");
    machine.expect(700 * mib, "/cgroup");
}

void version_one_counts_too(void ** /*state*/) {
    const Machine machine("5:cpu:/other\n4:hugetlb,memory:/jobs/one\n0::/",
                          "31 22 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n"
                          "32 22 0:28 / /sys/fs/cgroup/mem\\040ory rw - cgroup cgroup rw,hugetlb,memory");
    const std::string jobs = "/sys/fs/cgroup/mem ory/jobs";
    machine.write(jobs + "/one/memory.limit_in_bytes", "9223372036854771712");
    machine.write(jobs + "/memory.limit_in_bytes", 500 * mib);
    machine.write(jobs + "/memory.usage_in_bytes", 400 * mib);
    machine.write(jobs + "/memory.stat",
                  "inactive_file 1\ntotal_inactive_file 209715200\ntotal_active_file 0");
    machine.expect(300 * mib, "/jobs");
}

void a_container_sees_only_its_own_part(void ** /*state*/) {
    const Machine machine("4:memory:/docker/abc/inner",
                          "31 22 0:28 /docker/ab /mnt/other rw - cgroup cgroup rw,memory\n"
                          "32 22 0:28 /docker/abc /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory");
    machine.write("/mnt/other/memory.limit_in_bytes", mib);
    machine.write("/sys/fs/cgroup/memory/memory.limit_in_bytes", 600 * mib);
    machine.expect(600 * mib, "/cgroup/memory");
    machine.write("/sys/fs/cgroup/memory/inner/memory.limit_in_bytes", 400 * mib);
    machine.expect(400 * mib, "/inner");
}

// A claim touches no memory, so this can use the real budget.
void two_claims_cannot_spend_the_same_memory(void ** /*state*/) {
    const uint64_t most = umsh::read_budget().bytes / 3 * 2;
    const auto claim = [&] { const umsh::BudgetClaim second(most); };
    {
        const umsh::BudgetClaim first(most);
        assert_fails(umsh::guard(claim), UMSH_OUT_OF_MEMORY, std::to_string(most).c_str());
        assert_fails(umsh::guard(claim), UMSH_OUT_OF_MEMORY, "binds in progress");
    }
    assert_ok(umsh::guard(claim));
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(without_limits_it_is_what_the_machine_has_available),
        cmocka_unit_test(the_tightest_ancestor_decides),
        cmocka_unit_test(reading_a_file_leaves_it_as_it_was),
        cmocka_unit_test(version_one_counts_too),
        cmocka_unit_test(a_container_sees_only_its_own_part),
        cmocka_unit_test(two_claims_cannot_spend_the_same_memory),
    };
    return cmocka_run_group_tests_name("budget", tests, nullptr, nullptr);
}
