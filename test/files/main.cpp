// SPDX-License-Identifier: Apache-2.0
// Usage: files PLACE WORD...
// PLACE is disk, tmpfs or overlayfs. A WORD names a group of tests, or is "another-user".
#include <filesystem>
#include <linux/magic.h>
#include <sched.h>
#include <string_view>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "fixture.h"

namespace {

namespace fs = std::filesystem;

int skip_because(const char *reason) {
    std::fprintf(stderr, "%s\n", reason);
    return test::skipped;
}

// In a mount namespace of its own, so that the mount ends with the process.
bool mount_overlay() {
    for (const char *layer : {"lower", "upper", "work", "merged"})
        fs::create_directory(layer);
    return unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           mount("overlay", "merged", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work") == 0;
}

int run(std::string_view place, std::span<char *> words) {
    const std::pair<std::string_view, test::Tests> groups[] = {{"exactness", test::exactness_tests},
                                                               {"errors", test::error_tests},
                                                               {"fallbacks", test::fallback_tests},
                                                               {"page-cache", test::page_cache_tests},
                                                               {"map", test::map_tests},
                                                               {"large", test::large_tests},
                                                               {"wrong-guesses", test::wrong_guess_tests}};
    std::vector<CMUnitTest> tests;
    for (const std::string_view word : words) {
        test::as_another_user |= word == "another-user";
        for (const auto &[name, group] : groups)
            if (word == name)
                tests.insert(tests.end(), group.begin(), group.end());
    }
    if (tests.empty())
        return EXIT_FAILURE;

    struct statfs system {};
    if (statfs(".", &system) != 0 || (system.f_type == TMPFS_MAGIC) != (place == "tmpfs"))
        return skip_because("/var/tmp must be on a drive, and /dev/shm on tmpfs");
    if (test::as_another_user && geteuid() != 0)
        return skip_because("only root can become another user");
    if (place == "overlayfs") {
        if (!mount_overlay())
            return skip_because("this process may not mount overlayfs");
        fs::current_path("merged");
    }
    umsh_context *context = nullptr;
    const umsh_status status = umsh_open(nullptr, &context);
    if (status == UMSH_NO_DEVICE || status == UMSH_RUNTIME_MISSING)
        return skip_because(umsh_error_message());
    launch::check(status);
    const launch::Owner<umsh_context> owner(context);
    for (CMUnitTest &each : tests)
        each.initial_state = context;
    return _cmocka_run_group_tests("files", tests.data(), tests.size(), nullptr, nullptr);
}

} // namespace

int main(int count, char **arguments) { // NOLINT(bugprone-exception-escape): that fails the test
    if (count < 3)
        return EXIT_FAILURE;
    const std::string_view place = arguments[1];
    std::string folder = std::string(place == "tmpfs" ? "/dev/shm" : "/var/tmp") + "/umsh-files-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr)
        return EXIT_FAILURE;
    umask(022);
    fs::permissions(folder, fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
    fs::current_path(folder);
    const int status = run(place, {arguments + 2, arguments + count});
    umount2((folder + "/merged").c_str(), MNT_DETACH);
    fs::remove_all(folder);
    return status;
}
