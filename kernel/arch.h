/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/*
 * Each architecture supplies:
 *
 * umsh_has_invalidate, umsh_has_flush_all: which operations exist.
 * umsh_maintain(): a cache operation on kernel addresses, complete on return.
 * umsh_flush_all(): cleans and invalidates the caches of every CPU.
 * umsh_pgprot(): the protection that maps a memory type.
 * umsh_set_type(): readies freshly written pages for mappings of a type.
 * umsh_restore_type(): makes them ordinary again, even if that call failed.
 * umsh_pte_type(), umsh_direct_map_type(): read a type back.
 */
#ifndef UMSH_ARCH_H
#define UMSH_ARCH_H

#include <linux/mm.h>

#include "umsh_ioctl.h"

#if defined(CONFIG_X86_64)
#include "arch_x86.h"
#elif defined(CONFIG_ARM64)
#include "arch_arm64.h"
#else
#error "The umsh modules support x86-64 and arm64 only"
#endif

#endif
