// SPDX-License-Identifier: Apache-2.0
// A memfd with a telltale mode passes for a dma-buf, since few machines can make a real one.
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "device.h"

namespace stand_in {
namespace {

constexpr mode_t telltale = 0617;

} // namespace

int make_dma_buf(size_t size) {
    const Inside inside;
    const int descriptor = memfd_create("dma-buf", MFD_CLOEXEC);
    const bool made =
        ftruncate(descriptor, static_cast<off_t>(size)) == 0 && fchmod(descriptor, telltale) == 0;
    return made ? descriptor : -1;
}

bool is_dma_buf(int descriptor) {
    const Inside inside;
    struct stat status {};
    return fstat(descriptor, &status) == 0 && (status.st_mode & ALLPERMS) == telltale;
}

std::shared_ptr<Region> map_dma_buf(int descriptor, size_t size) {
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    auto region = std::make_shared<Region>(pages, size, Sharing::cached);
    region->owns_pages = true;
    return region;
}

} // namespace stand_in

// The labels avoid a clash with the headers' own declarations.
int dma_buf_fstatfs(int descriptor, struct statfs *file_system) asm("fstatfs64");
int dma_buf_ioctl(int descriptor, unsigned long command, void *argument) asm("ioctl");

int dma_buf_fstatfs(int descriptor, struct statfs *file_system) {
    const auto result = static_cast<int>(syscall(SYS_fstatfs, descriptor, file_system));
    if (result == 0 && stand_in::is_dma_buf(descriptor))
        file_system->f_type = DMA_BUF_MAGIC;
    return result;
}

int dma_buf_ioctl(int descriptor, unsigned long command, void *argument) {
    if (command != DMA_BUF_IOCTL_SYNC || !stand_in::is_dma_buf(descriptor))
        return static_cast<int>(syscall(SYS_ioctl, descriptor, command, argument));
    const stand_in::Inside inside;
    size_t &open = stand_in::device().records.open_cpu_accesses;
    open = (static_cast<dma_buf_sync *>(argument)->flags & DMA_BUF_SYNC_END) != 0 ? open - 1 : open + 1;
    return 0;
}
