/* SPDX-License-Identifier: Apache-2.0 */
/* The GPU's halves of the checks. Those that loop end when the CPU cancels or stops answering. */
#include "launch/kernel.h"

#include "shape.h"

/* Answers the payload at `words` with its complement behind it. A stale word makes a wrong answer. */
DEVICE_FUNCTION void answer(UMSH_SHARED uint64_t *words) {
    for (uint32_t i = 0; i < PAYLOAD_WORDS; ++i)
        words[PAYLOAD_WORDS + i] = ~words[i];
}

KERNEL void answer_once(UMSH_SHARED uint64_t *words) {
    answer(words);
}

KERNEL void pass_messages(umsh_handle asked_handle, umsh_handle answered_handle, UMSH_SHARED uint64_t *words,
                          uint32_t ordered) {
    umsh_endpoint asked = umsh_attach(asked_handle, umsh_thread());
    umsh_endpoint answered = umsh_attach(answered_handle, umsh_thread());
    for (uint64_t round = 1;; ++round) {
        if ((ordered ? umsh_wait(&asked, round, PATIENCE) : umsh_wait_relaxed(&asked, round, PATIENCE)) !=
            UMSH_OK)
            return;
        answer(words);
        if (ordered)
            umsh_set(&answered, round);
        else
            umsh_set_relaxed(&answered, round);
    }
}

/* Stores its word and loads the CPU's. It reports twice the round, plus 1 if it saw the CPU's store. */
KERNEL void buffer_stores(umsh_handle go_handle, umsh_handle cpu_handle, umsh_handle gpu_handle,
                          umsh_handle report_handle, uint32_t ordered) {
    umsh_endpoint go = umsh_attach(go_handle, umsh_thread());
    umsh_endpoint cpu_word = umsh_attach(cpu_handle, umsh_thread());
    umsh_endpoint gpu_word = umsh_attach(gpu_handle, umsh_thread());
    umsh_endpoint report = umsh_attach(report_handle, umsh_thread());
    for (uint64_t round = 1; umsh_wait(&go, round, PATIENCE) == UMSH_OK; ++round) {
        umsh_set_relaxed(&gpu_word, round);
        if (ordered)
            umsh_port_seq_cst();
        const bool saw = umsh_wait_relaxed(&cpu_word, round, 0) == UMSH_OK;
        umsh_set(&report, 2 * round + (saw ? 1 : 0));
    }
}

KERNEL void take_turns(umsh_handle token_handle, UMSH_SHARED uint64_t *words) {
    umsh_endpoint token = umsh_attach(token_handle, umsh_thread());
    while (umsh_acquire(&token, PATIENCE) == UMSH_OK) {
        answer(words);
        umsh_release(&token);
    }
}

/* Each group is one thread. The CPU keeps `allowed` ahead of the total for as long as it wants a rival. */
KERNEL void contend(umsh_handle mutex_handle, umsh_handle allowed_handle,
                    UMSH_SHARED struct Guarded *guarded) {
    umsh_endpoint mutex = umsh_attach(mutex_handle, umsh_thread());
    umsh_endpoint allowed = umsh_attach(allowed_handle, umsh_thread());
    uint64_t total = 0;
    while (umsh_wait_relaxed(&allowed, total, PATIENCE) == UMSH_OK &&
           umsh_lock(&mutex, PATIENCE) == UMSH_OK) {
        total = ++guarded->total;
        ++guarded->by_contender[group_index()];
        umsh_unlock(&mutex);
    }
}

KERNEL void answer_requests(umsh_handle request_handle, umsh_handle reply_handle) {
    umsh_endpoint requests = umsh_attach(request_handle, umsh_thread());
    umsh_endpoint replies = umsh_attach(reply_handle, umsh_thread());
    uint64_t words[PAYLOAD_WORDS];
    while (umsh_receive(&requests, words, sizeof words, PATIENCE) == UMSH_OK) {
        for (uint32_t i = 0; i < PAYLOAD_WORDS; ++i)
            words[i] = ~words[i];
        if (umsh_send(&replies, words, sizeof words, PATIENCE) != UMSH_OK)
            return;
    }
}
